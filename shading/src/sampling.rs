//! Random numbers with no state, and the maps from the unit square to other domains.
//!
//! A number is a function of (seed, pixel, sample, dimension) alone, so it does not matter which
//! thread or device asks for it, or when.

use core::f32::consts::TAU;

use glam::{Vec2, Vec3};

use crate::math::{Varying, max, sin_cos_turns, sqrt};

/// Mixes `value` into `state`, so that each bit of either changes about half of the result's.
#[inline]
pub fn hash(state: Varying<u32>, value: Varying<u32>) -> Varying<u32> {
    // An odd multiple of `value` keeps consecutive values apart; the rest is MurmurHash3's finish.
    let mut x = state ^ value.wrapping_add(1).wrapping_mul(0x9E37_79B9);
    x = (x ^ (x >> 16)).wrapping_mul(0x85EB_CA6B);
    x = (x ^ (x >> 13)).wrapping_mul(0xC2B2_AE35);
    x ^ (x >> 16)
}

/// The number in `[0, 1)` that the top 24 of these bits spell.
#[inline]
pub fn unit_float(bits: Varying<u32>) -> f32 {
    (bits >> 8) as f32 * (1.0 / 16_777_216.0)
}

/// The low-discrepancy numbers of one sample of one pixel.
///
/// Each `dimension` is its own copy of the 2D Sobol sequence, Owen-scrambled and shuffled by a
/// hash (Burley, 2020). A pixel's first 2^k samples put one point in every box of area 2^-k, in
/// every dimension, so samples can be added without knowing how many will follow.
#[derive(Clone, Copy, Debug)]
pub struct Sampler {
    pixel_key: Varying<u32>,
    sample: Varying<u32>,
}

impl Sampler {
    /// The sampler for sample number `sample` of `pixel`.
    #[inline]
    pub fn new(seed: u32, pixel: Varying<u32>, sample: Varying<u32>) -> Self {
        Self { pixel_key: hash(hash(0, seed), pixel), sample }
    }

    /// A point of `[0, 1)^2`.
    #[inline]
    pub fn point(&self, dimension: u32) -> Vec2 {
        let key = hash(self.pixel_key, dimension);
        let index = scramble(self.sample.reverse_bits(), key).reverse_bits();
        // Mirrored, the first Sobol coordinate is the index itself.
        let x = scramble(index, hash(key, 0)).reverse_bits();
        let y = scramble(mirrored_second_sobol(index), hash(key, 1)).reverse_bits();
        Vec2::new(unit_float(x), unit_float(y))
    }

    /// 32 bits that are independent from sample to sample, for decisions that have no fixed count.
    #[inline]
    pub fn bits(&self, dimension: u32) -> Varying<u32> {
        hash(hash(!self.pixel_key, dimension), self.sample)
    }
}

/// An Owen scramble of a fraction whose bits are mirrored: every bit is flipped, or not, by a hash
/// of the bits below it. Sums and products carry upwards only, which is just that.
#[inline]
fn scramble(mut x: Varying<u32>, key: Varying<u32>) -> Varying<u32> {
    x ^= x.wrapping_mul(0x3D20_ADEA);
    x = x.wrapping_add(key).wrapping_mul((key >> 16) | 1);
    x ^= x.wrapping_mul(0x0552_6C56);
    x ^ x.wrapping_mul(0x53A2_2864)
}

/// The second Sobol coordinate, bits mirrored. Its generator matrix is Pascal's triangle modulo 2,
/// which factors into five shifts.
#[inline]
fn mirrored_second_sobol(mut x: Varying<u32>) -> Varying<u32> {
    x ^= x >> 16;
    x ^= (x >> 8) & 0x00FF_00FF;
    x ^= (x >> 4) & 0x0F0F_0F0F;
    x ^= (x >> 2) & 0x3333_3333;
    x ^ ((x >> 1) & 0x5555_5555)
}

/// The unit vector at height `z` that is `turns` of the way around the z axis.
#[inline]
pub(crate) fn on_sphere(z: f32, turns: f32) -> Vec3 {
    let radius = sqrt(max(1.0 - z * z, 0.0));
    let (sin, cos) = sin_cos_turns(turns);
    Vec3::new(radius * cos, radius * sin, z)
}

/// A unit vector about +z, with density `z / pi`.
#[inline]
pub fn cosine_hemisphere(u: Vec2) -> Vec3 {
    on_sphere(sqrt(1.0 - u.x), u.y)
}

/// A unit vector spread evenly over the cone about +z that subtends `solid_angle`.
#[inline]
pub fn uniform_cone(u: Vec2, solid_angle: f32) -> Vec3 {
    on_sphere(1.0 - u.x * (solid_angle / TAU), u.y)
}

/// The weights of a triangle's second and third corners at a point spread evenly over it.
#[inline]
pub fn uniform_triangle(u: Vec2) -> Vec2 {
    let from_first = sqrt(u.x);
    Vec2::new(from_first * (1.0 - u.y), from_first * u.y)
}

/// Veach's power heuristic: the weight of a sample drawn with density `own`, which must be
/// positive, where another technique would have drawn it with density `other`.
#[inline]
pub fn mis_weight(own: f32, other: f32) -> f32 {
    // As a ratio, since the square of a mirror's density overflows.
    let ratio = other / own;
    1.0 / (1.0 + ratio * ratio)
}
