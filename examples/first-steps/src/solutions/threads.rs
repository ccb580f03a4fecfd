//! Paint 16 x 16 pixels, with a thread for each.

use lanepipe_intrinsics::{Global, thread};

use crate::lessons::given::gradient;

/// 256 threads run this, each with its own `thread::index()`.
pub fn kernel(image: Global<u32>) {
    let index = thread::index();
    image.store(index, gradient(index % 16, index / 16));
}
