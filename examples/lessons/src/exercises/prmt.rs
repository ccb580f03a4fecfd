//! Turn four RGBA pixels into four planes, with eight `prmt`.

use lanepipe_intrinsics::bits::pack_bytes;

/// The four reds in one word, the first pixel's lowest; then the greens, the blues and the alphas.
pub fn answer(pixels: [u32; 4]) -> [u32; 4] {
    // This is correct, and takes twelve. Can one `prmt` serve two planes?
    [0, 8, 16, 24].map(|shift| pack_bytes(pixels.map(|pixel| pixel >> shift)))
}
