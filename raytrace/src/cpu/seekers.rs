//! Between rays' searches in SIMD lanes, and their rows in memory.

use std::ops::Range;

use lanepipe_intrinsics::bits::set_bits;

use super::lanes::prelude::*;
use super::lanes::{LANES, Places, Split, Vec2, Vec3};
use super::widened::{Hit, Search, ShearedRay, Steps};
use crate::cpu::batch::Batch;
use crate::cpu::layout::Seeker;
use crate::{Answer, HitFilter};

#[inline(always)]
pub(in crate::cpu) fn to_rows(Search { ray, tmin, best, .. }: &Search) -> [Seeker; LANES] {
    let (ShearedRay { origin: o, slope: s, inverse: i, axes }, Hit { t, id, u, v }) = (*ray, *best);
    let [x, y, z, id] = [axes[0], axes[1], axes[2], id].map_each(Float::from_bits);
    bytemuck::cast([o.x, o.y, o.z, s.x, s.y, i.x, i.y, i.z, x, y, z, *tmin, t, id, u, v].to_rows())
}

#[inline(always)]
pub(in crate::cpu) fn gather(seekers: &[Seeker], index: Places) -> Search {
    let it: [Float; 16] = Words::gather_at(bytemuck::cast_slice(seekers), index);
    let ray = ShearedRay {
        origin: Vec3::new(it[0], it[1], it[2]),
        slope: Vec2::new(it[3], it[4]),
        inverse: Vec3::new(it[5], it[6], it[7]),
        axes: [it[8].to_bits(), it[9].to_bits(), it[10].to_bits()],
    };
    let best = Hit { t: it[12], id: it[13].to_bits(), u: it[14], v: it[15] };
    Search { ray, tmin: it[11], best, steps: Steps::default(), index: 0 }
}

/// Tests a triangle in each lane that `takes_part`. If any finds a better hit that passes the filter, it
/// gives the lanes that have, and the hits. `ray` says which of the batch's rays a lane has.
#[inline(always)]
pub(in crate::cpu) fn offer(
    search: &Search,
    (id, rows): (Uint, [Vec3; 3]),
    takes_part: Mask,
    filter: &impl HitFilter,
    ray: impl Fn(usize) -> u32,
) -> Option<(u32, Hit)> {
    let (is_hit, hit) = search.ray.intersection(id, rows).split();
    let hit = hit?;
    let mut winners = (takes_part & is_hit & search.is_nearer(hit)).ballot();
    let (ids, us, vs) = (id.lanes(), hit.u.lanes(), hit.v.lanes());
    for lane in 0..LANES {
        if winners >> lane & 1 != 0 && !filter.accept(ray(lane), ids[lane], us[lane], vs[lane]) {
            winners ^= 1 << lane;
        }
    }
    (winners != 0).then_some((winners, hit))
}

/// Tests the first `len` of the `rays` against the same triangles. The slice is padded to whole registers.
/// Each `triangle` is an id, and its coordinates along the scene's axes.
#[inline(always)]
pub(in crate::cpu) fn test_triangles<A: Answer>(
    batch: &mut Batch,
    rays: &[u32],
    len: usize,
    triangles: Range<usize>,
    triangle: impl Fn(usize) -> (u32, [glam::Vec3; 3]),
    filter: &impl HitFilter,
) {
    for (rays, first) in rays.as_chunks::<LANES>().0.iter().zip((0..len).step_by(LANES)) {
        let is_live = Uint::LANE.below((len - first) as u32);
        let (mut search, mut changed) = (gather(&batch.seekers, rays), 0);
        let (along_x, along_y) = (search.ray.axes[0].equals(2), search.ray.axes[1].equals(2));
        for index in triangles.clone() {
            let (id, rows) = triangle(index);
            let [x, y, z] = rows.map_each(Vec3::from);
            let rows = [
                along_x.choose(z, x),
                along_y.choose(z, y),
                along_x.choose(x, along_y.choose(y, z)),
            ];
            if let Some((winners, hit)) =
                offer(&search, (id.into(), rows), is_live, filter, |lane| rays[lane])
            {
                (search.best, changed) =
                    (Mask::of_ballot(winners).choose(hit, search.best), changed | winners);
            }
        }
        if changed != 0 {
            let hits = search.best.to_rows();
            for lane in set_bits(changed).map(|lane| lane as usize % LANES) {
                batch.record::<A>(rays[lane], hits[lane]);
            }
        }
    }
}
