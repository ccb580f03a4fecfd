//! Give a warp pixels that take about equally long.

use crate::lessons::given::WIDTH;

/// The x and y of a thread's pixel. Threads 0 to 31 are a warp, and so on. The picture is 104 x 84.
pub fn pixel_of(thread: u32) -> [u32; 2] {
    let (warp, lane, tiles_across) = (thread / 32, thread % 32, WIDTH / 8);
    [warp % tiles_across * 8 + lane % 8, warp / tiles_across * 4 + lane / 8]
}
