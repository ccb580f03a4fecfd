//! Sine, cosine, arctangent, exponential and logarithm: an exact range reduction, then a short
//! polynomial.

use core::f32::consts::{FRAC_PI_2, LN_2, LOG2_E, PI, TAU};

use super::{Varying, clamp, max, min, polynomial};

/// The whole number nearest to `x`, as a float and as an integer, for `|x| < 2^22`.
///
/// Floats near 1.5 * 2^23 are one apart, so adding that constant rounds `x`, and leaves the
/// integer in the low bits of the sum. Unlike `round`, that is no library call on any CPU.
#[inline]
pub(crate) fn nearest_whole(x: f32) -> (f32, Varying<i32>) {
    const SHIFT: f32 = 12_582_912.0;
    let shifted = x + SHIFT;
    (shifted - SHIFT, shifted.to_bits().wrapping_sub(SHIFT.to_bits()) as i32)
}

/// Sine and cosine of an angle given in whole turns (1 is 360 degrees), for `|turns| < 2^20`.
///
/// Turns reduce to a quadrant with no rounding, which radians do not. Absolute error: 2e-7.
#[inline]
pub fn sin_cos_turns(turns: f32) -> (f32, f32) {
    let (quarters, quadrant) = nearest_whole(turns * 4.0);
    let x = (turns - quarters * 0.25) * TAU;
    let x2 = x * x;
    let sin = x * polynomial(x2, [1.0, -1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362_880.0]);
    let cos = polynomial(x2, [1.0, -0.5, 1.0 / 24.0, -1.0 / 720.0, 1.0 / 40_320.0]);
    let (sin, cos) = if quadrant & 1 == 0 { (sin, cos) } else { (cos, -sin) };
    if quadrant & 2 == 0 { (sin, cos) } else { (-sin, -cos) }
}

/// The angle of the point `(x, y)` in radians, in `[-pi, pi]`; 0 at the origin.
/// Absolute error: 4e-7.
#[inline]
pub fn atan2(y: f32, x: f32) -> f32 {
    /// A Chebyshev fit of `atan(r) / r` in `r^2`, over `[0, 1]`.
    const ATAN: [f32; 9] = [
        1.0,
        -0.333_330_66,
        0.199_924_84,
        -0.142_025_71,
        0.106_367_54,
        -0.074_954_46,
        0.042_587_608,
        -0.016_005_03,
        0.002_834_064_2,
    ];
    let (across, up) = (x.abs(), y.abs());
    let longer = max(across, up);
    let ratio = if longer > 0.0 { min(across, up) / longer } else { 0.0 };
    let in_octant = ratio * polynomial(ratio * ratio, ATAN);
    let in_quadrant = if up > across { FRAC_PI_2 - in_octant } else { in_octant };
    let in_half = if x < 0.0 { PI - in_quadrant } else { in_quadrant };
    if y < 0.0 { -in_half } else { in_half }
}

/// Two to the power `x`. It is 0 below -126.5 and for NaN, and infinite above 127.5.
/// Relative error: 2e-7.
#[inline]
pub fn exp2(x: f32) -> f32 {
    let x = clamp(x, -127.0, 128.0);
    let (whole, exponent) = nearest_whole(x);
    let taylor = [1.0, 1.0, 0.5, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0, 1.0 / 5040.0];
    polynomial((x - whole) * LN_2, taylor) * f32::from_bits(((exponent + 127) as u32) << 23)
}

/// The base-2 logarithm of `x`. Anything below the smallest normal number, and NaN, gives -126;
/// infinity gives 128. Relative error: 4e-7.
#[inline]
pub fn log2(x: f32) -> f32 {
    // Split x into 2^exponent * mantissa, with the mantissa between sqrt(1/2) and sqrt(2).
    let bits = max(x, f32::MIN_POSITIVE).to_bits() as i32;
    let exponent = (bits - core::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let mantissa = f32::from_bits((bits - (exponent << 23)) as u32);
    // ln(m) = 2 atanh(s), whose series converges quickly.
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let atanh = s * polynomial(s * s, [1.0, 1.0 / 3.0, 1.0 / 5.0, 1.0 / 7.0, 1.0 / 9.0]);
    exponent as f32 + atanh * (2.0 * LOG2_E)
}

/// `base` to a positive `power`; 0 unless `base` is positive.
#[inline]
pub fn pow(base: f32, power: f32) -> f32 {
    if base > 0.0 { exp2(power * log2(base)) } else { 0.0 }
}
