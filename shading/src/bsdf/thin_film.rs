//! Iridescence: the reflectance of a thin film on a base (Belcour and Barla, 2017).
//!
//! Light that has gone to and fro in the film `m` times interferes with the rest at the wavelengths that
//! fit its detour. The eye's response to such a comb of wavelengths is the Fourier transform of its
//! sensitivity, which is close to a few Gaussians. So no spectrum is sampled.

use core::f32::consts::{LOG2_E, TAU};

use glam::{Vec3, vec3};

use super::fresnel::{grazing_weight, head_on};
use crate::math::{clamp, exp2, mix, saturate, sin_cos_turns, sqrt};

/// A film thinner than this many nanometres fades away.
const THINNEST: f32 = 0.03;

/// `thickness` is in nanometres, and `base` is the head-on reflectance of what lies under the film.
#[inline(always)]
pub(crate) fn reflectance(cos: f32, ior: f32, thickness: f32, base: Vec3) -> Vec3 {
    let ior = mix(1.0, ior, saturate(thickness / THINNEST));
    let inner_cos = sqrt(saturate(1.0 - (1.0 - cos * cos) / (ior * ior)));
    let top = if ior > 1.0 { mix(head_on(ior), 1.0, grazing_weight(cos)) } else { 0.0 };
    // The bottom's reflectance, with the sign of its amplitude: a denser base turns the wave over, as
    // the film's top does.
    let bottom = |base: f32| {
        let amplitude = sqrt(clamp(base, 0.0, 0.9999));
        let relative = (1.0 + amplitude) / (1.0 - amplitude) / ior;
        mix(head_on(relative), 1.0, grazing_weight(inner_cos)).copysign(relative - 1.0)
    };
    let bottom = vec3(bottom(base.x), bottom(base.y), bottom(base.z));
    let (passed, echo) = (1.0 - top, top * bottom.abs());
    let returned = bottom.abs() * (passed * passed) / (1.0 - echo).map(|it| clamp(it, 1e-6, 1.0));
    let step = vec3(sqrt(echo.x), sqrt(echo.y), sqrt(echo.z)).copysign(-bottom);
    let detour = 2.0 * ior * thickness * inner_cos;
    let fringes = step * (response(detour) + step * response(2.0 * detour));
    (top + returned + 2.0 * (returned - passed) * fringes).map(saturate)
}

/// The linear sRGB of the spectrum `cos(2 pi detour / wavelength)`. That of a flat spectrum is white.
#[inline(always)]
fn response(detour: f32) -> Vec3 {
    // A lobe of the CIE's sensitivities: its mean and half its variance, in waves for each micrometre.
    let lobe = |mean: f32, spread: f32| {
        let microns = detour * 1e-3;
        sin_cos_turns(mean * microns).1 * exp2(-spread * LOG2_E * (TAU * microns) * (TAU * microns))
    };
    let x = 0.846 * lobe(1.6810, 4.3278e-3) + 0.154 * lobe(2.2399, 4.5282e-3);
    let (y, z) = (lobe(1.7953, 9.3046e-3), lobe(2.2084, 6.6121e-3));
    // From XYZ with an equal-energy white. Each row adds up to 1.
    vec3(
        2.6897 * x - 1.2759 * y - 0.4138 * z,
        -1.0221 * x + 1.9783 * y + 0.0438 * z,
        0.0612 * x - 0.2245 * y + 1.1633 * z,
    )
}
