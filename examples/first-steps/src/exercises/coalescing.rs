//! Make a photo's negative, with no wasted memory traffic.

use lanepipe_intrinsics::{Global, ReadOnly, thread};

use crate::lessons::given::SIDE;

/// `SIDE` threads run this, and each takes `SIDE` pixels.
pub fn kernel(photo: ReadOnly<u32>, negative: Global<u32>) {
    for step in 0..SIDE {
        // Each thread walks along a row, as on a CPU. What does the warp touch in one step?
        let index = thread::index() * SIDE + step;
        negative.store(index, photo.load(index) ^ 0xff_ffff);
    }
}
