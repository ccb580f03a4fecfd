//! Which triangles stop a ray: culling, the alpha test and thin glass. They run inside the traversal.
//!
//! Every chance is a hash of the path's dice and the triangle, so the order in which a tree offers
//! the triangles does not matter.

use glam::{BVec3, Vec2, Vec3};
use lanepipe_intrinsics::{Atomic, ReadOnly};
use lanepipe_shading::math::{length, max_component, normalize};
use lanepipe_shading::sampling::{hash, unit_float};
use lanepipe_shading::tables::Material;
use lanepipe_shading::{Barycentrics, Cull, Point, SceneView};

use super::Path;
use crate::{HitFilter, Ray};

/// Red, green and blue, as the bits of a set of channels.
pub const ALL_CHANNELS: u32 = 0b111;

/// Lets rays through culled faces, through the holes of alpha-tested triangles, and through blended
/// ones by chance.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Filter<'a> {
    /// The scene.
    pub scene: SceneView<'a>,
    /// The rays.
    pub rays: ReadOnly<'a, Ray>,
    /// The path of each.
    pub paths: ReadOnly<'a, Path>,
    /// The faces that the camera does not see. Other rays miss only the backs of twins.
    pub cull: Cull,
}

impl HitFilter for Filter<'_> {
    #[inline(always)]
    fn accept(&self, ray: u32, triangle: u32, u: f32, v: f32) -> bool {
        let (material, path) = (self.scene.material(triangle), self.paths.load(ray));
        !self.is_culled(ray, &path, triangle, &material)
            && self.passes_alpha_test(&path, triangle, &material, Vec2::new(u, v))
    }
}

impl Filter<'_> {
    /// Whether a ray may get past a triangle of this material.
    #[inline(always)]
    pub fn tests_alpha_of(material: &Material) -> bool {
        material.has(Material::MASK) || material.blends()
    }

    /// The channels of a shadow ray that `triangle` stops. If it `passes_glass`, thin glass lets
    /// each through by chance.
    #[inline(always)]
    pub fn blocked_channels(
        &self,
        ray: u32,
        triangle: u32,
        u: f32,
        v: f32,
        passes_glass: bool,
    ) -> u32 {
        if !self.accept(ray, triangle, u, v) {
            return 0;
        }
        let material = self.scene.material(triangle);
        if !passes_glass || material.transmission == 0.0 {
            return ALL_CHANNELS;
        }
        let surface =
            self.scene.unfinished_surface(&material, &self.point(triangle, Vec2::new(u, v)));
        let passed = surface.straight_transmittance(normalize(self.rays.load(ray).direction));
        let threshold = unit_float(hash(!self.paths.load(ray).dice, triangle));
        passed.cmple(Vec3::splat(threshold)).bitmask()
    }

    #[inline(always)]
    fn is_culled(&self, ray: u32, path: &Path, triangle: u32, material: &Material) -> bool {
        let is_from_camera = path.scatterings == 0;
        let cull = if is_from_camera { self.cull } else { Cull::None }.with_flags(material.flags);
        if !matches!(cull, Cull::Back | Cull::Front) {
            return false;
        }
        let corners = self.scene.corners(triangle);
        let has_left_twin = !is_from_camera && path.passed != Path::NONE;
        cull.removes(area_vector(corners).dot(self.rays.load(ray).direction) < 0.0)
            || has_left_twin && is_other_side(self.scene.corners(path.passed), corners)
    }

    #[inline(always)]
    fn passes_alpha_test(&self, path: &Path, triangle: u32, material: &Material, at: Vec2) -> bool {
        if !Self::tests_alpha_of(material) {
            return true;
        }
        let Path { dice, passed, .. } = *path;
        if passed == Path::ALL_BLENDED && material.blends() {
            return false;
        }
        let threshold = if dice == Path::NO_DICE { 0.0 } else { unit_float(hash(dice, triangle)) };
        triangle != passed && self.scene.alpha(triangle, &self.point(triangle, at)) > threshold
    }

    #[inline(always)]
    fn point(&self, triangle: u32, at: Vec2) -> Point {
        self.scene.point(triangle, Barycentrics::at(at))
    }
}

/// Twice the triangle's area, along its front's normal.
#[inline(always)]
fn area_vector([a, b, c]: [Vec3; 3]) -> Vec3 {
    (b - a).cross(c - a)
}

/// Whether `entered` is the reverse of the face that a ray has `left`. The two are often cut into
/// triangles differently, and one then bulges through the other.
#[inline(always)]
fn is_other_side(left: [Vec3; 3], entered: [Vec3; 3]) -> bool {
    const OPPOSED_COSINE: f32 = -0.97;
    /// The bulge of a face that was flat before its corners were printed, relative to its size.
    const FLATNESS: f32 = 1e-4;
    let normal = normalize(area_vector(left));
    let is_corner = |p: Vec3| (p == left[0]) | (p == left[1]) | (p == left[2]);
    let touches = is_corner(entered[0]) | is_corner(entered[1]) | is_corner(entered[2]);
    let (gap, extent) = (entered[0] - left[0], max_component((left[1] - left[0]).abs()));
    normal.dot(normalize(area_vector(entered))) < OPPOSED_COSINE
        && (touches || normal.dot(gap).abs() <= FLATNESS * (extent + length(gap)))
}

/// The filter of shadow rays.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ShadowFilter<'a> {
    /// What all rays pass.
    pub filter: Filter<'a>,
    /// For each ray, the channels that glass has stopped: zero at first. If this is empty, glass
    /// stops them all.
    pub tints: Atomic<'a, u32>,
}

impl HitFilter for ShadowFilter<'_> {
    #[inline(always)]
    fn accept(&self, ray: u32, triangle: u32, u: f32, v: f32) -> bool {
        let blocked = self.filter.blocked_channels(ray, triangle, u, v, !self.tints.is_empty());
        // An OR gives the same set in any order, and when a triangle is offered twice.
        if blocked != 0 && blocked != ALL_CHANNELS {
            self.tints.fetch_or(ray, blocked);
        }
        blocked == ALL_CHANNELS
    }
}

/// `light` without the `blocked` channels.
#[inline(always)]
pub fn unblocked(light: Vec3, blocked: u32) -> Vec3 {
    let is_blocked = BVec3::new(blocked & 1 != 0, blocked & 2 != 0, blocked & 4 != 0);
    Vec3::select(is_blocked, Vec3::ZERO, light)
}
