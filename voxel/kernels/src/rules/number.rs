//! The two precisions of the rules: 32 bits for triangles within the grid, and 64 for those that
//! reach far out of it.

use core::ops::{Add, BitOr, Div, Mul, Neg, Sub};

use lanepipe_intrinsics::float::fma;

/// A lattice coordinate.
pub trait Coordinate: Copy + Ord + From<i32> + Sub<Output = Self> + Neg<Output = Self> {
    /// Holds a sum of a few products exactly.
    type Product: Copy
        + Ord
        + From<i32>
        + Add<Output = Self::Product>
        + Sub<Output = Self::Product>
        + BitOr<Output = Self::Product>;
    type Real: Real;

    fn times(self, other: Self) -> Self::Product;
    /// The low bits of `self * product + sum`.
    fn wrapping_mul_add(self, product: Self::Product, sum: Self::Product) -> Self::Product;
    /// Exact.
    fn to_real(self) -> Self::Real;
    fn product_to_real(product: Self::Product) -> Self::Real;
}

impl Coordinate for i32 {
    type Product = i64;
    type Real = f32;

    #[inline(always)]
    fn times(self, other: Self) -> i64 {
        i64::from(self) * i64::from(other)
    }

    #[inline(always)]
    fn wrapping_mul_add(self, product: i64, sum: i64) -> i64 {
        product.wrapping_mul(self.into()).wrapping_add(sum)
    }

    #[inline(always)]
    fn to_real(self) -> f32 {
        self as f32
    }

    #[inline(always)]
    fn product_to_real(product: i64) -> f32 {
        product as f32
    }
}

impl Coordinate for i64 {
    type Product = i128;
    type Real = f64;

    #[inline(always)]
    fn times(self, other: Self) -> i128 {
        i128::from(self) * i128::from(other)
    }

    #[inline(always)]
    fn wrapping_mul_add(self, product: i128, sum: i128) -> i128 {
        product.wrapping_mul(self.into()).wrapping_add(sum)
    }

    #[inline(always)]
    fn to_real(self) -> f64 {
        self as f64
    }

    /// A GPU cannot convert 128 bits. Products stay below 2^100, so both halves convert exactly.
    #[inline(always)]
    fn product_to_real(product: i128) -> f64 {
        const HALF: i64 = 1 << 48;
        (product >> HALF.ilog2()) as i64 as f64 * HALF as f64 + (product as i64 & (HALF - 1)) as f64
    }
}

/// A finite `f32` or `f64`.
pub trait Real:
    Copy
    + PartialOrd
    + From<f32>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    fn mul_add(self, factor: Self, term: Self) -> Self;
    fn magnitude(self) -> Self;
    fn to_f32(self) -> f32;
}

impl Real for f32 {
    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        fma(self, factor, term)
    }

    #[inline(always)]
    fn magnitude(self) -> Self {
        self.abs()
    }

    #[inline(always)]
    fn to_f32(self) -> f32 {
        self
    }
}

impl Real for f64 {
    /// It has bits to spare, and need not be fused.
    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        self * factor + term
    }

    #[inline(always)]
    fn magnitude(self) -> Self {
        self.abs()
    }

    #[inline(always)]
    fn to_f32(self) -> f32 {
        self as f32
    }
}

/// The smaller of two numbers that are not NaN, in the form that is one instruction on each device.
#[inline(always)]
pub fn min(a: f32, b: f32) -> f32 {
    if cfg!(target_arch = "nvptx64") { a.min(b) } else { lanepipe_shading::math::min(a, b) }
}

/// Like [`min`].
#[inline(always)]
pub fn max(a: f32, b: f32) -> f32 {
    if cfg!(target_arch = "nvptx64") { a.max(b) } else { lanepipe_shading::math::max(a, b) }
}
