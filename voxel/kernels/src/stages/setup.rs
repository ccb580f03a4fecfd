//! Sorts triangles into size classes, a thread for each.
//!
//! | class | its box | what becomes of it |
//! | --- | --- | --- |
//! | speck | one voxel, or two side by side | it touches them all: they are set untested |
//! | small | a few voxels each way | one thread draws it straight into the grid |
//! | medium | a few tiles | queued with its box of tiles |
//! | large | more | queued for a warp to find its tiles |
//!
//! In a fine mesh most triangles are specks, and testing the rest where they fall would leave most
//! lanes idle. So each warp gathers small triangles until it has 32.

use glam::IVec3;
use lanepipe_intrinsics::{Atomic, LaneMask, WARP_SIZE, kernel, lane, shared, thread, warp};

use super::{Bins, Input, Medium, report_span};
use crate::Mode;
use crate::layout::{Region, TILE, TILE_WORDS, bit};
use crate::rules::crossing::centres;
use crate::rules::lattice::Triangle;
use crate::rules::overlap::Footprint;

const THREADS: u32 = 128;

/// The longest side of a small triangle's box. Past it, a thread's loops get too uneven and its
/// atomics too many.
const SMALL_SIDE: i32 = 6;

#[repr(C)]
pub struct Setup<'a> {
    pub input: Input<'a>,
    pub bins: Bins<'a>,
    /// The slab's bits, cleared. Only [`voxel_setup`] uses them.
    pub words: Atomic<'a, u32>,
}

shared! {
    pub struct Memory {
        /// Each warp's small triangles: fewer than 32, and up to 32 new ones.
        waiting: [u32; 2 * THREADS],
    }
}

kernel! {
    /// Draws small triangles and queues the others. Blocks are persistent.
    pub fn voxel_setup(Setup<'a>) = draw_or_queue, threads = THREADS, min_blocks = 5, shared = Memory
}

kernel! {
    /// Queues all triangles, for the targets that have no direct path.
    pub fn voxel_setup_queued(Setup<'a>) = queue_all, threads = THREADS
}

#[inline(always)]
fn draw_or_queue(params: &Setup, memory: Memory) {
    let Setup { input, bins, .. } = params;
    let waiting = memory.waiting.of_warp(2 * WARP_SIZE);
    let (count, stride) = (input.triangles.len(), thread::block_count() * THREADS);
    let mut id = thread::global_index();
    let mut indices = input.triangles.load(id.min(count - 1));
    let mut gathered = 0;
    loop {
        let has_more = id - lane::id() < count;
        if has_more {
            let triangle = input.triangle_of(indices);
            // The next indices are on their way while this triangle is worked on.
            indices = input.triangles.load((id + stride).min(count - 1));
            let class = if id < count { classify(input, &triangle) } else { Class::Unseen };
            if let Class::Speck(voxels) = class {
                draw_speck(params, id, voxels);
            }
            queue(bins, id, if let Class::Binned(voxels) = class { Some(voxels) } else { None });
            let small = warp::ballot(LaneMask::ALL, class == Class::Small);
            if class == Class::Small {
                waiting.store(gathered + small.rank(), id);
            }
            gathered += small.count();
            id += stride;
        } else if gathered == 0 {
            return;
        }
        if gathered >= WARP_SIZE || !has_more {
            let taken = gathered.min(WARP_SIZE);
            gathered -= taken;
            warp::sync(LaneMask::ALL);
            if lane::id() < taken {
                draw_small(params, waiting.load(gathered + lane::id()));
            }
            warp::sync(LaneMask::ALL);
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Unseen,
    Speck(Region),
    Small,
    Binned(Region),
}

#[inline(always)]
fn classify(input: &Input, triangle: &Triangle) -> Class {
    let reach = triangle.reach(&input.lattice, input.mode);
    let voxels = reach.within(input.slab.voxels);
    if voxels.is_empty() || !triangle.is_drawn(&input.lattice) {
        Class::Unseen
    } else if !triangle.is_near(&input.lattice) || reach.size().max_element() > SMALL_SIDE {
        Class::Binned(voxels)
    } else if input.mode == Mode::Conservative && reach.size().element_sum() <= 1 + 1 + 2 {
        Class::Speck(voxels)
    } else {
        Class::Small
    }
}

#[inline(always)]
fn draw_speck(Setup { input, words, .. }: &Setup, id: u32, voxels: Region) {
    let set = |voxel: IVec3| {
        report_span("speck", id, voxel, 1);
        words.fetch_or(input.slab.word_index(voxel), bit(voxel.z));
    };
    set(voxels.first);
    if voxels.last != voxels.first {
        set(voxels.last);
    }
}

#[inline(always)]
fn draw_small(Setup { input, words, .. }: &Setup, id: u32) {
    let triangle = input.triangle(id);
    let whole = input.voxels_of(&triangle);
    let window = whole.within(input.slab.voxels);
    let footprint =
        Footprint::of_near(&triangle, &input.lattice, &input.voxel_cells, whole, window);
    for row in 0..footprint.rows {
        for span in footprint.row(row) {
            report_span("small", id, span.first, span.cell_count());
            // A span may run on into the next tile.
            let bits = u64::from((1u32 << span.cell_count()) - 1) << (span.first.z as u32 % TILE);
            let word = input.slab.word_index(span.first);
            words.fetch_or(word, bits as u32);
            if bits >> TILE != 0 {
                words.fetch_or(word + TILE_WORDS, (bits >> TILE) as u32);
            }
        }
    }
}

#[inline(always)]
fn queue_all(Setup { input, bins, .. }: &Setup) {
    let id = thread::global_index();
    let voxels = if id < input.triangles.len() { voxels_to_bin(input, id) } else { None };
    queue(bins, id, voxels);
}

#[inline(always)]
fn voxels_to_bin(input: &Input, id: u32) -> Option<Region> {
    let triangle = input.triangle(id);
    let (reach, slab) = (triangle.reach(&input.lattice, input.mode), input.slab.voxels);
    let is_seen = if input.mode == Mode::Solid {
        // A ray can meet it if it spans centres on two axes. It may lie before or after the slab.
        centres(reach, slab).size().cmpgt(IVec3::ZERO).bitmask().count_ones() >= 2
    } else {
        !reach.within(slab).is_empty()
    };
    (is_seen && triangle.is_drawn(&input.lattice)).then_some(reach.clamped_to(slab))
}

/// Queues the warp's triangles that have voxels.
#[inline(always)]
fn queue(bins: &Bins, id: u32, voxels: Option<Region>) {
    if warp::any(LaneMask::ALL, voxels.is_some()) {
        let medium = voxels.and_then(|voxels| Medium::new(id, voxels.tiles()));
        bins.medium_queue().push(LaneMask::ALL, medium);
        bins.large_queue()
            .push(LaneMask::ALL, (voxels.is_some() && medium.is_none()).then_some(id));
    }
}
