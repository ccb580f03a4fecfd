//! Arithmetic that gives the same bits on every device.
//!
//! A platform's `sin` or `pow` may round as it likes, so shading has its own, made of IEEE
//! `+ - * /` and `sqrt` alone. Nothing here fuses a multiply with an add: `fma` is as exact, but on
//! a CPU it is only fast inside code compiled for it, and users' shaders run anywhere.

mod elementary;
mod vector;

pub(crate) use elementary::nearest_whole;
pub use elementary::{atan2, exp2, log2, pow, sin_cos_turns};
pub use lanepipe_intrinsics::float::{floor, sqrt};
pub use vector::{Frame, length, max_component, normalize, normalize_or, reflect};

/// Just `T`. It marks an integer or a `bool` that differs from pixel to pixel, as every float may. The cpu
/// runs this crate's source with a pixel in each SIMD lane, and keeps one of any other integer for all lanes.
pub type Varying<T> = T;

/// Just `value`, as a [`Varying`] one.
#[doc(hidden)]
#[inline(always)]
pub fn varying<T>(value: T) -> Varying<T> {
    value
}

/// The smaller of two numbers; `b` if they are equal or either is NaN.
#[inline]
pub fn min(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// The larger of two numbers; `b` if they are equal or either is NaN.
#[inline]
pub fn max(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// `x` held to `[low, high]`. NaN becomes `low`.
#[inline]
pub fn clamp(x: f32, low: f32, high: f32) -> f32 {
    min(max(x, low), high)
}

/// `x` held to `[0, 1]`. NaN and -0 become +0.
#[inline]
pub fn saturate(x: f32) -> f32 {
    clamp(x, 0.0, 1.0)
}

/// The straight line from `a` at `t = 0` to `b` at `t = 1`, for numbers, vectors and colours.
#[inline]
pub fn mix<T>(a: T, b: T, t: f32) -> T
where
    T: Copy + core::ops::Add<Output = T> + core::ops::Sub<Output = T>,
    T: core::ops::Mul<f32, Output = T>,
{
    a + (b - a) * t
}

/// The polynomial with these coefficients, constant term first, by Horner's rule.
#[inline]
pub(crate) fn polynomial<const N: usize>(x: f32, coefficients: [f32; N]) -> f32 {
    coefficients[..N - 1].iter().rev().fold(coefficients[N - 1], |sum, c| sum * x + c)
}

/// The largest `f32` below 1.
#[doc(hidden)]
pub const BELOW_ONE: f32 = 1.0 - f32::EPSILON / 2.0;
