//! An exclusive prefix sum in place, in one pass.
//!
//! A block takes a tile of values, and each of its warps a run of rows of 32, so every access is
//! coalesced. The values wait in registers while the [`Chain`] brings the sum of all earlier tiles.

use lanepipe_intrinsics::queue::Chain;
use lanepipe_intrinsics::{Global, LaneMask, WARP_SIZE, block, kernel, lane, shared, thread, warp};

const THREADS: u32 = 256;
/// More rows spread the cost of the chain; each takes a register.
const ROWS: u32 = 8;
/// The values that one block sums.
pub const TILE: u32 = THREADS * ROWS;

/// The parameters of [`exclusive_sum`].
#[repr(C)]
pub struct Scan<'a> {
    /// Each becomes the sum of those before it.
    pub values: Global<'a, u32>,
    /// Gets the sum of all.
    pub total: Global<'a, u32>,
    /// Has a link for each block.
    pub chain: Chain<'a>,
}

shared! {
    struct Scratch {
        warp_sums: [u32; THREADS / WARP_SIZE],
        slot: [u32; 1],
    }
}

kernel! {
    /// Needs a block for each [`TILE`] of values.
    pub fn exclusive_sum(Scan<'a>) = scan_tile, threads = THREADS, shared = Scratch
}

#[inline(always)]
fn scan_tile(scan: &Scan, scratch: Scratch) {
    let tile = scan.chain.take_ticket(scratch.slot);
    let first = tile * TILE + thread::warp_index() * ROWS * WARP_SIZE + lane::id();
    let index = |row: usize| first + row as u32 * WARP_SIZE;

    let mut rows = [0; ROWS as usize];
    for (row, value) in rows.iter_mut().enumerate() {
        if index(row) < scan.values.len() {
            *value = scan.values.load(index(row));
        }
    }
    let mut warp_sum = 0u32;
    for value in &mut rows {
        let inclusive = warp::inclusive_sum(*value).wrapping_add(warp_sum);
        *value = inclusive.wrapping_sub(*value);
        warp_sum = warp::shuffle(LaneMask::ALL, inclusive, WARP_SIZE - 1);
    }

    let warps = block::sum_of_warps(scratch.warp_sums, warp_sum);
    let earlier_tiles = scan.chain.sum_before(scratch.slot, tile, warps.total);
    for (row, before) in rows.iter().enumerate() {
        if index(row) < scan.values.len() {
            scan.values
                .store(index(row), before.wrapping_add(warps.before).wrapping_add(earlier_tiles));
        }
    }
    if tile == thread::block_count() - 1 && thread::index() == 0 {
        scan.total.store(0, earlier_tiles.wrapping_add(warps.total));
    }
}
