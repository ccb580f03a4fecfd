//! Ray streams for a [`List`] of triangles. With a ray in each SIMD lane, all rays test all boxes, and each
//! box keeps the rays that meet it. Then those rays fill the lanes again, to test its triangles.

use std::cell::Cell;
use std::ops::Range;

use super::boxes::LaneSlabs;
use super::lanes::prelude::*;
use super::lanes::{LANES, chunks, compiled};
use super::seekers::{test_triangles, to_rows};
use super::widened::{self, Search};
use crate::cpu::batch::{Batch, Renumbered};
use crate::cpu::list::List;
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
                let (search, slabs) =
                    (Search::new(&ray, 0), LaneSlabs::new(&ray, list.max_coordinate));
                *seekers = to_rows(&search);
                let idle = !(Search::can_hit(&ray) & Uint::LANE.below(len as u32)).ballot();
                for ((bounds, _), queue) in list.boxes.iter().zip(&mut *queues) {
                    let misses = slabs.misses(bounds, &search);
                    let (kept, count) = numbers.without(misses.ballot() | idle);
                    queue.rays[queue.len.min(RAYS)..][..LANES].copy_from_slice(&kept);
                    queue.len += count;
                }
            }
        },
    )
}
