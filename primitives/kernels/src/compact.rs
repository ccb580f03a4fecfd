//! Stream compaction: the indices of the non-zero flags, in order, in one pass.
//!
//! It is a prefix sum of ones and zeros, so a row of 32 needs no shuffles: one ballot gives the
//! row's count, and `%lanemask_lt` each lane's rank in it.

use lanepipe_intrinsics::queue::Chain;
use lanepipe_intrinsics::{
    Global, LaneMask, ReadOnly, WARP_SIZE, block, kernel, lane, shared, thread, warp,
};

const THREADS: u32 = 256;
/// More rows spread the cost of the chain; each takes a register.
const ROWS: u32 = 8;
/// The flags that one block reads.
pub const TILE: u32 = THREADS * ROWS;

/// The parameters of [`compact`].
#[repr(C)]
pub struct Compact<'a> {
    /// Which indices to keep.
    pub flags: ReadOnly<'a, u32>,
    /// Gets those indices. It is as long as `flags`.
    pub kept: Global<'a, u32>,
    /// Gets their number.
    pub count: Global<'a, u32>,
    /// Has a link for each block.
    pub chain: Chain<'a>,
}

shared! {
    struct Scratch {
        warp_counts: [u32; THREADS / WARP_SIZE],
        slot: [u32; 1],
    }
}

kernel! {
    /// Needs a block for each [`TILE`] of flags.
    pub fn compact(Compact<'a>) = compact_tile, threads = THREADS, shared = Scratch
}

#[inline(always)]
fn compact_tile(job: &Compact, scratch: Scratch) {
    let tile = job.chain.take_ticket(scratch.slot);
    let first = tile * TILE + thread::warp_index() * ROWS * WARP_SIZE + lane::id();
    let index = |row: usize| first + row as u32 * WARP_SIZE;

    let mut rows = [LaneMask(0); ROWS as usize];
    for (row, keepers) in rows.iter_mut().enumerate() {
        let keep = index(row) < job.flags.len() && job.flags.load(index(row)) != 0;
        *keepers = warp::ballot(LaneMask::ALL, keep);
    }

    let warps = block::sum_of_warps(scratch.warp_counts, rows.iter().map(|row| row.count()).sum());
    let earlier_tiles = job.chain.sum_before(scratch.slot, tile, warps.total);
    let mut row_start = earlier_tiles + warps.before;
    for (row, keepers) in rows.iter().enumerate() {
        if keepers.contains(lane::id()) {
            job.kept.store(row_start + keepers.rank(), index(row));
        }
        row_start += keepers.count();
    }
    if tile == thread::block_count() - 1 && thread::index() == 0 {
        job.count.store(0, earlier_tiles + warps.total);
    }
}
