//! SIMD chosen at run time, for the pipelines' rayon paths.

use lanepipe_lanes::Width;
pub use lanepipe_lanes::dispatch;

/// What is wrong with `LANEPIPE_LANES`, which the cpu path then ignores.
#[doc(hidden)]
pub fn check_lanes() -> crate::Result<()> {
    Width::limit().map(drop).map_err(crate::Error::Invalid)
}

pub(crate) fn description() -> String {
    let threads = rayon::current_num_threads();
    format!("{threads} thread{}, {}", if threads == 1 { "" } else { "s" }, Width::chosen().name())
}
