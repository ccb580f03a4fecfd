//! Make a photo's negative, with no wasted memory traffic.

use lanepipe_intrinsics::{Global, ReadOnly, thread};

use crate::lessons::given::SIDE;

/// `SIDE` threads run this, and each takes `SIDE` pixels.
pub fn kernel(photo: ReadOnly<u32>, negative: Global<u32>) {
    for step in 0..SIDE {
        let index = step * SIDE + thread::index();
        negative.store(index, photo.load(index) ^ 0xff_ffff);
    }
}
