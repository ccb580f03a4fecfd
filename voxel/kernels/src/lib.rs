//! The kernels of `lanepipe-voxel`, and what a crate with its own voxel shader needs.
//!
//! A shader implements [`VoxelShader`] and gets its kernels from [`voxel_shader!`]. A kernel that
//! goes on to use the voxels reads them through a [`BitView`] or a [`ValueView`].

#![cfg_attr(target_arch = "nvptx64", no_std)]

#[doc(hidden)]
pub mod events;
#[doc(hidden)]
pub mod layout;
#[doc(hidden)]
pub mod picture;
#[doc(hidden)]
pub mod rules;
mod shader;
#[doc(hidden)]
pub mod stages;

pub use layout::{BitView, ValueView};
pub use rules::Mode;
pub use shader::builtin::{FragmentCount, MaterialColor, Normal, TriangleId};
pub use shader::{Blend, Fragment, Rgba8, ShaderKernels, Value, VoxelShader};

#[doc(hidden)]
pub use lanepipe_intrinsics as intrinsics;
#[doc(hidden)]
pub use shader::{Accumulator, Operation};

lanepipe_intrinsics::module!(lanepipe_intrinsics, lanepipe_shading);
