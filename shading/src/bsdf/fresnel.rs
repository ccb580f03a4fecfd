//! How much light a smooth interface reflects, and where the rest goes.

use glam::Vec3;

use crate::math::{saturate, sqrt};

/// The reflectance of a dielectric with this index of refraction, seen head on.
#[inline]
pub(crate) fn head_on(ior: f32) -> f32 {
    let amplitude = (ior - 1.0) / (ior + 1.0);
    amplitude * amplitude
}

/// Schlick's `(1 - cos)^5`: how far reflectance has gone from its head-on value towards 1.
#[inline]
pub(crate) fn grazing_weight(cos: f32) -> f32 {
    let x = saturate(1.0 - cos);
    (x * x) * (x * x) * x
}

/// Snell's law: the cosine on the far side, or `None` at total internal reflection. `eta` is the
/// far side's index over the near side's.
#[inline]
fn refracted_cos(cos: f32, eta: f32) -> Option<f32> {
    let squared = 1.0 - (1.0 - cos * cos) / (eta * eta);
    (squared > 0.0).then(|| sqrt(squared))
}

/// The exact reflectance of a dielectric for unpolarised light.
#[inline]
pub(crate) fn dielectric(cos: f32, eta: f32) -> f32 {
    let Some(far_cos) = refracted_cos(cos, eta) else { return 1.0 };
    let across = (cos - eta * far_cos) / (cos + eta * far_cos);
    let along = (eta * cos - far_cos) / (eta * cos + far_cos);
    0.5 * (across * across + along * along)
}

/// The direction in which `out` continues on the far side of a facet.
#[inline]
pub(crate) fn refract(out: Vec3, facet: Vec3, eta: f32) -> Option<Vec3> {
    let cos = out.dot(facet);
    refracted_cos(cos, eta).map(|far_cos| facet * (cos / eta - far_cos) - out / eta)
}
