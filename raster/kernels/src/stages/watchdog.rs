//! Estimates how long a pass will take to draw, on a card whose display driver kills long launches.
//!
//! In: the triangle queue and, if the pass is binned, the bins' lengths. Out: the pass's load. If
//! that is more than one launch may take, the later stages do nothing, as after an overflow, and
//! the host draws the frame again in smaller batches.

use lanepipe_intrinsics::float::ceil_to_i32;
use lanepipe_intrinsics::{WARP_SIZE, kernel, lane, thread, warp};

use super::queues::{Queues, Tally};
use crate::rules::{PixelBox, TILE};

/// A launch has at most this many blocks, so that the sum of the warps' loads fits a word.
pub const MOST_BLOCKS: u32 = 128;
pub const THREADS: u32 = 256;
const MOST_WARP_LOAD: u32 = u32::MAX / (MOST_BLOCKS * THREADS / WARP_SIZE);

/// Loads are in the units of [`Tally::FULL_LOAD`].
#[repr(C)]
pub struct Job<'a> {
    pub queues: Queues<'a>,
    /// The load of a triangle in one tile. The whole card shares such work.
    pub tile_load: f32,
    /// The load of a triangle in the longest queue, which one warp may have to go through.
    pub serial_load: f32,
}

kernel! { pub fn raster_estimate_load(Job<'a>) = run, threads = THREADS }

#[inline(always)]
fn run(&Job { ref queues, tile_load, serial_load }: &Job) {
    let mut tiles = 0.0;
    for slot in thread::grid_stride(queues.triangle_count()) {
        tiles += tiles_in(queues.boxes.load(slot)) as f32;
    }
    let mut load = warp::reduce(tiles, |a, b| a + b) * tile_load;
    if thread::global_index() < WARP_SIZE {
        load += longest_queue(queues) as f32 * serial_load;
    }
    if lane::id() == 0 {
        queues.tally.fetch_add(Tally::LOAD, (ceil_to_i32(load) as u32).min(MOST_WARP_LOAD));
    }
}

#[inline(always)]
fn tiles_in(pixels: PixelBox) -> u32 {
    let (first, end) = (pixels.first() / TILE, pixels.last() / TILE + 1);
    end.saturating_sub(first).element_product()
}

/// No tile's queue is longer than this. A whole warp calls it.
#[inline(always)]
fn longest_queue(queues: &Queues) -> u32 {
    if queues.slices == 0 {
        return queues.triangle_count();
    }
    let start = |bin| queues.starts.load(bin * queues.slices);
    let (mut bin, mut longest) = (lane::id(), 0);
    while bin < queues.strip.bins.element_product() {
        longest = start(bin + 1).wrapping_sub(start(bin)).max(longest);
        bin += WARP_SIZE;
    }
    warp::reduce(longest, u32::max)
}
