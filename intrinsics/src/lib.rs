//! The PTX operations that shading languages hide, usable from Rust kernels.
//!
//! Every operation has two forms side by side: the instruction that a GPU runs, and a host model
//! that gives the same result on the emulator of `lanepipe-device`. Kernel code built on them
//! needs no `cfg` and no `unsafe`.
//!
//! | layer | modules |
//! | --- | --- |
//! | one thread | [`bits`], [`integer`], [`simd`], [`float`], [`loops`], [`lane`], [`thread`], [`clock`], [`memory`], [`texture`], [`print_line!`] |
//! | one warp | [`warp`] |
//! | one block | [`block`], [`dma`], [`Shared`] |
//! | the whole launch | [`queue`], [`grid`], [`Atomic`], [`kernel!`] |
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
pub mod clock;
pub mod dma;
pub mod float;
pub mod grid;
#[cfg(not(target_arch = "nvptx64"))]
#[doc(hidden)]
pub mod host;
pub mod integer;
pub mod kernel;
pub mod lane;
pub mod loops;
pub mod memory;
#[doc(hidden)]
pub mod print;
pub mod probe;
pub mod queue;
pub mod simd;
pub mod texture;
pub mod thread;
pub mod warp;

pub use kernel::Kernel;
pub use lane::{LaneMask, WARP_SIZE};
pub use memory::{Atomic, Coherent, Global, ReadOnly, Shared, Streaming, Volatile};

crate::fingerprint!();
