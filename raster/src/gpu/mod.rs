//! The host's side of the kernels, for cuda and emu alike.

mod canvas;
mod clip_space;
mod driver;
mod frame;
mod groups;
mod images;
mod passes;

use std::fmt;

use lanepipe_device::{Error, Gpu};
use lanepipe_intrinsics::Global;
use lanepipe_scenes::{DeviceScene, Geometry, Result};
use lanepipe_shading::View;

pub use self::canvas::Buffers;
pub use self::clip_space::GpuClipRasterizer;
pub use self::driver::Driver;
pub use self::images::DeviceImages;
use crate::plan::{Plan, as_seen_by};
use crate::{Options, Outputs, Shader};

/// Draws scenes that lie on a GPU, and leaves the images there. Once its queues have grown to fit,
/// a frame allocates nothing and the host waits once.
pub struct GpuRasterizer {
    driver: Driver,
    images: DeviceImages,
}

impl GpuRasterizer {
    /// A rasterizer for scenes on `gpu`.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self { driver: Driver::new(gpu)?, images: DeviceImages::new(gpu)? })
    }

    /// Starts with empty queues, and keeps them within about `bytes` by drawing fewer triangles at
    /// a time. The default is half of the free memory. No limit changes a picture.
    #[must_use]
    pub fn with_queue_limit(mut self, bytes: usize) -> Self {
        self.driver.passes.limit = Some(bytes);
        self
    }

    /// Draws a frame.
    pub fn draw<S: Shader>(
        &mut self,
        scene: &DeviceScene,
        shader: &S,
        view: &View,
        options: &Options,
    ) -> Result<&DeviceImages> {
        self.draw_to(scene.geometry(), shader, view, options, None)
    }

    /// Draws a frame whose colour image goes to `color`, such as a buffer that OpenGL shows.
    pub fn draw_into<S: Shader>(
        &mut self,
        scene: &DeviceScene,
        shader: &S,
        view: &View,
        options: &Options,
        color: Global<u32>,
    ) -> Result<&DeviceImages> {
        if u64::from(color.len()) != u64::from(view.width) * u64::from(view.height) {
            let View { width, height, .. } = view;
            return Err(Error::Invalid(format!(
                "{} pixels do not make a {width}x{height} image",
                color.len()
            ))
            .into());
        }
        self.draw_to(
            scene.geometry(),
            shader,
            view,
            &options.outputs(options.outputs | Outputs::COLOR),
            Some(color),
        )
    }

    /// Either of the two, for a geometry that keeps its instances.
    #[doc(hidden)]
    pub fn draw_to<S: Shader>(
        &mut self,
        geometry: &Geometry,
        shader: &S,
        view: &View,
        options: &Options,
        color: Option<Global<u32>>,
    ) -> Result<&DeviceImages> {
        geometry.check_device(&self.driver.gpu.clone().into(), "rasterizer")?;
        let geometry = &as_seen_by(shader, geometry)?;
        let plans = Plan::of_each(geometry, shader, &[*view], options)?;
        self.images.resize(plans[0].size, options.outputs, color.is_some())?;
        self.driver.draw(geometry, shader, &plans, Buffers::of(&mut self.images), color)?;
        Ok(&self.images)
    }
}

impl fmt::Debug for GpuRasterizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GpuRasterizer").field("gpu", &self.driver.gpu).finish_non_exhaustive()
    }
}
