//! Yours to finish. Each starts as an answer that is wrong, or right but slow.

pub mod bvh;
pub mod prmt;
pub mod queues;
pub mod raster;
pub mod rasterizer;
pub mod tracer;
pub mod voxelizer;
pub mod voxels;
pub mod warps;
