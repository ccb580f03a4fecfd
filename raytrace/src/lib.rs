//! Ray tracing on cuda, the emulator and the CPU, with the same bits on each.
//!
//! A hit is watertight and two-sided, and of equal distances the lowest triangle id wins. So it does
//! not depend on the device, the [`Builder`] or the traversal.
//!
//! ```
//! use glam::Vec3;
//! use lanepipe_device::Device;
//! use lanepipe_raytrace::{Builder, Bvh, Ray};
//! use lanepipe_scenes::Scene;
//!
//! let scene = Scene::new(vec![Vec3::ZERO, Vec3::X, Vec3::Y], vec![[0, 1, 2]])?;
//! let bvh = Bvh::build(&Device::Cpu, &scene, Builder::Sah)?;
//! let hits = bvh.closest(&[Ray::new(Vec3::new(0.5, 0.25, 2.0), Vec3::NEG_Z)])?;
//! assert_eq!((hits[0].id, hits[0].t, hits[0].u, hits[0].v), (0, 2.0, 0.5, 0.25));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod build;
mod builder;
mod bvh;
mod coherence;
#[doc(hidden)]
pub mod conformance;
mod cpu;
mod gpu;
mod pages;
mod points;
pub mod render;
#[doc(hidden)]
pub mod sets;
mod widened;

pub use builder::Builder;
pub use bvh::Bvh;
pub use coherence::Coherence;
pub use cpu::CpuBvh;
#[doc(hidden)]
pub use gpu::Traversal;
pub use gpu::{GpuBvh, Query};
pub use lanepipe_raytrace_kernels::points::Nearest;
pub use lanepipe_raytrace_kernels::{Answer, Hit, HitFilter, Opaque, Ray, Steps};
pub use points::PointBvh;

/// The tracer's released functions give a device's error.
fn of_scenes(error: lanepipe_scenes::Error) -> lanepipe_device::Error {
    match error {
        lanepipe_scenes::Error::Device(error) => error,
        other => lanepipe_device::Error::Invalid(other.to_string()),
    }
}
