//! One answer to each exercise.

pub mod bvh;
pub mod prmt;
pub mod queues;
pub mod raster;
pub mod rasterizer;
pub mod tracer;
pub mod voxelizer;
pub mod voxels;
pub mod warps;
