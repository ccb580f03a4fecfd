//! The traversal for instances: a binary tree of instances, each of which leads to its mesh's tree.
//!
//! In: a batch of rays. Out: an answer for each. A thread traces one ray, with one stack for both
//! levels, and one loop for the nodes of both, so lanes at different levels still run together. The
//! ray stays in world space, and the current [`Placement`] takes each box to world space. A leaf is one
//! triangle, so a miss of its `f32` box saves the `f64` transform of its corners.

use glam::Vec3;
use lanepipe_intrinsics::bits::select;
use lanepipe_intrinsics::{LaneMask, ReadOnly, warp};
use lanepipe_shading::tables::Mesh;

use super::binary::{DONE, Slabs, Stacks, THREADS, descend, for_each_ray};
use super::stack::{Overflow, Stack};
use super::{Batch, note_triangle, note_visit};
use crate::layout::{BinaryNode, MAX_DEPTH};
use crate::placement::Placement;
use crate::triangle::{Search, is_usable, rows};
use crate::{Answer, HitFilter};

/// On the stack, it marks the way back from a mesh's tree.
const LEAVE: u32 = DONE - 1;
const NO_INSTANCE: u32 = u32::MAX;
const DEPTH: usize = 2 * MAX_DEPTH as usize + 1;

/// The trees of a scene with instances.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Forest<'a> {
    /// Node 0 is the root of the instances' tree. A leaf is an instance, or a triangle of a mesh.
    pub nodes: ReadOnly<'a, BinaryNode>,
    /// One for each instance. Its `tree` is the root of its mesh's.
    pub placements: ReadOnly<'a, Placement>,
    /// The triangles.
    pub mesh: Mesh<'a>,
    /// No coordinate in the world is larger than this.
    pub max_coordinate: f32,
}

/// Launch it as [`binary::trace`](super::binary::trace).
#[inline(always)]
pub fn trace<A: Answer, F: HitFilter>(batch: &Batch<A, F, Forest>, stacks: Stacks) {
    let mut overflow = Overflow::unset();
    for_each_ray(
        batch,
        #[inline(always)]
        |index, count| {
            let stack = Stack::new(stacks.entries, &mut overflow, DONE);
            let steps = if index < count { trace_ray(batch, index, stack) } else { 0 };
            warp::sync(LaneMask::ALL);
            warp::reduce(steps, u32::max)
        },
    );
}

/// Traces one ray, and returns the steps that it took.
#[inline(always)]
fn trace_ray<A: Answer, F: HitFilter>(
    batch: &Batch<A, F, Forest>,
    index: u32,
    mut stack: Stack<u32, THREADS, DEPTH>,
) -> u32 {
    let (forest, ray) = (&batch.bvh, batch.load_ray(index));
    let (mut search, slabs) = (Search::new(&ray, index), Slabs::new(&ray, forest.max_coordinate));
    let (mut instance, mut placement) = (NO_INSTANCE, Placement::WORLD);
    let mut at = if Search::can_hit(&ray) { 0 } else { DONE };
    while at != DONE {
        while (at & BinaryNode::LEAF == 0) & !stack.is_full() {
            note_visit(&mut search, at);
            let node = forest.nodes.load(at);
            let (left, right) = (
                placement.around(node.centres[0], node.half_sizes[0]),
                placement.around(node.centres[1], node.half_sizes[1]),
            );
            let node =
                BinaryNode { centres: [left.0, right.0], half_sizes: [left.1, right.1], ..node };
            at = descend(&node, &slabs, &search, &mut stack);
        }
        if stack.is_full() {
            stack.spill();
        } else if at == LEAVE {
            (instance, placement, at) = (NO_INSTANCE, Placement::WORLD, stack.pop());
        } else if at != DONE && instance == NO_INSTANCE {
            instance = at & !BinaryNode::LEAF;
            placement = forest.placements.load(instance);
            at = stack.go_on(LEAVE, true, placement.tree, true);
        } else if at != DONE {
            if test_triangle(batch, &mut search, instance, at & !BinaryNode::LEAF) && A::ANY_HIT {
                break;
            }
            at = stack.pop();
        }
        if at == DONE && stack.has_spilled() {
            at = stack.pop_spilled();
        }
    }
    batch.answers.store(index, search.answer());
    1 + search.steps.nodes + search.steps.triangles
}

/// Whether a triangle of an instance's mesh became the best hit.
#[inline(always)]
fn test_triangle<A, F: HitFilter>(
    batch: &Batch<A, F, Forest>,
    search: &mut Search,
    instance: u32,
    triangle: u32,
) -> bool {
    let mesh = &batch.bvh.mesh;
    let id = mesh.instances.spans.load(instance).first_id + triangle;
    let corners = mesh.corners_in(instance, id);
    let ([xs, ys, zs], [x, y, z]) = (rows(corners), search.ray.axes);
    let row = |axis: u32| -> Vec3 { select(axis == 0, xs, select(axis == 1, ys, zs)) };
    let won = is_usable(corners) && search.offer(id, [row(x), row(y), row(z)], &batch.filter);
    note_triangle(search, id, won);
    won
}
