//! The device that operations run on, and their working memory.

use std::fmt;

use lanepipe_device::{Device, Result};
use lanepipe_gradients_kernels::pixels::Gather;
use lanepipe_gradients_kernels::sum::{Kernels, Scatter};
use lanepipe_intrinsics::{Global, Kernel};
use lanepipe_raster::clip_space::ClipRasterizer;

use crate::{cpu, gpu};

/// Keeps the operations' working memory from call to call. Once that has grown to fit, calls on a GPU's
/// own buffers allocate nothing. [`Rasterize`](crate::Rasterize)'s forward pass then waits for the
/// device once, and nothing else does.
pub struct Context {
    pub(crate) device: Device,
    pub(crate) rasterizer: ClipRasterizer,
    pub(crate) engine: Engine,
}

pub(crate) enum Engine {
    Cpu(cpu::Engine),
    Gpu(Box<gpu::Engine>),
}

impl Context {
    /// One that has allocated nothing yet.
    pub fn new(device: &Device) -> Result<Self> {
        let engine = match device.gpu() {
            None => Engine::Cpu(cpu::Engine::default()),
            Some(gpu) => Engine::Gpu(gpu::Engine::new(gpu)?.into()),
        };
        Ok(Self { device: device.clone(), rasterizer: ClipRasterizer::new(device)?, engine })
    }

    /// Where it works.
    pub fn device(&self) -> &Device {
        &self.device
    }

    pub(crate) fn gather<J: Gather>(&self, kernel: Kernel<J>, job: J) -> Result<()> {
        self.gather_by(kernel, job, cpu::gather_each)
    }

    /// `on_cpu` does one chunk of the pixels there.
    pub(crate) fn gather_by<J: Gather>(
        &self,
        kernel: Kernel<J>,
        job: J,
        on_cpu: fn(&J, usize),
    ) -> Result<()> {
        match self.device.gpu() {
            Some(gpu) => gpu.launch_for(kernel, job.images().pixels() as u32, &job)?,
            None => cpu::gather(job, on_cpu),
        }
        Ok(())
    }

    /// The job's elements are those of `results`, one array after another.
    pub(crate) fn scatter<'a, J: Scatter>(
        &mut self,
        kernels: Kernels<'a, J>,
        job: J,
        on_cpu: fn(&J, usize, &mut cpu::Lists),
        results: &[Global<f32>],
    ) -> Result<()> {
        match &mut self.engine {
            _ if results.iter().all(|it| it.is_empty()) => Ok(()),
            Engine::Cpu(engine) => {
                engine.sums.scatter(job, on_cpu, results);
                Ok(())
            }
            Engine::Gpu(engine) => engine.scatter(kernels, job, results),
        }
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").field("device", &self.device).finish_non_exhaustive()
    }
}
