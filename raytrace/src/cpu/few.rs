//! Ray streams for a [`List`] of triangles. With a ray in each SIMD lane, all rays test all boxes, and each
//! box keeps the rays that meet it. Then those rays fill the lanes again, to test its triangles.

use std::cell::Cell;
use std::ops::Range;

use super::lanes::prelude::*;
use super::lanes::{LANES, Vec3, chunks, compiled, fma, max, min};
use super::seekers::{test_triangles, to_rows};
use super::widened::{self, Search, finite_inverse};
use crate::cpu::batch::{Batch, Renumbered};
use crate::cpu::list::List;
use crate::cpu::simd::MARGIN_ULPS;
use crate::{Answer, HitFilter, Ray};

/// The rays of one stream, whose searches fit the first cache.
const RAYS: usize = 384;

/// The rays that meet one box.
#[derive(Clone, Copy)]
struct Queue {
    len: usize,
    rays: [u32; RAYS + LANES],
}

/// Answers the rays in `runs`.
#[inline(never)]
pub(in crate::cpu) fn trace<A: Answer>(
    list: &List,
    batch: &mut Batch,
    (rays, runs): (&[Ray], &[Range<usize>]),
    answers: &mut [A],
    filter: &impl HitFilter,
) {
    thread_local! {
        static SPARE: Cell<Vec<Queue>> = const { Cell::new(Vec::new()) };
    }
    let mut queues = SPARE.take();
    queues.resize(list.boxes.len(), Queue { len: 0, rays: [0; RAYS + LANES] });
    for run in runs {
        for stream in run.clone().step_by(RAYS).map(|first| first..run.end.min(first + RAYS)) {
            sort(list, batch, &rays[stream.clone()], &mut queues);
            test::<A>(list, batch, &queues, &Renumbered(filter, |ray| stream.start as u32 + ray));
            for (answer, seeker) in answers[stream].iter_mut().zip(&batch.seekers) {
                *answer = A::new(seeker.hit(), Default::default());
            }
        }
    }
    SPARE.set(queues);
}

#[inline(never)]
fn test<A: Answer>(list: &List, batch: &mut Batch, queues: &[Queue], filter: &impl HitFilter) {
    compiled(
        #[inline(always)]
        move || {
            for ((_, triangles), Queue { len, rays }) in list.boxes.iter().zip(queues) {
                test_triangles::<A>(
                    batch,
                    rays,
                    *len,
                    triangles.clone(),
                    |it| list.triangles[it],
                    filter,
                );
            }
        },
    )
}

/// Begins each ray's search, and puts it in the queues of the boxes that it meets.
#[inline(never)]
fn sort(list: &List, batch: &mut Batch, rays: &[Ray], queues: &mut [Queue]) {
    queues.iter_mut().for_each(|queue| queue.len = 0);
    compiled(
        #[inline(always)]
        move || {
            for (((rows, len), seekers), first) in
                chunks(rays).zip(batch.seekers.as_chunks_mut().0).zip((0..).step_by(LANES))
            {
                let (ray, numbers) = (widened::Ray::from_rows(&rows), Uint::LANE + first);
                let (search, inverse) =
                    (Search::new(&ray, 0), finite_inverse(&ray, list.max_coordinate.into()));
                *seekers = to_rows(&search);
                let offset = -(ray.origin * inverse);
                let idle = !(Search::can_hit(&ray) & Uint::LANE.below(len as u32)).ballot();
                for ((bounds, _), queue) in list.boxes.iter().zip(&mut *queues) {
                    let (low, high) =
                        (cross(bounds.low, inverse, offset), cross(bounds.high, inverse, offset));
                    let from = max(
                        max(min(low.x, high.x), min(low.y, high.y)),
                        max(min(low.z, high.z), search.tmin),
                    );
                    let until = min(
                        min(max(low.x, high.x), max(low.y, high.y)),
                        min(max(low.z, high.z), search.best.t),
                    );
                    let misses = Cast::<i32>::cast(from.to_bits())
                        .above(Cast::<i32>::cast(until.to_bits()) + MARGIN_ULPS);
                    let (kept, count) = numbers.without(misses.ballot() | idle);
                    queue.rays[queue.len.min(RAYS)..][..LANES].copy_from_slice(&kept);
                    queue.len += count;
                }
            }
        },
    )
}

/// When the rays cross the planes through a box's corner.
#[inline(always)]
fn cross(corner: glam::Vec3, inverse: Vec3, offset: Vec3) -> Vec3 {
    let at = Vec3::from(corner);
    Vec3::new(
        fma(at.x, inverse.x, offset.x),
        fma(at.y, inverse.y, offset.y),
        fma(at.z, inverse.z, offset.z),
    )
}
