//! Takes the place of the crate with which cust's build script looks for a CUDA toolkit.

/// Links nothing: `lanepipe-device` defines the driver's functions, and loads it at run time.
pub fn include_cuda() {}
