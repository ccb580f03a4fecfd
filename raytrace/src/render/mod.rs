//! Pictures: primary rays, ambient occlusion and path tracing, a few samples at a time.
//!
//! ```
//! use lanepipe_device::Device;
//! use lanepipe_raytrace::render::{Mode, Renderer, Settings};
//! use lanepipe_raytrace::{Builder, Bvh};
//! use lanepipe_scenes::{Scene, Size, Tables};
//!
//! let scene = Scene::load("builtin:cornell")?;
//! let tables = Tables::new(&scene)?;
//! let mut renderer = Renderer::new(&tables, Bvh::build(&Device::Cpu, &scene, Builder::Sah)?)?;
//!
//! let view = scene.camera().unwrap().view(Size::new(32, 32)?);
//! renderer.start(&view, &Settings::new(Mode::Path))?;
//! renderer.add_samples(16)?;
//! assert_eq!(renderer.read_srgba8()?.len(), 32 * 32);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub(crate) mod conformance;
mod cpu;
mod gpu;
mod settings;

use std::fmt;

use lanepipe_device::{Error, Result};
use lanepipe_intrinsics::Streaming;
use lanepipe_raytrace_kernels::render::Job;
pub use lanepipe_raytrace_kernels::render::Mode;
use lanepipe_raytrace_kernels::render::film::Developer;
use lanepipe_scenes::{Size, Tables};
pub use lanepipe_shading::Cull;
use lanepipe_shading::math::exp2;
use lanepipe_shading::{Rgba, SceneView, ShadeMode, View, linear_to_srgb};

use self::cpu::CpuRenderer;
use self::gpu::GpuRenderer;
pub use self::settings::Settings;
use crate::{Bvh, Hit};

/// Draws pictures of one scene, on the device that its [`Bvh`] was built for.
///
/// A picture depends on the scene, the view, the [`Settings`] and the number of samples. It does
/// not depend on the device, the number of threads, or how the samples were split among calls.
pub struct Renderer<'a> {
    scene: SceneView<'a>,
    backend: Backend,
    picture: Option<Picture<'a>>,
    exposure: f32,
}

#[allow(clippy::large_enum_variant)] // There is one for a whole scene.
enum Backend {
    Cpu(CpuRenderer),
    Gpu(GpuRenderer),
}

/// The picture in progress.
#[derive(Clone, Copy)]
struct Picture<'a> {
    /// With the host's view of the scene.
    job: Job<'a>,
    backdrop: Rgba,
    samples: u32,
}

impl<'a> Renderer<'a> {
    /// The most samples in a pixel. An `f32` sum of more would begin to lose the faint ones.
    pub const MAX_SAMPLES: u32 = 1 << 16;

    /// A renderer of `tables`, which it copies to the device. `bvh` must be of the same scene.
    pub fn new(tables: &'a Tables, bvh: Bvh) -> lanepipe_scenes::Result<Self> {
        let built = match &bvh {
            Bvh::Cpu(bvh) => bvh.triangle_count(),
            Bvh::Gpu(bvh) => bvh.triangle_count(),
        };
        let given = tables.triangles().len();
        if built != given {
            let cause = format!("a BVH of {built} triangles does not fit a scene of {given}");
            return Err(Error::Invalid(cause).into());
        }
        let backend = match bvh {
            Bvh::Cpu(bvh) => Backend::Cpu(CpuRenderer::new(bvh)),
            Bvh::Gpu(bvh) => Backend::Gpu(GpuRenderer::new(tables, bvh)?),
        };
        let scene = tables.view();
        Ok(Self { scene, backend, picture: None, exposure: scene.lights.exposure })
    }

    /// Begins a new picture, with no samples. It allocates only for a larger size than ever before.
    pub fn start(&mut self, view: &View, settings: &Settings) -> Result<()> {
        let size = Size::new(view.width, view.height);
        let pixels = size.map_err(|error| Error::Invalid(error.to_string()))?.pixels();
        let job = settings.job(self.scene, view)?;
        self.picture = None;
        match &mut self.backend {
            Backend::Cpu(cpu) => cpu.clear(pixels)?,
            Backend::Gpu(gpu) => gpu.clear(pixels)?,
        }
        self.picture = Some(Picture { job, backdrop: settings.backdrop, samples: 0 });
        Ok(())
    }

    /// Adds `count` samples to every pixel, stopping at [`Self::MAX_SAMPLES`]. A card may still be
    /// at work when this returns.
    pub fn add_samples(&mut self, count: u32) -> Result<()> {
        let picture = self.picture()?;
        let samples = picture.samples..picture.samples.saturating_add(count).min(Self::MAX_SAMPLES);
        // After a failure the film holds part of the samples, and is of no use.
        self.picture = None;
        match &mut self.backend {
            Backend::Cpu(cpu) => cpu.add_samples(&picture.job, samples.clone()),
            Backend::Gpu(gpu) => gpu.add_samples(&picture.job, samples.clone())?,
        }
        self.picture = Some(Picture { samples: samples.end, ..picture });
        Ok(())
    }

    /// The samples in each pixel so far.
    pub fn samples(&self) -> u32 {
        self.picture.map_or(0, |picture| picture.samples)
    }

    /// Replaces the exposure of [`Tables::with_exposure`]. The samples so far stay good.
    pub fn set_exposure(&mut self, stops: f32) {
        self.exposure = exp2(stops) / self.scene.lights.white;
    }

    /// The picture, exposed, tone mapped and laid over the backdrop: rows of sRGB pixels from the
    /// top, each with red in its low byte.
    pub fn read_srgba8(&mut self) -> Result<Vec<u32>> {
        let developer = self.developer()?;
        match &mut self.backend {
            Backend::Cpu(cpu) => Ok(cpu.develop(&developer)),
            Backend::Gpu(gpu) => gpu.develop_and_read(developer),
        }
    }

    /// Writes what [`Self::read_srgba8`] gives into `pixels`, a view of the same GPU's memory,
    /// without waiting for it.
    pub fn write_srgba8(&self, pixels: Streaming<u32>) -> Result<()> {
        let Backend::Gpu(gpu) = &self.backend else {
            return Err(Error::Invalid("the cpu has no device memory: use `read_srgba8`".into()));
        };
        gpu.develop(self.developer()?, pixels)
    }

    /// The mean of each pixel's samples, with no exposure, tone mapping or backdrop. Alpha is the
    /// share of the pixel that is covered, and the colour is premultiplied by it.
    pub fn read_linear(&self) -> Result<Vec<Rgba>> {
        let Picture { job, samples, .. } = self.picture()?;
        let mut pixels = match &self.backend {
            Backend::Cpu(cpu) => cpu.film().to_vec(),
            Backend::Gpu(gpu) => gpu.read_film()?,
        };
        // Data is held decoded, so that sRGB bytes show it linearly.
        let is_data = job.mode == Mode::Primary
            && matches!(job.shade, ShadeMode::Normal | ShadeMode::Uv | ShadeMode::Depth);
        let samples = samples.max(1) as f32;
        for pixel in &mut pixels {
            if is_data && pixel.alpha > 0.0 {
                pixel.rgb = (pixel.rgb / pixel.alpha).map(linear_to_srgb) * pixel.alpha;
            }
            *pixel = Rgba::new(pixel.rgb / samples, pixel.alpha / samples);
        }
        Ok(pixels)
    }

    /// What the ray through each pixel's centre hits first, whatever the mode. Its `t` is depth
    /// along the view axis. It passes only where a triangle is wholly clear.
    pub fn primary_hits(&mut self) -> Result<Vec<Hit>> {
        let job = Job { mode: Mode::Primary, ..self.picture()?.job };
        match &mut self.backend {
            Backend::Cpu(cpu) => Ok(cpu.primary_hits(&job)),
            Backend::Gpu(gpu) => gpu.primary_hits(&job),
        }
    }

    fn picture(&self) -> Result<Picture<'a>> {
        self.picture.ok_or_else(|| Error::Invalid("there is no picture: call `start` first".into()))
    }

    fn developer(&self) -> Result<Developer> {
        let Picture { job, backdrop, samples } = self.picture()?;
        let (exposure, tone_mapped) = (self.exposure, job.measures_light().into());
        Ok(Developer { backdrop, samples: samples.max(1) as f32, exposure, tone_mapped })
    }
}

impl fmt::Debug for Renderer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Renderer").field("samples", &self.samples()).finish_non_exhaustive()
    }
}
