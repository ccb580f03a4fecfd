//! Groups the queued triangles by tile, with a counting sort.
//!
//! The triangle/tile pairs are found twice: to count them, and to store them once each tile has its
//! place. A warp takes 32 medium triangles and deals their tiles evenly to its lanes. A large
//! triangle gets a warp to itself, which scans it over tiles as the fine stage does over voxels.

use glam::IVec3;
use lanepipe_intrinsics::queue::reserve;
use lanepipe_intrinsics::warp::Spread;
use lanepipe_intrinsics::{LaneMask, WARP_SIZE, kernel, lane, probe, thread, warp};

use super::{Bins, Counter, Input, Job, MEDIUM_QUEUES, Medium, PackedTile};
use crate::Mode;
use crate::events::Pair;
use crate::layout::Region;
use crate::rules::crossing::Axis;

const THREADS: u32 = 128;
const NO_TILE: u32 = u32::MAX;

#[repr(C)]
pub struct Coarse<'a> {
    pub input: Input<'a>,
    pub bins: Bins<'a>,
}

near_and_far! {
    /// Counts each tile's pairs. Blocks are persistent.
    pub fn voxel_count_pairs(Coarse<'a>) = count_pairs, threads = THREADS
}

kernel! {
    /// Gives each tile its place among the pairs, and its jobs: a thread for each tile.
    pub fn voxel_make_jobs(Coarse<'a>) = make_jobs, threads = THREADS
}

near_and_far! {
    /// Stores the pairs. Blocks are persistent.
    pub fn voxel_store_pairs(Coarse<'a>) = store_pairs, threads = THREADS
}

#[inline(always)]
fn count_pairs<const NEAR: bool>(params: &Coarse) {
    find_pairs::<false, NEAR>(params);
}

#[inline(always)]
fn store_pairs<const NEAR: bool>(params: &Coarse) {
    find_pairs::<true, NEAR>(params);
}

#[inline(always)]
fn find_pairs<const STORE: bool, const NEAR: bool>(params: &Coarse) {
    let warp = thread::global_index() / WARP_SIZE;
    let warps = thread::block_count() * (THREADS / WARP_SIZE);
    // Large triangles take longest, so they start first, and at the other end of the launch.
    let large = params.bins.large_queue();
    for index in thread::strided(warps - 1 - warp, large.len(), warps) {
        pair_large::<STORE, NEAR>(params, large.load(index));
    }
    // The warps take turns at the medium queues. Each has several, if there are few warps.
    let turns = warps.next_multiple_of(MEDIUM_QUEUES);
    for turn in thread::strided(warp, turns, warps) {
        let medium = params.bins.medium_queue(turn);
        let (count, stride) = (medium.len(), turns / MEDIUM_QUEUES * WARP_SIZE);
        for first in thread::strided(turn / MEDIUM_QUEUES * WARP_SIZE, count, stride) {
            let index = first + lane::id();
            pair_medium::<STORE>(params, index < count, medium.load(index.min(count - 1)));
        }
    }
}

#[inline(always)]
fn pair_medium<const STORE: bool>(Coarse { input, bins }: &Coarse, has_one: bool, own: Medium) {
    Spread::new(if has_one { own.tile_count() } else { 0 }).for_each(
        #[inline(always)]
        |share| {
            let medium = warp::shuffle(LaneMask::ALL, own, share.owner);
            let tile = if share.is_some {
                input.slab.tile_index(medium.tile(share.item))
            } else {
                NO_TILE
            };

            // Neighbours in a mesh mostly share a tile. One of them reserves places for all, and each
            // finds its own by counting the peers in the lanes below it.
            let peers = warp::match_any(LaneMask::ALL, tile);
            let is_leader = share.is_some && peers.rank() == 0;
            let first = if is_leader { bins.cursors().fetch_add(tile, peers.count()) } else { 0 };
            if STORE {
                let first = warp::shuffle(LaneMask::ALL, first, peers.first());
                if share.is_some {
                    probe::report(|| Pair {
                        triangle: medium.triangle,
                        tile,
                        first,
                        peers: peers.0,
                    });
                    store_pair(bins, first.wrapping_add(peers.rank()), medium.triangle);
                }
            }
        },
    );
}

#[inline(always)]
fn pair_large<const STORE: bool, const NEAR: bool>(Coarse { input, bins }: &Coarse, id: u32) {
    let pair = |tile: IVec3| {
        let place = bins.cursors().fetch_add(input.slab.tile_index(tile), 1);
        if STORE {
            probe::report(|| Pair {
                triangle: id,
                tile: input.slab.tile_index(tile),
                first: place,
                peers: 0,
            });
            store_pair(bins, place, id);
        }
    };
    let triangle = input.triangle_if::<NEAR>(id);
    let voxel_bounds = triangle.voxel_bounds(&input.lattice, input.mode);
    let mut tiles = voxel_bounds.clamped_to(input.slab.voxels).tiles();
    if input.mode == Mode::Solid {
        tiles = peel_rim(tiles, voxel_bounds, input.slab.voxels, pair);
        if tiles.is_empty() {
            return;
        }
    }
    let footprint = input.footprint::<NEAR>(&triangle, &input.tile_cells, tiles, tiles);
    for row in thread::strided(lane::id(), footprint.rows, WARP_SIZE) {
        footprint.row(row).flatten().for_each(pair);
    }
}

/// Crossings outside the slab count too, and belong to its outermost tiles. So on each side where a
/// triangle's box sticks out of the slab, this pairs it with the box's whole outer layer of tiles. It
/// returns the other tiles.
#[inline(always)]
fn peel_rim(mut tiles: Region, voxel_bounds: Region, slab: Region, pair: impl Fn(IVec3)) -> Region {
    let mut sides = voxel_bounds.first.cmplt(slab.first).bitmask()
        | voxel_bounds.last.cmpgt(slab.last + 1).bitmask() << 3;
    while sides != 0 && !tiles.is_empty() {
        let side = lanepipe_intrinsics::bits::lowest_set(sides);
        sides &= sides - 1;
        let axis = Axis(side % 3);
        let [along_u, along_v, along_w] = axis.turn(tiles.size().to_array());
        let w = if side < 3 { 0 } else { along_w - 1 };
        for index in thread::strided(lane::id(), (along_u * along_v) as u32, WARP_SIZE) {
            let (u, v) = (index / along_v as u32, index % along_v as u32);
            pair(tiles.first + axis.turn_back([u as i32, v as i32, w]));
        }
        if side < 3 {
            tiles.first += axis.turn_back([0, 0, 1]);
        } else {
            tiles.last -= axis.turn_back([0, 0, 1]);
        }
    }
    tiles
}

/// What does not fit is dropped. The host sees the count, makes room and runs again.
#[inline(always)]
fn store_pair(bins: &Bins, place: u32, triangle: u32) {
    if place < bins.pairs.len() {
        bins.pairs.store(place, triangle);
    }
}

#[inline(always)]
fn make_jobs(Coarse { input, bins }: &Coarse) {
    let tile_index = thread::global_index();
    let is_tile = tile_index < input.slab.tile_count();
    let pairs = if is_tile { bins.cursors().load(tile_index) } else { 0 };
    if !warp::any(LaneMask::ALL, pairs != 0) {
        return;
    }
    let first_pair = reserve_each(bins, Counter::Pairs, pairs);
    let end = first_pair + u64::from(pairs);
    if end > u64::from(u32::MAX) {
        bins.counter(Counter::PairsWrapped).store(0, 1);
    }
    let jobs = if end <= u64::from(bins.pairs.len()) { pairs.div_ceil(bins.job_size) } else { 0 };
    let first_job = reserve_each(bins, Counter::Jobs, jobs) as u32;
    if pairs == 0 {
        return;
    }
    bins.cursors().store(tile_index, first_pair as u32);
    let tile = PackedTile::new(input.slab.tile_at(tile_index), 0);
    // There is room for every job, unless the count of pairs has wrapped.
    for job in 0..jobs.min(bins.jobs.len().saturating_sub(first_job)) {
        let (first_pair, skipped) = (first_pair as u32, job * bins.job_size);
        bins.jobs.store(first_job + job, Job { tile, first_pair, pairs, skipped });
    }
}

/// Reserves `count` places for each lane with one atomic, and returns the lane's first. The counts' high
/// and low halves are summed separately, so that a place past 2^32 does not wrap.
#[inline(always)]
fn reserve_each(bins: &Bins, counter: Counter, count: u32) -> u64 {
    let (high, low) = (warp::exclusive_sum(count >> 16), warp::exclusive_sum(count & 0xffff));
    let before = (u64::from(high) << 16) + u64::from(low);
    let total = warp::shuffle(LaneMask::ALL, (before as u32).wrapping_add(count), WARP_SIZE - 1);
    u64::from(reserve(LaneMask::ALL, bins.counter(counter), total)) + before
}
