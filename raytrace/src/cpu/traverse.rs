//! Rays through the CPU's tree, a warp's worth at a time on each thread.
//!
//! A lone ray makes a processor wait: for each node to arrive, and after each wrong guess at how
//! many children it meets. So the rays take turns. A round sorts them by what they need next, as a
//! ballot would, and does each kind of step for all that need it, with no branch that depends on the
//! ray. What a ray needs next is fetched while the others take their turns.

use lanepipe_intrinsics::bits::set_bits;
use lanepipe_raytrace_kernels::build::tree::LEAF;
use lanepipe_raytrace_kernels::layout::WIDTH;
use lanepipe_raytrace_kernels::triangle::Search;

use super::CpuBvh;
use super::layout::{NO_CHILD, Node, Pack};
use super::simd::{MARGIN_ULPS, Simd, Slabs};
use crate::build::{NO_ID, PACK};
use crate::{Answer, Hit, HitFilter, Ray};

pub(super) const LANES: usize = 32;

#[inline(always)]
pub(super) fn trace<A: Answer>(
    simd: impl Simd,
    bvh: &CpuBvh,
    rays: &[Ray],
    answers: &mut [A],
    filter: &impl HitFilter,
) {
    let (nodes, packs) = (&*bvh.nodes, &*bvh.packs);
    let (Some(root), Some(first)) = (nodes.first().filter(|_| !packs.is_empty()), rays.first())
    else {
        return answers.fill(A::new(Hit::MISS, Default::default()));
    };
    let count = LANES.min(rays.len());
    // Each level leaves all its children but one behind, and a visit writes a whole row.
    let height = bvh.levels.len() * (WIDTH - 1) + 2;
    let mut stacks = vec![0; count * 2 * height];
    let mut lanes = Vec::from_iter(stacks.chunks_exact_mut(2 * height).map(|stack| {
        let (links, distances) = stack.split_at_mut(height);
        let stack = Stack { links, distances, top: 0 };
        Lane { search: Search::new(first, 0), slabs: Slabs::new(first, 0.0), stack, pack: (0, 0) }
    }));

    let mut waiting = rays.iter().enumerate();
    let mut next = [NO_CHILD; LANES];
    let (mut busy, mut idle) = (0u32, u32::MAX >> (LANES - count));
    loop {
        for (at, (index, ray)) in set_bits(idle).zip(&mut waiting) {
            let lane = &mut lanes[at as usize];
            lane.search = Search::new(ray, index as u32);
            if Search::can_hit(ray) {
                (lane.slabs, lane.stack.top) = (Slabs::new(ray, bvh.reach), 1);
                lane.visit(simd, root);
            }
            next[at as usize % LANES] = lane.stack.peek();
            busy |= 1 << at;
        }
        if busy == 0 {
            return;
        }
        let (at_packs, finished) = simd.ballots(&next);
        let mut advance = |at: u32, lane: &Lane| {
            let link = lane.stack.peek();
            next[at as usize % LANES] = link;
            prefetch(simd, nodes, packs, link);
        };

        for at in set_bits(!at_packs & !finished) {
            let lane = &mut lanes[at as usize];
            lane.visit(simd, &nodes[lane.stack.peek() as usize]);
            advance(at, lane);
        }
        let mut close_calls = 0;
        for at in set_bits(at_packs) {
            let lane = &mut lanes[at as usize];
            close_calls |= u32::from(lane.screen(simd, packs)) << at;
            advance(at, lane);
        }
        for at in set_bits(close_calls) {
            let lane = &mut lanes[at as usize];
            lane.test::<A>(packs, filter);
            advance(at, lane);
        }
        idle = finished & busy;
        busy ^= idle;
        for at in set_bits(idle) {
            let search = &lanes[at as usize].search;
            answers[search.index as usize] = search.answer();
        }
    }
}

#[inline(always)]
fn prefetch(simd: impl Simd, nodes: &[Node], packs: &[Pack], link: u32) {
    let pack = packs.as_ptr().wrapping_add((link & !LEAF) as usize).cast::<u8>();
    let node = nodes.as_ptr().wrapping_add(link as usize).cast::<u8>();
    let (start, size) = std::hint::select_unpredictable(
        link & LEAF != 0,
        (pack, size_of::<Pack>()),
        (node, size_of::<Node>()),
    );
    for offset in [0, 64, 128, size - 1] {
        simd.prefetch(start.wrapping_add(offset));
    }
}

/// A ray under way.
struct Lane<'a> {
    search: Search,
    slabs: Slabs,
    stack: Stack<'a>,
    /// The last pack that was screened, and a bit for each of its triangles that passed.
    pack: (u32, u32),
}

impl Lane<'_> {
    /// Replaces the node on top of the stack by the children that the ray meets, the nearest on top.
    #[inline(always)]
    fn visit(&mut self, simd: impl Simd, node: &Node) {
        let Self { search, slabs, stack, .. } = self;
        search.steps.nodes += 1;
        let met = simd.meet(node, slabs, search.tmin, search.best.t);
        stack.links[stack.top..][..WIDTH].copy_from_slice(&met.links);
        stack.distances[stack.top..][..WIDTH].copy_from_slice(&met.distances);
        stack.top = stack.top + met.count - 1;
    }

    /// Pops a pack, and says whether the ray may hit any of its triangles.
    #[inline(always)]
    fn screen(&mut self, simd: impl Simd, packs: &[Pack]) -> bool {
        let index = self.stack.peek() - LEAF;
        let pack = &packs[index as usize];
        self.stack.top -= 1;
        self.search.steps.triangles += pack.ids.iter().filter(|&&id| id != NO_ID).count() as u32;
        self.pack = (index, simd.candidates(pack, &self.search.ray));
        self.pack.1 != 0
    }

    /// Gives the triangles that passed the screening the whole test.
    #[inline(always)]
    fn test<A: Answer>(&mut self, packs: &[Pack], filter: &impl HitFilter) {
        let (search, pack) = (&mut self.search, &packs[self.pack.0 as usize]);
        let mut found = false;
        for triangle in set_bits(self.pack.1) {
            let triangle = triangle as usize % PACK;
            let row = |axis: usize| pack.row(search.ray.axes[axis] as usize, triangle);
            found |= search.offer(pack.ids[triangle], [row(0), row(1), row(2)], filter);
        }
        match (found, A::ANY_HIT) {
            (false, _) => {}
            (true, true) => self.stack.top = 0,
            (true, false) => self.stack.drop_beyond(search.best.t),
        }
    }
}

/// The children that a ray has yet to visit. Under them all lies [`NO_CHILD`], which ends the search.
struct Stack<'a> {
    links: &'a mut [u32],
    /// As [`Met::distances`](super::simd::Met::distances).
    distances: &'a mut [u32],
    top: usize,
}

impl Stack<'_> {
    #[inline(always)]
    fn peek(&self) -> u32 {
        self.links[self.top]
    }

    #[inline(always)]
    fn drop_beyond(&mut self, t: f32) {
        let limit = t.to_bits() + MARGIN_ULPS as u32 + WIDTH as u32;
        let mut kept = 0;
        for level in 1..self.top + 1 {
            let (link, distance) = (self.links[level], self.distances[level]);
            (self.links[kept + 1], self.distances[kept + 1]) = (link, distance);
            kept += usize::from(distance <= limit);
        }
        self.top = kept;
    }
}
