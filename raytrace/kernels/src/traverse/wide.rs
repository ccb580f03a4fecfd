//! The traversal for incoherent rays: a compressed 8-wide BVH (CWBVH) and persistent warps (after Ylitie,
//! Karras and Laine, 2017).
//!
//! In: a batch of rays. Out: an answer for each. A lane traces one ray at a time, and its warp
//! votes on what all lanes do next, since an instruction costs the same however many lanes run it:
//!
//! - Triangles wait until enough lanes have some. Meanwhile their lanes go on through nodes.
//! - Finished lanes wait until there are enough of them, then take new rays together: a ballot
//!   counts them, one atomic takes that many rays, and `lanemask_lt` gives each its own.
//!
//! Nodes and triangles come through the read-only path (`ldg`).

use bytemuck::{Pod, Zeroable};
use lanepipe_intrinsics::bits::select;
use lanepipe_intrinsics::{LaneMask, WARP_SIZE, probe, shared, warp};

use super::slabs::Slabs;
use super::stack::{self, Overflow};
use super::{Batch, Quorum, note_visit};
use crate::events::Slots;
use crate::layout::Contents;
use crate::triangle::Search;
use crate::{Answer, Hit, HitFilter, Ray, Steps};

/// The warps of a block share nothing, so its size hardly matters.
pub const THREADS: u32 = 128;
/// 80 registers a thread, which the loop needs to run without spills.
pub const MIN_BLOCKS: u32 = 6;

/// The stack entries kept in shared memory. Few rays need more, and shared memory that is not used serves
/// as cache.
const SHARED_LEVELS: u32 = 8;

const ALL: LaneMask = LaneMask::ALL;

shared! {
    /// The lowest entries of each thread's stack.
    pub struct Stacks {
        entries: [Nodes; SHARED_LEVELS * THREADS],
    }
}

type Stack<'a> = stack::Stack<'a, Nodes, THREADS>;

/// Traces rays until the batch has no more. Launch as many blocks as the device holds at once.
#[inline(always)]
pub fn trace<A: Answer, F: HitFilter>(batch: &Batch<A, F>, stacks: Stacks) {
    let count = batch.ray_count();
    let mut overflow = Overflow::unset();
    let mut stack = Stack::new(stacks.entries, &mut overflow, Nodes::zeroed());
    let mut walk = Walk::idle();
    let (mut quorum, mut steps) = (batch.quorum, 0);
    loop {
        if quorum.refill != WARP_SIZE {
            if let Some(index) = batch.queue.take(walk.is_done()) {
                walk.begin(batch, index, count);
                stack.clear();
            }
            // Once no lane will be refilled, none may be kept waiting for others.
            if warp::any(ALL, (walk.search.index >= count) | (steps >= batch.queue.step_limit)) {
                (quorum.refill, quorum.triangles) = (WARP_SIZE, 1);
            }
        } else if warp::all(ALL, walk.is_done()) {
            return batch.queue.leave(count);
        }

        steps += walk_on(batch, &mut walk, &mut stack, quorum);

        if stack.is_full() | stack.has_spilled() {
            walk.tend_stack::<A>(&mut stack);
        }
        if walk.is_done() & (walk.search.index < count) {
            batch.answers.store(walk.search.index, walk.search.answer());
        }
        warp::sync(ALL);
    }
}

/// Takes steps until enough lanes are idle, and gives their number. In a step each lane that can
/// visits a node, and then lanes test triangles for as long as enough of them have some.
#[inline(always)]
fn walk_on<A: Answer, F: HitFilter>(
    batch: &Batch<A, F>,
    walk: &mut Walk,
    stack: &mut Stack,
    quorum: Quorum,
) -> u32 {
    let testers = |walk: &Walk| warp::ballot(ALL, walk.triangles.any()).count();
    let mut steps = 0;
    loop {
        steps += 1;
        if walk.can_visit_node() & !stack.is_full() {
            walk.visit_node(batch, stack);
        }
        if testers(walk) >= quorum.triangles {
            loop {
                if walk.triangles.any() {
                    walk.test_triangle(batch);
                }
                if testers(walk) < batch.quorum.triangles {
                    break;
                }
            }
        }
        if warp::ballot(ALL, walk.is_done() | stack.is_full()).count() >= quorum.refill {
            return steps;
        }
    }
}

/// One ray's way through the tree.
struct Walk {
    search: Search,
    slabs: Slabs,
    /// The siblings to visit next. There are none only if the stack in shared memory has run empty.
    nodes: Nodes,
    /// The triangles to test next.
    triangles: Triangles,
    /// The triangles of a later node, which wait for `triangles` to be done. While there are any, the ray
    /// visits no more nodes.
    postponed: Triangles,
}

impl Walk {
    #[inline(always)]
    fn idle() -> Self {
        Self {
            search: Search::new(&Ray::zeroed(), 0),
            slabs: Slabs::new(&Ray::zeroed(), 0.0),
            nodes: Nodes::zeroed(),
            triangles: Triangles::NONE,
            postponed: Triangles::NONE,
        }
    }

    /// Starts the ray `index`. The lane stays idle if there is no such ray, or it can hit nothing.
    #[inline(always)]
    fn begin<A, F: HitFilter>(&mut self, batch: &Batch<A, F>, index: u32, count: u32) {
        let ray = batch.load_ray(index);
        (self.search.index, self.search.best, self.search.steps) =
            (index, Hit::MISS, Steps::default());
        if (index < count) & batch.can_hit(&ray) {
            self.search = Search::new(&ray, index);
            self.slabs = Slabs::new(&ray, batch.bvh.max_coordinate);
            self.nodes = Nodes::ROOT;
        }
    }

    #[inline(always)]
    fn is_done(&self) -> bool {
        !self.nodes.any() & !self.triangles.any()
    }

    #[inline(always)]
    fn can_visit_node(&self) -> bool {
        self.nodes.any() & !self.postponed.any()
    }

    #[inline(always)]
    fn visit_node<A: Answer, F>(&mut self, batch: &Batch<A, F>, stack: &mut Stack) {
        // An any-hit ray takes the lowest slot: near-to-far order would cost it more than it saves.
        let waiting = self.nodes.bits & Contents::NODES;
        let slot =
            if A::ANY_HIT { waiting & waiting.wrapping_neg() } else { self.slabs.nearest(waiting) };
        let index = self.nodes.take(slot);
        let node = batch.bvh.wide.load(index);
        note_visit(&mut self.search, index);
        let entered = self.slabs.intersect(&node, &self.search) & node.contents.bits;
        probe::report(|| Slots {
            ray: self.search.index,
            node: index,
            contents: node.contents.bits,
            entered,
        });

        let children = Nodes::new(node.contents, entered);
        self.nodes = stack.go_on(self.nodes, self.nodes.any(), children, children.any());
        self.postponed = Triangles::new(node.contents, entered);
        self.bring_forward();
    }

    #[inline(always)]
    fn test_triangle<A: Answer, F: HitFilter>(&mut self, batch: &Batch<A, F>) {
        let (won, _) = batch.test_triangle(&mut self.search, self.triangles.take());
        if A::ANY_HIT && won {
            (self.nodes.bits, self.triangles.entered, self.postponed.entered) = (0, 0, 0);
        }
        self.bring_forward();
    }

    #[inline(always)]
    fn bring_forward(&mut self) {
        let is_free = !self.triangles.any();
        self.triangles = Triangles {
            first: select(is_free, self.postponed.first, self.triangles.first),
            present: select(is_free, self.postponed.present, self.triangles.present),
            entered: select(is_free, self.postponed.entered, self.triangles.entered),
        };
        self.postponed.entered = select(is_free, 0, self.postponed.entered);
    }

    #[inline(always)]
    fn tend_stack<A: Answer>(&mut self, stack: &mut Stack) {
        if A::ANY_HIT && self.search.best.is_hit() {
            stack.clear();
        } else if stack.is_full() {
            stack.spill();
        } else if !self.nodes.any() {
            self.nodes = stack.pop_spilled();
        }
    }
}

/// The children of one node that a ray has yet to visit: one stack entry, however many they are.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(8))]
struct Nodes {
    first: u32,
    /// In each slot's nibble, bit 3 if it is to be visited, and bit 2 if it holds a node at all.
    bits: u32,
}

impl Nodes {
    const ROOT: Self = Self { first: 0, bits: 0b1100 };
    const PRESENT: u32 = Contents::NODES >> 1;

    #[inline(always)]
    fn new(contents: Contents, entered: u32) -> Self {
        let bits = entered & Contents::NODES | contents.bits >> 1 & Self::PRESENT;
        Self { first: contents.first_node, bits }
    }

    #[inline(always)]
    fn any(self) -> bool {
        self.bits & Contents::NODES != 0
    }

    /// Removes the node whose bit is `slot`, and gives its index.
    #[inline(always)]
    fn take(&mut self, slot: u32) -> u32 {
        self.bits ^= slot;
        self.first + (self.bits & Self::PRESENT & (slot - 1)).count_ones() - 1
    }
}

/// The triangles of one node that a ray has yet to test, as bits of [`Contents`].
#[derive(Clone, Copy)]
struct Triangles {
    first: u32,
    present: u32,
    entered: u32,
}

impl Triangles {
    const NONE: Self = Self { first: 0, present: 0, entered: 0 };

    #[inline(always)]
    fn new(contents: Contents, entered: u32) -> Self {
        Self {
            first: contents.first_triangle,
            present: contents.bits,
            entered: entered & Contents::TRIANGLES,
        }
    }

    #[inline(always)]
    fn any(self) -> bool {
        self.entered != 0
    }

    /// Removes the lowest triangle, and gives its index.
    #[inline(always)]
    fn take(&mut self) -> u32 {
        let below = (self.entered - 1) & !self.entered;
        self.entered &= self.entered - 1;
        self.first + (self.present & Contents::TRIANGLES & below).count_ones()
    }
}
