//! Count how many pixels have each level.

use lanepipe_intrinsics::{Atomic, ReadOnly, Shared, block, thread};

/// Four blocks of 1024 threads run this, a thread for each pixel. `counts` starts at zero. `own` is the
/// block's shared memory: it has the same length, and starts with garbage in it.
pub fn kernel(levels: ReadOnly<u32>, counts: Atomic<u32>, own: Shared<u32>) {
    let index = thread::index();
    if index < own.len() {
        own.store(index, 0);
    }
    block::sync();
    own.fetch_add(levels.load(thread::global_index()), 1);
    block::sync();
    if index < own.len() {
        counts.fetch_add(index, own.load(index));
    }
}
