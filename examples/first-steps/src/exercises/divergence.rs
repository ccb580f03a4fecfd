//! Give a warp pixels that take about equally long.

use crate::lessons::given::WIDTH;

/// The x and y of a thread's pixel. Threads 0 to 31 are a warp, and so on. The picture is 104 x 84.
pub fn pixel_of(thread: u32) -> [u32; 2] {
    // A warp gets a strip of 32 x 1 pixels, which reaches far across. Give it a tile of 8 x 4.
    [thread % WIDTH, thread / WIDTH]
}
