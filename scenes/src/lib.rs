//! Scenes, cameras, file loaders, built-in scenes, and image and array output.
//!
//! A [`Scene`] is a list of triangles in world space: right-handed, +Y up. A triangle's id is its place
//! in that list, in which each instance counts in full. Pipelines take it as a [`Geometry`].
//!
//! ```
//! use lanepipe_scenes::{Camera, Scene};
//!
//! let scene = Scene::load("builtin:cornell")?;
//! let camera = scene.camera().unwrap_or_else(|| Camera::framing(&scene, 16.0 / 9.0));
//! assert!(camera.eye().z > scene.bounds().max.z);
//! # Ok::<(), lanepipe_scenes::Error>(())
//! ```

mod animation;
mod backdrop;
mod bounds;
mod builtin;
mod camera;
mod error;
mod finish;
mod formats;
mod geometry;
mod light;
mod material;
#[doc(hidden)]
pub mod memory;
mod mesh;
mod origin;
pub mod output;
mod pixels;
mod scene;
mod size;
mod tables;
mod texture;
mod twins;

pub use animation::Animation;
#[doc(hidden)]
pub use backdrop::parse_backdrop;
pub use bounds::Bounds;
pub use builtin::{Builtin, builtins};
#[doc(hidden)]
pub use builtin::{finished_samples, hostile_instances};
pub use camera::{CalibratedCamera, Camera, CameraFile, CameraOverrides, Cameras, Projection};
pub use error::{Error, Result};
pub use finish::Finish;
#[doc(hidden)]
pub use geometry::Instancing;
pub use geometry::{Geometry, Instance, SurfaceTargets};
pub use light::{Environment, Light, LightKind};
pub use material::{AlphaMode, Material, TextureRef};
pub use scene::{Scene, UpAxis};
pub use size::Size;
pub use tables::{DeviceScene, Lighting, Tables};
pub use texture::{Filter, Texture, Wrap};
