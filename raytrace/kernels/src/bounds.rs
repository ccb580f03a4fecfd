//! Boxes, and the margins that keep every box test from losing a hit.
//!
//! Box tests only cull, so each layout computes them in whatever way is fastest. They must pass
//! every ray that [`triangle`](crate::triangle) would accept. Each rounding error on the way is
//! proportional either to `t` or to the box's size and place. The first kind is covered by
//! [`T_MARGIN`] in the test, the second by [`Aabb::widened`] when the tree is built.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use lanepipe_shading::math::varying;

use crate::Ray;
use crate::triangle::{BOX_SLACK, MAX_COORDINATE};

/// A ray meets a box if it enters no later than `1 + T_MARGIN` times when it leaves. Half is the
/// triangle test's own slack, and half is for rounding.
pub const T_MARGIN: f32 = 2.0 * BOX_SLACK;

/// Two to four ulps, as a share of a coordinate.
pub(crate) const COORDINATE_MARGIN: f32 = 2.0 * f32::EPSILON;

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Aabb {
    /// The least corner.
    pub low: Vec3,
    /// The greatest corner.
    pub high: Vec3,
}

impl Aabb {
    /// The box of nothing, which changes no union. It is finite, so it makes no NaN.
    pub const EMPTY: Self =
        Self { low: Vec3::splat(2.0 * MAX_COORDINATE), high: Vec3::splat(-2.0 * MAX_COORDINATE) };

    /// The box of one point.
    #[inline(always)]
    pub fn of_point(point: Vec3) -> Self {
        Self { low: point, high: point }
    }

    /// The box of a triangle.
    #[inline(always)]
    pub fn of_triangle([a, b, c]: [Vec3; 3]) -> Self {
        Self::of_point(a).union(Self::of_point(b)).union(Self::of_point(c))
    }

    /// The box of both.
    #[inline(always)]
    pub fn union(self, other: Self) -> Self {
        Self { low: each(min, self.low, other.low), high: each(max, self.high, other.high) }
    }

    /// The middle.
    #[inline(always)]
    pub fn centre(self) -> Vec3 {
        (self.low + self.high) * 0.5
    }

    /// Half the surface area, to which the chance that a random ray meets the box is proportional.
    #[inline(always)]
    pub fn half_area(self) -> f32 {
        let size = each(max, self.high - self.low, Vec3::ZERO);
        size.x * size.y + size.z * (size.x + size.y)
    }

    /// The largest magnitude of a coordinate, along each axis.
    #[inline(always)]
    pub fn max_coordinate(self) -> Vec3 {
        each(max, self.high, -self.low)
    }

    /// How far outside the box rounding can put a hit on what it holds.
    #[inline(always)]
    pub fn margin(self) -> Vec3 {
        self.max_coordinate() * COORDINATE_MARGIN + greatest(self.high - self.low) * T_MARGIN
    }

    /// The box that a tree stores in place of this one.
    #[inline(always)]
    pub fn widened(self) -> Self {
        Self { low: self.low - self.margin(), high: self.high + self.margin() }
    }
}

/// The lesser value, or `b` if `a` is NaN. Each form is one instruction on its processor; they
/// differ only if `b` is NaN, and in the sign of a zero.
#[inline(always)]
pub fn min(a: f32, b: f32) -> f32 {
    match cfg!(target_arch = "x86_64") {
        true if a < b => a,
        true => b,
        false => a.min(b),
    }
}

/// The greater value, as [`min`] gives the lesser.
#[inline(always)]
pub fn max(a: f32, b: f32) -> f32 {
    match cfg!(target_arch = "x86_64") {
        true if a > b => a,
        true => b,
        false => a.max(b),
    }
}

/// Without a branch, which x86 would make of an `if` on floats, and guess wrong half the time.
#[inline(always)]
pub(crate) fn swap_if(condition: bool, a: f32, b: f32) -> (f32, f32) {
    if !cfg!(target_arch = "x86_64") {
        return if condition { (b, a) } else { (a, b) };
    }
    let change = (a.to_bits() ^ b.to_bits()) & u32::from(condition).wrapping_neg();
    (f32::from_bits(a.to_bits() ^ change), f32::from_bits(b.to_bits() ^ change))
}

#[inline(always)]
pub(crate) fn least(v: Vec3) -> f32 {
    min(min(v.x, v.y), v.z)
}

#[inline(always)]
pub(crate) fn greatest(v: Vec3) -> f32 {
    max(max(v.x, v.y), v.z)
}

#[inline(always)]
fn each(pick: impl Fn(f32, f32) -> f32, a: Vec3, b: Vec3) -> Vec3 {
    Vec3::new(pick(a.x, b.x), pick(a.y, b.y), pick(a.z, b.z))
}

/// One over a ray's direction for box tests, in a scene whose coordinates stay within `max_coordinate`.
///
/// Along an axis that the ray is parallel to, an infinity would turn into NaN and cull nothing. So
/// this is the largest value whose products with coordinates stay finite. The ray then seems to
/// drift sideways, by far less than the boxes are widened.
#[inline(always)]
pub fn finite_inverse(ray: &Ray, max_coordinate: f32) -> Vec3 {
    // 2^116: a wide node's planes are measured from up to 2^9 times `max_coordinate` away.
    const PRODUCT_EXPONENT: u32 = 116;
    let max_coordinate = max(greatest(ray.origin.abs()), max(max_coordinate, 1.0));
    // Subtracting exponents divides, closely enough.
    let limit = f32::from_bits(
        varying((PRODUCT_EXPONENT + 2 * 127) << 23).wrapping_sub(max_coordinate.to_bits()),
    );
    each(max, each(min, 1.0 / ray.direction, Vec3::splat(limit)), Vec3::splat(-limit))
}
