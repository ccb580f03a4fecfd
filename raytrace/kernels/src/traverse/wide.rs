//! The traversal for incoherent rays: a compressed 8-wide tree and persistent warps (after Ylitie,
//! Karras and Laine, 2017).
//!
//! In: a batch of rays. Out: an answer for each. A lane traces one ray at a time, and its warp
//! votes on what all lanes do next, since an instruction costs the same however many lanes run it:
//!
//! - Triangles wait until enough lanes have some. Meanwhile their lanes go on through nodes.
//! - Finished lanes wait until there are enough of them, then take new rays together: a ballot
//!   counts them, one atomic takes that many rays, and `lanemask_lt` gives each its own.
//!
//! Nodes and triangles come through the read-only path (`ldg`), and `prmt` unpacks the boxes.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use lanepipe_intrinsics::bits::{funnel_shift_left, prmt};
use lanepipe_intrinsics::float::fma;
use lanepipe_intrinsics::{
    Atomic, LaneMask, Shared, WARP_SIZE, lane, memory, probe, queue, shared, thread, warp,
};

use super::stack::Levels;
use super::{Batch, note_visit, overlap};
use crate::bounds::{T_MARGIN, finite_inverse};
use crate::layout::{Contents, WIDTH, WideNode};
use crate::triangle::Search;
use crate::{Answer, HitFilter, Ray};

/// The warps of a block share nothing, so its size hardly matters.
pub const THREADS: u32 = 128;
/// 80 registers a thread, which the loop needs to run without spills.
pub const MIN_BLOCKS: u32 = 6;

/// Idle lanes that are worth a refill, which costs about half a node.
const REFILL_LANES: u32 = 8;
/// Lanes with triangles that are worth a round of triangle tests.
const TRIANGLE_LANES: u32 = 12;
/// The stack entries kept in shared memory. Few rays need more, and the rest of it serves as cache.
const SHARED_LEVELS: u32 = 8;

const TAKEN: u32 = 0;
const LEFT: u32 = 1;

shared! {
    /// The lowest entries of each thread's stack, level by level so that no banks conflict.
    pub struct Stacks {
        entries: [Nodes; SHARED_LEVELS * THREADS],
    }
}

/// Traces rays until the batch has no more. Launch as many blocks as the device holds at once.
#[inline(always)]
pub fn trace<A: Answer, F: HitFilter>(batch: &Batch<A, F>, stacks: Stacks) {
    let count = batch.ray_count();
    let mut deep = Levels::unset();
    let mut stack = Stack { shared: stacks.entries, deep: &mut deep, len: 0 };
    let mut walk = Walk::new(&Ray::zeroed(), u32::MAX, batch);
    let mut idle = LaneMask::ALL;
    loop {
        let first = queue::reserve(LaneMask::ALL, batch.queue.slice(TAKEN, 1), idle.count());
        if walk.is_done() {
            walk.search.index = first + idle.rank();
            if walk.search.index < count {
                walk = Walk::new(&batch.rays.load(walk.search.index), walk.search.index, batch);
                stack.len = 0;
            }
        }
        let drained = first + idle.count() >= count;

        let enough_idle = if drained { WARP_SIZE } else { REFILL_LANES };
        loop {
            step(batch, &mut walk, &mut stack);
            idle = warp::ballot(LaneMask::ALL, walk.is_done());
            if idle.count() >= enough_idle {
                break;
            }
        }

        if walk.is_done() && walk.search.index < count {
            batch.answers.store(walk.search.index, walk.search.answer());
        }
        if drained {
            return leave(batch.queue);
        }
    }
}

/// A node for each lane that can take one, then triangles for as long as they are worth it.
#[inline(always)]
fn step<A: Answer, F: HitFilter>(batch: &Batch<A, F>, walk: &mut Walk, stack: &mut Stack) {
    if walk.can_visit_node() {
        walk.visit_node(batch, stack);
    }
    loop {
        let testers = warp::ballot(LaneMask::ALL, walk.triangles.any()).count();
        let visitors = warp::ballot(LaneMask::ALL, walk.can_visit_node()).count();
        if testers < TRIANGLE_LANES && testers <= visitors {
            return;
        }
        if walk.triangles.any() {
            walk.test_triangle(batch);
        }
    }
}

/// The last warp to leave empties the queue, so that the next launch needs no clear before it.
#[inline(always)]
fn leave(queue: Atomic<u32>) {
    memory::fence();
    if lane::id() == 0
        && queue.fetch_add(LEFT, 1) + 1 == thread::block_count() * (THREADS / WARP_SIZE)
    {
        queue.store(TAKEN, 0);
        queue.store(LEFT, 0);
    }
}

/// One ray's way through the tree.
struct Walk {
    search: Search,
    slabs: Slabs,
    /// The siblings to visit next. There are none only if the stack is empty too.
    nodes: Nodes,
    /// The triangles to test next.
    triangles: Triangles,
    /// Those of a later node. While there are any, the ray visits no more nodes.
    postponed: Triangles,
}

impl Walk {
    #[inline(always)]
    fn new<A, F: HitFilter>(ray: &Ray, index: u32, batch: &Batch<A, F>) -> Self {
        Self {
            search: Search::new(ray, index),
            slabs: Slabs::new(ray, batch.bvh.reach),
            nodes: if batch.can_hit(ray) { Nodes::ROOT } else { Nodes::zeroed() },
            triangles: Triangles::NONE,
            postponed: Triangles::NONE,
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
    fn visit_node<A, F>(&mut self, batch: &Batch<A, F>, stack: &mut Stack) {
        let index = self.nodes.take_nearest(&self.slabs);
        let node = batch.bvh.wide.load(index);
        note_visit(&mut self.search, index);
        let met = self.slabs.meet(&node, &self.search) & node.contents.bits;
        probe::event("slots", || [self.search.index, index, node.contents.bits, met]);

        let children = Nodes::new(node.contents, met);
        if children.any() {
            if self.nodes.any() {
                stack.push(self.nodes);
            }
            self.nodes = children;
        } else if !self.nodes.any() && stack.len > 0 {
            self.nodes = stack.pop();
        }

        self.postponed = Triangles::new(node.contents, met);
        self.bring_forward();
    }

    #[inline(always)]
    fn test_triangle<A: Answer, F: HitFilter>(&mut self, batch: &Batch<A, F>) {
        let (won, _) = batch.test_triangle(&mut self.search, self.triangles.take());
        if A::ANY_HIT && won {
            (self.nodes.bits, self.triangles.met, self.postponed.met) = (0, 0, 0);
        }
        self.bring_forward();
    }

    #[inline(always)]
    fn bring_forward(&mut self) {
        if !self.triangles.any() {
            self.triangles = self.postponed;
            self.postponed.met = 0;
        }
    }
}

/// A ray, ready for wide nodes.
struct Slabs {
    origin: Vec3,
    inverse: Vec3,
    /// For each axis, the `prmt` selector of the plane through which the ray enters an even slot.
    entry_plane: [u32; 3],
    /// For each axis, the nibbles of the slots on the side that the ray comes from.
    near_side: [u32; 3],
}

impl Slabs {
    /// Puts a word's byte 0 between the bytes of [`WideNode::BYTE_BIAS`].
    const LOW_PLANE: u32 = 0x7404;
    /// Turns a selector to the slot's other plane.
    const OTHER_PLANE: u32 = 0x10;
    /// Turns a selector to the word's odd slot.
    const ODD_SLOT: u32 = 0x20;
    const LOW_SIDE: [u32; 3] = [0x0f0f_0f0f, 0x00ff_00ff, 0x0000_ffff];

    #[inline(always)]
    fn new(ray: &Ray, reach: f32) -> Self {
        let inverse = finite_inverse(ray, reach);
        let (mut entry_plane, mut near_side) = ([0; 3], [0; 3]);
        for axis in 0..3 {
            let backwards = (inverse[axis].to_bits() as i32 >> 31) as u32;
            entry_plane[axis] = Self::LOW_PLANE ^ (Self::OTHER_PLANE & backwards);
            near_side[axis] = Self::LOW_SIDE[axis] ^ backwards;
        }
        Self { origin: ray.origin, inverse, entry_plane, near_side }
    }

    /// A nibble for each slot: all ones if the ray meets its box, else zero.
    #[inline(always)]
    fn meet(&self, node: &WideNode, search: &Search) -> u32 {
        let per_step = node.step() * self.inverse;
        let at_origin = (node.origin - self.origin) * self.inverse;
        // The least float lets a ray whose `tmax` is 0 pass the strict test below.
        let (tmin, tmax) = (search.tmin, search.best.t + f32::MIN_POSITIVE);
        let mut signs = 0;
        for_each_slot_down(
            #[inline(always)]
            |slot| {
                let (mut enter, mut leave) = ([0.0; 3], [0.0; 3]);
                for axis in 0..3 {
                    let (entry, exit) =
                        self.unpack(node.planes[axis][slot / 2], axis, slot % 2 == 1);
                    enter[axis] = fma(entry, per_step[axis], at_origin[axis]);
                    leave[axis] = fma(exit, per_step[axis], at_origin[axis]);
                }
                let (from, until) = overlap(enter, leave, tmin, tmax);
                // This is negative if the ray meets the box. Shifting its sign in saves a comparison
                // and a select.
                signs = funnel_shift_left(fma(until, -1.0 - T_MARGIN, from).to_bits(), signs, 4);
            },
        );
        (signs >> 3 & 0x1111_1111) * 0xf
    }

    /// The planes through which the ray enters and leaves a slot's box, in steps.
    #[inline(always)]
    fn unpack(&self, word: u32, axis: usize, is_odd: bool) -> (f32, f32) {
        let bias = WideNode::BYTE_BIAS.to_bits();
        let selector = self.entry_plane[axis] + if is_odd { Self::ODD_SLOT } else { 0 };
        let entry = prmt(word, bias, selector);
        let exit = prmt(word, bias, selector ^ Self::OTHER_PLANE);
        (f32::from_bits(entry), f32::from_bits(exit))
    }
}

/// A loop would be unrolled too late to keep the node in registers.
#[inline(always)]
fn for_each_slot_down(mut visit: impl FnMut(usize)) {
    let _: [(); WIDTH] =
        [visit(7), visit(6), visit(5), visit(4), visit(3), visit(2), visit(1), visit(0)];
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
    fn new(contents: Contents, met: u32) -> Self {
        let bits = met & Contents::NODES | contents.bits >> 1 & Self::PRESENT;
        Self { first: contents.first_node, bits }
    }

    #[inline(always)]
    fn any(self) -> bool {
        self.bits & Contents::NODES != 0
    }

    /// Removes the node that comes first in the ray's octant order, and gives its index.
    #[inline(always)]
    fn take_nearest(&mut self, slabs: &Slabs) -> u32 {
        let mut nearest = self.bits & Contents::NODES;
        for side in slabs.near_side.into_iter().rev() {
            if nearest & side != 0 {
                nearest &= side;
            }
        }
        self.bits ^= nearest;
        self.first + (self.bits & Self::PRESENT & (nearest - 1)).count_ones() - 1
    }
}

/// The triangles of one node that a ray has yet to test, as bits of [`Contents`].
#[derive(Clone, Copy)]
struct Triangles {
    first: u32,
    present: u32,
    met: u32,
}

impl Triangles {
    const NONE: Self = Self { first: 0, present: 0, met: 0 };

    #[inline(always)]
    fn new(contents: Contents, met: u32) -> Self {
        Self {
            first: contents.first_triangle,
            present: contents.bits,
            met: met & Contents::TRIANGLES,
        }
    }

    #[inline(always)]
    fn any(self) -> bool {
        self.met != 0
    }

    /// Removes the lowest triangle, and gives its index.
    #[inline(always)]
    fn take(&mut self) -> u32 {
        let below = (self.met - 1) & !self.met;
        self.met &= self.met - 1;
        self.first + (self.present & Contents::TRIANGLES & below).count_ones()
    }
}

/// A stack that begins in shared memory and goes on in local memory.
struct Stack<'a> {
    shared: Shared<Nodes>,
    deep: &'a mut Levels<Nodes>,
    len: u32,
}

impl Stack<'_> {
    #[inline(always)]
    fn push(&mut self, nodes: Nodes) {
        if self.len < SHARED_LEVELS {
            self.shared.store(self.len * THREADS + thread::index(), nodes);
        } else {
            self.deep.set(self.len, nodes);
        }
        self.len += 1;
    }

    #[inline(always)]
    fn pop(&mut self) -> Nodes {
        self.len -= 1;
        if self.len < SHARED_LEVELS {
            self.shared.load(self.len * THREADS + thread::index())
        } else {
            // SAFETY: the push that made the stack longer than this set the level.
            unsafe { self.deep.get(self.len) }
        }
    }
}
