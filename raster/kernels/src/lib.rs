//! The rasterizer's kernels, and the traits with which users program them.
//!
//! The source has three parts: `rules` defines what a picture is, and the cpu path shares it;
//! `stages` is the GPU pipeline; `shader` is what a user's crate implements.

#![cfg_attr(target_arch = "nvptx64", no_std)]

#[doc(hidden)]
pub mod events;
#[doc(hidden)]
pub mod program;
#[doc(hidden)]
pub mod rules;
mod shader;
#[doc(hidden)]
pub mod stages;

#[doc(hidden)]
pub use lanepipe_intrinsics as intrinsics;
pub use program::Shader;
pub use shader::{Fragment, FragmentShader, StandardShader, VertexShader};

lanepipe_intrinsics::module!(lanepipe_intrinsics, lanepipe_shading);
