//! The PTX operations that shading languages hide, usable from Rust kernels.
//!
//! Every operation has two forms side by side: the instruction that a GPU runs, and a host model
//! that gives the same result on the emulator of `lanepipe-device`. Kernel code built on them
//! needs no `cfg` and no `unsafe`.
//!
//! | layer | modules |
//! | --- | --- |
//! | one thread | [`bits`], [`float`], [`lane`], [`thread`], [`memory`] |
//! | one warp | [`warp`] |
//! | one block | [`block`], [`Shared`] |
//! | the whole launch | [`queue`], [`Atomic`], [`kernel!`] |
//! | the emulator | [`probe`] |

#![cfg_attr(target_arch = "nvptx64", no_std)]
#![cfg_attr(
    target_arch = "nvptx64",
    allow(internal_features),
    feature(allow_internal_unstable, asm_experimental_arch, core_float_math, link_llvm_intrinsics)
)]

#[macro_use]
mod forms;

pub mod bits;
pub mod block;
pub mod float;
#[cfg(not(target_arch = "nvptx64"))]
#[doc(hidden)]
pub mod host;
pub mod kernel;
pub mod lane;
pub mod memory;
pub mod probe;
pub mod queue;
pub mod thread;
pub mod warp;

pub use kernel::Kernel;
pub use lane::{LaneMask, WARP_SIZE};
pub use memory::{Atomic, Coherent, Global, ReadOnly, Shared, Streaming, Volatile};

crate::fingerprint!();
