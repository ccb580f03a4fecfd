//! A triangle pipeline after cudaraster, with the same bits on cuda, emu and cpu.
//!
//! ```
//! use lanepipe_device::Device;
//! use lanepipe_raster::{Options, Outputs, Rasterizer};
//! use lanepipe_scenes::{Camera, Scene, Size, Tables};
//!
//! let scene = Scene::load("builtin:sphere")?;
//! let tables = Tables::new(&scene)?;
//! let view = Camera::framing(&scene, 1.0).view(Size::new(64, 64)?);
//! let mut rasterizer = Rasterizer::new(&Device::auto(), &tables)?;
//! let images = rasterizer.draw(&view, &Options::default().outputs(Outputs::DEPTH))?;
//! assert!(images.depth[32 * 64 + 32].is_finite() && images.depth[0].is_infinite());
//! # Ok::<(), lanepipe_scenes::Error>(())
//! ```
//!
//! [`Rasterizer`] works on any device and brings its images to the host. [`BatchRasterizer`] draws many
//! views into your own arrays, and [`GpuRasterizer`] leaves one view's images on the device.

mod batch;
#[doc(hidden)]
#[allow(missing_docs)]
pub mod clip_space;
#[doc(hidden)]
pub mod conformance;
mod cpu;
mod culling;
mod gpu;
mod images;
mod options;
mod plan;
mod rasterizer;
mod targets;
mod widened;

pub use batch::BatchRasterizer;
pub use gpu::{DeviceImages, GpuRasterizer};
pub use images::{Images, heat_map};
pub use lanepipe_raster_kernels::rules::{Cull, NO_TRIANGLE};
pub use lanepipe_raster_kernels::{Fragment, FragmentShader, Shader, StandardShader, VertexShader};
pub use options::{BlendOrder, Options, Outputs, Pipeline, Samples, Transparency};
pub use rasterizer::Rasterizer;
pub use targets::Targets;
