//! SIMD chosen at run time, for the pipelines' rayon paths.

/// Runs `work` compiled for AVX2 and FMA where the processor has them.
///
/// Only what is inlined into `work` benefits, so mark the closure `#[inline(always)]` too. Without
/// this, a fused multiply-add is a library call: the same bits, twenty times slower.
#[inline(always)]
pub fn dispatch<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}

/// Runs `work`, which uses AVX2 instructions by name. Mark it `#[inline(always)]`.
///
/// The bound makes a closure `FnOnce` only. One that is handed straight to `pulp` is called through
/// a shim without AVX2, in which each instruction may become a call.
#[cfg(target_arch = "x86_64")]
#[doc(hidden)]
#[inline(always)]
pub fn with_avx2<R>(avx2: pulp::x86::V3, work: impl FnOnce() -> R) -> R {
    avx2.vectorize(work)
}

pub(crate) fn description() -> String {
    let threads = rayon::current_num_threads();
    let simd = match pulp::Arch::new() {
        pulp::Arch::Scalar => "no SIMD",
        _ if cfg!(target_arch = "aarch64") => "NEON",
        _ => "AVX2",
    };
    format!("{threads} thread{}, {simd}", if threads == 1 { "" } else { "s" })
}
