//! Fits a tree to moved triangles, from the leaves up, a launch for each level of wide nodes.
//!
//! In: the layouts and the mesh. Out: the same tree with new boxes. A thread takes one wide node:
//! it copies the node's triangles anew, and rewrites the node and its binary nodes.

use lanepipe_intrinsics::{kernel, thread};

use super::{Mesh, Output};
use crate::bounds::Aabb;
use crate::layout::{BinaryNode, SPLITS, WIDTH};

const THREADS: u32 = 64;

/// The parameters of [`refit_level`].
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Refit<'a> {
    /// The triangles.
    pub mesh: Mesh<'a>,
    /// The tree, with the levels below this one already fitted.
    pub output: Output<'a>,
    /// The level's first wide node.
    pub start: u32,
    /// The first wide node after it.
    pub end: u32,
}

#[inline(always)]
fn refit(&Refit { mesh, output, start, end }: &Refit) {
    let index = start + thread::global_index();
    if index >= end {
        return;
    }
    let contents = output.wide.load(index).contents;
    let mut boxes = [Aabb::EMPTY; WIDTH];
    for (slot, bounds) in (0..).zip(&mut boxes) {
        if let Some(node) = contents.node(slot) {
            *bounds = output.bounds.load(node);
        }
        for place in contents.triangles(slot) {
            let tag = output.rows.load(3 * place).tag;
            *bounds = bounds.union(output.store_triangle(place, &mesh, tag));
        }
    }
    output.store_wide(index, &boxes, contents);

    for at in SPLITS * index..SPLITS * index + contents.children() - 1 {
        let BinaryNode { slots, children, .. } = output.binary.load(at);
        output.binary.store(at, BinaryNode::new(&boxes, slots, children));
    }
}

kernel! {
    /// Fits one level of wide nodes. Launch a thread for each.
    pub fn refit_level(Refit<'a>) = refit, threads = THREADS
}
