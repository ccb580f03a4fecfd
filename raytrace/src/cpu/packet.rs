//! Packets: neighbouring rays from one origin, such as a camera's, which go through the tree together.
//!
//! One test of a node serves them all, by interval arithmetic on their directions (Wald, Boulos and
//! Shirley, 2007). Each triangle is then tested with a ray in each SIMD lane. Those loops call the one
//! triangle test, and have no branches, so the compiler vectorizes them for any processor.

use std::ops::Range;

use glam::{Vec2, Vec3};
use lanepipe_intrinsics::bits::set_bits;
use lanepipe_raytrace_kernels::bounds::{T_MARGIN, max, min};
use lanepipe_raytrace_kernels::build::tree::LEAF;
use lanepipe_raytrace_kernels::layout::WIDTH;
use lanepipe_raytrace_kernels::triangle::{MAX_COORDINATE, Search, ShearedRay};

use super::WideTree;
use super::layout::{NO_CHILD, Node, Pack};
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
    bvh: &WideTree,
    rays: &[Ray],
    answers: &mut [A],
    filter: &impl HitFilter,
) -> Vec<Range<usize>> {
    let (mut left, mut stack, mut first_left, mut pause) = (Vec::new(), Vec::new(), 0, 0_u32);
    let is_wanted = !A::ANY_HIT && !A::USES_STEPS && !bvh.nodes.is_empty() && !bvh.packs.is_empty();
    for (number, group) in rays.as_chunks().0.iter().enumerate().take_while(|_| is_wanted) {
        let first = number * RAYS;
        pause = pause.saturating_sub(1);
        let packet = if pause == 0 { Packet::new(group, first as u32) } else { None };
        let Some(mut packet) = packet else { continue };
        let Some(hits) = packet.trace(bvh, &mut stack, filter) else {
            pause = PAUSE + 1;
            continue;
        };
        answers[first..]
            .iter_mut()
            .zip(hits)
            .for_each(|(answer, &hit)| *answer = A::new(hit, Default::default()));
        left.extend(Some(first_left..first).filter(|run| !run.is_empty()));
        first_left = first + RAYS;
    }
    left.extend(Some(first_left..rays.len()).filter(|run| !run.is_empty()));
    left
}

/// Each of these holds a value for every ray.
type Lanes<T> = [T; RAYS];

struct Packet<'a> {
    rays: &'a Lanes<Ray>,
    first_index: u32,
    /// The first ray. All have its origin and its axes.
    leader: ShearedRay,
    /// Along those axes.
    inverses: [Lanes<f32>; 3],
    slopes: [Lanes<f32>; 2],
    /// Along the scene's axes: the least and the greatest of one over a direction.
    inverse_bounds: [[f32; 2]; 3],
    tmin: f32,
    best: Lanes<Hit>,
    /// The greatest t of those.
    farthest: f32,
}

impl<'a> Packet<'a> {
    /// There is none unless the rays differ only in their directions, and little in those.
    #[inline(always)]
    fn new(rays: &'a Lanes<Ray>, first_index: u32) -> Option<Self> {
        let ([first, ..], [.., last]) = (rays, rays);
        let is_narrow = first.direction.distance_squared(last.direction)
            <= WIDEST * WIDEST * first.direction.length_squared();
        let is_alike = |ray: &Ray| {
            (ray.origin == first.origin) & (ray.tmin == first.tmin) & (ray.tmax == first.tmax)
        };
        if !(is_narrow
            && rays.iter().fold(true, |all, ray| all & is_alike(ray))
            && Search::can_hit(first))
        {
            return None;
        }
        let Search { ray: leader, tmin, best, .. } = Search::new(first, first_index);
        let directions = [0, 1, 2].map(|axis| rays.map(|ray| ray.direction[axis]));
        let ([x, y, z], signs) =
            (leader.axes.map(|axis| &directions[axis as usize]), first.direction.signum());
        let mut is_one_octant = true;
        let (mut inverses, mut inverse_bounds) = ([[0.0; RAYS]; 3], [[0.0; 2]; 3]);
        for (inverses, axis) in inverses.iter_mut().zip(leader.axes.map(|axis| axis as usize)) {
            for (inverse, direction) in inverses.iter_mut().zip(directions[axis]) {
                is_one_octant &= (direction * signs[axis] >= 1.0 / MAX_COORDINATE)
                    & (direction.abs() <= MAX_COORDINATE);
                *inverse = 1.0 / direction;
            }
            // Floats of one sign order as their bits do.
            let (least, most) = inverses.iter().fold((u32::MAX, 0), |(least, most), it| {
                (least.min(it.to_bits()), most.max(it.to_bits()))
            });
            inverse_bounds[axis] = [least, most].map(f32::from_bits);
        }
        let has_one_axis = (0..RAYS).fold(true, |all, ray| {
            all & (z[ray].abs() > x[ray].abs()) & (z[ray].abs() > y[ray].abs())
        });
        let slopes = [x, y].map(|along| std::array::from_fn(|ray| along[ray] * inverses[2][ray]));
        (is_one_octant & has_one_axis).then_some(Self {
            rays,
            first_index,
            leader,
            inverses,
            slopes,
            inverse_bounds,
            tmin,
            best: [best; RAYS],
            farthest: best.t,
        })
    }

    /// The closest hits, unless it gives up.
    #[inline(always)]
    fn trace(
        &mut self,
        bvh: &WideTree,
        stack: &mut Vec<(f32, u32)>,
        filter: &impl HitFilter,
    ) -> Option<&Lanes<Hit>> {
        stack.clear();
        self.push_children(&bvh.nodes[0], stack);
        for _ in 0..MOST_STEPS {
            let limit = with_margin(self.farthest);
            match std::iter::from_fn(|| stack.pop()).find(|&(entry, _)| entry <= limit) {
                Some((_, link @ LEAF..)) => {
                    self.test_pack(&bvh.packs[(link - LEAF) as usize], filter)
                }
                Some((_, link)) => self.push_children(&bvh.nodes[link as usize], stack),
                None => {
                    self.best
                        .iter_mut()
                        .filter(|hit| !hit.is_hit())
                        .for_each(|hit| *hit = Hit::MISS);
                    return Some(&self.best);
                }
            }
        }
        None
    }

    /// Pushes the children that any ray may enter, the nearest last.
    #[inline(always)]
    fn push_children(&self, node: &Node, stack: &mut Vec<(f32, u32)>) {
        let (mut entries, mut exits) = ([self.tmin; WIDTH], [self.farthest; WIDTH]);
        for (axis, [a, b]) in self.inverse_bounds.into_iter().enumerate() {
            let (origin, is_backwards) = (self.rays[0].origin[axis], usize::from(a < 0.0));
            let (near, far) =
                (&node.planes[axis][is_backwards], &node.planes[axis][1 - is_backwards]);
            for slot in 0..WIDTH {
                let (near, far) = (near[slot] - origin, far[slot] - origin);
                entries[slot] = max(entries[slot], min(near * a, near * b));
                exits[slot] = min(exits[slot], max(far * a, far * b));
            }
        }
        let is_entered = |slot: usize| {
            (entries[slot] <= with_margin(exits[slot])) & (node.links[slot] != NO_CHILD)
        };
        let floor = stack.len();
        for slot in set_bits(ballot::<WIDTH>(is_entered)).map(|slot| slot as usize % WIDTH) {
            let (child, mut place) = ((entries[slot], node.links[slot]), stack.len());
            stack.push(child);
            while place > floor && stack[place - 1].0 < child.0 {
                (stack[place], place) = (stack[place - 1], place - 1);
            }
            stack[place] = child;
        }
    }

    #[inline(always)]
    fn ray(&self, lane: usize) -> ShearedRay {
        let ([x, y, z], [by_x, by_y]) = (&self.inverses, &self.slopes);
        ShearedRay {
            slope: Vec2::new(by_x[lane], by_y[lane]),
            inverse: Vec3::new(x[lane], y[lane], z[lane]),
            ..self.leader
        }
    }

    #[inline(always)]
    fn test_pack(&mut self, pack: &Pack, filter: &impl HitFilter) {
        for triangle in (0..PACK).filter(|&triangle| !pack.coordinates[0][0][triangle].is_nan()) {
            let row = |axis: usize| pack.row(self.leader.axes[axis] as usize, triangle);
            let rows = [row(0), row(1), row(2)];
            let mut passes = false;
            for lane in 0..RAYS {
                passes |= self.ray(lane).may_pass_through(rows);
            }
            if passes {
                self.test_triangle(pack.ids[triangle], rows, filter);
            }
        }
    }

    #[inline(always)]
    fn test_triangle(&mut self, id: u32, rows: [Vec3; 3], filter: &impl HitFilter) {
        let ([mut ts, mut us, mut vs], [mut hits, mut unsure]) =
            ([[0.0; RAYS]; 3], [[0_i32; RAYS]; 2]);
        for lane in 0..RAYS {
            let (hit, is_hit, is_unsure) = self.ray(lane).intersect_roughly(id, rows);
            (ts[lane], us[lane], vs[lane]) = (hit.t, hit.u, hit.v);
            (hits[lane], unsure[lane]) = (-i32::from(is_hit | is_unsure), -i32::from(is_unsure));
        }
        for lane in set_bits(ballot::<RAYS>(|lane| hits[lane] < 0)).map(|lane| lane as usize % RAYS)
        {
            let (ray, index) = (self.ray(lane), self.first_index + lane as u32);
            let mut search = Search {
                ray,
                tmin: self.tmin,
                best: self.best[lane],
                steps: Default::default(),
                index,
            };
            if unsure[lane] < 0 {
                search.offer(id, rows, filter);
            } else {
                search.consider(Hit { t: ts[lane], id, u: us[lane], v: vs[lane] }, filter);
            }
            self.best[lane] = search.best;
        }
        self.farthest =
            f32::from_bits(self.best.iter().fold(0, |most, hit| most.max(hit.t.to_bits())));
    }
}

/// Twice that of a lone ray's test, since this one rounds otherwise.
#[inline(always)]
fn with_margin(t: f32) -> f32 {
    t * (1.0 + 2.0 * T_MARGIN)
}

#[inline(always)]
fn ballot<const N: usize>(holds: impl Fn(usize) -> bool) -> u32 {
    (0..N).fold(0, |bits, lane| bits | u32::from(holds(lane)) << lane)
}
