//! The kernels of `lanepipe-primitives`.

#![cfg_attr(target_arch = "nvptx64", no_std)]

pub mod compact;
#[doc(hidden)]
#[allow(missing_docs)]
pub mod convert;
#[doc(hidden)]
pub mod mesh;
pub mod scan;
pub mod sort;
#[doc(hidden)]
pub mod tallies;

lanepipe_intrinsics::module!(lanepipe_intrinsics);
