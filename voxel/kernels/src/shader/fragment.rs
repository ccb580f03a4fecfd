//! What a shader is given.

use glam::{IVec3, UVec3, Vec2, Vec3};
use lanepipe_shading::math::max;
use lanepipe_shading::tables::Material;
use lanepipe_shading::{Barycentrics, Point, SceneView};

use crate::rules::crossing::Axis;
use crate::rules::lattice::Lattice;

/// A triangle, and a voxel that it sets.
#[derive(Clone, Copy, Debug)]
pub struct Fragment<'a> {
    /// The voxel's place in the grid.
    pub voxel: UVec3,
    /// The triangle's id.
    pub triangle: u32,
    lattice: &'a Lattice,
}

impl<'a> Fragment<'a> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn new(lattice: &'a Lattice, voxel: IVec3, triangle: u32) -> Self {
        Self { voxel: voxel.as_uvec3(), triangle, lattice }
    }

    /// The voxel's centre in world space.
    #[inline(always)]
    pub fn center(&self) -> Vec3 {
        self.lattice.anchor + self.centre_from_anchor() / self.lattice.scale
    }

    /// The triangle's vertex attributes at the voxel: see [`barycentrics`](Self::barycentrics).
    #[inline(always)]
    pub fn point(&self, scene: &SceneView) -> Point {
        scene.point(self.triangle, self.barycentrics(scene))
    }

    /// Where the voxel's centre meets the triangle when moved along the triangle's dominant axis,
    /// held to within the triangle. The derivatives are for one voxel along each other axis, so
    /// textures are filtered to the grid's resolution.
    #[inline(always)]
    pub fn barycentrics(&self, scene: &SceneView) -> Barycentrics {
        let [a, b, c] = scene.corners(self.triangle);
        let Lattice { anchor, scale, .. } = *self.lattice;
        let (edge1, edge2) = ((b - a) * scale, (c - a) * scale);
        let normal = edge1.cross(edge2).abs();
        let y_or_z = if normal.y >= normal.z { 1 } else { 2 };
        let dominant = Axis(if normal.x >= max(normal.y, normal.z) { 0 } else { y_or_z });
        let flat = |v: Vec3| Vec3::from(dominant.turn(v.to_array())).truncate();

        let (edge1, edge2) = (flat(edge1), flat(edge2));
        let inverse = 1.0 / edge1.perp_dot(edge2);
        let ddx = Vec2::new(edge2.y, -edge1.y) * inverse;
        let ddy = Vec2::new(-edge2.x, edge1.x) * inverse;
        let centre = flat(self.centre_from_anchor() - (a - anchor) * scale);
        let at = ddx * centre.x + ddy * centre.y;
        if !at.is_finite() {
            return Barycentrics::at(Vec2::splat(1.0 / 3.0));
        }
        let weights = Vec3::new(at.x, at.y, 1.0 - at.x - at.y).map(|weight| max(weight, 0.0));
        Barycentrics { at: weights.truncate() / weights.element_sum(), ddx, ddy }
    }

    /// Whether its triangle is not wholly clear at [`point`](Self::point).
    #[doc(hidden)]
    #[inline(always)]
    pub fn passes_alpha_test(&self, scene: &SceneView) -> bool {
        !scene.material(self.triangle).has(Material::MASK | Material::BLEND)
            || scene.alpha(self.triangle, &self.point(scene)) > 0.0
    }

    /// In voxels.
    #[inline(always)]
    fn centre_from_anchor(&self) -> Vec3 {
        self.voxel.as_vec3() + 0.5 - self.lattice.offset
    }
}
