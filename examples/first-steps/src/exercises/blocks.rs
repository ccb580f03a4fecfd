//! Paint a picture that is larger than a block.

use lanepipe_intrinsics::{Global, thread};

use crate::lessons::given::{WIDTH, mandelbrot};

/// 35 blocks of 256 threads run this. That is a few more threads than `image.len()`.
pub fn kernel(image: Global<u32>) {
    // Every block paints the same 256 pixels. Use `thread::block_index()` and `thread::block_size()`.
    let index = thread::index();
    image.store(index, mandelbrot(index % WIDTH, index / WIDTH));
}
