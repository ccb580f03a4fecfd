//! Triangles whose vertices the caller has already taken to OpenGL's clip space.

use glam::{Vec2, Vec4};
use lanepipe_intrinsics::ReadOnly;

use super::ClipVertex;

/// Nearer to the eye than this, `1 / w` could overflow.
const LEAST_W: f32 = 1e-30;

/// Ids count backwards from the last triangle, so that of equal depths the later one is visible.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ClipMesh<'a> {
    pub positions: ReadOnly<'a, Vec4>,
    /// They are not validated: one that names a missing vertex is not drawn.
    pub triangles: ReadOnly<'a, [u32; 3]>,
    /// Half the image, in subpixels. Its first row is at `y = -w`.
    pub scale: Vec2,
}

impl ClipMesh<'_> {
    pub const NONE: Self =
        Self { positions: ReadOnly::empty(), triangles: ReadOnly::empty(), scale: Vec2::ZERO };

    #[inline(always)]
    pub fn indices(&self, id: u32) -> [u32; 3] {
        self.triangles.load(self.triangles.len() - 1 - id)
    }

    /// A vertex that is missing, or lies in the eye, is NaN, which drops its triangles.
    #[inline(always)]
    pub fn vertex(&self, index: u32) -> ClipVertex {
        let is_there = index < self.positions.len();
        let [x, y, z, w] = if is_there { self.positions.load(index).into() } else { [f32::NAN; 4] };
        let vertex = ClipVertex { x: x * self.scale.x, y: y * self.scale.y, z: (w - z) * 0.5, w };
        ClipVertex { w: if (w < LEAST_W) & vertex.is_inside() { f32::NAN } else { w }, ..vertex }
    }

    #[inline(always)]
    pub fn corners(&self, id: u32) -> [ClipVertex; 3] {
        let [a, b, c] = self.indices(id);
        [self.vertex(a), self.vertex(b), self.vertex(c)]
    }
}
