//! The access policies that a [`View`](super::View) can carry, each with its instructions.

use super::transfer::{loads, stores};

mod sealed {
    #[cfg(target_arch = "nvptx64")]
    use crate::memory::transfer::{Load, Store};

    #[cfg(target_arch = "nvptx64")]
    pub trait Instructions: Load<*mut u8> + Store<*mut u8> {}
    #[cfg(not(target_arch = "nvptx64"))]
    pub trait Instructions {}

    pub trait Named {
        const LOAD: &'static str;
        const STORE: &'static str;
        /// Whether its accesses are relaxed atomics, which may meet without a race.
        const IS_STRONG: bool;
    }
}

/// A policy that can store as well as load.
pub trait Writable: sealed::Instructions + sealed::Named {}

/// The policy of [`ReadOnly`](super::ReadOnly).
#[derive(Debug)]
pub enum ReadOnly {}
// `nomem`, since the value cannot change: LLVM may merge such loads and move them past stores.
loads!(ReadOnly, *mut u8, reg64, "ld.global.nc", pure, nomem);

macro_rules! writable {
    ($policy:ident for $view:ident: $ld:literal, $st:literal $(, strong: $is_strong:literal)?) => {
        #[doc = concat!("The policy of [`", stringify!($view), "`](super::", stringify!($view), "): `", $ld, "` and `", $st, "`.")]
        #[derive(Debug)]
        pub enum $policy {}
        impl Writable for $policy {}
        impl sealed::Instructions for $policy {}
        impl sealed::Named for $policy {
            const LOAD: &'static str = $ld;
            const STORE: &'static str = $st;
            const IS_STRONG: bool = false $(|| $is_strong)?;
        }
        loads!($policy, *mut u8, reg64, $ld);
        stores!($policy, *mut u8, reg64, $st);
    };
}

writable!(Cached for Global: "ld.global", "st.global");
writable!(Coherent for Coherent: "ld.global.cg", "st.global.cg");
writable!(Streaming for Streaming: "ld.global.cs", "st.global.cs");
writable!(CacheAll for CacheAll: "ld.global.ca", "st.global.wb");
writable!(LastUse for LastUse: "ld.global.lu", "st.global");
writable!(WriteThrough for WriteThrough: "ld.global.cv", "st.global.wt");
writable!(Volatile for Volatile: "ld.volatile.global", "st.volatile.global", strong: true);
writable!(Atomic for Atomic: "ld.relaxed.gpu.global", "st.relaxed.gpu.global", strong: true);
