//! Packets: neighbouring rays from one origin, such as a camera's, which go through the tree together.
//!
//! One test of a node serves them all, by interval arithmetic on their directions (Wald, Boulos and
//! Shirley, 2007). Each triangle is then tested with a ray in each SIMD lane. Those loops call the one
//! triangle test, and have no branches, so the compiler vectorizes them for any processor.

use std::ops::Range;

use glam::{Vec2, Vec3};
use lanepipe_intrinsics::bits::set_bits;

use lanepipe_raytrace_kernels::build::tree::LEAF;
use lanepipe_raytrace_kernels::layout::WIDTH;
use lanepipe_raytrace_kernels::triangle::{MAX_COORDINATE, Search, ShearedRay};

use super::WideTree;
use super::layout::Pack;
use super::simd::{MARGIN_ULPS, Simd, Slabs};
use crate::build::PACK;
use crate::{Answer, Hit, HitFilter, Ray};

const RAYS: usize = 16;

/// The most by which the first and the last direction may differ, as a share of their length.
const WIDEST: f32 = 0.1;
/// After this many nodes and leaves, the rays have too little in common, and do better alone.
const MOST_STEPS: usize = 128;

/// The packets that are not tried after one has given up.
const PAUSE: u32 = 7;

/// Answers the rays that make packets, and gives the runs of those that are left.
#[inline(always)]
pub(super) fn trace<A: Answer>(
    simd: impl Simd,
    bvh: &WideTree,
    rays: &[Ray],
    answers: &mut [A],
    filter: &impl HitFilter,
) -> Vec<Range<usize>> {
    let (mut left, mut first_left, mut pause) = (Vec::new(), 0, 0_u32);
    // Links and distances. Each step adds at most a row.
    let mut stack = [[0; WIDTH * (MOST_STEPS + 1)]; 2];
    let is_wanted = !A::ANY_HIT && !A::USES_STEPS && !bvh.nodes.is_empty() && !bvh.packs.is_empty();
    for (number, group) in rays.as_chunks().0.iter().enumerate().take_while(|_| is_wanted) {
        let first = number * RAYS;
        pause = pause.saturating_sub(1);
        let mut packet =
            if pause == 0 { Packet::new(group, first as u32, bvh.max_coordinate) } else { None };
        let Some(packet) = &mut packet else { continue };
        if !packet.trace(simd, bvh, &mut stack, filter) {
            pause = PAUSE + 1;
            continue;
        }
        for (lane, answer) in answers[first..][..RAYS].iter_mut().enumerate() {
            *answer = packet.search(lane).answer();
        }
        left.extend(Some(first_left..first).filter(|run| !run.is_empty()));
        first_left = first + RAYS;
    }
    left.extend(Some(first_left..rays.len()).filter(|run| !run.is_empty()));
    left
}

/// Each of these holds a value for every ray.
type Lanes<T> = [T; RAYS];

struct Packet {
    first_index: u32,
    /// The first ray. All have its origin and its axes.
    leader: ShearedRay,
    tmin: f32,
    /// The rays with the least and the greatest direction along each axis.
    bounds: [Slabs; 2],
    inverses: [Lanes<f32>; 3],
    slopes: [Lanes<f32>; 2],
    /// The best hits' ids, and their t, u and v.
    ids: Lanes<u32>,
    best: [Lanes<f32>; 3],
}

impl Packet {
    /// There is none unless the rays differ only in their directions, and little in those.
    #[inline(always)]
    fn new(rays: &Lanes<Ray>, first_index: u32, max_coordinate: f32) -> Option<Self> {
        let ([first, ..], [.., last]) = (rays, rays);
        let is_narrow = first.direction.distance_squared(last.direction)
            <= WIDEST * WIDEST * first.direction.length_squared();
        if !(first.origin == last.origin && is_narrow && Search::can_hit(first)) {
            return None;
        }
        let (mut directions, mut is_alike) = ([[0.0; RAYS]; 3], true);
        for (lane, ray) in rays.iter().enumerate() {
            is_alike &=
                (ray.origin == first.origin) & (ray.tmin == first.tmin) & (ray.tmax == first.tmax);
            (0..3).for_each(|axis| directions[axis][lane] = ray.direction[axis]);
        }
        let (mut least, mut most) = (*first, *first);
        for (axis, along) in directions.iter().enumerate() {
            // Floats of one sign order as their bits do.
            let bits = along.iter().map(|it| it.to_bits());
            let [low, high] =
                [bits.clone().fold(u32::MAX, u32::min), bits.fold(0, u32::max)].map(f32::from_bits);
            is_alike &= (low.is_sign_negative() == high.is_sign_negative())
                & (high.abs() <= MAX_COORDINATE);
            (least.direction[axis], most.direction[axis]) = (low, high);
        }
        let Search { ray: leader, tmin, best, .. } = Search::new(first, first_index);
        let [x, y, z] = leader.axes.map(|axis| axis as usize);
        let is_one_axis =
            least.direction[z].abs() > most.direction[x].abs().max(most.direction[y].abs());
        if !(is_alike && is_one_axis && Search::can_hit(&least)) {
            return None;
        }
        let (mut inverses, mut slopes) = ([[0.0; RAYS]; 3], [[0.0; RAYS]; 2]);
        for lane in 0..RAYS {
            let direction =
                Vec3::new(directions[x][lane], directions[y][lane], directions[z][lane]);
            let inverse = 1.0 / direction;
            [inverses[0][lane], inverses[1][lane], inverses[2][lane]] = inverse.to_array();
            [slopes[0][lane], slopes[1][lane]] = (direction.truncate() * inverse.z).to_array();
        }
        let bounds = [Slabs::new(&least, max_coordinate), Slabs::new(&most, max_coordinate)];
        Some(Self {
            first_index,
            leader,
            tmin,
            bounds,
            inverses,
            slopes,
            ids: [best.id; RAYS],
            best: [[best.t; RAYS], [best.u; RAYS], [best.v; RAYS]],
        })
    }

    /// Finds the closest hits, unless it gives up.
    #[inline(always)]
    fn trace<const N: usize>(
        &mut self,
        simd: impl Simd,
        bvh: &WideTree,
        [links, distances]: &mut [[u32; N]; 2],
        filter: &impl HitFilter,
    ) -> bool {
        let (mut link, mut len, mut farthest) = (0, 0, self.best[0][0].to_bits());
        for _ in 0..MOST_STEPS {
            if link & LEAF == 0 {
                let entered = simd.intersect(
                    &bvh.nodes[link as usize],
                    self.bounds.each_ref(),
                    self.tmin,
                    f32::from_bits(farthest),
                    true,
                );
                links[len..][..WIDTH].copy_from_slice(&entered.links);
                distances[len..][..WIDTH].copy_from_slice(&entered.distances);
                len += entered.count as usize;
            } else if self.test_pack(simd, &bvh.packs[(link - LEAF) as usize], filter) {
                farthest = self.best[0].iter().fold(0, |most, t| most.max(t.to_bits()));
            }
            let limit = farthest + MARGIN_ULPS as u32 + WIDTH as u32;
            let Some(top) = distances[..len].iter().rposition(|&distance| distance <= limit) else {
                return true;
            };
            (link, len) = (links[top], top);
        }
        false
    }

    #[inline(always)]
    fn search(&self, lane: usize) -> Search {
        let ([x, y, z], [by_x, by_y], [t, u, v]) = (&self.inverses, &self.slopes, &self.best);
        let ray = ShearedRay {
            slope: Vec2::new(by_x[lane], by_y[lane]),
            inverse: Vec3::new(x[lane], y[lane], z[lane]),
            ..self.leader
        };
        let best = Hit { t: t[lane], id: self.ids[lane], u: u[lane], v: v[lane] };
        Search {
            ray,
            tmin: self.tmin,
            best,
            steps: Default::default(),
            index: self.first_index + lane as u32,
        }
    }

    #[inline(always)]
    fn set_best(&mut self, lane: usize, Hit { t, id, u, v }: Hit) {
        (self.best[0][lane], self.ids[lane], self.best[1][lane], self.best[2][lane]) =
            (t, id, u, v);
    }

    /// Says whether any ray may have a new hit.
    #[inline(always)]
    fn test_pack(&mut self, simd: impl Simd, pack: &Pack, filter: &impl HitFilter) -> bool {
        let (axes, mut candidates) = (self.leader.axes.map(|axis| axis as usize), 0);
        let rows = |triangle| {
            [pack.row(axes[0], triangle), pack.row(axes[1], triangle), pack.row(axes[2], triangle)]
        };
        for triangle in 0..PACK {
            let (rows, mut passes) = (rows(triangle), false);
            for lane in 0..RAYS {
                passes |= self.search(lane).ray.may_pass_through(rows);
            }
            candidates |= u32::from(passes & !rows[0].x.is_nan()) << triangle;
        }
        for triangle in set_bits(candidates).map(|triangle| triangle as usize % PACK) {
            self.test_triangle(simd, pack.ids[triangle], rows(triangle), filter);
        }
        candidates != 0
    }

    #[inline(always)]
    fn test_triangle(
        &mut self,
        simd: impl Simd,
        id: u32,
        rows: [Vec3; 3],
        filter: &impl HitFilter,
    ) {
        let ([mut ts, mut us, mut vs], [mut wins, mut unsure]) = ([[0.0; RAYS]; 3], [[0; RAYS]; 2]);
        for lane in 0..RAYS {
            let search = self.search(lane);
            let (hit, is_hit, is_unsure) = search.ray.intersect_roughly(id, rows);
            (ts[lane], us[lane], vs[lane]) = (hit.t, hit.u, hit.v);
            wins[lane] = u32::from(is_hit & !is_unsure & search.is_nearer(hit)) << 31;
            unsure[lane] = u32::from(is_unsure) << 31;
        }
        for lane in set_bits(simd.signs(&wins)).map(|lane| lane as usize % RAYS) {
            if filter.accept(self.first_index + lane as u32, id, us[lane], vs[lane]) {
                self.set_best(lane, Hit { t: ts[lane], id, u: us[lane], v: vs[lane] });
            }
        }
        for lane in set_bits(simd.signs(&unsure)).map(|lane| lane as usize % RAYS) {
            let mut search = self.search(lane);
            search.offer(id, rows, filter);
            self.set_best(lane, search.best);
        }
    }
}
