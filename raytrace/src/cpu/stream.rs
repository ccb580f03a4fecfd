//! Ray streams, for a [`List`] of triangles: a ray in each SIMD lane, however much they differ.
//!
//! All rays test all boxes, and each box keeps a list of the rays that meet it. Then those rays fill the
//! lanes again, to test its triangles (after Gribble and Ramani, 2008).

use std::ops::Range;

use bytemuck::Zeroable;

use super::lanes::prelude::*;
use super::lanes::{LANES, Vec3, chunks, compiled, fma, max, min};
use super::seekers::{gather, offer, to_rows};
use super::widened::{self, Search, finite_inverse};
use crate::cpu::layout::Seeker;
use crate::cpu::list::List;
use crate::cpu::pieces;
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
    rays: &[Ray],
    runs: &[Range<usize>],
    answers: &mut [A],
    filter: &impl HitFilter,
) {
    let mut queues = vec![Queue { len: 0, rays: [0; RAYS + LANES] }; list.boxes.len()];
    let mut seekers = [Seeker::zeroed(); RAYS];
    for stream in pieces(runs, RAYS) {
        sort(list, &rays[stream.clone()], &mut seekers, &mut queues);
        test(list, &queues, &mut seekers, filter, stream.start as u32);
        for (answer, seeker) in answers[stream].iter_mut().zip(&seekers) {
            *answer = A::new(seeker.hit(), Default::default());
        }
    }
}

/// Begins each ray's search, and puts it in the queues of the boxes that it meets.
#[inline(never)]
fn sort(list: &List, rays: &[Ray], seekers: &mut [Seeker; RAYS], queues: &mut [Queue]) {
    queues.iter_mut().for_each(|queue| queue.len = 0);
    compiled(
        #[inline(always)]
        move || {
            for (((rows, len), seekers), first) in
                chunks(rays).zip(seekers.as_chunks_mut().0).zip((0..).step_by(LANES))
            {
                let (ray, numbers) = (widened::Ray::from_rows(&rows), Uint::LANE + first);
                let (search, inverse) =
                    (Search::new(&ray, 0), finite_inverse(&ray, list.max_coordinate.into()));
                *seekers = to_rows(&search);
                let (offset, is_live) =
                    (-(ray.origin * inverse), Search::can_hit(&ray) & Uint::LANE.below(len as u32));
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
                    let meets = Cast::<i32>::cast(from.to_bits())
                        .at_most(Cast::<i32>::cast(until.to_bits()) + MARGIN_ULPS);
                    let (kept, count) = numbers.compressed(meets & is_live);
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

/// `first` is the place of the stream's first ray in its batch.
#[inline(never)]
fn test(
    list: &List,
    queues: &[Queue],
    seekers: &mut [Seeker],
    filter: &impl HitFilter,
    first: u32,
) {
    compiled(
        #[inline(always)]
        move || {
            for ((_, triangles), queue) in list.boxes.iter().zip(queues) {
                for start in (0..queue.len).step_by(LANES) {
                    let is_live = Uint::LANE.below((queue.len - start) as u32);
                    let rays: [u32; LANES] =
                        *queue.rays[start..].first_chunk().expect("it has room to spare");
                    let rays = is_live.choose(Uint::new(rays), rays[0].into());
                    let (mut search, rays, mut has_changed) =
                        (gather(seekers, rays), rays.lanes(), false);
                    let (along_x, along_y) =
                        (search.ray.axes[0].equals(2), search.ray.axes[1].equals(2));
                    for &(id, rows) in &list.triangles[triangles.clone()] {
                        let [x, y, z] = rows.map_each(Vec3::from);
                        let rows = [
                            along_x.choose(z, x),
                            along_y.choose(z, y),
                            along_x.choose(x, along_y.choose(y, z)),
                        ];
                        if let Some((winners, hit)) =
                            offer(&search, (id.into(), rows), is_live, filter, |lane| {
                                first + rays[lane]
                            })
                        {
                            (search.best, has_changed) =
                                (Mask::of_ballot(winners).choose(hit, search.best), true);
                        }
                    }
                    if has_changed {
                        // Backwards, so that the first lane writes after the idle ones that repeat its ray.
                        let hits = search.best.to_rows();
                        (0..LANES)
                            .rev()
                            .for_each(|lane| seekers[rays[lane] as usize].best = hits[lane]);
                    }
                }
            }
        },
    )
}
