//! The host's side of the kernels, for cuda and emu alike.

mod frame;
mod images;
mod passes;

use std::fmt;

use glam::Vec3;
use lanepipe_device::{Buffer, Error, Gpu, profile};
use lanepipe_intrinsics::Global;
use lanepipe_primitives::Zeros;
use lanepipe_raster_kernels::rules::{Painter, Premultiplied};
use lanepipe_raster_kernels::stages::vertex;
use lanepipe_scenes::{DeviceScene, Result};
use lanepipe_shading::View;

use self::frame::{Frame, Layers};
pub use self::images::DeviceImages;
use self::passes::Passes;
use crate::plan::Plan;
use crate::{Options, Outputs, Shader};

/// Draws scenes that lie on a GPU, and leaves the images there. Once its queues have grown to fit,
/// a frame allocates nothing and the host waits once.
pub struct GpuRasterizer {
    gpu: Gpu,
    passes: Passes,
    moved: Buffer<Vec3>,
    keys: Zeros<u64>,
    colors: Buffer<Premultiplied>,
    layers: Layers,
    images: DeviceImages,
}

impl GpuRasterizer {
    /// A rasterizer for scenes on `gpu`.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            passes: Passes::new(gpu)?,
            moved: gpu.alloc(0)?,
            keys: Zeros::new(gpu)?,
            colors: gpu.alloc(0)?,
            layers: Layers::new(gpu)?,
            images: DeviceImages::new(gpu)?,
        })
    }

    /// Starts with empty queues, and keeps them within about `bytes` by drawing fewer triangles at
    /// a time. The default is half of the free memory. No limit changes a picture.
    #[must_use]
    pub fn with_queue_limit(mut self, bytes: usize) -> Self {
        self.passes.limit = Some(bytes);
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
        self.draw_to(scene, shader, view, options, None)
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
            scene,
            shader,
            view,
            &options.outputs(options.outputs | Outputs::COLOR),
            Some(color),
        )
    }

    fn draw_to<S: Shader>(
        &mut self,
        scene: &DeviceScene,
        shader: &S,
        view: &View,
        options: &Options,
        color: Option<Global<u32>>,
    ) -> Result<&DeviceImages> {
        if !scene.gpu().is(&self.gpu) {
            return Err(Error::Invalid(
                "the scene lies on another device than the rasterizer".into(),
            )
            .into());
        }
        let painter = Painter { scene: scene.view(), view: *view, shader: *shader };
        let plan = Plan::new(&painter, options, scene.materials())?;
        self.images.resize(&plan, color.is_some())?;

        let mut positions = painter.scene.positions;
        if S::MOVES_VERTICES {
            profile::stage("vertex");
            self.moved.resize(positions.len() as usize)?;
            let job = vertex::Job { painter, positions: self.moved.view_mut() };
            self.gpu.launch_for(S::program().vertex, positions.len(), &job)?;
            positions = self.moved.view();
        }
        loop {
            self.passes.begin_frame(&plan, painter.scene.triangles.len())?;
            let Self { gpu, passes, keys, colors, layers, images, .. } = self;
            let plan = &plan;
            let frame = Frame {
                gpu,
                plan,
                painter,
                positions,
                color,
                passes,
                keys,
                colors,
                layers,
                images,
            };
            if frame.draw()? && self.passes.end_frame()? {
                return Ok(&self.images);
            }
        }
    }
}

impl fmt::Debug for GpuRasterizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GpuRasterizer").field("gpu", &self.gpu).finish_non_exhaustive()
    }
}
