//! Vertices, and the points between them.

use core::ops::{Add, Mul, Sub};

use glam::{Vec2, Vec3};

use crate::color::Rgba;
use crate::math::normalize_or;

/// A vertex in world space. A vertex shader may change one before it is interpolated.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Vertex {
    /// Where it is.
    pub position: Vec3,
    /// Its normal, or zero for none: the triangle's own is then used.
    pub normal: Vec3,
    /// The normal map's x axis, or zero for none: it is then derived from the texture coordinates.
    pub tangent: Vec3,
    /// 1 or -1: the normal map's y axis is `normal x tangent` times this.
    pub handedness: f32,
    /// Its two sets of texture coordinates. `(0, 0)` is an image's top left corner.
    pub uv: [Vec2; 2],
    /// A factor on the material's base colour and alpha.
    pub color: Rgba,
}

impl Vertex {
    /// A white vertex with nothing but a position.
    #[inline]
    pub const fn at(position: Vec3) -> Self {
        Self {
            position,
            normal: Vec3::ZERO,
            tangent: Vec3::ZERO,
            handedness: 1.0,
            uv: [Vec2::ZERO; 2],
            color: Rgba::WHITE,
        }
    }
}

/// A place in a triangle, as the perspective-correct weights of its second and third corners.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Barycentrics {
    /// The two weights.
    pub at: Vec2,
    /// Their change for one pixel to the right.
    pub ddx: Vec2,
    /// Their change for one pixel down.
    pub ddy: Vec2,
}

impl Barycentrics {
    /// A place with no extent, where textures show their finest level.
    #[inline]
    pub const fn at(at: Vec2) -> Self {
        Self { at, ddx: Vec2::ZERO, ddy: Vec2::ZERO }
    }

    /// The value here of something known at the three corners. Equal values stay exact.
    #[inline(always)]
    pub fn interpolate<T>(&self, [a, b, c]: [T; 3]) -> T
    where
        T: Copy + Add<Output = T> + Sub<Output = T> + Mul<f32, Output = T>,
    {
        a + ((b - a) * self.at.x + (c - a) * self.at.y)
    }
}

/// Texture coordinates, and how they change across the image.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TexCoord {
    /// The coordinates.
    pub at: Vec2,
    /// Their change for one pixel to the right.
    pub ddx: Vec2,
    /// Their change for one pixel down.
    pub ddy: Vec2,
}

/// The vertex attributes at one place in a triangle. A fragment shader starts from this.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Point {
    /// Where it is, in world space.
    pub position: Vec3,
    /// The interpolated unit normal, on the same side as `face_normal`.
    pub normal: Vec3,
    /// The triangle's unit normal, on the side from which its corners run anticlockwise.
    pub face_normal: Vec3,
    /// The two sets of texture coordinates.
    pub uv: [TexCoord; 2],
    /// The vertex colour.
    pub color: Rgba,
    /// The place in the triangle.
    pub barycentrics: Barycentrics,
    pub(crate) tangent: Vec3,
    pub(crate) handedness: f32,
    /// From the first corner to the other two, in space and in each set of texture coordinates.
    pub(crate) edges: [Vec3; 2],
    pub(crate) uv_edges: [[Vec2; 2]; 2],
}

impl Point {
    /// The same point, with the texture coordinates of a place this many pixels right and down.
    #[doc(hidden)]
    #[inline(always)]
    pub fn with_uv_moved(&self, by: Vec2) -> Self {
        let moved = |uv: TexCoord| TexCoord { at: uv.at + uv.ddx * by.x + uv.ddy * by.y, ..uv };
        Self { uv: [moved(self.uv[0]), moved(self.uv[1])], ..*self }
    }

    /// Interpolates a triangle's three vertices.
    #[inline(always)]
    pub fn new([a, b, c]: &[Vertex; 3], barycentrics: Barycentrics) -> Self {
        let edges = [b.position - a.position, c.position - a.position];
        let face_normal = normalize_or(edges[0].cross(edges[1]), Vec3::Z);
        let normal =
            normalize_or(barycentrics.interpolate([a.normal, b.normal, c.normal]), face_normal);
        let uv_edges = [
            [b.uv[0] - a.uv[0], c.uv[0] - a.uv[0]], //
            [b.uv[1] - a.uv[1], c.uv[1] - a.uv[1]],
        ];
        let tex_coord = |first: Vec2, [edge1, edge2]: [Vec2; 2]| {
            let along = |weights: Vec2| edge1 * weights.x + edge2 * weights.y;
            let Barycentrics { at, ddx, ddy } = barycentrics;
            TexCoord { at: first + along(at), ddx: along(ddx), ddy: along(ddy) }
        };
        Self {
            position: barycentrics.interpolate([a.position, b.position, c.position]),
            normal: if normal.dot(face_normal) < 0.0 { -normal } else { normal },
            face_normal,
            uv: [tex_coord(a.uv[0], uv_edges[0]), tex_coord(a.uv[1], uv_edges[1])],
            color: barycentrics.interpolate([a.color, b.color, c.color]),
            barycentrics,
            tangent: barycentrics.interpolate([a.tangent, b.tangent, c.tangent]),
            handedness: a.handedness,
            edges,
            uv_edges,
        }
    }
}
