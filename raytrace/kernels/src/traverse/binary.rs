//! The classic traversal: a binary tree, "while-while" (Aila and Laine, 2009).
//!
//! In: a batch of rays. Out: an answer for each. A thread traces one ray. A warp descends *while* its
//! lanes are at inner nodes, then tests triangles *while* their leaves have more. So lanes run the same
//! kind of step together, and when their rays are alike they also load the same nodes. A vote ends
//! the descent once enough lanes wait at leaves, or one long ray would hold up all the others.

use glam::Vec3;
use lanepipe_intrinsics::bits::select;
use lanepipe_intrinsics::float::fma;
use lanepipe_intrinsics::{LaneMask, shared, thread, warp};

use super::stack::{self, Overflow};
use super::{Batch, RayQueue, note_visit, overlap};
use crate::bounds::{T_MARGIN, finite_inverse};
use crate::layout::BinaryNode;
use crate::triangle::Search;
use crate::{Answer, HitFilter, Ray};

/// Small blocks, since a block holds its place on an SM until its slowest ray is done.
pub const THREADS: u32 = 64;
/// 64 registers a thread, and as many blocks as an sm_75 SM takes.
pub const MIN_BLOCKS: u32 = 16;

/// The stack entries kept in shared memory. Few rays need more.
const SHARED_LEVELS: u32 = 16;

/// What an empty stack gives. It looks like a leaf, so it ends a descent at no cost.
pub(super) const DONE: u32 = u32::MAX;
const ALL: LaneMask = LaneMask::ALL;

shared! {
    /// The lowest entries of each thread's stack.
    pub struct Stacks {
        pub(super) entries: [u32; SHARED_LEVELS * THREADS],
    }
}

type Stack<'a> = stack::Stack<'a, u32, THREADS>;

/// Launch a thread for each ray. If the queue has a limit, warps take their rays from it instead:
/// then launch as many blocks as the device holds at once.
#[inline(always)]
pub fn trace<A: Answer, F: HitFilter>(batch: &Batch<A, F>, stacks: Stacks) {
    let mut overflow = Overflow::unset();
    for_each_ray(
        batch,
        #[inline(always)]
        |index, count| {
            trace_warp(batch, index, count, Stack::new(stacks.entries, &mut overflow, DONE))
        },
    );
}

/// Calls `trace` with the index of each lane's ray and the number of rays. `trace` returns the steps that
/// the warp took.
#[inline(always)]
pub(super) fn for_each_ray<A, F, T>(
    batch: &Batch<A, F, T>,
    mut trace: impl FnMut(u32, u32) -> u32,
) {
    let (count, limit) = (batch.ray_count(), batch.queue.step_limit);
    let mut steps = 0;
    loop {
        let taken = if limit == RayQueue::NO_LIMIT { None } else { batch.queue.take(true) };
        let index = taken.unwrap_or(thread::global_index());
        steps += trace(index, count);
        if limit == RayQueue::NO_LIMIT {
            return;
        }
        if warp::any(ALL, index >= count) || steps >= limit {
            return batch.queue.leave(count);
        }
    }
}

/// Each lane traces the ray `index`, if there are that many. Gives the number of the warp's steps.
#[inline(always)]
fn trace_warp<A: Answer, F: HitFilter>(
    batch: &Batch<A, F>,
    index: u32,
    count: u32,
    mut stack: Stack,
) -> u32 {
    let ray = batch.load_ray(index);
    let mut search = Search::new(&ray, index);
    let slabs = Slabs::new(&ray, batch.bvh.max_coordinate);

    let is_node = |link: u32| link & BinaryNode::LEAF == 0;
    let mut at = if (index < count) & batch.can_hit(&ray) { 0 } else { DONE };
    let mut steps = 1;
    loop {
        let busy = warp::ballot(ALL, at != DONE).count();
        if busy == 0 {
            break;
        }
        let too_few = busy * (32 - batch.quorum.leaves) / 32;
        let mut descends = is_node(at);
        loop {
            steps += 1;
            // A vote costs a sixth as much as a node's visit, so the warp votes after every third node.
            thrice(
                #[inline(always)]
                || {
                    if descends {
                        note_visit(&mut search, at);
                        at = descend(&batch.bvh.binary.load(at), &slabs, &search, &mut stack);
                        descends = is_node(at) & !stack.is_full();
                    }
                },
            );
            if warp::ballot(ALL, descends).count() <= too_few {
                break;
            }
        }
        if !is_node(at) && at != DONE {
            if test_leaf(batch, &mut search, at & !BinaryNode::LEAF) && A::ANY_HIT {
                stack.clear();
            }
            at = stack.pop();
        }
        if stack.is_full() | stack.has_spilled() {
            if stack.is_full() {
                stack.spill();
            } else if at == DONE {
                at = stack.pop_spilled();
            }
        }
    }
    if index < count {
        batch.answers.store(index, search.answer());
    }
    steps
}

#[inline(always)]
fn thrice(mut step: impl FnMut()) {
    let _ = [step(), step(), step()];
}

/// The next node: the nearer child whose box the ray intersects. It pushes the other if the ray intersects
/// both, and pops if neither.
#[inline(always)]
pub(super) fn descend<const DEPTH: usize>(
    node: &BinaryNode,
    slabs: &Slabs,
    search: &Search,
    stack: &mut stack::Stack<u32, THREADS, DEPTH>,
) -> u32 {
    let (enters_left, left_t) = slabs.intersect(node.centres[0], node.half_sizes[0], search);
    let (enters_right, right_t) = slabs.intersect(node.centres[1], node.half_sizes[1], search);
    let [left, right] = node.children;
    let right_first = enters_right & (right_t < select(enters_left, left_t, f32::INFINITY));
    let (first, second) = select(right_first, (right, left), (left, right));
    stack.go_on(second, enters_left & enters_right, first, enters_left | enters_right)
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

/// A ray, prepared for the slab test: it crosses the plane at `x` when `t` is `x * inverse + offset`.
pub(super) struct Slabs {
    inverse: Vec3,
    offset: Vec3,
}

impl Slabs {
    #[inline(always)]
    pub(super) fn new(ray: &Ray, max_coordinate: f32) -> Self {
        let inverse = finite_inverse(ray, max_coordinate);
        Self { inverse, offset: -ray.origin * inverse }
    }

    /// The slab test: whether the ray intersects a box, and the `t` at which it enters.
    #[inline(always)]
    fn intersect(&self, centre: Vec3, half_size: Vec3, search: &Search) -> (bool, f32) {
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
