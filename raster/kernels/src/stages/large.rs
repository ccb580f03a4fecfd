//! Draws the opaque triangles that are too large for [`hybrid`](super::hybrid)'s atomics.
//!
//! In: an unordered list of triangles for each cell of 32 x 32 pixels. Out: the [`Target`].
//!
//! A block draws a cell, and each of its warps a patch of 16 x 8 pixels, whose keys stay in registers.
//! First each lane sets up one triangle, and culls it against the patch. Then the warp goes through
//! those that are left, and each lane tests its own four pixels.

use core::ops::BitOr;

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, IVec3, UVec2};
use lanepipe_intrinsics::queue::{AppendQueue, WarpQueue};
use lanepipe_intrinsics::warp::Spread;
use lanepipe_intrinsics::{
    Atomic, Coherent, Global, LaneMask, Shared, WARP_SIZE, block, kernel, lane, probe, shared,
    thread, warp,
};

use super::queues::Queues;
use super::target::Target;
use crate::rules::{Edges, Key, KeyPlane, PixelBox, Strip, TILE};

/// Pixels along a cell.
const CELL: u32 = 32;
/// A triangle whose box overlaps more cells goes into the common list, which every cell reads.
const MOST_CELLS: u32 = 64;
/// A warp's pixels. It covers them two rows at a time.
const PATCH: UVec2 = UVec2::new(2 * TILE, TILE);
const ROWS_AT_ONCE: u32 = WARP_SIZE / PATCH.x;
const PIXELS_PER_LANE: usize = (PATCH.y / ROWS_AT_ONCE) as usize;
const THREADS: u32 = CELL * CELL / PIXELS_PER_LANE as u32;
const ALL: LaneMask = LaneMask::ALL;

/// Slots in the triangle queue, listed by cell. The views are empty in the binned pipeline.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Lists<'a> {
    /// The length of each cell's list, which may be more than fits. They are zeros between passes.
    pub lengths: Atomic<'a, u32>,
    /// The cells' lists, end to end, with `room` entries for each.
    pub by_cell: Coherent<'a, u32>,
    pub room: u32,
    /// The largest triangles, and those that a cell had no room for. It has room for every slot.
    pub common: Coherent<'a, u32>,
}

impl Lists<'_> {
    /// The columns and rows of cells.
    #[inline(always)]
    pub fn cells(strip: &Strip) -> UVec2 {
        (strip.size + (CELL - 1)) / CELL
    }

    /// Lists the lanes' triangles in the cells that their boxes overlap. All lanes must call it.
    #[inline(always)]
    pub fn add(&self, queues: &Queues, has_one: bool, slot: u32, pixels: PixelBox) {
        let (columns, first) = (Self::cells(&queues.strip).x, pixels.first() / CELL);
        let size = if has_one && slot < queues.triangles.len() {
            pixels.last() / CELL + 1 - first
        } else {
            UVec2::ZERO
        };
        let is_huge = size.element_product() > MOST_CELLS;
        let own = [slot, first.y * columns + first.x, size.x];

        let mut unlisted = 0;
        Spread::new(if is_huge { 0 } else { size.element_product() }).for_each(
            #[inline(always)]
            |pair| {
                let [slot, first_cell, width] = warp::shuffle(ALL, own, pair.owner);
                if pair.is_some {
                    let row = pair.item / width.max(1);
                    let cell = first_cell + row * columns + pair.item - row * width;
                    let place = self.lengths.fetch_add(cell, 1);
                    if place < self.room {
                        self.by_cell.store(cell * self.room + place, slot);
                    } else {
                        unlisted |= 1 << pair.owner;
                    }
                }
            },
        );
        // A triangle that did not fit a cell's list goes into the common one. Its other cells then draw it
        // twice, which changes nothing.
        let unlisted = LaneMask(warp::reduce(unlisted, u32::bitor));
        let is_common = is_huge | unlisted.contains(lane::id());
        AppendQueue::new(self.common, queues.common_counter()).push(ALL, is_common.then_some(slot));
    }
}

#[repr(C)]
pub struct Job<'a> {
    pub queues: Queues<'a>,
    pub lists: Lists<'a>,
    pub target: Target<'a>,
    /// Which of each pixel's samples to draw. The last one empties the lists.
    pub sample: u32,
}

/// A triangle, set up for a patch.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
struct Record {
    /// The fields of its [`Edges`].
    edges: [IVec3; 3],
    padding: [u32; 3],
    plane: KeyPlane,
}

shared! {
    struct Scratch {
        records: [Record; THREADS],
        slots: [u32; THREADS / WARP_SIZE * WarpQueue::<u32>::ROOM],
    }
}

kernel! {
    /// Needs a block for each cell.
    pub fn raster_large(Job<'a>) = run, threads = THREADS, min_blocks = 4, shared = Scratch
}

#[inline(always)]
fn run(job: &Job, scratch: Scratch) {
    let Job { queues, lists, target, sample } = job;
    let (strip, cell) = (&queues.strip, thread::block_index());
    let listed = job.take_length(cell);
    let candidates = if queues.is_overloaded() { 0 } else { listed + queues.common_count() };

    let (columns, across) = (Lists::cells(strip).x.max(1), CELL / PATCH.x);
    let in_cell = UVec2::new(thread::warp_index() % across, thread::warp_index() / across);
    let corner = UVec2::new(cell % columns, cell / columns) * CELL + in_cell * PATCH;
    let loaded = target.load(strip, *sample, corner + own_pixel(0));
    let mut keys = loaded;

    // The block's warps read the same lists, so these loads go through the SM's cache.
    let own: Global<u32> = lists.by_cell.slice(cell * lists.room, listed).with_policy();
    let (common, boxes): (Global<u32>, Global<PixelBox>) =
        (lists.common.with_policy(), queues.boxes.with_policy());
    let (mut slots, mut done) = (WarpQueue::new(scratch.slots), 0);
    while done < candidates || !slots.is_empty() {
        while done < candidates && !slots.is_full() {
            let index = done + lane::id();
            let slot = (index < candidates).then(|| {
                if index < listed { own.load(index) } else { common.load(index - listed) }
            });
            slots.push(slot.filter(|&slot| boxes.load(slot).overlaps(corner, PATCH)));
            done += WARP_SIZE;
        }
        let origin = strip.centre(corner) + strip.samples.offset(*sample);
        draw(queues, slots.pop(), origin, scratch.records.of_warp(WARP_SIZE), &mut keys);
    }

    target.store(strip, *sample, corner + own_pixel(0), loaded, keys);
}

impl Job<'_> {
    #[inline(always)]
    fn take_length(&self, cell: u32) -> u32 {
        let lengths: Global<u32> = self.lists.lengths.with_policy();
        let length = lengths.load(cell);
        block::sync();
        if thread::index() == 0 && self.sample + 1 == self.queues.strip.samples.count {
            lengths.store(cell, 0);
        }
        length.min(self.lists.room)
    }
}

/// One of this lane's pixels in the patch.
#[inline(always)]
fn own_pixel(index: usize) -> UVec2 {
    UVec2::new(lane::id() % PATCH.x, lane::id() / PATCH.x + index as u32 * ROWS_AT_ONCE)
}

/// Draws the lanes' triangles into the patch whose first sample is `origin`.
#[inline(always)]
fn draw(
    queues: &Queues,
    slot: Option<u32>,
    origin: IVec2,
    records: Shared<Record>,
    keys: &mut [Key; PIXELS_PER_LANE],
) {
    // Hierarchical Z: no sample ends up farther than the patch's farthest now, nor farther than
    // a triangle that covers the whole patch. So one that lies behind either is skipped.
    let farthest_now = keys.iter().fold(i32::MAX, |least, key| least.min(key.depth()));
    let (mut nearest, mut occludes_from) = (-1, 0);
    if let Some(slot) = slot {
        let triangle = queues.cached_triangle(slot);
        let (edges, plane) = (Edges::new(triangle.corners, origin), triangle.key_plane(origin));
        if edges.may_touch(UVec2::ZERO, PATCH) {
            nearest = plane.nearest_in(PATCH);
            occludes_from = if edges.covers(PATCH) { plane.farthest_in(PATCH) } else { 0 };
            let edges = [edges.at_origin, edges.step_x, edges.step_y];
            records.store(lane::id(), Record { edges, padding: [0; 3], plane });
        }
    }
    let farthest = warp::reduce(farthest_now, i32::min).max(warp::reduce(occludes_from, i32::max));
    warp::sync(ALL);

    for owner in warp::ballot(ALL, nearest >= farthest).lanes() {
        let Record { edges: [at_origin, step_x, step_y], plane, .. } = records.load(owner);
        let mut values = Edges { at_origin, step_x, step_y }.at(own_pixel(0));
        for (index, visible) in keys.iter_mut().enumerate() {
            let key = plane.at(own_pixel(index));
            probe::count("fragments", Edges::is_inside(values).into());
            if Edges::is_inside(values) & (key > *visible) {
                *visible = key;
            }
            values += step_y * ROWS_AT_ONCE as i32;
        }
    }
}
