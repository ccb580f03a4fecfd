//! One scene for all pipelines, as `bench intrinsics` and `bench sweep` take it.

use std::path::PathBuf;

use anyhow::Result;
use lanepipe_benches::work::{Task, Work};
use lanepipe_device::tuning::Workload;
use lanepipe_device::{Choice, Device};
use lanepipe_raster::{Options, Pipeline};
use lanepipe_raytrace::Builder;
use lanepipe_raytrace::sets::RaySet;
use lanepipe_scenes::{Size, UpAxis};
use lanepipe_voxel::{Grid, Mode};

use super::RunsArgs;
use crate::options::{CameraArgs, DeviceArgs, SceneArgs};

#[derive(clap::Args)]
pub struct Args {
    /// The scene for the pipelines
    #[arg(default_value = "builtin:showcase")]
    scene: PathBuf,
    /// Use a small image and grid, as a simulator needs. This is the default with no card
    #[arg(long)]
    quick: bool,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub(super) runs: RunsArgs,
    /// The camera for the pipelines
    #[arg(long, value_name = "F.json")]
    camera: Option<PathBuf>,
    #[command(flatten)]
    pub device: DeviceArgs,
}

/// A task whose work changes, while its scene stays loaded.
pub struct Pipelines {
    task: Task,
    grid: Grid,
}

impl Args {
    pub fn load(&self, device: &Device) -> Result<Pipelines> {
        let is_small = self.quick || device.kind() != Choice::Cuda;
        let (size, side) = if is_small { (Size::new(96, 54)?, 128) } else { (Size::FULL_HD, 1024) };
        let scene = SceneArgs::new(self.scene.clone(), UpAxis::Y).load()?;
        let wishes =
            CameraArgs { camera: self.camera.clone(), size: Some(size), ..CameraArgs::default() };
        let (camera, size) = wishes.choose(&scene)?;
        let grid = Grid::around(scene.bounds(), [side; 3])?;
        Ok(Pipelines { task: Task { scene, camera, size, work: raster(Pipeline::Binned) }, grid })
    }
}

impl Pipelines {
    pub fn work(&self, workload: Workload) -> Work {
        let rays = |set| Work::Rays { set, builder: Builder::Sah };
        match workload {
            Workload::Hybrid => raster(Pipeline::Hybrid),
            Workload::Binned => raster(Pipeline::Binned),
            Workload::Voxels => Work::Voxels { grid: self.grid, mode: Mode::Conservative },
            Workload::CameraRays => rays(RaySet::Primary),
            Workload::BounceRays => rays(RaySet::Diffuse),
        }
    }

    pub fn task(&mut self, work: Work) -> &Task {
        self.task.work = work;
        &self.task
    }
}

fn raster(pipeline: Pipeline) -> Work {
    Work::Raster { options: Options::default().pipeline(pipeline), shade: None }
}
