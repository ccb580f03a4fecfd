//! Between rays' searches in SIMD lanes, and their rows in memory.

use super::lanes::prelude::*;
use super::lanes::{LANES, Split, Vec2, Vec3};
use super::widened::{Hit, Search, ShearedRay, Steps};
use crate::HitFilter;
use crate::cpu::layout::Seeker;

#[inline(always)]
pub(in crate::cpu) fn to_rows(Search { ray, tmin, best, .. }: &Search) -> [Seeker; LANES] {
    let (ShearedRay { origin: o, slope: s, inverse: i, axes }, Hit { t, id, u, v }) = (*ray, *best);
    let [x, y, z, id] = [axes[0], axes[1], axes[2], id].map_each(Float::from_bits);
    bytemuck::cast([o.x, o.y, o.z, s.x, s.y, i.x, i.y, i.z, x, y, z, *tmin, t, id, u, v].to_rows())
}

#[inline(always)]
pub(in crate::cpu) fn gather(seekers: &[Seeker], index: Uint) -> Search {
    let it: [Float; 16] = Words::gather(bytemuck::cast_slice(seekers), index);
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
