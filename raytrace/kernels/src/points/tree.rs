//! The tree of point queries, and vectors that come four at a time.

use core::ops::{Add, Mul, Sub};

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};
use lanepipe_intrinsics::ReadOnly;
use lanepipe_intrinsics::float::sqrt;
use lanepipe_shading::tables::{Span, Transform};

use crate::placement::Placement;
use crate::triangle::is_usable;

/// The children of a node, and the triangles of a pack.
pub const LANES: usize = 4;
/// In place of a link or an id: the lane is empty.
pub const NONE: u32 = u32::MAX;
/// Points may lie this many times the scene's size from it. Further out, squares would overflow.
const REACH: f32 = (1 << 30) as f32;

/// A surface, arranged for point queries.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Tree<'a> {
    /// Those of all meshes, and those above the instances.
    pub nodes: ReadOnly<'a, Node>,
    /// One for each node.
    pub clusters: ReadOnly<'a, Clusters>,
    /// The leaves of the meshes.
    pub packs: ReadOnly<'a, Pack>,
    /// The leaves of the top level, if there is one.
    pub instances: ReadOnly<'a, Instance>,
    /// Where it starts, and how large it is.
    pub root: Root,
}

/// The top of a [`Tree`].
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Root {
    /// A node, or [`NONE`] if there is no surface.
    pub link: u32,
    /// The middle of the scene.
    pub centre: Vec3,
    /// A power of two that brings the scene's size near 1. Offsets are multiplied by it, which rounds
    /// nothing, and keeps their fourth powers in range whatever the scene's units.
    pub scale: f32,
}

impl Root {
    /// Whether there is a surface, and `point` is finite and near enough to it.
    #[inline(always)]
    pub(super) fn reaches(&self, point: Vec3) -> bool {
        let offset = ((point - self.centre) * self.scale).abs();
        self.link != NONE && offset.cmple(Vec3::splat(REACH)).all()
    }
}

/// Up to four children.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Node {
    /// The least corners of their boxes.
    pub low: Vec3x4,
    /// The greatest corners.
    pub high: Vec3x4,
    /// Each is a node, a [`LEAF`](crate::build::tree::LEAF) or [`NONE`].
    pub links: [u32; LANES],
}

/// How a node's children look from afar: see [`winding`](super::winding).
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Clusters {
    /// The centres of their areas.
    pub centre: Vec3x4,
    /// All of a child lies within this of its centre.
    pub radius: Vec4,
    /// The sum of its triangles' normals times their areas, over the radius squared.
    pub dipole: Vec3x4,
    /// The same sum with each triangle weighted by its x, y or z from the centre, over the radius cubed.
    pub moments: [Vec3x4; 3],
    /// The node's own, so that a winding number reads nothing else.
    pub links: [u32; LANES],
}

/// Up to four triangles.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Pack {
    /// The first, second and third corners. An empty lane has zeros.
    pub corners: [Vec3x4; 3],
    /// Their ids within their mesh, or [`NONE`].
    pub ids: [u32; LANES],
}

impl Pack {
    /// Fills a lane, or empties it if no ray could hit the triangle either.
    #[inline(always)]
    pub fn set(&mut self, lane: usize, id: u32, corners: [Vec3; 3]) {
        let is_kept = id != NONE && is_usable(corners);
        let [a, b, c] = if is_kept { corners } else { [Vec3::ZERO; 3] };
        self.corners[0].set(lane, a);
        self.corners[1].set(lane, b);
        self.corners[2].set(lane, c);
        self.ids[lane] = if is_kept { id } else { NONE };
    }

    /// The same triangles as expanding `instance` would give them.
    #[inline(always)]
    pub(super) fn placed(mut self, Instance { transform, span, .. }: &Instance) -> Self {
        each_lane(
            #[inline(always)]
            |lane| {
                let ([a, b, c], id) = (self.corners, self.ids[lane]);
                let [a, b, c] = span.wound([a.get(lane), b.get(lane), c.get(lane)]);
                let corners = [transform.point(a), transform.point(b), transform.point(c)];
                self.set(lane, if id == NONE { NONE } else { span.first_id + id }, corners);
            },
        );
        self
    }
}

/// A copy of a mesh.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Instance {
    /// For triangles.
    pub transform: Transform,
    /// For boxes and clusters. Its tree is the link of the mesh's root.
    pub placement: Placement,
    /// Its ids.
    pub span: Span,
    /// The transform lengthens nothing by more than this.
    pub stretch: f32,
    /// Unused.
    pub padding: [u32; 3],
}

/// Four vectors, axis by axis.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
#[allow(missing_docs)]
pub struct Vec3x4 {
    pub x: Vec4,
    pub y: Vec4,
    pub z: Vec4,
}

impl Vec3x4 {
    /// Replaces the vector in a lane.
    #[inline(always)]
    pub fn set(&mut self, lane: usize, to: Vec3) {
        (self.x[lane], self.y[lane], self.z[lane]) = to.into();
    }

    #[inline(always)]
    pub(super) fn get(self, lane: usize) -> Vec3 {
        Vec3::new(self.x[lane], self.y[lane], self.z[lane])
    }

    #[inline(always)]
    pub(super) fn splat(Vec3 { x, y, z }: Vec3) -> Self {
        Self { x: Vec4::splat(x), y: Vec4::splat(y), z: Vec4::splat(z) }
    }

    #[inline(always)]
    pub(super) fn zip(self, other: Self, join: impl Fn(Vec4, Vec4) -> Vec4) -> Self {
        Self { x: join(self.x, other.x), y: join(self.y, other.y), z: join(self.z, other.z) }
    }

    #[inline(always)]
    pub(super) fn dot(self, other: Self) -> Vec4 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[inline(always)]
    pub(super) fn cross(self, other: Self) -> Self {
        Self {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }

    #[inline(always)]
    pub(super) fn length(self) -> Vec4 {
        let squares = self.dot(self);
        Vec4::new(sqrt(squares.x), sqrt(squares.y), sqrt(squares.z), sqrt(squares.w))
    }

    /// The sum of `columns`, each times its coordinate.
    #[inline(always)]
    pub(super) fn combine(self, [x, y, z]: [Vec3; 3]) -> Self {
        Self::splat(x) * self.x + Self::splat(y) * self.y + Self::splat(z) * self.z
    }
}

impl Add for Vec3x4 {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self.zip(other, Vec4::add)
    }
}

impl Sub for Vec3x4 {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self.zip(other, Vec4::sub)
    }
}

impl<F: Copy> Mul<F> for Vec3x4
where
    Vec4: Mul<F, Output = Vec4>,
{
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: F) -> Self {
        Self { x: self.x * factor, y: self.y * factor, z: self.z * factor }
    }
}

/// A loop that is always unrolled: indexing a lane by a variable would put it in local memory.
#[inline(always)]
pub(super) fn each_lane(mut body: impl FnMut(usize)) {
    body(0);
    body(1);
    body(2);
    body(3);
}
