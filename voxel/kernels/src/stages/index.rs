//! Counts the set voxels of each slice, a thread for each. A prefix sum of the counts then gives
//! every set voxel a place for its value, so that empty ones cost a bit and no more.

use lanepipe_intrinsics::{Atomic, Global, ReadOnly, kernel, lane, thread, warp};

use crate::layout::TILE;

#[repr(C)]
pub struct CountSlices<'a> {
    pub words: ReadOnly<'a, u32>,
    /// One for each slice, and one more, which becomes 0.
    pub counts: Global<'a, u32>,
    /// The kernel adds the sum of the counts to this.
    pub total: Atomic<'a, u64>,
}

kernel! {
    pub fn voxel_count_slices(CountSlices<'a>) = count_slices, threads = 128
}

#[inline(always)]
fn count_slices(CountSlices { words, counts, total }: &CountSlices) {
    let slice = thread::global_index();
    let count = if slice < words.len() / TILE {
        (0..TILE).map(|y| words.load(slice * TILE + y).count_ones()).sum()
    } else {
        0
    };
    if slice < counts.len() {
        counts.store(slice, count);
    }
    let sum = warp::sum(count);
    if lane::id() == 0 && sum != 0 {
        total.fetch_add(0, sum.into());
    }
}
