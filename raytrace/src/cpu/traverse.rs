//! Rays through the CPU's tree, a warp's worth at a time on each thread.
//!
//! A lone ray makes a processor wait: for each node to arrive, and after each wrong guess at how
//! many children it meets. So the rays take turns. A round sorts them by what they need next, as a
//! ballot would, and does each kind of step for all that need it, with no branch that depends on the
//! ray. What a ray needs next is fetched while the others take their turns.

use std::ops::Range;

use lanepipe_intrinsics::bits::set_bits;
use lanepipe_raytrace_kernels::build::tree::LEAF;
use lanepipe_raytrace_kernels::layout::WIDTH;
use lanepipe_raytrace_kernels::triangle::Search;

use super::WideTree;
use super::layout::{NO_CHILD, Node, Pack};
use super::simd::{MARGIN_ULPS, Simd, Slabs};
use crate::build::{NO_ID, PACK};
use crate::{Answer, Hit, HitFilter, Ray};

pub(super) const LANES: usize = 32;

/// Answers the rays in `runs`.
#[inline(always)]
pub(super) fn trace<A: Answer>(
    simd: impl Simd,
    bvh: &WideTree,
    rays: &[Ray],
    runs: &[Range<usize>],
    answers: &mut [A],
    filter: &impl HitFilter,
) {
    if runs.is_empty() {
        return;
    }
    let (nodes, packs) = (&*bvh.nodes, &*bvh.packs);
    let (Some(root), Some(first)) = (nodes.first().filter(|_| !packs.is_empty()), rays.first())
    else {
        return answers.fill(A::new(Hit::MISS, Default::default()));
    };
    let count = LANES.min(rays.len());
    // Each level leaves all its children but one behind, and a visit writes a whole row.
    let height = bvh.levels.len() * (WIDTH - 1) + 2;
    let mut entries = vec![0; 2 * count * height];
    let (links, distances) = entries.split_at_mut(count * height);
    let mut stacks = Stacks { distances: &mut distances[..links.len()], links };
    let mut lanes: [Lane; LANES] = std::array::from_fn(|at| Lane::idle(first, at % count * height));
    let mut hits = [None; LANES];

    let mut waiting = runs.iter().cloned().flatten();
    let (mut busy, mut idle) = (0u32, u32::MAX >> (LANES - count));
    loop {
        for (at, index) in lanes_in(idle).zip(&mut waiting) {
            let lane = &mut lanes[at];
            let ray = rays[index];
            lane.search = Search::new(&ray, index as u32);
            lane.slabs = Slabs::new(&ray, bvh.max_coordinate);
            lane.top = lane.floor + u32::from(Search::can_hit(&ray));
            busy |= 1 << at;
        }
        for at in lanes_in(idle & busy) {
            if lanes[at].top != lanes[at].floor {
                lanes[at].visit::<A>(simd, root, &mut stacks);
            }
        }
        if busy == 0 {
            return;
        }

        let mut next = [NO_CHILD; LANES];
        for (link, lane) in next.iter_mut().zip(&lanes) {
            *link = stacks.links[lane.top as usize];
            prefetch(simd, nodes, packs, *link);
        }
        let (at_packs, finished) = simd.ballots(&next);

        idle = finished & busy;
        busy ^= idle;
        for at in lanes_in(idle) {
            answers[lanes[at].search.index as usize] = lanes[at].search.answer();
        }
        for at in lanes_in(!at_packs & !finished) {
            lanes[at].visit::<A>(simd, &nodes[next[at] as usize], &mut stacks);
        }
        let pack_of = |at: usize| &packs[(next[at] - LEAF) as usize];
        let mut close_calls = 0;
        for at in lanes_in(at_packs) {
            close_calls |= u32::from(lanes[at].screen::<A>(simd, pack_of(at))) << at;
        }
        while close_calls != 0 {
            for at in lanes_in(close_calls) {
                hits[at] = lanes[at].test_candidate(pack_of(at));
            }
            for at in lanes_in(close_calls) {
                lanes[at].consider::<A>(hits[at], filter, &mut stacks);
                close_calls ^= u32::from(lanes[at].candidates == 0) << at;
            }
        }
    }
}

#[inline(always)]
fn lanes_in(ballot: u32) -> impl Iterator<Item = usize> {
    set_bits(ballot).map(|at| at as usize % LANES)
}

#[inline(always)]
fn prefetch(simd: impl Simd, nodes: &[Node], packs: &[Pack], link: u32) {
    let pack = packs.as_ptr().wrapping_add((link & !LEAF) as usize).cast::<u8>();
    let node = nodes.as_ptr().wrapping_add(link as usize).cast::<u8>();
    let start = std::hint::select_unpredictable(link & LEAF != 0, pack, node);
    for offset in (0..size_of::<Node>()).step_by(64) {
        simd.prefetch(start.wrapping_add(offset));
    }
}

/// The children that the rays have yet to visit, one lane's after another's. On each lane's floor
/// lies [`NO_CHILD`], which ends its search.
struct Stacks<'a> {
    links: &'a mut [u32],
    /// As [`Entered::distances`](super::simd::Entered::distances).
    distances: &'a mut [u32],
}

/// A ray under way.
#[repr(align(128))]
struct Lane {
    search: Search,
    slabs: Slabs,
    /// Where its part of the [`Stacks`] begins, and where it ends now.
    floor: u32,
    top: u32,
    /// A bit for each triangle that passed the last screening.
    candidates: u32,
}

impl Lane {
    #[inline(always)]
    fn idle(ray: &Ray, floor: usize) -> Self {
        let (search, slabs) = (Search::new(ray, 0), Slabs::new(ray, 0.0));
        Self { search, slabs, floor: floor as u32, top: floor as u32, candidates: 0 }
    }

    /// Replaces the node on top of the stack by the children that the ray meets.
    #[inline(always)]
    fn visit<A: Answer>(&mut self, simd: impl Simd, node: &Node, stacks: &mut Stacks) {
        let Self { search, slabs, top, .. } = self;
        search.steps.nodes += u32::from(A::USES_STEPS);
        let row = *top as usize..*top as usize + WIDTH;
        let entered = simd.intersect(node, [slabs], search.tmin, search.best.t, !A::ANY_HIT);
        stacks.links[row.clone()].copy_from_slice(&entered.links);
        if !A::ANY_HIT {
            stacks.distances[row].copy_from_slice(&entered.distances);
        }
        *top = *top + entered.count - 1;
    }

    /// Pops a pack, and says whether the ray may hit any of its triangles.
    #[inline(always)]
    fn screen<A: Answer>(&mut self, simd: impl Simd, pack: &Pack) -> bool {
        self.top -= 1;
        if A::USES_STEPS {
            self.search.steps.triangles +=
                pack.ids.iter().filter(|&&id| id != NO_ID).count() as u32;
        }
        self.candidates = simd.candidates(pack, &self.search.ray);
        self.candidates != 0
    }

    /// Gives the next triangle that passed the screening the whole test.
    #[inline(always)]
    fn test_candidate(&mut self, pack: &Pack) -> Option<Hit> {
        let (ray, triangle) = (&self.search.ray, self.candidates.trailing_zeros() as usize % PACK);
        self.candidates &= self.candidates - 1;
        let row = |axis: usize| pack.row(ray.axes[axis] as usize, triangle);
        ray.intersect(pack.ids[triangle], [row(0), row(1), row(2)], Some)
    }

    #[inline(always)]
    fn consider<A: Answer>(
        &mut self,
        hit: Option<Hit>,
        filter: &impl HitFilter,
        stacks: &mut Stacks,
    ) {
        match (hit.is_some_and(|hit| self.search.consider(hit, filter)), A::ANY_HIT) {
            (false, _) => {}
            (true, true) => self.top = self.floor,
            (true, false) => self.drop_beyond_hit(stacks),
        }
    }

    #[inline(always)]
    fn drop_beyond_hit(&mut self, Stacks { links, distances }: &mut Stacks) {
        let limit = self.search.best.t.to_bits() + MARGIN_ULPS as u32 + WIDTH as u32;
        let mut kept = self.floor as usize;
        for level in kept + 1..self.top as usize + 1 {
            let (link, distance) = (links[level], distances[level]);
            (links[kept + 1], distances[kept + 1]) = (link, distance);
            kept += usize::from(distance <= limit);
        }
        self.top = kept as u32;
    }
}
