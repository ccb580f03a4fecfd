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
mod share;

use std::fmt;

use lanepipe_device::{ArrayMut, Error, Result};
use lanepipe_intrinsics::Streaming;
use lanepipe_raytrace_kernels::render::Job;
pub use lanepipe_raytrace_kernels::render::Mode;
use lanepipe_raytrace_kernels::render::film::Developer;
use lanepipe_scenes::{Geometry, Size, Tables};
pub use lanepipe_shading::Cull;
use lanepipe_shading::math::{exp2, saturate};
use lanepipe_shading::{Rgba, ShadeMode, ToneMap, View, linear_to_srgb};

use self::cpu::CpuRenderer;
use self::gpu::GpuRenderer;
pub use self::settings::Settings;
#[doc(hidden)]
pub use self::share::Share;
use crate::{Bvh, Hit};

/// Draws pictures of one scene, on the device that its [`Bvh`] was built for.
///
/// A picture depends on the scene, the view, the [`Settings`] and the number of samples. It does
/// not depend on the device, the number of threads, or how the samples were split among calls.
pub struct Renderer<'a> {
    geometry: Geometry<'a>,
    bvh: Bvh,
    backend: Backend,
    picture: Option<Picture>,
    exposure: f32,
}

#[allow(clippy::large_enum_variant)] // There is one for a whole scene.
enum Backend {
    Cpu(CpuRenderer),
    Gpu(GpuRenderer),
}

/// The picture in progress.
#[derive(Clone, Copy)]
struct Picture {
    view: View,
    settings: Settings,
    samples: u32,
}

impl<'a> Renderer<'a> {
    /// The most samples in a pixel. An `f32` sum of more would begin to lose the faint ones.
    pub const MAX_SAMPLES: u32 = 1 << 16;

    /// A renderer of `tables`, which it copies to the device. `bvh` must be of the same scene.
    pub fn new(tables: &'a Tables, bvh: Bvh) -> lanepipe_scenes::Result<Self> {
        Self::of(&tables.geometry().on(&bvh.device())?, bvh)
    }

    /// A renderer of `geometry`, whose memory it shares. `bvh` must be of the same geometry.
    pub fn of(geometry: &Geometry<'a>, mut bvh: Bvh) -> lanepipe_scenes::Result<Self> {
        geometry.check_device(&bvh.device(), "BVH")?;
        let (built, given) = (bvh.triangle_count(), geometry.triangle_count());
        if built != given {
            let cause = format!("a BVH of {built} triangles does not fit a scene of {given}");
            return Err(Error::Invalid(cause).into());
        }
        let backend = match &mut bvh {
            Bvh::Cpu(_) => Backend::Cpu(CpuRenderer::default()),
            Bvh::Gpu(bvh) => {
                bvh.share(geometry)?;
                Backend::Gpu(GpuRenderer::new(bvh.gpu())?)
            }
        };
        let exposure = geometry.view().lights.exposure;
        Ok(Self { geometry: geometry.clone(), bvh, backend, picture: None, exposure })
    }

    /// Goes on with `moved`, which has as many triangles, and [fits](Bvh::fit) the tree to it. The
    /// picture in progress ends.
    pub fn set_geometry(&mut self, moved: &Geometry<'a>) -> lanepipe_scenes::Result<()> {
        moved.check_device(self.geometry.device(), "renderer")?;
        self.bvh.fit(moved)?;
        (self.geometry, self.picture) = (moved.clone(), None);
        Ok(())
    }

    /// Its tree, for rays of your own.
    pub fn bvh(&self) -> &Bvh {
        &self.bvh
    }

    /// Lets a GPU leave out the rows of other shares.
    #[doc(hidden)]
    pub fn set_share(&mut self, share: Share) {
        if let Backend::Gpu(gpu) = &mut self.backend {
            gpu.share = share;
        }
    }

    /// Begins a new picture, with no samples. It allocates only for a larger size than ever before.
    pub fn start(&mut self, view: &View, settings: &Settings) -> Result<()> {
        let size = Size::new(view.width, view.height);
        let pixels = size.map_err(|error| Error::Invalid(error.to_string()))?.pixels();
        settings.job(&self.geometry, view)?;
        self.picture = None;
        match &mut self.backend {
            Backend::Cpu(cpu) => cpu.clear(pixels)?,
            Backend::Gpu(gpu) => gpu.clear(pixels)?,
        }
        self.picture = Some(Picture { view: *view, settings: *settings, samples: 0 });
        Ok(())
    }

    /// Adds `count` samples to every pixel, stopping at [`Self::MAX_SAMPLES`]. A card may still be
    /// at work when this returns.
    pub fn add_samples(&mut self, count: u32) -> Result<()> {
        let picture = self.picture()?;
        let samples = picture.samples..picture.samples.saturating_add(count).min(Self::MAX_SAMPLES);
        // After a failure the film holds part of the samples, and is of no use.
        self.picture = None;
        let job = picture.settings.job(&self.geometry, &picture.view)?;
        match (&mut self.backend, &self.bvh) {
            (Backend::Cpu(cpu), Bvh::Cpu(bvh)) => cpu.add_samples(bvh, &job, samples.clone()),
            (Backend::Gpu(gpu), Bvh::Gpu(bvh)) => gpu.add_samples(bvh, &job, samples.clone())?,
            _ => unreachable!("the tree's device chose the back end"),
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
        self.exposure = exp2(stops) / self.geometry.view().lights.white;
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

    /// Draws each of `views` with this many samples, and puts what [`Self::read_srgba8`] gives for it
    /// into `pixels`, one picture after another. On a GPU the host does not wait between views.
    pub fn draw_views<'b>(
        &mut self,
        views: &[View],
        settings: &Settings,
        samples: u32,
        pixels: impl Into<ArrayMut<'b, u32>>,
    ) -> Result<()> {
        let (mut pixels, device) = (pixels.into(), self.bvh.device());
        let len = |view: &View| view.width as usize * view.height as usize;
        pixels.check("pixels", &device, views.iter().map(len).sum())?;
        let (mut staging, mut first) = (device.gpu().map(|gpu| gpu.alloc(0)).transpose()?, 0);
        for view in views {
            self.start(view, settings)?;
            self.add_samples(samples)?;
            match &mut staging {
                Some(staging) => self.write_srgba8(
                    pixels.staged(staging)?.view_mut().slice(first as u32, len(view) as u32),
                )?,
                None => {
                    pixels.on_host()[first..][..len(view)].copy_from_slice(&self.read_srgba8()?)
                }
            }
            first += len(view);
        }
        staging.map_or(Ok(()), |staging| pixels.fetch(&staging))
    }

    /// The mean of each pixel's samples, with no exposure or tone mapping. Alpha is the share of the
    /// pixel that is covered, and the colour is premultiplied by it. An opaque backdrop shows only through
    /// a path's glass.
    pub fn read_linear(&self) -> Result<Vec<Rgba>> {
        let Picture { settings, samples, .. } = self.picture()?;
        let mut pixels = match &self.backend {
            Backend::Cpu(cpu) => cpu.film().to_vec(),
            Backend::Gpu(gpu) => gpu.read_film()?,
        };
        // Data is held decoded, so that sRGB bytes show it linearly.
        let is_data = settings.mode == Mode::Primary
            && matches!(settings.shade, ShadeMode::Normal | ShadeMode::Uv | ShadeMode::Depth);
        let samples = samples.max(1) as f32;
        for pixel in &mut pixels {
            if is_data && pixel.alpha > 0.0 {
                pixel.rgb = (pixel.rgb / pixel.alpha).map(linear_to_srgb) * pixel.alpha;
            }
            *pixel = Rgba::new(pixel.rgb / samples, saturate(pixel.alpha / samples));
        }
        Ok(pixels)
    }

    /// What the ray through each pixel's centre hits first, whatever the mode. Its `t` is depth
    /// along the view axis. It passes only where a triangle is wholly clear.
    pub fn primary_hits(&mut self) -> Result<Vec<Hit>> {
        let Picture { view, settings, .. } = self.picture()?;
        let job = Job { mode: Mode::Primary, ..settings.job(&self.geometry, &view)? };
        match (&mut self.backend, &self.bvh) {
            (Backend::Cpu(cpu), Bvh::Cpu(bvh)) => Ok(cpu.primary_hits(bvh, &job)),
            (Backend::Gpu(gpu), Bvh::Gpu(bvh)) => gpu.primary_hits(bvh, &job),
            _ => unreachable!("the tree's device chose the back end"),
        }
    }

    fn picture(&self) -> Result<Picture> {
        self.picture.ok_or_else(|| Error::Invalid("there is no picture: call `start` first".into()))
    }

    fn developer(&self) -> Result<Developer> {
        let Picture { view, settings, samples } = self.picture()?;
        let (job, backdrop) = (settings.job(&self.geometry, &view)?, settings.backdrop);
        let has_glass = self.geometry.materials().iter().any(|it| it.transmission > 0.0);
        Ok(Developer {
            backdrop,
            samples: samples.max(1) as f32,
            exposure: self.exposure,
            measures_light: job.measures_light().into(),
            tone_mapped: (job.measures_light() && settings.tone_map == ToneMap::Neutral).into(),
            has_highlights: (has_glass && !job.shows_environment && job.mode == Mode::Path).into(),
        })
    }
}

impl fmt::Debug for Renderer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Renderer").field("samples", &self.samples()).finish_non_exhaustive()
    }
}
