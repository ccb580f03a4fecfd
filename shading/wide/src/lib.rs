//! `lanepipe-shading` with a pixel in each SIMD lane. It serves sibling crates, and may change in any release.
//!
//! The build script makes it from that crate's source, so there is no second copy of any formula.

#![allow(missing_docs)]

mod scalar {
    pub use lanepipe_shading::tables::*;
    pub use lanepipe_shading::*;
}

// For rustfmt, which does not look into macros.
#[cfg(false)]
mod by_hand;

lanepipe_lanes::for_each_width! {
    []
    mod by_hand;
    pub use self::by_hand::linear;
pub use self::widened::*;
    use self::widened as shading;
    use crate::scalar;
    include!(concat!(env!("OUT_DIR"), "/wide.rs"));
}
