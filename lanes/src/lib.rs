//! The cpu's SIMD lanes. It serves sibling crates, and may change in any release.
//!
//! `lanepipe-widen` turns scalar source into code for the types in [`x8`] and `x16`. Those are the same
//! files, compiled for two instruction sets. Each operation gives every lane the bits of its scalar twin.
//!
//! Their values carry no proof that the processor has the instructions, or constants could not exist. So
//! wide code must be entered only after asking [`Width`], as [`at_width!`] does.

#![allow(missing_docs, clippy::duplicate_mod)]

mod width;

pub use width::{Width, dispatch};

/// Eight lanes: one register of AVX2, or two of NEON. Other processors never use them.
#[path = "."]
pub mod x8 {
    #[path = "eight.rs"]
    mod isa;
    mod wide;
    pub use self::isa::*;
    pub use self::wide::*;
}

/// Sixteen lanes: one register of AVX-512.
#[cfg(target_arch = "x86_64")]
#[path = "."]
pub mod x16 {
    #[path = "sixteen.rs"]
    mod isa;
    mod wide;
    pub use self::isa::*;
    pub use self::wide::*;
}

/// Asks for a cache line, which need not exist.
#[inline(always)]
pub fn prefetch<T>(_address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every such processor has the instruction, and it never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: as above.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) _address.addr(), options(nostack, readonly, preserves_flags));
    }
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
    ($($path:ident)::+ $(::<$type:ty>)? ($($argument:expr),*), else $scalar:expr) => {
        match $crate::Width::chosen().lanes() {
            #[cfg(target_arch = "x86_64")]
            16 if const { $crate::Width::MOST_LANES >= 16 } => x16::$($path)::+ $(::<$type>)? ($($argument),*),
            8 if const { $crate::Width::MOST_LANES >= 8 } => x8::$($path)::+ $(::<$type>)? ($($argument),*),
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
