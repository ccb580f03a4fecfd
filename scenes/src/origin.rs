//! Models far from the origin, as in survey coordinates, where `f32` is too coarse for their shape.

use glam::DVec3;

use crate::Scene;

/// Nearer than this many times its own size, moving a model would gain it few bits.
const LEAST_DISTANCE: f64 = 32.0;
/// Rounding may move a vertex by this share of the spacing between vertices.
const TOLERANCE: f64 = 1.0 / 1024.0;
/// A model with few vertices is held to the spacing of one with this many.
const LEAST_VERTICES: usize = 256;

/// A scene whose positions `f32` cannot resolve.
pub(crate) struct Distant {
    /// A round point near the scene.
    pub origin: DVec3,
    /// The gap between neighbouring values of `f32` there.
    pub step: f32,
}

impl Distant {
    pub fn of(scene: &Scene) -> Option<Self> {
        let bounds = scene.bounds();
        let distance = bounds.min.abs().max(bounds.max.abs()).max_element();
        let step = distance - distance.next_down();
        let size = (bounds.max.as_dvec3() - bounds.min.as_dvec3()).max_element();
        // Vertices lie on a surface, so their number along a side is about the square root.
        let spacing = size / (scene.vertex_count().max(LEAST_VERTICES) as f64).sqrt();
        // A model of no size has been crushed to a point, or else was one.
        let is_distant = f64::from(distance) > LEAST_DISTANCE * if size > 0.0 { size } else { 1.0 }
            && f64::from(step) / 2.0 > TOLERANCE * spacing;
        // A multiple of a power of two can be subtracted and added again with no rounding.
        let unit = libm::ldexp(1.0, libm::ilogb(size.max(step.into())));
        let origin = (bounds.center().as_dvec3() / unit).round() * unit + 0.0;
        is_distant.then_some(Self { origin, step })
    }
}
