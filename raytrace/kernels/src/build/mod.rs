//! From triangles to a binary tree, and from any binary tree to the layouts.
//!
//! | stage | in | out |
//! | --- | --- | --- |
//! | [`morton`] | triangles | keys that sort them along a space-filling curve |
//! | [`cluster`] | sorted keys | a binary [`tree`], each inner node knowing how best to collapse |
//! | [`collapse`] | a binary tree, from here or from the host | the [`layout`](crate::layout) |
//! | [`refit`] | the layout and moved triangles | the same tree with new boxes |
//!
//! Every triangle is in the tree. One that cannot be hit has an empty box, so that a refit still finds it
//! if its vertices move apart.

pub mod cluster;
pub mod collapse;
pub mod morton;
pub mod octet;
mod progress;
pub mod refit;
pub mod tree;

use glam::Vec3;
use lanepipe_intrinsics::{Global, ReadOnly};

pub use self::progress::Progress;
use crate::bounds::Aabb;
use crate::layout::{BinaryNode, Contents, TriangleRow, WIDTH, WideNode};
use crate::triangle::{NO_TRIANGLE, is_usable, rows};

/// Indexed triangles.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Mesh<'a> {
    /// The vertices.
    pub positions: ReadOnly<'a, Vec3>,
    /// Three vertex indices for each triangle.
    pub triangles: ReadOnly<'a, [u32; 3]>,
}

impl Mesh<'_> {
    /// The vertices of a triangle, if it can be hit.
    #[inline(always)]
    pub fn corners(&self, id: u32) -> Option<[Vec3; 3]> {
        let [a, b, c] = self.triangles.load(id);
        let corners = [self.positions.load(a), self.positions.load(b), self.positions.load(c)];
        is_usable(corners).then_some(corners)
    }

    /// The box of a triangle: empty if it cannot be hit.
    #[inline(always)]
    pub fn bounds(&self, id: u32) -> Aabb {
        self.corners(id).map_or(Aabb::EMPTY, Aabb::of_triangle)
    }
}

/// A [`Bvh`](crate::layout::Bvh) while it is written.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Output<'a> {
    /// The wide nodes.
    pub wide: Global<'a, WideNode>,
    /// The box of each, before any widening.
    pub bounds: Global<'a, Aabb>,
    /// The binary nodes.
    pub binary: Global<'a, BinaryNode>,
    /// Three rows for each triangle.
    pub rows: Global<'a, TriangleRow>,
    /// How far the work has come.
    pub progress: Progress<'a>,
}

impl Output<'_> {
    /// Each octet writes a wide node, if it has one. `own` is the box in this member's slot, and
    /// `all` is the union of the slots.
    #[inline(always)]
    fn store_wide(&self, index: Option<u32>, all: Aabb, own: Aabb, contents: Contents) {
        let mut node = WideNode::around(all, contents);
        let planes = node.quantize(own);
        node.planes =
            [gather_planes(planes[0]), gather_planes(planes[1]), gather_planes(planes[2])];
        if let (Some(index), 0) = (index, octet::member()) {
            self.bounds.store(index, all);
            self.wide.store(index, node);
            if index == 0 {
                self.progress.store_bounds(all);
            }
        }
    }

    /// Copies the triangle that `tag` names from the mesh, and gives its box.
    #[inline(always)]
    fn store_triangle(&self, index: u32, mesh: &Mesh, tag: u32) -> Aabb {
        let corners = mesh.corners(tag & !TriangleRow::LAST);
        let rows = rows(corners.unwrap_or(NO_TRIANGLE));
        for axis in 0..3 {
            self.rows
                .store(3 * index + axis, TriangleRow { coordinates: rows[axis as usize], tag });
        }
        corners.map_or(Aabb::EMPTY, Aabb::of_triangle)
    }
}

/// The words that hold an octet's eight pairs of planes on one axis.
#[inline(always)]
fn gather_planes(own: u32) -> [u32; WIDTH / 2] {
    let word = own | octet::read(own, octet::member() | 1) << 16;
    [octet::read(word, 0), octet::read(word, 2), octet::read(word, 4), octet::read(word, 6)]
}
