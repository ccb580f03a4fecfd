//! Turn four RGBA pixels into four planes, with eight `prmt`.

use lanepipe_intrinsics::bits::pack_bytes;

/// A pixel's lowest byte is its red. Returns the four reds in one word, with the first pixel's in the
/// lowest byte; then the greens, the blues and the alphas. Each such word is a plane.
pub fn answer(pixels: [u32; 4]) -> [u32; 4] {
    // This is correct, and takes twelve. Can one `prmt` serve two planes?
    [0, 8, 16, 24].map(|shift| pack_bytes(pixels.map(|pixel| pixel >> shift)))
}
