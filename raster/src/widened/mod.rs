//! The standard shader and the setup of small triangles, across SIMD lanes. `build.rs` makes them.

// For rustfmt, which does not look into macros.
#[cfg(false)]
mod by_hand;

mod scalar {
    pub use lanepipe_raster_kernels::StandardShader;
    pub use lanepipe_raster_kernels::rules::Premultiplied;
}

lanepipe_lanes::for_each_width! {
    [lanepipe_shading_wide as shading]
    #[allow(dead_code, reason = "only eight lanes set triangles up")]
    mod by_hand;
    pub use self::widened::*;
    use super::scalar;
    include!(concat!(env!("OUT_DIR"), "/wide.rs"));
}
