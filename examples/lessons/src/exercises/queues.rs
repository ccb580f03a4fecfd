//! Append to a queue with one atomic for the whole warp.

use lanepipe_intrinsics::{Atomic, Coherent};

/// All 32 lanes call this, some with an item. `len[0]` is the queue's length.
pub fn answer(items: Coherent<u32>, len: Atomic<u32>, item: Option<u32>) {
    // This is correct, and takes an atomic for each item. Use `warp::ballot` and `warp::shuffle`.
    if let Some(item) = item {
        items.store(len.fetch_add(0, 1), item);
    }
}
