//! Fits a tree to moved triangles, from the leaves up, in one launch.
//!
//! In: the layouts and the mesh. Out: the same tree with new boxes. An [`octet`] of lanes takes one
//! wide node, the last first, since a child comes after its parent. Each lane copies its slot's
//! triangles anew, or waits for its slot's node. Then they rewrite the node and its binary nodes.

use bytemuck::Zeroable;
use lanepipe_intrinsics::{LaneMask, kernel, thread, warp};

use super::{Mesh, Output, octet};
use crate::bounds::Aabb;
use crate::layout::{BinaryNode, Contents, SPLITS};

const THREADS: u32 = 128;
const ALL: LaneMask = LaneMask::ALL;

/// The parameters of [`refit_tree`].
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Refit<'a> {
    /// The triangles.
    pub mesh: Mesh<'a>,
    /// The tree, with no spare wide nodes. A node's word of progress is set once it is fitted.
    pub output: Output<'a>,
}

kernel! {
    /// Fits all wide nodes. Launch an octet for each.
    pub fn refit_tree(Refit<'a>) = refit, threads = THREADS
}

#[inline(always)]
fn refit(&Refit { mesh, ref output }: &Refit) {
    let fitted = output.progress.of_nodes();
    let mut node = output.wide.len().checked_sub(output.progress.take_tickets() + 1);
    let contents = node.map_or(Contents::zeroed(), |node| output.wide.load(node).contents);
    // One lane overwrites the node that all eight have read, and votes do not order memory.
    warp::sync(ALL);

    let mut bounds = Aabb::EMPTY;
    for place in contents.triangles(octet::member()) {
        let tag = output.rows.load(3 * place).tag;
        bounds = bounds.union(output.store_triangle(place, &mesh, tag));
    }

    // A node's child may belong to another octet of the same warp, which must then go first.
    let mut awaited = contents.node(octet::member());
    while warp::any(ALL, node.is_some()) {
        if let Some(child) = awaited.take_if(|child| fitted.load_acquire(*child) != 0) {
            bounds = output.bounds.load(child);
        }
        let is_ready = octet::ballot(awaited.is_some()) == 0;
        let ready = node.take_if(|_| is_ready);
        if !warp::any(ALL, ready.is_some()) {
            thread::spin();
            continue;
        }
        output.store_wide(ready, octet::reduce(bounds, Aabb::union), bounds, contents);
        if let (Some(node), 0) = (ready, octet::member()) {
            fitted.store_release(node, 1);
        }
        let has_split = octet::member() + 1 < contents.children();
        fit_split(output, ready.filter(|_| has_split), bounds);
    }
}

/// Member `i` of the octet rewrites binary node `i` of a wide node. `bounds` is its slot's box.
#[inline(always)]
fn fit_split(output: &Output, node: Option<u32>, bounds: Aabb) {
    let index = node.map(|node| SPLITS * node + octet::member());
    let BinaryNode { slots, children, .. } =
        index.map_or(BinaryNode::zeroed(), |index| output.binary.load(index));
    let mut boxes = [Aabb::EMPTY; 2];
    for slot in 0..octet::LANES {
        let bounds = octet::read(bounds, slot);
        for side in 0..2 {
            if slots[side] >> slot & 1 != 0 {
                boxes[side] = boxes[side].union(bounds);
            }
        }
    }
    if let Some(index) = index {
        output.binary.store(index, BinaryNode::new(boxes, slots, children));
    }
}
