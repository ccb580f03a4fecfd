//! Count how many pixels have each level.

use lanepipe_intrinsics::{Atomic, Global, ReadOnly, Shared, thread};

/// Four blocks of 1024 threads run this, a thread for each pixel. `counts` starts at zero. `own` is the
/// block's shared memory: it has the same length, and starts with garbage in it.
pub fn kernel(levels: ReadOnly<u32>, counts: Atomic<u32>, _own: Shared<u32>) {
    let level = levels.load(thread::global_index());
    // This is a race. Mend it with `counts.fetch_add`. Then count in `own` first.
    let plain: Global<u32> = counts.with_policy();
    plain.store(level, plain.load(level) + 1);
}
