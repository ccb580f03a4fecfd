//! The cpu's SIMD lanes. It serves sibling crates, and may change in any release.
//!
//! `lanepipe-widen` turns scalar source into code for the types in [`x8`] and `x16`. Those are the same
//! files, compiled for two instruction sets. Each operation gives every lane the bits of its scalar twin.
//!
//! Their values carry no proof that the processor has the instructions, or constants could not exist. So
//! wide code must be entered only through [`at_width!`].

#![allow(missing_docs, clippy::duplicate_mod)]

mod width;

pub use width::{Width, dispatch};

/// Asks for a cache line, which need not exist.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    // SAFETY: every such processor has the instruction, and it never faults.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address.addr(), options(nostack, readonly, preserves_flags));
    }
}

/// Eight lanes: one register of AVX2, or two of NEON.
#[path = "."]
pub mod x8 {
    #[cfg(target_arch = "x86_64")]
    pub use fearless_simd::Avx2 as Isa;
    #[cfg(target_arch = "aarch64")]
    pub use fearless_simd::Neon as Isa;
    use fearless_simd::prelude::*;
    use fearless_simd::{f32x8 as F, i32x8 as I, mask32x8 as M, u32x4, u32x8 as U};

    pub const LANES: usize = 8;

    mod wide;
    pub use wide::*;

    /// One vector of blocks of four words.
    #[inline(always)]
    fn join(block: impl Fn(usize) -> u32x4<Isa>) -> U<Isa> {
        block(0).combine(block(1))
    }

    #[cfg(target_arch = "x86_64")]
    fearless_simd::kernel!(
        /// Within each block, interleaves the low halves and the high halves.
        #[inline(always)]
        fn zip(isa: Avx2, a: U<Isa>, b: U<Isa>) -> (U<Isa>, U<Isa>) {
            use std::arch::x86_64::{_mm256_unpackhi_epi32, _mm256_unpacklo_epi32};
            let (a, b) = (a.into(), b.into());
            (_mm256_unpacklo_epi32(a, b).simd_into(isa), _mm256_unpackhi_epi32(a, b).simd_into(isa))
        }
    );

    impl Uint {
        /// For each lane, the value of the lane that the low three bits of its `source` name.
        #[inline(always)]
        pub fn shuffle(self, source: Self) -> Self {
            #[cfg(target_arch = "x86_64")]
            fearless_simd::kernel!(
                #[inline(always)]
                fn shuffle(isa: Avx2, values: U<Isa>, source: U<Isa>) -> U<Isa> {
                    std::arch::x86_64::_mm256_permutevar8x32_epi32(values.into(), source.into())
                        .simd_into(isa)
                }
            );
            #[cfg(target_arch = "aarch64")]
            #[inline(always)]
            fn shuffle(_: Isa, values: U<Isa>, source: U<Isa>) -> U<Isa> {
                values.swizzle_dyn(((source & 7) * 0x0404_0404 + 0x0302_0100).to_bytes())
            }
            Self(shuffle(self.0.simd, self.0, source.0))
        }
    }

    #[cfg(target_arch = "aarch64")]
    #[inline(always)]
    fn zip(_: Isa, a: U<Isa>, b: U<Isa>) -> (U<Isa>, U<Isa>) {
        let (a, b) = (a.split(), b.split());
        (a.0.zip_low(b.0).combine(a.1.zip_low(b.1)), a.0.zip_high(b.0).combine(a.1.zip_high(b.1)))
    }
}

/// Sixteen lanes: one register of AVX-512.
#[cfg(target_arch = "x86_64")]
#[path = "."]
pub mod x16 {
    pub use fearless_simd::Avx512 as Isa;
    use fearless_simd::prelude::*;
    use fearless_simd::{f32x16 as F, i32x16 as I, mask32x16 as M, u32x4, u32x16 as U};

    pub const LANES: usize = 16;

    mod wide;
    pub use wide::*;

    #[inline(always)]
    fn join(block: impl Fn(usize) -> u32x4<Isa>) -> U<Isa> {
        block(0).combine(block(1)).combine(block(2).combine(block(3)))
    }

    fearless_simd::kernel!(
        #[inline(always)]
        fn zip(isa: Avx512, a: U<Isa>, b: U<Isa>) -> (U<Isa>, U<Isa>) {
            use std::arch::x86_64::{_mm512_unpackhi_epi32, _mm512_unpacklo_epi32};
            let (a, b) = (a.into(), b.into());
            (_mm512_unpacklo_epi32(a, b).simd_into(isa), _mm512_unpackhi_epi32(a, b).simd_into(isa))
        }
    );
}

/// Declares `x8` and `x16`, each with these items. In them, `lanes` is that width's types, and each
/// path in the brackets has its own module of that width under the given name.
#[macro_export]
macro_rules! for_each_width {
    ([$($($source:ident)::+ as $name:ident),*] $($item:item)*) => {
        #[path = "."]
        #[allow(clippy::duplicate_mod)]
        pub mod x8 {
            use $crate::x8 as lanes;
            $(use $($source)::+::x8 as $name;)*
            $($item)*
        }

        #[cfg(target_arch = "x86_64")]
        #[path = "."]
        #[allow(clippy::duplicate_mod)]
        pub mod x16 {
            use $crate::x16 as lanes;
            $(use $($source)::+::x16 as $name;)*
            $($item)*
        }
    };
}

/// Makes the call in the module of [`Width::chosen`], which must be in scope, or else does the scalar work.
#[macro_export]
macro_rules! at_width {
    ($($path:ident)::+($($argument:expr),*), else $scalar:expr) => {
        match $crate::Width::chosen().lanes() {
            #[cfg(target_arch = "x86_64")]
            16 if const { $crate::Width::MOST_LANES >= 16 } => x16::$($path)::+($($argument),*),
            8 if const { $crate::Width::MOST_LANES >= 8 } => x8::$($path)::+($($argument),*),
            _ => $scalar,
        }
    };
}

#[test]
fn eight_lanes_match_scalars() {
    x8::tests::all();
}

#[test]
#[cfg(target_arch = "x86_64")]
#[ignore = "needs AVX-512"]
fn sixteen_lanes_match_scalars() {
    x16::tests::all();
}
