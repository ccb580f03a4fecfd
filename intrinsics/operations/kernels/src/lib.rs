//! Kernels that run every operation of the toolkit. They serve `lanepipe verify` and
//! `lanepipe bench intrinsics`, and are no part of the library's interface.

#![cfg_attr(target_arch = "nvptx64", no_std)]
#![doc(hidden)]
#![allow(missing_docs)]

pub mod cost;
pub mod images;
pub mod lanes;
pub mod memory;
pub mod scalar;
pub mod teamwork;

lanepipe_intrinsics::module!(lanepipe_intrinsics);
