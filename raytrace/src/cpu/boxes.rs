//! One box against a ray in each SIMD lane.

use lanepipe_raytrace_kernels::bounds::Aabb;

use super::lanes::prelude::*;
use super::lanes::{Vec3, fma, max, min};
use super::widened::{Ray, Search, finite_inverse};
use crate::cpu::simd::MARGIN_ULPS;

/// Each ray crosses the plane at `x` when `t` is `x * inverse + offset`.
#[derive(Clone, Copy)]
pub(super) struct LaneSlabs {
    inverse: Vec3,
    offset: Vec3,
}

impl LaneSlabs {
    #[inline(always)]
    pub(super) fn new(ray: &Ray, max_coordinate: f32) -> Self {
        let inverse = finite_inverse(ray, max_coordinate.into());
        Self { inverse, offset: -(ray.origin * inverse) }
    }

    /// The lanes whose `search` can find nothing better in a widened box.
    #[inline(always)]
    pub(super) fn misses(&self, bounds: &Aabb, search: &Search) -> Mask {
        let (low, high) = (self.cross(bounds.low), self.cross(bounds.high));
        let from =
            max(max(min(low.x, high.x), min(low.y, high.y)), max(min(low.z, high.z), search.tmin));
        let until = min(
            min(max(low.x, high.x), max(low.y, high.y)),
            min(max(low.z, high.z), search.best.t),
        );
        Cast::<i32>::cast(from.to_bits()).above(Cast::<i32>::cast(until.to_bits()) + MARGIN_ULPS)
    }

    /// When the rays cross the planes through a box's corner.
    #[inline(always)]
    fn cross(&self, corner: glam::Vec3) -> Vec3 {
        let (Self { inverse, offset }, at) = (self, Vec3::from(corner));
        Vec3::new(
            fma(at.x, inverse.x, offset.x),
            fma(at.y, inverse.y, offset.y),
            fma(at.z, inverse.z, offset.z),
        )
    }
}
