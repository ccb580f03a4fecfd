//! Barycentrics and the search for silhouettes, with a pixel in each SIMD lane. `build.rs` makes them.

// For rustfmt, which does not look into macros.
#[cfg(false)]
mod by_hand;

mod scalar {
    pub use lanepipe_gradients_kernels::antialias::{Analyse, Scene};
    pub use lanepipe_gradients_kernels::mesh::Indexer;
    pub use lanepipe_gradients_kernels::pixels::{Images, Pixel};
    pub use lanepipe_gradients_kernels::rasterize::{Backward, Forward};
}

lanepipe_lanes::for_each_width! {
    [lanepipe_shading_wide as shading]
    mod by_hand;
    pub use self::widened::*;
    use super::scalar;
    include!(concat!(env!("OUT_DIR"), "/wide.rs"));
}
