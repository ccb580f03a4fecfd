//! The two traversals. Both answer a [`Batch`] of rays, and give the same answers.
//!
//! | | [`binary`] | [`wide`] |
//! | --- | --- | --- |
//! | for | rays that go the same way as their neighbours | rays that do not |
//! | a thread takes | one ray | ray after ray from a queue |
//! | a node takes | few instructions and 32 bytes a child | more instructions and 10 bytes a child |
//!
//! On the emulator both report an event for each node and each triangle that a ray tests. The wide one also
//! reports which of a node's children the ray enters.
//!
//! A scene with instances has a third traversal, [`two_level`].
//!
//! To trace with a [`HitFilter`], declare kernels like those below for it.

pub mod binary;
mod queue;
mod slabs;
mod stack;
pub mod two_level;
pub mod wide;

use lanepipe_intrinsics::{ReadOnly, Streaming, kernel, probe};

pub use self::queue::RayQueue;
use self::two_level::Forest;
use crate::events::{TriangleTest, Visit};
use crate::layout::{Bvh, TriangleRow};
use crate::triangle::Search;
use crate::{Hit, HitFilter, Opaque, Ray, Steps};

/// Rays to trace, and where their answers go.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Batch<'a, A, F = Opaque, T = Bvh<'a>> {
    /// What they are traced against.
    pub bvh: T,
    /// The rays.
    pub rays: ReadOnly<'a, Ray>,
    /// Its first element says how many of the rays to trace. If it is empty, all are.
    pub count: ReadOnly<'a, u32>,
    /// An answer for each ray.
    pub answers: Streaming<'a, A>,
    /// The rays that are left.
    pub queue: RayQueue<'a>,
    /// When a warp turns from one kind of work to another.
    pub quorum: Quorum,
    /// Which hits count.
    pub filter: F,
}

/// How many lanes of a warp it takes to start each kind of work.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Quorum {
    /// The idle lanes that are worth a refill, in the wide traversal.
    pub refill: u32,
    /// The lanes with triangles that are worth a round of tests, in the wide traversal.
    pub triangles: u32,
    /// The lanes at leaves that are worth a round of tests, in the binary traversal.
    pub leaves: u32,
}

impl<A, F, T> Batch<'_, A, F, T> {
    #[inline(always)]
    fn ray_count(&self) -> u32 {
        if self.count.is_empty() {
            self.rays.len()
        } else {
            self.count.load(0).min(self.rays.len())
        }
    }

    /// A lane past the batch's end gets the last ray, so that it can keep in step with its warp.
    #[inline(always)]
    fn load_ray(&self, index: u32) -> Ray {
        self.rays.load_uncached(index.min(self.rays.len() - 1))
    }
}

impl<A, F: HitFilter> Batch<'_, A, F> {
    /// Whether a ray has to visit the root.
    #[inline(always)]
    fn can_hit(&self, ray: &Ray) -> bool {
        Search::can_hit(ray) & !self.bvh.wide.is_empty()
    }

    /// Intersects the ray with a triangle. Says whether it became the best hit, and whether it is the
    /// last of its leaf.
    #[inline(always)]
    fn test_triangle(&self, search: &mut Search, triangle: u32) -> (bool, bool) {
        let row = |axis: usize| self.bvh.rows.load(3 * triangle + search.ray.axes[axis]);
        let (x, y, z) = (row(0), row(1), row(2));
        let id = z.tag & !TriangleRow::LAST;
        let won = search.offer(id, [x.coordinates, y.coordinates, z.coordinates], &self.filter);
        note_triangle(search, id, won);
        (won, z.tag & TriangleRow::LAST != 0)
    }
}

#[inline(always)]
fn note_triangle(search: &mut Search, id: u32, won: bool) {
    search.steps.triangles += 1;
    probe::count("triangles", 1);
    probe::report(|| TriangleTest { ray: search.index, id, is_best: won.into(), t: search.best.t });
}

#[inline(always)]
fn note_visit(search: &mut Search, node: u32) {
    search.steps.nodes += 1;
    probe::count("nodes", 1);
    probe::report(|| Visit { ray: search.index, node });
}

/// The first and the last `t` at which a ray is inside all three slabs of a box and within `tmin..=tmax`.
///
/// Floats that are not negative order as their bits do, and Hopper has a minimum of three integers
/// but not of three floats. Negative ones order wrongly among themselves, which is harmless: they
/// lose the maximum to `tmin`, and any of them that wins the minimum means a miss.
#[inline(always)]
fn overlap(enter: [f32; 3], leave: [f32; 3], tmin: f32, tmax: f32) -> (f32, f32) {
    let bits = |t: f32| t.to_bits() as i32;
    let from = bits(enter[0]).max(bits(enter[1])).max(bits(enter[2])).max(bits(tmin));
    let until = bits(leave[0]).min(bits(leave[1])).min(bits(leave[2])).min(bits(tmax));
    (f32::from_bits(from as u32), f32::from_bits(until as u32))
}

kernel! {
    /// The closest hits of coherent rays.
    pub fn binary_closest(Batch<'a, Hit>) = binary::trace,
    threads = binary::THREADS, min_blocks = binary::MIN_BLOCKS, shared = binary::Stacks
}

kernel! {
    /// Whether coherent rays hit anything.
    pub fn binary_any(Batch<'a, u32>) = binary::trace,
    threads = binary::THREADS, min_blocks = binary::MIN_BLOCKS, shared = binary::Stacks
}

kernel! {
    /// The work that [`binary_closest`] does.
    pub fn binary_steps(Batch<'a, Steps>) = binary::trace,
    threads = binary::THREADS, shared = binary::Stacks
}

kernel! {
    /// The closest hits of incoherent rays.
    pub fn wide_closest(Batch<'a, Hit>) = wide::trace,
    threads = wide::THREADS, min_blocks = wide::MIN_BLOCKS, shared = wide::Stacks
}

kernel! {
    /// Whether incoherent rays hit anything.
    pub fn wide_any(Batch<'a, u32>) = wide::trace,
    threads = wide::THREADS, min_blocks = wide::MIN_BLOCKS, shared = wide::Stacks
}

kernel! {
    /// The work that [`wide_closest`] does.
    pub fn wide_steps(Batch<'a, Steps>) = wide::trace, threads = wide::THREADS, shared = wide::Stacks
}

kernel! {
    /// The closest hits among instances.
    pub fn two_level_closest(Batch<'a, Hit, Opaque, Forest<'a>>) = two_level::trace,
    threads = binary::THREADS, shared = binary::Stacks
}

kernel! {
    /// Whether rays hit any instance.
    pub fn two_level_any(Batch<'a, u32, Opaque, Forest<'a>>) = two_level::trace,
    threads = binary::THREADS, shared = binary::Stacks
}

kernel! {
    /// The work that [`two_level_closest`] does.
    pub fn two_level_steps(Batch<'a, Steps, Opaque, Forest<'a>>) = two_level::trace,
    threads = binary::THREADS, shared = binary::Stacks
}
