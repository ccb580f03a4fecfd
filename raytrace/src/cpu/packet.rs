//! Packets: neighbouring rays that share their origin or their direction, such as a camera's, and go
//! through the tree together.
//!
//! One test of a node serves them all, by interval arithmetic (Wald, Boulos and Shirley, 2007). A
//! leaf's box and its triangles are then tested with a ray in each SIMD lane.

use std::ops::Range;

use glam::Vec4;
use lanepipe_intrinsics::bits::set_bits;
use lanepipe_lanes::x8::Isa;
use lanepipe_raytrace_kernels::bounds::Aabb;
use lanepipe_raytrace_kernels::build::tree::LEAF;
use lanepipe_raytrace_kernels::layout::WIDTH;
use lanepipe_raytrace_kernels::triangle::Search;

use super::boxes::LaneSlabs;
use super::lanes::prelude::*;
use super::lanes::{LANES, Vec3, array, compiled};
use super::seekers::offer;
use super::widened;
use crate::build::PACK;
use crate::cpu::WideTree;
use crate::cpu::layout::Pack;
use crate::cpu::simd::{Simd, Slabs, limit_of};
use crate::{Answer, Hit, HitFilter, Ray};

const RAYS: usize = 16;
/// The registers that a value of every ray takes.
const PARTS: usize = RAYS / LANES;

/// The most by which the first and the last ray may differ: as a share of their direction's length, or
/// of the scene's.
const WIDEST: f32 = 0.1;
/// After this many nodes and leaves, the rays have too little in common, and do better alone.
const MOST_STEPS: usize = 128;

/// The packets that are not tried after one has given up.
const PAUSE: u32 = 7;

/// Answers the rays that make packets, and gives the runs of those that are left.
#[inline(never)]
pub(in crate::cpu) fn trace<A: Answer>(
    isa: Isa,
    bvh: &WideTree,
    rays: &[Ray],
    answers: &mut [A],
    filter: &impl HitFilter,
) -> Vec<Range<usize>> {
    let (mut left, mut first_left) = (Vec::new(), 0);
    trace_hits(isa, bvh, rays, A::ANY_HIT, filter, &mut |first, hits| {
        for (answer, &hit) in answers[first..][..RAYS].iter_mut().zip(hits) {
            *answer = A::new(hit, Default::default());
        }
        left.extend(Some(first_left..first).filter(|run| !run.is_empty()));
        first_left = first + RAYS;
    });
    left.extend(Some(first_left..rays.len()).filter(|run| !run.is_empty()));
    left
}

/// Hands `take` the place of each packet's first ray, and its hits.
#[inline(never)]
fn trace_hits(
    isa: Isa,
    bvh: &WideTree,
    rays: &[Ray],
    is_any_hit: bool,
    filter: &impl HitFilter,
    take: &mut dyn FnMut(usize, &[Hit]),
) {
    let Aabb { low, high } = bvh.nodes[0].bounds;
    compiled(
        #[inline(always)]
        move || {
            // Links, distances and parents. Each step adds at most a row.
            let (mut stack, mut pause) = ([[0; WIDTH * (MOST_STEPS + 1)]; 3], 0_u32);
            for (number, group @ [first, .., last]) in rays.as_chunks::<RAYS>().0.iter().enumerate()
            {
                let is_near = |a: glam::Vec3, b, scale: glam::Vec3| {
                    a.distance_squared(b) <= WIDEST * WIDEST * scale.length_squared()
                };
                let is_narrow = first.origin == last.origin
                    && is_near(first.direction, last.direction, first.direction)
                    || first.direction == last.direction
                        && is_near(first.origin, last.origin, high - low);
                pause = pause.saturating_sub(1);
                if pause > 0 || !is_narrow {
                    continue;
                }
                let Some(packet) =
                    &mut Packet::new(group, (number * RAYS) as u32, bvh.max_coordinate)
                else {
                    continue;
                };
                if packet.trace(isa, bvh, &mut stack, is_any_hit, filter) {
                    take(number * RAYS, packet.hits().as_flattened());
                } else {
                    pause = PAUSE + 1;
                }
            }
        },
    )
}

struct Packet {
    first_index: u32,
    /// All rays have these axes, and this `tmin`.
    axes: [usize; 3],
    tmin: f32,
    /// The rays with the least and the greatest origin and direction along each axis.
    bounds: [Slabs; 2],
    searches: [widened::Search; PARTS],
    slabs: [LaneSlabs; PARTS],
}

impl Packet {
    /// There is none unless the rays differ only in their origins, or only in their directions.
    #[inline(always)]
    fn new(rays: &[Ray; RAYS], first_index: u32, max_coordinate: f32) -> Option<Self> {
        let parts: [widened::Ray; PARTS] = array(
            #[inline(always)]
            |part| Words::from_rows(&rays.as_chunks().0[part]),
        );
        let (first, mut holds) = (widened::Ray::from(rays[0]), [true; 3]);
        for it in &parts {
            let is_alike = it.tmin.equals(first.tmin)
                & it.tmax.equals(first.tmax)
                & widened::Search::can_hit(it);
            holds[0] &= is_alike.all();
            holds[1] &= it.origin.equals(first.origin).all();
            holds[2] &= it.direction.equals(first.direction).all();
        }
        if !(holds[0] & (holds[1] | holds[2])) {
            return None;
        }
        // Both are read as four floats, whose last is a limit that all share.
        let (mut low, mut high) =
            (bytemuck::cast::<Ray, [Vec4; 2]>(rays[0]), bytemuck::cast::<Ray, [Vec4; 2]>(rays[0]));
        let (mut all_signs, mut any_signs) = (u32::MAX, 0);
        for ray in rays {
            let [origin, direction] = bytemuck::cast::<Ray, [Vec4; 2]>(*ray);
            (low, high) = (
                [low[0].min(origin), low[1].min(direction)],
                [high[0].max(origin), high[1].max(direction)],
            );
            (all_signs, any_signs) = (
                all_signs & direction.is_negative_bitmask(),
                any_signs | direction.is_negative_bitmask(),
            );
        }
        let (least, most): (Ray, Ray) = (bytemuck::cast(low), bytemuck::cast(high));
        let Search { ray, tmin, .. } = Search::new(&rays[0], 0);
        let searches: [widened::Search; PARTS] = array(
            #[inline(always)]
            |part| widened::Search::new(&parts[part], 0),
        );
        let mut is_one_way = all_signs == any_signs;
        for it in &searches {
            is_one_way &= it.ray.axes[2].equals(ray.axes[2]).all();
        }
        // One limit on their inverse directions keeps every ray's distances between those of these two.
        let max_coordinate =
            max_coordinate.max(least.origin.abs().max(most.origin.abs()).max_element());
        let bounds = [Slabs::new(&least, max_coordinate), Slabs::new(&most, max_coordinate)];
        is_one_way.then_some(Self {
            first_index,
            axes: ray.axes.map(|axis| axis as usize),
            tmin,
            bounds,
            searches,
            slabs: array(
                #[inline(always)]
                |part| LaneSlabs::new(&parts[part], max_coordinate),
            ),
        })
    }

    /// Finds the hits, unless it gives up.
    #[inline(always)]
    fn trace<const N: usize>(
        &mut self,
        isa: Isa,
        bvh: &WideTree,
        [links, distances, parents]: &mut [[u32; N]; 3],
        is_any_hit: bool,
        filter: &impl HitFilter,
    ) -> bool {
        let (mut link, mut len, mut farthest) = (0, 0, self.searches[0].best.t.first().to_bits());
        let addresses = bvh.addresses();
        for _ in 0..MOST_STEPS {
            if link & LEAF == 0 {
                let node = &bvh.nodes[link as usize];
                let entered = isa.intersect(
                    node,
                    self.bounds.each_ref(),
                    self.tmin,
                    f32::from_bits(farthest),
                    true,
                );
                links[len..][..WIDTH].copy_from_slice(&entered.links);
                distances[len..][..WIDTH].copy_from_slice(&entered.distances);
                parents[len..][..WIDTH].fill(link);
                len += entered.count as usize;
                for &link in entered.links.iter().take(entered.count as usize).rev() {
                    addresses.fetch(link);
                }
            } else if self.test_leaf(
                &bvh.nodes[parents[len] as usize].child(distances[len] as usize % WIDTH),
                &bvh.packs[(link - LEAF) as usize],
                filter,
            ) {
                let mut ends = Uint::from(0);
                for widened::Search { best, .. } in &self.searches {
                    ends =
                        ends.max((best.is_hit() & is_any_hit).choose(0.into(), best.t.to_bits()));
                }
                farthest = ends.greatest();
            }
            let limit = limit_of(f32::from_bits(farthest));
            let Some(top) = distances[..len].iter().rposition(|&distance| distance <= limit) else {
                return true;
            };
            (link, len) = (links[top], top);
        }
        false
    }

    /// Says whether any ray has a new hit.
    #[inline(always)]
    fn test_leaf(&mut self, bounds: &Aabb, pack: &Pack, filter: &impl HitFilter) -> bool {
        let rows = |triangle| self.axes.map(|axis| pack.row(axis, triangle));
        // In a dense mesh, most leaves lie between the rays.
        let mut parts = 0_u32;
        for (part, (slabs, search)) in self.slabs.iter().zip(&self.searches).enumerate() {
            parts |= u32::from(!slabs.misses(bounds, search).all()) << part;
        }
        // Screening all first makes one unpredictable loop of many branches.
        let (mut candidates, mut has_changed) = (0_u32, false);
        for part in set_bits(parts).map(|it| it as usize) {
            for triangle in 0..PACK {
                let (is_present, rows) =
                    (!pack.row(0, triangle).x.is_nan(), rows(triangle).map_each(Vec3::from));
                let passes = !widened::is_outside(self.searches[part].ray.weigh(rows).2).all();
                candidates |= u32::from(passes & is_present) << (PACK * part + triangle);
            }
        }
        for candidate in set_bits(candidates).map(|it| it as usize) {
            let (triangle, part) = (candidate % PACK, candidate / PACK);
            let (search, first) =
                (&mut self.searches[part], self.first_index + (part * LANES) as u32);
            let triangle = (pack.ids[triangle].into(), rows(triangle).map_each(Vec3::from));
            if let Some((winners, hit)) =
                offer(search, triangle, true.into(), filter, |lane| first + lane as u32)
            {
                (search.best, has_changed) =
                    (Mask::of_ballot(winners).choose(hit, search.best), true);
            }
        }
        has_changed
    }

    #[inline(always)]
    fn hits(&self) -> [[Hit; LANES]; PARTS] {
        array(
            #[inline(always)]
            |part| {
                let best = self.searches[part].best;
                widened::Hit { t: best.is_hit().choose(best.t, Hit::MISS.t.into()), ..best }
                    .to_rows()
            },
        )
    }
}
