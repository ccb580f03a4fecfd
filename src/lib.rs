//! A GPU software rasterizer, voxelizer and ray tracer, in Rust down to the kernels.
