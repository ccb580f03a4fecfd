//! Short kernels that use the parts of the toolkit that no pipeline does. Each file has a kernel,
//! and below it the host code that runs it.

#![cfg_attr(target_arch = "nvptx64", no_std)]

pub mod big_numbers;
pub mod block_matching;
pub mod calls;
pub mod doubles;
pub mod mapped_mesh;
pub mod stencil;
pub mod unrolling;
pub mod volume;

lanepipe_intrinsics::module!(lanepipe_intrinsics);
