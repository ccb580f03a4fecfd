//! The vectors of sixteen lanes, and the steps of `eight.rs` that they need.

use std::arch::x86_64::{_mm512_unpackhi_epi32, _mm512_unpacklo_epi32};

pub use fearless_simd::Avx512 as Isa;
use fearless_simd::prelude::*;
use fearless_simd::u32x4;
pub(super) use fearless_simd::{f32x16 as F, i32x16 as I, mask32x16 as M, u32x16 as U};

pub const LANES: usize = 16;

#[inline(always)]
pub(super) fn join(block: impl Fn(usize) -> u32x4<Isa>) -> U<Isa> {
    block(0).combine(block(1)).combine(block(2).combine(block(3)))
}

fearless_simd::kernel!(
    #[inline(always)]
    pub(super) fn zip(isa: Avx512, a: U<Isa>, b: U<Isa>) -> (U<Isa>, U<Isa>) {
        let (a, b) = (a.into(), b.into());
        (_mm512_unpacklo_epi32(a, b).simd_into(isa), _mm512_unpackhi_epi32(a, b).simd_into(isa))
    }
);

/// Puts the lanes whose bits in `kept` are set first.
#[inline(always)]
pub(super) fn compress(isa: Isa, values: U<Isa>, kept: u32) -> U<Isa> {
    values.compress(M::from_bitmask(isa, kept.into()))
}
