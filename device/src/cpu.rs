//! SIMD chosen at run time, for the pipelines' rayon paths.

/// Runs `work` compiled for AVX2 and FMA where the processor has them.
///
/// Only what is inlined into `work` benefits, so mark the closure `#[inline(always)]` too. Without
/// this, a fused multiply-add is a library call: the same bits, twenty times slower.
#[inline(always)]
pub fn dispatch<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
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
