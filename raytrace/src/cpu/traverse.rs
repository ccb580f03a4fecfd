//! One ray through the CPU's tree: the nearest child first, the others on a stack by distance.

use lanepipe_intrinsics::bits::set_bits;
use lanepipe_raytrace_kernels::build::tree::LEAF;
use lanepipe_raytrace_kernels::layout::{MAX_DEPTH, WIDTH};
use lanepipe_raytrace_kernels::traverse::stack::Levels;
use lanepipe_raytrace_kernels::triangle::Search;

use super::CpuBvh;
use super::layout::{Node, Pack};
use super::simd::{MARGIN_ULPS, Simd, Slabs};
use crate::build::{NO_ID, PACK};
use crate::{Answer, HitFilter, Ray};

/// Each level leaves all its children but one behind.
const STACK: usize = MAX_DEPTH as usize * (WIDTH - 1);

#[inline(always)]
pub(super) fn trace<A: Answer>(
    simd: impl Simd,
    bvh: &CpuBvh,
    ray: &Ray,
    index: u32,
    filter: &impl HitFilter,
) -> A {
    let mut search = Search::new(ray, index);
    let (nodes, packs) = (&*bvh.nodes, &*bvh.packs);
    if !Search::can_hit(ray) || packs.is_empty() {
        return search.answer();
    }
    let slabs = Slabs::new(ray, bvh.reach);
    let mut entries = Levels::unset();
    let mut stack = Stack { entries: &mut entries, len: 0 };
    let mut at = 0;
    loop {
        if at & LEAF == 0 {
            let node = &nodes[at as usize];
            search.steps.nodes += 1;
            let (met, distances) = simd.meet(node, &slabs, search.tmin, search.best.t);
            if met != 0 {
                at = if A::ANY_HIT {
                    stack.descend_unsorted(node, met)
                } else {
                    stack.descend(node, met, &distances)
                };
                continue;
            }
        } else if test_pack(simd, &packs[(at - LEAF) as usize], &mut search, filter) && A::ANY_HIT {
            return search.answer();
        }
        match stack.pop::<A>(search.best.t) {
            Some(link) => at = link,
            None => return search.answer(),
        }
    }
}

/// Whether any of its triangles became the best hit.
#[inline(always)]
fn test_pack(simd: impl Simd, pack: &Pack, search: &mut Search, filter: &impl HitFilter) -> bool {
    search.steps.triangles += pack.ids.iter().filter(|&&id| id != NO_ID).count() as u32;
    let mut found = false;
    for lane in set_bits(simd.candidates(pack, &search.ray)) {
        let lane = lane as usize % PACK;
        let row = |axis: usize| pack.row(search.ray.axes[axis] as usize, lane);
        found |= search.offer(pack.ids[lane], [row(0), row(1), row(2)], filter);
    }
    found
}

/// Children to visit later. An entry has the bits of its distance above its link, so entries order
/// as integers.
struct Stack<'a> {
    entries: &'a mut Levels<u64, STACK>,
    len: u32,
}

impl Stack<'_> {
    /// Gives the nearest of the children that are `met`, and keeps the others, the farthest lowest.
    #[inline(always)]
    fn descend(&mut self, node: &Node, mut met: u32, distances: &[i32; WIDTH]) -> u32 {
        let take = |met: &mut u32| {
            let slot = met.trailing_zeros() as usize % WIDTH;
            *met &= *met - 1;
            (distances[slot] as u64) << 32 | u64::from(node.links[slot])
        };
        let mut nearest = take(&mut met);
        let siblings = self.len;
        while met != 0 {
            let other = take(&mut met);
            let mut farther = nearest.max(other);
            nearest = nearest.min(other);
            for level in siblings..self.len {
                // SAFETY: every level below `len` has been set.
                let kept = unsafe { self.entries.get(level) };
                self.entries.set(level, kept.max(farther));
                farther = kept.min(farther);
            }
            self.entries.set(self.len, farther);
            self.len += 1;
        }
        nearest as u32
    }

    /// For any hit, no order is needed.
    #[inline(always)]
    fn descend_unsorted(&mut self, node: &Node, mut met: u32) -> u32 {
        loop {
            let link = node.links[met.trailing_zeros() as usize % WIDTH];
            met &= met - 1;
            if met == 0 {
                return link;
            }
            self.entries.set(self.len, link.into());
            self.len += 1;
        }
    }

    /// The latest child that does not lie beyond `tmax`.
    #[inline(always)]
    fn pop<A: Answer>(&mut self, tmax: f32) -> Option<u32> {
        loop {
            self.len = self.len.checked_sub(1)?;
            // SAFETY: every level below `len` has been set.
            let entry = unsafe { self.entries.get(self.len) };
            if A::ANY_HIT || (entry >> 32) as u32 <= tmax.to_bits() + MARGIN_ULPS as u32 {
                return Some(entry as u32);
            }
        }
    }
}
