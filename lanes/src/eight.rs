//! The vectors of eight lanes, and the few steps that each instruction set spells in its own way.

#[cfg(target_arch = "x86_64")]
pub use fearless_simd::Avx2 as Isa;
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub use fearless_simd::Fallback as Isa;
#[cfg(target_arch = "aarch64")]
pub use fearless_simd::Neon as Isa;
use fearless_simd::prelude::*;
use fearless_simd::u32x4;
pub(super) use fearless_simd::{f32x8 as F, i32x8 as I, mask32x8 as M, u32x8 as U};

use super::Uint;

pub const LANES: usize = 8;

impl Uint {
    /// For each lane, the value of the lane that the low three bits of its `source` name.
    #[inline(always)]
    pub fn shuffle(self, source: Self) -> Self {
        Self(shuffle(self.0.simd, self.0, source.0))
    }
}

/// Puts the lanes whose bits in `kept` are set first.
#[inline(always)]
pub(super) fn compress(isa: Isa, values: U<Isa>, kept: u32) -> U<Isa> {
    static SOURCES: [[u8; LANES]; 1 << LANES] = {
        let (mut table, mut ballot) = ([[0; LANES]; 1 << LANES], 1usize);
        while ballot < table.len() {
            let highest = ballot.ilog2();
            table[ballot] = table[ballot - (1 << highest)];
            table[ballot][ballot.count_ones() as usize - 1] = highest as u8;
            ballot += 1;
        }
        table
    };
    shuffle(isa, values, Uint::from_fn(|lane| SOURCES[usize::from(kept as u8)][lane].into()).0)
}

/// One vector of blocks of four words.
#[inline(always)]
pub(super) fn join(block: impl Fn(usize) -> u32x4<Isa>) -> U<Isa> {
    block(0).combine(block(1))
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    /// Within each block, interleaves the low halves and the high halves.
    #[inline(always)]
    pub(super) fn zip(isa: Avx2, a: U<Isa>, b: U<Isa>) -> (U<Isa>, U<Isa>) {
        use std::arch::x86_64::{_mm256_unpackhi_epi32, _mm256_unpacklo_epi32};
        let (a, b) = (a.into(), b.into());
        (_mm256_unpacklo_epi32(a, b).simd_into(isa), _mm256_unpackhi_epi32(a, b).simd_into(isa))
    }
);

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
pub(super) fn zip(_: Isa, a: U<Isa>, b: U<Isa>) -> (U<Isa>, U<Isa>) {
    let (a, b) = (a.split(), b.split());
    (a.0.zip_low(b.0).combine(a.1.zip_low(b.1)), a.0.zip_high(b.0).combine(a.1.zip_high(b.1)))
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn shuffle(isa: Avx2, values: U<Isa>, source: U<Isa>) -> U<Isa> {
        std::arch::x86_64::_mm256_permutevar8x32_epi32(values.into(), source.into()).simd_into(isa)
    }
);

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn shuffle(_: Isa, values: U<Isa>, source: U<Isa>) -> U<Isa> {
    values.swizzle_dyn(((source & 7) * 0x0404_0404 + 0x0302_0100).to_bytes())
}
