//! What goes into a traversal and what comes out.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use lanepipe_shading::math::Varying;

/// The points `origin + t * direction` with `tmin <= t <= tmax`.
///
/// The direction need not have unit length. A negative `tmin` counts as 0. A ray with a NaN, an
/// infinite origin or direction, or a zero direction hits nothing.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Ray {
    /// Where `t` is 0.
    pub origin: Vec3,
    /// The least `t` of a hit.
    pub tmin: f32,
    /// How far the ray moves per unit of `t`.
    pub direction: Vec3,
    /// The greatest `t` of a hit.
    pub tmax: f32,
}

impl Ray {
    /// A ray from `origin` to infinity.
    #[inline(always)]
    pub fn new(origin: Vec3, direction: Vec3) -> Self {
        Self { origin, tmin: 0.0, direction, tmax: f32::INFINITY }
    }
}

/// Where a ray meets a triangle `[a, b, c]`: at `(1 - u - v) * a + u * b + v * c`.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Hit {
    /// The ray's parameter there; infinite at a miss.
    pub t: f32,
    /// The triangle's place in the mesh; `u32::MAX` at a miss.
    pub id: Varying<u32>,
    /// The weight of the triangle's second vertex.
    pub u: f32,
    /// The weight of its third vertex.
    pub v: f32,
}

impl Hit {
    /// The answer for a ray that hits nothing.
    pub const MISS: Self = Self { t: f32::INFINITY, id: u32::MAX, u: 0.0, v: 0.0 };

    /// Whether the ray hit anything.
    #[inline(always)]
    pub fn is_hit(self) -> Varying<bool> {
        self.id != Self::MISS.id
    }
}

/// The work that one ray's search for its closest hit took. Unlike the hit, it depends on the tree
/// and the device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Steps {
    /// The nodes whose children's boxes were tested.
    pub nodes: u32,
    /// The triangles tested.
    pub triangles: u32,
}

/// What a traversal reports of each ray. Work for a part that it drops is compiled away.
pub trait Answer: Pod + Send + Sync {
    /// Whether the first hit found ends the search.
    const ANY_HIT: bool = false;
    /// Whether the report needs the [`Steps`], which cost time to count.
    const USES_STEPS: bool = true;

    /// The report on a finished search.
    fn new(hit: Hit, steps: Steps) -> Self;
}

impl Answer for Hit {
    const USES_STEPS: bool = false;

    #[inline(always)]
    fn new(hit: Hit, _: Steps) -> Self {
        hit
    }
}

/// 1 if the ray hits anything, else 0.
impl Answer for u32 {
    const ANY_HIT: bool = true;
    const USES_STEPS: bool = false;

    #[inline(always)]
    fn new(hit: Hit, _: Steps) -> Self {
        hit.is_hit().into()
    }
}

impl Answer for Steps {
    #[inline(always)]
    fn new(_: Hit, steps: Steps) -> Self {
        steps
    }
}

/// Decides which hits count, as an alpha test does.
///
/// Hits are offered in no fixed order, and some twice, so the answer must depend on the arguments
/// alone.
pub trait HitFilter {
    /// Whether the batch's ray number `ray` stops at this point of `triangle`.
    fn accept(&self, ray: u32, triangle: u32, u: f32, v: f32) -> bool;
}

/// The filter that accepts every hit.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Opaque;

impl HitFilter for Opaque {
    #[inline(always)]
    fn accept(&self, _: u32, _: u32, _: f32, _: f32) -> bool {
        true
    }
}
