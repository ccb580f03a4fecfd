//! The classic traversal: a binary tree, "while-while" (Aila and Laine, 2009).
//!
//! In: a batch of rays. Out: an answer for each. A thread traces one ray. It descends *while* it is
//! at a node, then tests triangles *while* its leaf has more. A warp's lanes meet again after each
//! loop, so they run the same kind of step together, and when their rays are alike they also load
//! the same nodes.

use glam::Vec3;
use lanepipe_intrinsics::float::fma;
use lanepipe_intrinsics::thread;

use super::stack::Levels;
use super::{Batch, note_visit, overlap};
use crate::bounds::{T_MARGIN, finite_inverse};
use crate::layout::BinaryNode;
use crate::triangle::Search;
use crate::{Answer, HitFilter};

/// Small blocks, since a block holds its place on an SM until its slowest ray is done.
pub const THREADS: u32 = 64;
/// 64 registers a thread, and as many blocks as an sm_75 SM takes.
pub const MIN_BLOCKS: u32 = 16;

/// Lies at the bottom of the stack. It looks like a leaf, so it ends the inner loop at no cost.
const DONE: u32 = u32::MAX;

/// Traces the ray of this thread's index. Launch a thread for each.
#[inline(always)]
pub fn trace<A: Answer, F: HitFilter>(batch: &Batch<A, F>) {
    let index = thread::global_index();
    if index >= batch.ray_count() {
        return;
    }
    let ray = batch.rays.load(index);
    let mut search = Search::new(&ray, index);
    let inverse = finite_inverse(&ray, batch.bvh.reach);
    let slabs = Slabs { inverse, offset: -ray.origin * inverse };

    let mut stack = Stack { entries: &mut Levels::unset(), len: 0 };
    stack.push(DONE);
    let mut at = if batch.can_hit(&ray) { 0 } else { DONE };
    while at != DONE {
        while at & BinaryNode::LEAF == 0 {
            note_visit(&mut search, at);
            at = descend(&batch.bvh.binary.load(at), &slabs, &search, &mut stack);
        }
        if at != DONE {
            let found = test_leaf(batch, &mut search, at & !BinaryNode::LEAF);
            at = if A::ANY_HIT && found { DONE } else { stack.pop() };
        }
    }
    batch.answers.store(index, search.answer());
}

/// Where to go after a node: to the nearer child that the ray meets, leaving the other for later.
#[inline(always)]
fn descend(node: &BinaryNode, slabs: &Slabs, search: &Search, stack: &mut Stack) -> u32 {
    let (meets_left, left_t) = slabs.meet(node.centres[0], node.half_sizes[0], search);
    let (meets_right, right_t) = slabs.meet(node.centres[1], node.half_sizes[1], search);
    let [left, right] = node.children;
    let right_first = !meets_left | (meets_right & (right_t < left_t));
    let (first, second) = if right_first { (right, left) } else { (left, right) };
    if meets_left & meets_right {
        stack.push(second);
    }
    if meets_left | meets_right { first } else { stack.pop() }
}

/// Whether any triangle of a leaf became the best hit.
#[inline(always)]
fn test_leaf<A, F: HitFilter>(batch: &Batch<A, F>, search: &mut Search, mut triangle: u32) -> bool {
    let mut found = false;
    loop {
        let (won, last) = batch.test_triangle(search, triangle);
        found |= won;
        if last {
            return found;
        }
        triangle += 1;
    }
}

/// A ray, ready for boxes: it crosses the plane at `x` when `t` is `x * inverse + offset`.
struct Slabs {
    inverse: Vec3,
    offset: Vec3,
}

impl Slabs {
    /// Whether the ray meets a box, and when it enters.
    #[inline(always)]
    fn meet(&self, centre: Vec3, half_size: Vec3, search: &Search) -> (bool, f32) {
        let (mut enter, mut leave) = ([0.0; 3], [0.0; 3]);
        for axis in 0..3 {
            let middle = fma(centre[axis], self.inverse[axis], self.offset[axis]);
            enter[axis] = fma(-half_size[axis], self.inverse[axis].abs(), middle);
            leave[axis] = fma(half_size[axis], self.inverse[axis].abs(), middle);
        }
        let (from, until) = overlap(enter, leave, search.tmin, search.best.t);
        (from <= until * (1.0 + T_MARGIN), from)
    }
}

/// The entries lie apart, or the length would follow them into local memory.
struct Stack<'a> {
    entries: &'a mut Levels<u32>,
    len: u32,
}

impl Stack<'_> {
    #[inline(always)]
    fn push(&mut self, child: u32) {
        self.entries.set(self.len, child);
        self.len += 1;
    }

    #[inline(always)]
    fn pop(&mut self) -> u32 {
        self.len -= 1;
        // SAFETY: the traversal ends on popping `DONE`, so every pop matches a push.
        unsafe { self.entries.get(self.len) }
    }
}
