//! The options that say what is measured. A manifest's `run` is parsed by the same ones.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, anyhow};
use clap::Parser;
use lanepipe_benches::manifest::Entry;
use lanepipe_benches::points::Question;
use lanepipe_benches::work::{Task, Work};
use lanepipe_device::Device;
use lanepipe_raytrace::render::{Renderer, Settings};
use lanepipe_raytrace::sets::RaySet;
use lanepipe_scenes::Scene;

use crate::options::{
    BvhChoice, CameraArgs, GridArgs, Integrator, RasterArgs, SceneArgs, ShadeChoice,
};

/// One pipeline's options.
pub trait Pipeline: clap::Args {
    fn work(&self, scene: &Scene) -> Result<Work>;
}

#[derive(clap::Args)]
pub struct TaskArgs<P: Pipeline> {
    #[command(flatten)]
    pub scene: SceneArgs,
    #[command(flatten)]
    pipeline: P,
    #[command(flatten)]
    pub camera: CameraArgs,
}

#[derive(clap::Args)]
pub struct Raster {
    /// Also time a picture, shaded in this way
    #[arg(long, value_enum)]
    shade: Option<ShadeChoice>,
    #[command(flatten)]
    raster: RasterArgs,
}

#[derive(clap::Args)]
pub struct Trace {
    /// The rays: one through each pixel, four bounces from each hit, or the same four as short shadow rays
    #[arg(long, value_name = "primary|diffuse|ao", default_value = "primary")]
    set: RaySet,
    /// Time a whole picture in place of a set of rays
    #[arg(long, value_enum, conflicts_with = "set")]
    mode: Option<Integrator>,
    /// That picture's samples in each pixel
    #[arg(long, value_name = "N", default_value_t = 1, requires = "mode")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=Renderer::MAX_SAMPLES.into()))]
    spp: u32,
    /// How the tree is built; auto is sah here, since the build is timed apart
    #[arg(long, value_enum, default_value_t = BvhChoice::Auto)]
    bvh: BvhChoice,
}

#[derive(clap::Args)]
pub struct Voxelize {
    #[command(flatten)]
    grid: GridArgs,
}

#[derive(clap::Args)]
pub struct Points {
    /// What is asked of each point
    #[arg(long, value_enum, default_value_t = QuestionChoice::Closest)]
    query: QuestionChoice,
    /// How many points there are, uniform in the scene's bounds
    #[arg(long, value_name = "N", default_value_t = 1_000_000, value_parser = clap::value_parser!(u32).range(1..=1 << 26))]
    points: u32,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum QuestionChoice {
    Closest,
    Inside,
    Distance,
}

#[derive(clap::Args)]
pub struct Gradients {
    /// Take colours from a trilinear 256 x 256 texture, and not from the vertices
    #[arg(long)]
    texture: bool,
}

impl Pipeline for Gradients {
    fn work(&self, _: &Scene) -> Result<Work> {
        Ok(Work::Gradients { is_textured: self.texture })
    }
}

impl Pipeline for Points {
    fn work(&self, _: &Scene) -> Result<Work> {
        let question =
            [Question::Closest, Question::Inside, Question::Distance][self.query as usize];
        Ok(Work::Points { question, count: self.points })
    }
}

impl Pipeline for Raster {
    fn work(&self, _: &Scene) -> Result<Work> {
        Ok(Work::Raster { options: self.raster.options(), shade: self.shade.map(Into::into) })
    }
}

impl Pipeline for Trace {
    fn work(&self, scene: &Scene) -> Result<Work> {
        let builder = self.bvh.builder(&Device::Cpu, scene, u64::MAX);
        Ok(match self.mode {
            Some(mode) => {
                Work::Picture { settings: Settings::new(mode.into()), samples: self.spp, builder }
            }
            None => Work::Rays { set: self.set, builder },
        })
    }
}

impl Pipeline for Voxelize {
    fn work(&self, scene: &Scene) -> Result<Work> {
        Ok(Work::Voxels { grid: self.grid.grid(scene)?, mode: self.grid.mode() })
    }
}

impl<P: Pipeline> TaskArgs<P> {
    pub fn load(&self) -> Result<Task> {
        let scene = self.scene.load()?;
        let (camera, size) = self.camera.choose(&scene)?;
        Ok(Task { work: self.pipeline.work(&scene)?, scene, camera, size })
    }
}

/// A manifest's entry, parsed.
#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true, disable_help_subcommand = true)]
pub enum Parsed {
    Raster(TaskArgs<Raster>),
    Trace(TaskArgs<Trace>),
    Voxelize(TaskArgs<Voxelize>),
    Points(TaskArgs<Points>),
    Gradients(TaskArgs<Gradients>),
}

impl Parsed {
    pub fn new(entry: &Entry) -> Result<Self> {
        let mut words: Vec<OsString> = entry.run.split_whitespace().map(Into::into).collect();
        words.extend(
            entry.camera().into_iter().flat_map(|camera| ["--camera".into(), camera.into()]),
        );
        words.extend(["--".into(), entry.scene().into()]);
        Self::try_parse_from(words).map_err(|error| {
            let text = error.to_string();
            let cause = text.lines().next().unwrap_or_default().trim_start_matches("error: ");
            anyhow!(
                "run = {:?} is not raster, trace, voxelize, points or gradients with its options: {cause}",
                entry.run
            )
        })
    }

    pub fn camera_file(&self) -> Option<&Path> {
        match self {
            Self::Raster(args) => args.camera.camera.as_deref(),
            Self::Trace(args) => args.camera.camera.as_deref(),
            Self::Voxelize(args) => args.camera.camera.as_deref(),
            Self::Points(args) => args.camera.camera.as_deref(),
            Self::Gradients(args) => args.camera.camera.as_deref(),
        }
    }

    pub fn load(&self) -> Result<Task> {
        match self {
            Self::Raster(args) => args.load(),
            Self::Trace(args) => args.load(),
            Self::Voxelize(args) => args.load(),
            Self::Points(args) => args.load(),
            Self::Gradients(args) => args.load(),
        }
    }
}
