//! A GPU software rasterizer, voxelizer and ray tracer, in Rust down to the kernels.
//!
//! This crate gathers the others under one name. Every pipeline runs on a [`Device`]: CUDA, an
//! emulator that runs the same kernels, or the CPU. All three give the same bits.
//!
//! It also builds for the GPU, with only what kernels and shaders use. So a crate that has its own
//! needs no other dependency, and says `lanepipe::intrinsics::module!(lanepipe);` at its root.

#![cfg_attr(target_arch = "nvptx64", no_std)]

pub use glam;
pub use lanepipe_intrinsics as intrinsics;
pub use lanepipe_raster_kernels::raster_shader;
pub use lanepipe_shading as shading;
pub use lanepipe_voxel_kernels::voxel_shader;
#[cfg(not(target_arch = "nvptx64"))]
pub use {
    lanepipe_device::{self as device, Choice, Device, Gpu},
    lanepipe_gradients as gradients, lanepipe_primitives as primitives, lanepipe_raster as raster,
    lanepipe_raytrace as raytrace,
    lanepipe_scenes::{
        self as scenes, Camera, DeviceScene, Geometry, Instance, Scene, Size, Tables,
    },
    lanepipe_voxel as voxel,
};
#[cfg(target_arch = "nvptx64")]
pub use {lanepipe_raster_kernels as raster, lanepipe_voxel_kernels as voxel};

/// Of all the code that a user's kernels can reach through this crate.
#[doc(hidden)]
pub const FINGERPRINT: u64 = intrinsics::kernel::combine_fingerprints(
    "0",
    &[lanepipe_raster_kernels::FINGERPRINT, lanepipe_voxel_kernels::FINGERPRINT],
);
