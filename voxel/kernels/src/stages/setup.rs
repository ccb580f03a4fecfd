//! Sorts triangles into size classes, a thread for each.
//!
//! | class | its box | what becomes of it |
//! | --- | --- | --- |
//! | speck | one voxel, or two side by side | it touches them all: they are set untested |
//! | small | a few voxels each way | one thread draws it straight into the grid |
//! | medium | a few tiles | queued with its box of tiles |
//! | large | more | queued for a warp to find its tiles |
//!
//! In a fine mesh most triangles are specks, and drawing each small one as it comes would leave most lanes
//! idle. So each warp gathers small triangles until it has 32.

use glam::IVec3;
use lanepipe_intrinsics::bits::funnel_shift_left;
use lanepipe_intrinsics::queue::WarpQueue;
use lanepipe_intrinsics::{Atomic, LaneMask, WARP_SIZE, kernel, lane, shared, thread, warp};

use super::{Bins, Input, Medium, report_span};
use crate::Mode;
use crate::layout::{Region, TILE_WORDS, bit};
use crate::rules::crossing::centres;
use crate::rules::lattice::Triangle;

const THREADS: u32 = 128;
const WARPS: u32 = THREADS / WARP_SIZE;

#[repr(C)]
pub struct Setup<'a> {
    pub input: Input<'a>,
    pub bins: Bins<'a>,
    /// The slab's bits, cleared. Only [`voxel_setup`] uses them.
    pub words: Atomic<'a, u32>,
    /// The longest side of a small triangle's box.
    pub small_side: u32,
    /// The ids from the first up to, but without, the second. Only instances take several launches.
    pub ids: [u32; 2],
}

shared! {
    pub struct Memory {
        small: [u32; WARPS * WarpQueue::<u32>::ROOM],
    }
}

kernel! {
    /// Draws small triangles and queues the others. Blocks are persistent.
    pub fn voxel_setup(Setup<'a>) = draw_or_queue::<true>, threads = THREADS, min_blocks = 6, shared = Memory
}

kernel! {
    /// The same for a scene with instances.
    pub fn voxel_setup_instanced(Setup<'a>) = draw_or_queue::<false>, threads = THREADS, min_blocks = 4, shared = Memory
}

kernel! {
    /// Queues all triangles, for the targets that setup cannot draw into directly.
    pub fn voxel_setup_queued(Setup<'a>) = queue_all, threads = THREADS
}

#[inline(always)]
fn draw_or_queue<const FLAT: bool>(params: &Setup, memory: Memory) {
    let (input, mut small) = (&params.input, WarpQueue::new(memory.small));
    let ([first, count], stride) = (params.ids, thread::block_count() * THREADS);
    let mut id = first + thread::global_index();
    let indices_of =
        |id: u32| if FLAT { input.mesh.triangles.load(id.min(count - 1)) } else { [0; 3] };
    let mut indices = indices_of(id);
    loop {
        while id - lane::id() < count && !small.is_full() {
            let triangle =
                if FLAT { input.triangle_of(indices) } else { input.triangle(id.min(count - 1)) };
            // Prefetch: the next triangle's indices load while this one is worked on.
            indices = indices_of(id + stride);
            small.push(draw_or_queue_unless_small(params, id, &triangle).then_some(id));
            id += stride;
        }
        if small.is_empty() {
            return;
        }
        if let Some(id) = small.pop() {
            draw_small(params, id, input.triangle_if::<FLAT>(id));
        }
    }
}

/// Draws a speck, and queues a medium or large triangle. Returns true for a small one, which it leaves to
/// the caller.
#[inline(always)]
fn draw_or_queue_unless_small(params: &Setup, id: u32, triangle: &Triangle) -> bool {
    let Setup { input, bins, small_side, .. } = params;
    let voxel_bounds = triangle.voxel_bounds(&input.lattice, input.mode);
    let voxels = voxel_bounds.within(input.slab.voxels);
    let is_seen = (id < params.ids[1]) & !voxels.is_empty() & triangle.is_drawn(&input.lattice);
    let is_direct = triangle.is_near(&input.lattice)
        & (voxel_bounds.size().max_element() <= *small_side as i32);
    let is_speck =
        (input.mode == Mode::Conservative) & (voxel_bounds.size().element_sum() <= 1 + 1 + 2);
    if is_seen & is_direct & is_speck {
        draw_speck(params, id, voxels);
    }
    queue(bins, id, is_seen & !is_direct, voxels);
    is_seen & is_direct & !is_speck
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
fn draw_small(Setup { input, words, .. }: &Setup, id: u32, triangle: Triangle) {
    let whole = input.voxels_of(&triangle);
    let window = whole.within(input.slab.voxels);
    let footprint = input.footprint::<true>(&triangle, &input.voxel_cells, whole, window);
    for row in 0..footprint.rows {
        footprint.row(row).for_each(
            #[inline(always)]
            |span| {
                report_span("small", id, span.first, span.cell_count());
                // A span may run on into the next tile.
                let (ones, shift) = ((1 << span.cell_count()) - 1, span.first.z as u32);
                let word = input.slab.word_index(span.first);
                words.fetch_or(word, funnel_shift_left(0, ones, shift));
                let rest = funnel_shift_left(ones, 0, shift);
                if rest != 0 {
                    words.fetch_or(word + TILE_WORDS, rest);
                }
            },
        );
    }
}

#[inline(always)]
fn queue_all(Setup { input, bins, ids: [first, end], .. }: &Setup) {
    let id = first + thread::global_index();
    let triangle = input.triangle(id.min(end - 1));
    let (voxel_bounds, slab) =
        (triangle.voxel_bounds(&input.lattice, input.mode), input.slab.voxels);
    let is_seen = if input.mode == Mode::Solid {
        // A ray can intersect it only if its box spans voxel centres on two axes. It may lie before or
        // after the slab.
        centres(voxel_bounds, slab).size().cmpgt(IVec3::ZERO).bitmask().count_ones() >= 2
    } else {
        !voxel_bounds.within(slab).is_empty()
    };
    let is_queued = (id < *end) & is_seen & triangle.is_drawn(&input.lattice);
    queue(bins, id, is_queued, voxel_bounds.clamped_to(slab));
}

/// Queues some of the warp's 32 consecutive triangles, whose boxes are `voxels`.
#[inline(always)]
fn queue(bins: &Bins, id: u32, is_queued: bool, voxels: Region) {
    if warp::any(LaneMask::ALL, is_queued) {
        let (tiles, medium) = (voxels.tiles(), bins.medium_queue(id / WARP_SIZE));
        let is_medium = is_queued && Medium::fits(tiles);
        medium.push(LaneMask::ALL, is_medium.then_some(Medium::new(id, tiles)));
        bins.large_queue().push(LaneMask::ALL, (is_queued & !is_medium).then_some(id));
    }
}
