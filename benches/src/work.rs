//! The pieces of work that are measured. Their inputs lie on the device, and their results stay there.

use anyhow::Result;
use lanepipe_device::{Buffer, Device, profile};
use lanepipe_intrinsics::ReadOnly;
use lanepipe_raster::{GpuRasterizer, Options, Outputs, Rasterizer, StandardShader};
use lanepipe_raytrace::render::{Renderer, Settings};
use lanepipe_raytrace::sets::RaySet;
use lanepipe_raytrace::{Builder, Bvh, Hit, Query, Ray};
use lanepipe_scenes::{Camera, Geometry, Scene, Size, Tables};
use lanepipe_shading::{BACKDROP, ShadeMode, View};
use lanepipe_voxel::{Grid, Mode, Voxelizer};

use crate::outcome::Outcome;
use crate::points::{self, Question};

/// A scene, a camera, and what to do with them.
pub struct Task {
    pub scene: Scene,
    pub camera: Camera,
    pub size: Size,
    pub work: Work,
}

#[derive(Clone, Copy, Debug)]
pub enum Work {
    /// Ids and depth, and a picture if there is a way to shade it.
    Raster {
        options: Options,
        shade: Option<ShadeMode>,
    },
    Rays {
        set: RaySet,
        builder: Builder,
    },
    Picture {
        settings: Settings,
        samples: u32,
        builder: Builder,
    },
    Voxels {
        grid: Grid,
        mode: Mode,
    },
    Points {
        question: Question,
        count: u32,
    },
    Gradients {
        is_textured: bool,
    },
}

/// A task that is ready to run on one device.
pub trait Job {
    /// The part that is timed. Nothing but memory carries over from one run to the next.
    fn run(&mut self) -> Result<()>;
    /// Runs it, and brings the result to the host.
    fn outcome(&mut self) -> Result<Outcome>;
}

impl Task {
    /// The builder of its tree, if it has one.
    pub fn builder(&self) -> Option<Builder> {
        match self.work {
            Work::Rays { builder, .. } | Work::Picture { builder, .. } => Some(builder),
            _ => None,
        }
    }

    /// Sets it up on `device`, and lends it to `use_job`.
    pub fn with_job<R>(
        &self,
        device: &Device,
        use_job: impl FnOnce(&mut dyn Job) -> Result<R>,
    ) -> Result<R> {
        let (scene, size, view) = (&self.scene, self.size, self.camera.view(self.size));
        let tables = Tables::new(scene)?;
        let geometry = || tables.geometry().on(device);
        match self.work {
            Work::Raster { options, shade } => {
                let picture = if shade.is_some() { Outputs::COLOR } else { Outputs::empty() };
                let options = options.outputs(Outputs::IDS | Outputs::DEPTH | picture);
                let shader = StandardShader::new(shade.unwrap_or(ShadeMode::Lit), BACKDROP);
                let engine = match device.gpu() {
                    None => Engine::Cpu(Rasterizer::new(device, &tables)?),
                    Some(gpu) => Engine::Gpu(GpuRasterizer::new(gpu)?, geometry()?),
                };
                use_job(&mut RasterJob { engine, shader, view, options })
            }
            Work::Rays { set, builder } => {
                let bvh = Bvh::build(device, scene, builder)?;
                let rays = set.rays(&bvh, scene, &view)?;
                if set.is_any_hit() {
                    use_job(&mut RaysJob::<u32>::new(bvh, set, rays, size)?)
                } else {
                    use_job(&mut RaysJob::<Hit>::new(bvh, set, rays, size)?)
                }
            }
            Work::Picture { settings, samples, builder } => {
                let renderer = Renderer::new(&tables, Bvh::build(device, scene, builder)?)?;
                use_job(&mut PictureJob { renderer, view, size, settings, samples })
            }
            Work::Points { question, count } => {
                use_job(&mut *points::job(device, scene, question, count)?)
            }
            Work::Gradients { is_textured } => {
                use_job(&mut *crate::gradients::job(device, scene, &view, is_textured)?)
            }
            Work::Voxels { grid, mode } => {
                let voxelizer = Voxelizer::new(device)?;
                use_job(&mut VoxelsJob { voxelizer, scene: geometry()?, grid, mode })
            }
        }
    }
}

#[allow(clippy::large_enum_variant)] // There is one for a whole task.
enum Engine<'a> {
    Cpu(Rasterizer<'a>),
    Gpu(GpuRasterizer, Geometry<'a>),
}

struct RasterJob<'a> {
    engine: Engine<'a>,
    shader: StandardShader,
    view: View,
    options: Options,
}

impl Job for RasterJob<'_> {
    fn run(&mut self) -> Result<()> {
        let Self { engine, shader, view, options } = self;
        Ok(match engine {
            Engine::Cpu(rasterizer) => rasterizer.draw_with(shader, view, options).map(drop),
            Engine::Gpu(rasterizer, scene) => {
                rasterizer.draw_to(scene, shader, view, options, None).map(drop)
            }
        }?)
    }

    fn outcome(&mut self) -> Result<Outcome> {
        let Self { engine, shader, view, options } = self;
        Ok(match engine {
            Engine::Cpu(rasterizer) => {
                Outcome::of_frame(rasterizer.draw_with(shader, view, options)?)
            }
            Engine::Gpu(rasterizer, scene) => {
                Outcome::of_frame(&rasterizer.draw_to(scene, shader, view, options, None)?.read()?)
            }
        })
    }
}

struct RaysJob<A> {
    bvh: Bvh,
    set: RaySet,
    size: Size,
    rays: Vec<Ray>,
    answers: Vec<A>,
    on_device: Option<(Buffer<Ray>, Buffer<A>)>,
}

impl<A: Query> RaysJob<A> {
    fn new(bvh: Bvh, set: RaySet, rays: Vec<Ray>, size: Size) -> Result<Self> {
        let on_device = match &bvh {
            Bvh::Cpu(_) => None,
            Bvh::Gpu(bvh) => Some((bvh.gpu().upload(&rays)?, bvh.gpu().alloc(rays.len())?)),
        };
        Ok(Self { bvh, set, size, answers: vec![A::zeroed(); rays.len()], rays, on_device })
    }
}

impl<A: Query> Job for RaysJob<A> {
    fn run(&mut self) -> Result<()> {
        match (&self.bvh, &mut self.on_device) {
            (Bvh::Cpu(bvh), _) => bvh.answer(&self.rays, &mut self.answers),
            (Bvh::Gpu(bvh), Some((rays, answers))) => {
                profile::stage("trace");
                bvh.launch(
                    self.set.coherence(),
                    rays.view(),
                    ReadOnly::empty(),
                    answers.view_mut(),
                )?;
            }
            (Bvh::Gpu(_), None) => unreachable!("`new` uploads the rays of a GPU's tree"),
        }
        Ok(())
    }

    fn outcome(&mut self) -> Result<Outcome> {
        self.run()?;
        if let Some((_, answers)) = &self.on_device {
            answers.read_into(0, &mut self.answers)?;
        }
        let words = bytemuck::cast_slice(&self.answers);
        Ok(Outcome::of_rays(self.set, self.size, words))
    }
}

struct PictureJob<'a> {
    renderer: Renderer<'a>,
    view: View,
    size: Size,
    settings: Settings,
    samples: u32,
}

impl Job for PictureJob<'_> {
    fn run(&mut self) -> Result<()> {
        self.renderer.start(&self.view, &self.settings)?;
        Ok(self.renderer.add_samples(self.samples)?)
    }

    fn outcome(&mut self) -> Result<Outcome> {
        self.run()?;
        Ok(Outcome::of_picture(
            self.size,
            &self.renderer.read_linear()?,
            &self.renderer.read_srgba8()?,
        ))
    }
}

struct VoxelsJob<'a> {
    voxelizer: Voxelizer,
    scene: Geometry<'a>,
    grid: Grid,
    mode: Mode,
}

impl Job for VoxelsJob<'_> {
    fn run(&mut self) -> Result<()> {
        self.voxelizer.occupancy_on_device(&self.scene, &self.grid, self.mode)?;
        Ok(())
    }

    fn outcome(&mut self) -> Result<Outcome> {
        Ok(Outcome::of_voxels(&self.voxelizer.occupancy(&self.scene, &self.grid, self.mode)?))
    }
}
