//! The alpha test, which runs inside the traversal.

use glam::Vec2;
use lanepipe_intrinsics::ReadOnly;
use lanepipe_shading::sampling::{hash, unit_float};
use lanepipe_shading::tables::Material;
use lanepipe_shading::{Barycentrics, SceneView};

use super::Path;
use crate::HitFilter;

/// Lets rays through the holes of alpha-tested triangles, and through blended ones by chance.
///
/// The chance is a hash of the path's dice and the triangle, so the order in which a tree offers
/// the triangles does not matter.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct AlphaTest<'a> {
    /// The scene.
    pub scene: SceneView<'a>,
    /// The path of each ray.
    pub paths: ReadOnly<'a, Path>,
}

impl AlphaTest<'_> {
    /// Whether a ray may get past a triangle of this material.
    #[inline(always)]
    pub fn matters_to(material: &Material) -> bool {
        material.has(Material::MASK) || material.blends()
    }

    /// Whether the ray of `path` stops at `(u, v)` of `triangle`.
    #[inline(always)]
    pub fn stops(
        scene: &SceneView,
        path: impl Fn() -> Path,
        triangle: u32,
        u: f32,
        v: f32,
    ) -> bool {
        if !Self::matters_to(&scene.material(triangle)) {
            return true;
        }
        let Path { dice, passed, .. } = path();
        if passed == Path::ALL_BLENDED && scene.material(triangle).blends() {
            return false;
        }
        let threshold = if dice == Path::NO_DICE { 0.0 } else { unit_float(hash(dice, triangle)) };
        let point = scene.point(triangle, Barycentrics::at(Vec2::new(u, v)));
        triangle != passed && scene.alpha(triangle, &point) > threshold
    }
}

impl HitFilter for AlphaTest<'_> {
    #[inline(always)]
    fn accept(&self, ray: u32, triangle: u32, u: f32, v: f32) -> bool {
        Self::stops(&self.scene, || self.paths.load(ray), triangle, u, v)
    }
}
