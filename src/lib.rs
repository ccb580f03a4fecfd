//! A GPU software rasterizer, voxelizer and ray tracer, in Rust down to the kernels.
//!
//! This crate gathers the others under one name. Every pipeline runs on a [`Device`]: CUDA, an
//! emulator that runs the same kernels, or the CPU. All three give the same bits.

pub use glam;
pub use lanepipe_device as device;
pub use lanepipe_device::{Choice, Device, Gpu};
pub use lanepipe_intrinsics as intrinsics;
pub use lanepipe_primitives as primitives;
pub use lanepipe_raster as raster;
pub use lanepipe_raytrace as raytrace;
pub use lanepipe_scenes as scenes;
pub use lanepipe_scenes::{Camera, DeviceScene, Scene, Size, Tables};
pub use lanepipe_shading as shading;
pub use lanepipe_voxel as voxel;
