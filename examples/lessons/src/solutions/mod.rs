//! One answer to each exercise.

pub mod bvh;
pub mod prmt;
pub mod queues;
pub mod raster;
pub mod voxels;
pub mod warps;
