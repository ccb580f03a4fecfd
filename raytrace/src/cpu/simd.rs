//! The two tests that take several boxes or triangles at once, for each kind of processor.
//!
//! Both only cull. Distances are compared as the integers of their bits, which order as the floats
//! do unless both are negative, and then the box is missed either way.

use glam::Vec3;
use lanepipe_raytrace_kernels::bounds::{T_MARGIN, finite_inverse};
use lanepipe_raytrace_kernels::layout::WIDTH;
use lanepipe_raytrace_kernels::triangle::ShearedRay;

use super::layout::{Node, Pack};
use crate::Ray;

/// Adding this to a float's bits multiplies it by at least `1 + T_MARGIN`.
pub(super) const MARGIN_ULPS: i32 = (T_MARGIN * (1 << f32::MANTISSA_DIGITS) as f32) as i32;

#[derive(Clone, Copy, Debug)]
pub(super) enum Processor {
    #[cfg(target_arch = "x86_64")]
    Avx2(pulp::x86::V3),
    Plain,
}

impl Processor {
    pub(super) fn detect() -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = pulp::x86::V3::try_new() {
            return Self::Avx2(avx2);
        }
        Self::Plain
    }
}

/// A ray, ready for boxes: it crosses the plane at `x` when `t` is `x * inverse - offset`.
pub(super) struct Slabs {
    inverse: Vec3,
    offset: Vec3,
    /// For each axis, the row of the planes through which it enters. It leaves through the other.
    entry: [usize; 3],
}

impl Slabs {
    #[inline(always)]
    pub(super) fn new(ray: &Ray, reach: f32) -> Self {
        let inverse = finite_inverse(ray, reach);
        let entry = |axis: usize| 2 * axis + usize::from(inverse[axis].is_sign_negative());
        Self { inverse, offset: ray.origin * inverse, entry: [entry(0), entry(1), entry(2)] }
    }
}

pub(super) trait Simd: Copy {
    /// A bit for each child that the ray meets within `tmin..=tmax`, and when it enters each.
    fn meet(self, node: &Node, slabs: &Slabs, tmin: f32, tmax: f32) -> (u32, [i32; WIDTH]);

    /// A bit for each triangle that the ray's line may pass through.
    fn candidates(self, pack: &Pack, ray: &ShearedRay) -> u32;
}

/// Loops that the compiler turns into whatever SIMD the target always has.
#[derive(Clone, Copy)]
pub(super) struct Plain;

impl Simd for Plain {
    #[inline(always)]
    fn meet(self, node: &Node, slabs: &Slabs, tmin: f32, tmax: f32) -> (u32, [i32; WIDTH]) {
        let (mut from, mut until) =
            ([tmin.to_bits() as i32; WIDTH], [tmax.to_bits() as i32; WIDTH]);
        for axis in 0..3 {
            let cross = |plane: f32| {
                lanepipe_intrinsics::float::fma(plane, slabs.inverse[axis], -slabs.offset[axis])
                    .to_bits() as i32
            };
            let (entries, exits) =
                (node.planes[slabs.entry[axis]], node.planes[slabs.entry[axis] ^ 1]);
            for slot in 0..WIDTH {
                from[slot] = from[slot].max(cross(entries[slot]));
                until[slot] = until[slot].min(cross(exits[slot]));
            }
        }
        let met =
            |slot: usize| u32::from(from[slot] <= until[slot].wrapping_add(MARGIN_ULPS)) << slot;
        ((0..WIDTH).map(met).sum(), from)
    }

    #[inline(always)]
    fn candidates(self, pack: &Pack, _: &ShearedRay) -> u32 {
        let is_present = |(lane, x): (usize, &f32)| u32::from(!x.is_nan()) << lane;
        pack.coordinates[0][0].iter().enumerate().map(is_present).sum()
    }
}

#[cfg(target_arch = "x86_64")]
impl Simd for pulp::x86::V3 {
    #[inline(always)]
    fn meet(self, node: &Node, slabs: &Slabs, tmin: f32, tmax: f32) -> (u32, [i32; WIDTH]) {
        use bytemuck::cast;
        let Self { avx, avx2, fma, .. } = self;
        let (mut from, mut until) = (cast([tmin; WIDTH]), cast([tmax; WIDTH]));
        for axis in 0..3 {
            let (inverse, offset) =
                (cast([slabs.inverse[axis]; WIDTH]), cast([slabs.offset[axis]; WIDTH]));
            let (entries, exits) =
                (node.planes[slabs.entry[axis]], node.planes[slabs.entry[axis] ^ 1]);
            from = avx2
                ._mm256_max_epi32(from, cast(fma._mm256_fmsub_ps(cast(entries), inverse, offset)));
            until = avx2
                ._mm256_min_epi32(until, cast(fma._mm256_fmsub_ps(cast(exits), inverse, offset)));
        }
        let met = avx2
            ._mm256_cmpgt_epi32(avx2._mm256_add_epi32(until, cast([MARGIN_ULPS + 1; WIDTH])), from);
        (avx._mm256_movemask_ps(cast(met)) as u32, cast(from))
    }

    /// The first half of the triangle test, operation for operation, so it rejects nothing else.
    #[inline(always)]
    fn candidates(self, pack: &Pack, ray: &ShearedRay) -> u32 {
        use bytemuck::cast;
        use glam::Vec4;
        let [mut xs, mut ys] = [[Vec4::ZERO; 3]; 2];
        for vertex in 0..3 {
            let relative = |axis: usize| {
                Vec4::from(pack.coordinates[ray.axes[axis] as usize][vertex]) - ray.origin[axis]
            };
            let (x, y, z) = (cast(relative(0)), cast(relative(1)), cast(relative(2)));
            xs[vertex] = cast(self.fma._mm_fnmadd_ps(cast([ray.slope.x; 4]), z, x));
            ys[vertex] = cast(self.fma._mm_fnmadd_ps(cast([ray.slope.y; 4]), z, y));
        }
        let edge = |from: usize, to: usize| xs[from] * ys[to] - ys[from] * xs[to];
        let (u, v, w) = (edge(1, 2), edge(2, 0), edge(0, 1));
        (u.min(v).min(w).cmpge(Vec4::ZERO) | u.max(v).max(w).cmple(Vec4::ZERO)).bitmask()
    }
}
