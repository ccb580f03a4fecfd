//! Finds where an 8 x 8 block lies in an image of bytes, as a video encoder does.
//!
//! A thread tries one position. `byte_align` makes unaligned words of aligned ones, `sad4` sums
//! four differences at a time, and the warp's least sum wins.

use lanepipe_intrinsics::bits::byte_align;
use lanepipe_intrinsics::simd::sad4;
use lanepipe_intrinsics::{Atomic, ReadOnly, kernel, lane, thread, warp};

/// The image's side, in pixels.
pub const SIDE: u32 = 40;
/// The positions that are tried along each axis.
const RANGE: u32 = 32;

#[repr(C)]
struct Search<'a> {
    image: ReadOnly<'a, u32>,
    block: ReadOnly<'a, [u32; 2]>,
    /// The difference above the position, so that the least is the best.
    best: Atomic<'a, u32>,
}

kernel! { fn match_block(Search<'a>) = search, threads = 256 }

#[inline(always)]
fn search(Search { image, block, best }: &Search) {
    let position = thread::global_index();
    let (x, y) = (position % RANGE, position / RANGE);
    let mut difference = 0;
    for row in 0..8 {
        let word = |step: u32| image.load(((y + row) * SIDE + x) / 4 + step);
        let [left, right] = block.load(row);
        difference = sad4(byte_align(word(0), word(1), x), left, difference);
        difference = sad4(byte_align(word(1), word(2), x), right, difference);
    }
    let best_of_warp = warp::reduce(difference << 16 | position, u32::min);
    if lane::id() == 0 {
        best.fetch_min(0, best_of_warp);
    }
}

/// The best position's column and row, and its sum of absolute differences.
#[cfg(not(target_arch = "nvptx64"))]
pub fn run(
    gpu: &lanepipe_device::Gpu,
    image: impl Fn(u32, u32) -> u8,
    block: impl Fn(u32, u32) -> u8,
) -> lanepipe_device::Result<[u32; 3]> {
    let word = |pixel: &dyn Fn(u32, u32) -> u8, x, y| {
        u32::from_le_bytes([0, 1, 2, 3].map(|i| pixel(x + i, y)))
    };
    let image =
        Vec::from_iter((0..SIDE * SIDE).step_by(4).map(|at| word(&image, at % SIDE, at / SIDE)));
    let block = Vec::from_iter((0..8).map(|y| [0, 4].map(|x| word(&block, x, y))));
    let (image, block, mut best) =
        (gpu.upload(&image)?, gpu.upload(&block)?, gpu.upload(&[u32::MAX])?);
    let job = Search { image: image.view(), block: block.view(), best: best.view_mut() };
    gpu.launch_for(match_block(), RANGE * RANGE, &job)?;
    best.get(0).map(|best| [best % RANGE, (best & 0xffff) / RANGE, best >> 16])
}
