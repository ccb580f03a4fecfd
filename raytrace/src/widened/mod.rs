//! The kernels' triangle test, integrators and film, with a ray in each SIMD lane. `build.rs` makes them.

// For rustfmt, which does not look into macros.
#[cfg(false)]
mod by_hand;

mod scalar {
    pub use lanepipe_raytrace_kernels::render::film::Developer;
    pub use lanepipe_raytrace_kernels::render::{Job, Mode, Path};
    pub use lanepipe_raytrace_kernels::{Hit, Ray};
}

lanepipe_lanes::for_each_width! {
    [lanepipe_shading_wide as shading]
    mod by_hand;
    pub use self::widened::*;
    use super::scalar;
    include!(concat!(env!("OUT_DIR"), "/wide.rs"));
}
