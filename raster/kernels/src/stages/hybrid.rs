//! Setup for opaque triangles, whose order does not matter.
//!
//! In: a batch of triangles. Out: the small ones in the visibility buffer, drawn with a 64-bit
//! atomic maximum of [`Key`]s, and the others in the lists of the [`large`](super::large) stage.
//!
//! Warps are persistent, and regroup their work three times so that all lanes stay busy: a lane
//! takes a triangle that survived culling, then a row of any of the warp's triangles, and then a
//! pixel of any of those rows. Neighbouring lanes end with neighbouring pixels, whose atomics
//! share a memory sector.

use glam::UVec2;
use lanepipe_intrinsics::bits::pack_halves;
use lanepipe_intrinsics::queue::WarpQueue;
use lanepipe_intrinsics::warp::Spread;
use lanepipe_intrinsics::{
    Atomic, LaneMask, Shared, WARP_SIZE, kernel, lane, probe, shared, thread, warp,
};

use super::large::Lists;
use super::queues::Queues;
use super::setup::{Batch, CLIP_SPACE, Claims, FLAT, Fate, INSTANCED, Projected};
use super::spans::Spans;
use crate::rules::{Edges, Key, KeyPlane, SUBPIXEL_BITS, SUBPIXELS, Triangle};

pub const THREADS: u32 = 128;
/// A small triangle is fewer pixels across than this, so that its edge functions fit 32 bits.
const MOST_SIDE: u32 = 64;
const ALL: LaneMask = LaneMask::ALL;

#[repr(C)]
pub struct Job<'a> {
    pub batch: Batch<'a>,
    pub queues: Queues<'a>,
    pub lists: Lists<'a>,
    pub keys: Atomic<'a, u64>,
    // The device's `Tuning` explains these.
    pub small_triangle_cost: u32,
    pub tiny_box_pixels: u32,
    pub gather_below_lanes: u32,
    pub early_depth_test: u32,
}

shared! {
    struct Scratch {
        spans: [Spans; THREADS],
        planes: [KeyPlane; THREADS],
        survivors: [u32; THREADS / WARP_SIZE * WarpQueue::<u32>::ROOM],
    }
}

kernel! { pub fn raster_hybrid(Job<'a>) = run::<FLAT>, threads = THREADS, min_blocks = 6, shared = Scratch }

kernel! {
    pub fn raster_hybrid_instanced(Job<'a>) = run::<INSTANCED>, threads = THREADS, min_blocks = 5, shared = Scratch
}

kernel! {
    pub fn raster_hybrid_clip_space(Job<'a>) = run::<CLIP_SPACE>, threads = THREADS, min_blocks = 6, shared = Scratch
}

#[inline(always)]
fn run<const FORM: u32>(job: &Job, scratch: Scratch) {
    let Job { batch, queues, .. } = job;
    let mut survivors = WarpQueue::new(scratch.survivors);
    let mut next = batch.first + thread::global_index() - lane::id();
    loop {
        let is_fresh = next < batch.end && !survivors.is_full();
        let mut number = next + lane::id();
        if is_fresh {
            next += thread::block_count() * THREADS;
        } else if survivors.is_empty() {
            return;
        } else {
            number = survivors.pop().unwrap_or(batch.end);
        }

        // In a dense mesh most triangles fall between the samples. The rest are queued until they fill a
        // warp. Only their numbers are kept: projecting them again costs less than the shared memory to
        // keep them.
        let projected = batch.project::<FORM>(number, &queues.strip);
        let survives = projected.fate != Fate::Dropped;
        if is_fresh && warp::ballot(ALL, survives).count() < job.gather_below_lanes {
            survivors.push(survives.then_some(number));
        } else {
            job.draw_or_list(number, projected, scratch);
        }
    }
}

impl Job<'_> {
    #[inline(always)]
    fn draw_or_list(&self, number: u32, mut projected: Projected, scratch: Scratch) {
        let triangle = projected.set_up(&self.batch);
        let Projected { fate, pixels, .. } = projected;
        let is_small = (fate == Fate::Whole) & self.is_small(&triangle);
        let claims = Claims::gather(if is_small { Fate::Dropped } else { fate });
        if claims.slots() != 0 {
            let first_slot = claims.reserve(&self.queues);
            let slot = claims.enqueue(&self.queues, first_slot, number, triangle, pixels);
            self.lists.add(&self.queues, fate == Fate::Whole && !is_small, slot, pixels);
        }

        let (spans, planes) = (scratch.spans.of_warp(WARP_SIZE), scratch.planes.of_warp(WARP_SIZE));
        let (strip, first) = (&self.queues.strip, pixels.first());
        let size = if is_small { pixels.size() } else { UVec2::ZERO };
        let are_tiny = warp::all(ALL, size.element_product() <= self.tiny_box_pixels);
        for sample in 0..strip.samples.count {
            let origin = strip.centre(UVec2::ZERO) + strip.samples.offset(sample);
            let layer = self.keys.slice(sample * strip.layer_len(), strip.layer_len());
            let edges = Edges::of_small(triangle.corners, origin + first.as_ivec2() * SUBPIXELS);
            let plane = triangle.key_plane(origin);
            if are_tiny {
                self.draw_own(first, size, edges, plane, layer);
            } else {
                spans.store(lane::id(), Spans::new(edges));
                planes.store(lane::id(), plane);
                warp::sync(ALL);
                self.draw_rows(first, size, spans, planes, layer);
                warp::sync(ALL);
            }
        }
    }

    #[inline(always)]
    fn is_small(&self, triangle: &Triangle) -> bool {
        let [a, b, c] = triangle.corners;
        let size = (a.max(b).max(c) - a.min(b).min(c)).as_uvec2() >> SUBPIXEL_BITS;
        let area = || (b - a).perp_dot(c - a) as u32 >> (2 * SUBPIXEL_BITS + 1);
        size.max_element() < MOST_SIDE && size.y + area() < self.small_triangle_cost
    }

    /// Tests each pixel of this lane's box. If all boxes are tiny, that is quicker than regrouping.
    #[inline(always)]
    fn draw_own(
        &self,
        first: UVec2,
        size: UVec2,
        edges: Edges,
        plane: KeyPlane,
        layer: Atomic<u64>,
    ) {
        let mut at = UVec2::ZERO;
        while at.y < size.y {
            if Edges::is_inside(edges.at(at)) {
                self.depth_test(layer, first + at, plane.at(first + at));
            }
            at = if at.x + 1 < size.x { at + UVec2::X } else { UVec2::new(0, at.y + 1) };
        }
    }

    /// Draws the lanes' triangles, whose boxes have this `first` pixel and `size`.
    #[inline(always)]
    fn draw_rows(
        &self,
        first: UVec2,
        size: UVec2,
        spans: Shared<Spans>,
        planes: Shared<KeyPlane>,
        layer: Atomic<u64>,
    ) {
        Spread::new(size.y).for_each(
            #[inline(always)]
            |row| {
                let [corner, width] =
                    warp::shuffle(ALL, [pack_halves(first.x, first.y), size.x], row.owner);
                let span =
                    if row.is_some { spans.load(row.owner).row(row.item, width) } else { 0..0 };
                let span_start = corner.wrapping_add((row.item << 16) + span.start);

                Spread::new(span.end.saturating_sub(span.start)).for_each(
                    #[inline(always)]
                    |fragment| {
                        let [start, owner] =
                            warp::shuffle(ALL, [span_start, row.owner], fragment.owner);
                        if fragment.is_some {
                            let pixel = UVec2::new((start & 0xffff) + fragment.item, start >> 16);
                            self.depth_test(layer, pixel, planes.load(owner).at(pixel));
                        }
                    },
                );
            },
        );
    }

    #[inline(always)]
    fn depth_test(&self, layer: Atomic<u64>, pixel: UVec2, Key(key): Key) {
        probe::count("fragments", 1);
        let slot = self.queues.strip.slot(pixel);
        if self.early_depth_test == 0 || key > layer.load(slot) {
            layer.fetch_max(slot, key);
        }
    }
}
