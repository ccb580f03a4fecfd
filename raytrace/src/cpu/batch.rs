//! The rays that one thread traces together. Streams and turns both work on them.

use std::cell::Cell;
use std::ops::Range;

use bytemuck::Zeroable;
use lanepipe_lanes::prefetch;
use lanepipe_lanes::x8::prelude::*;
use lanepipe_lanes::x8::{LANES, chunks, compiled};

use super::layout::Seeker;
use super::simd::Slabs;
use super::x8::seekers;
use crate::widened::x8 as widened;
use crate::{Answer, Hit, HitFilter, Ray};

/// The most rays in a batch. More would make longer streams, but these already take 400 KB of cache.
pub(super) const RAYS: usize = 4096;

/// How far ahead the caller's rays are fetched.
const RAYS_AHEAD: usize = 64;

/// The part of a ray that is still of interest.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Span {
    pub tmin: f32,
    pub tmax: f32,
}

impl Span {
    /// Whether the ray's search is over.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.tmax.is_sign_negative()
    }
}

#[derive(Zeroable)]
pub(super) struct Batch {
    pub seekers: [Seeker; RAYS],
    pub slabs: [Slabs; RAYS],
    pub spans: [Span; RAYS],
    /// Room for sorting.
    bins: [[u32; RAYS + LANES]; 9],
}

/// A subtree that one ray has yet to search.
#[derive(Clone, Copy)]
pub(super) struct Errand {
    pub ray: u32,
    pub link: u32,
}

impl Batch {
    /// Lends this thread's. A filter that traces rays of its own gets another.
    pub fn with<R>(work: impl FnOnce(&mut Self) -> R) -> R {
        thread_local! {
            static SPARE: Cell<Option<Box<Batch>>> = const { Cell::new(None) };
        }
        let mut batch = SPARE.take().unwrap_or_else(bytemuck::zeroed_box);
        let result = work(&mut batch);
        SPARE.set(Some(batch));
        result
    }

    /// The places of the rays in `runs`, by the signs of their directions. The last list has those that
    /// cannot hit.
    #[inline(never)]
    pub fn by_octant(&mut self, rays: &[Ray], runs: &[Range<usize>]) -> [&[u32]; 9] {
        let bins = &mut self.bins;
        let counts = compiled(
            #[inline(always)]
            move || {
                let mut counts = [0; 9];
                for run in runs {
                    for ((rows, len), first) in
                        chunks(&rays[run.clone()]).zip(run.clone().step_by(LANES))
                    {
                        (0..LANES).step_by(2).for_each(|it| {
                            prefetch(rays.as_ptr().wrapping_add(first + RAYS_AHEAD + it))
                        });
                        let ray = widened::Ray::from_rows(&rows);
                        let [x, y, z] = [ray.direction.x, ray.direction.y, ray.direction.z]
                            .map_each(Float::to_bits);
                        let signs = x >> 31 | y >> 31 << 1 | z >> 31 << 2;
                        let numbers = widened::Search::can_hit(&ray).choose(signs, 8.into());
                        let numbers =
                            numbers | Uint::LANE.below(len as u32).choose(0.into(), Uint::from(16));
                        for ((bin, count), number) in bins.iter_mut().zip(&mut counts).zip(0..) {
                            let (places, added) =
                                (Uint::LANE + first as u32).compressed(numbers.equals(number));
                            bin[RAYS.min(*count)..][..LANES].copy_from_slice(&places);
                            *count += added;
                        }
                    }
                }
                counts
            },
        );
        std::array::from_fn(|number| &self.bins[number][..counts[number]])
    }

    /// Begins the searches of the rays at these `places`, and numbers them in that order.
    #[inline(never)]
    pub fn begin(&mut self, rays: &[Ray], places: &[u32], max_coordinate: f32) {
        compiled(
            #[inline(always)]
            move || {
                for (group, (places, _)) in chunks(places).enumerate() {
                    let ray = widened::Ray::gather_at(rays, &places);
                    let search = widened::Search::new(&ray, 0);
                    self.seekers.as_chunks_mut().0[group] = seekers::to_rows(&search);
                    self.slabs.as_chunks_mut().0[group] = Slabs::of_lanes(&ray, max_coordinate);
                    let (tmin, tmax) = (search.tmin.lanes(), search.best.t.lanes());
                    self.spans.as_chunks_mut().0[group] =
                        std::array::from_fn::<_, LANES, _>(|lane| Span {
                            tmin: tmin[lane],
                            tmax: tmax[lane],
                        });
                }
            },
        )
    }

    /// Makes this the ray's best hit.
    #[inline(always)]
    pub fn record<A: Answer>(&mut self, ray: u32, hit: Hit) {
        let ray = ray as usize % RAYS;
        self.seekers[ray].best = hit;
        self.spans[ray].tmax = if A::ANY_HIT { -1.0 } else { hit.t };
    }
}

/// A filter, and what turns a ray's number into the one that it knows.
pub(super) struct Renumbered<'a, F, N>(pub &'a F, pub N);

impl<F: HitFilter, N: Fn(u32) -> u32> HitFilter for Renumbered<'_, F, N> {
    #[inline(always)]
    fn accept(&self, ray: u32, triangle: u32, u: f32, v: f32) -> bool {
        self.0.accept(self.1(ray), triangle, u, v)
    }
}
