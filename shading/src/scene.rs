//! A scene, as kernels see it.

use glam::{Vec2, Vec3};
use lanepipe_intrinsics::ReadOnly;

use crate::color::Rgba;
use crate::light::Lights;
use crate::material::Material;
use crate::math::{max, saturate};
use crate::texture::Textures;
use crate::vertex::{Barycentrics, Point, Vertex};
use crate::view::View;

/// Views of a scene's tables, in host or device memory. `Tables` and `DeviceScene` make one.
///
/// An attribute that the scene lacks is empty; any other has an entry for every vertex.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SceneView<'a> {
    /// The vertices' positions in world space.
    pub positions: ReadOnly<'a, Vec3>,
    /// The vertex indices of each triangle.
    pub triangles: ReadOnly<'a, [u32; 3]>,
    /// The vertices' normals.
    pub normals: ReadOnly<'a, Vec3>,
    /// The vertices' tangents, with their handedness.
    pub tangents: ReadOnly<'a, [f32; 4]>,
    /// The two sets of texture coordinates.
    pub uvs: [ReadOnly<'a, Vec2>; 2],
    /// The vertices' linear colours and alpha.
    pub colors: ReadOnly<'a, [f32; 4]>,
    /// Each triangle's material. If this is empty, all have material 0.
    pub material_ids: ReadOnly<'a, u32>,
    /// The materials: at least one.
    pub materials: ReadOnly<'a, Material>,
    /// The materials' textures.
    pub textures: Textures<'a>,
    /// Everything that gives light.
    pub lights: Lights<'a>,
    /// The least and the greatest corner of a box around the scene.
    pub bounds: [Vec3; 2],
}

impl SceneView<'_> {
    /// Vertex number `index`, with all its attributes.
    #[inline(always)]
    pub fn vertex(&self, index: u32) -> Vertex {
        let mut vertex = Vertex::at(self.positions.load(index));
        if !self.normals.is_empty() {
            vertex.normal = self.normals.load(index);
        }
        if !self.tangents.is_empty() {
            let [x, y, z, handedness] = self.tangents.load(index);
            (vertex.tangent, vertex.handedness) = (Vec3::new(x, y, z), handedness);
        }
        let uv = |set: ReadOnly<Vec2>| if set.is_empty() { Vec2::ZERO } else { set.load(index) };
        vertex.uv = [uv(self.uvs[0]), uv(self.uvs[1])];
        if !self.colors.is_empty() {
            vertex.color = Rgba::from(self.colors.load(index));
        }
        vertex
    }

    /// The three vertices of `triangle`.
    #[inline(always)]
    pub fn vertices(&self, triangle: u32) -> [Vertex; 3] {
        let [a, b, c] = self.triangles.load(triangle);
        [self.vertex(a), self.vertex(b), self.vertex(c)]
    }

    /// The positions of the three vertices of `triangle`.
    #[inline]
    pub fn corners(&self, triangle: u32) -> [Vec3; 3] {
        let [a, b, c] = self.triangles.load(triangle);
        [self.positions.load(a), self.positions.load(b), self.positions.load(c)]
    }

    /// The point at `barycentrics` of `triangle`, with no vertex shader in between.
    #[inline(always)]
    pub fn point(&self, triangle: u32, barycentrics: Barycentrics) -> Point {
        Point::new(&self.vertices(triangle), barycentrics)
    }

    /// The material of `triangle`.
    #[inline]
    pub fn material(&self, triangle: u32) -> Material {
        let id = if self.material_ids.is_empty() { 0 } else { self.material_ids.load(triangle) };
        let material = self.materials.load(id);
        Material { flags: material.flags | self.textures.twins.flags(triangle), ..material }
    }

    /// How deep `position` lies in the part of the bounds that is ahead of the eye, from 0 to 1.
    #[inline]
    pub(crate) fn depth_share(&self, view: &View, position: Vec3) -> f32 {
        let [low, high] = self.bounds;
        let centre = view.depth((low + high) * 0.5);
        let reach = ((high - low) * 0.5).dot(view.forward.abs());
        // A flat scene seen head on has no depth, and must not magnify its rounding errors.
        let reach = max(reach, 0.01 * centre);
        let (nearest, farthest) = (max(centre - reach, 0.0), centre + reach);
        saturate((view.depth(position) - nearest) / (farthest - nearest))
    }
}
