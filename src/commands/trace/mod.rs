//! `lanepipe trace`

mod pictures;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::value_parser;

use lanepipe_raytrace::render::{Mode, Renderer, Settings};
use lanepipe_raytrace::{Bvh, Hit, Ray};

use lanepipe_scenes::output::read_npy_rays;
use lanepipe_shading::{Rgba, ShadeMode};

use crate::options::{
    BvhChoice, CameraArgs, CullChoice, DeviceArgs, FrameArgs, Images, Integrator, LookArgs,
    OutputArgs, PictureFormat, SceneArgs, Sequence, Shade, ViewArgs, parse_positive, side_by_side,
    with_many_views,
};

const DEFAULT_SAMPLES: u32 = 64;
const MAX_BOUNCES: i64 = 1024;
/// The options that make no sense for a list of rays.
const PICTURE_OPTIONS: [&str; 19] = [
    "views",
    "poses",
    "resume",
    "ground",
    "normals",
    "positions",
    "albedo",
    "cull",
    "mode",
    "shade",
    "spp",
    "camera",
    "size",
    "eye",
    "target",
    "fov",
    "frames",
    "output",
    "environment",
];

#[derive(clap::Args)]
#[command(mut_args(with_many_views))]
pub struct Args {
    #[command(flatten)]
    scene: SceneArgs,
    #[command(flatten)]
    picture: PictureArgs,
    /// How the tree is built; auto weighs the build against the rays, and never takes sbvh
    #[arg(long, value_enum, default_value_t = BvhChoice::Auto)]
    bvh: BvhChoice,
    /// Trace these rays in place of a camera's: float32 or float64 [..., 8] of origin, tmin,
    /// direction, tmax, or [..., 6] of origin, direction. Outputs take their shape, and --depth is t
    #[arg(long, value_name = "F.npy", conflicts_with_all = PICTURE_OPTIONS)]
    rays: Option<PathBuf>,
    #[command(flatten)]
    outputs: OutputArgs,
    #[command(flatten)]
    camera: CameraArgs,
    #[command(flatten)]
    look: LookArgs,
    #[command(flatten)]
    frames: FrameArgs,
    #[command(flatten)]
    views: ViewArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

#[derive(clap::Args)]
struct PictureArgs {
    /// How the picture is made
    #[arg(long, value_enum, default_value_t = Integrator::Primary)]
    mode: Integrator,
    /// What --mode primary shows; steps is a heat map of the traversal's work
    #[arg(long, default_value = "lit", value_parser = Shade::parser("steps"))]
    shade: Shade,
    /// Samples in each pixel [default: 1 for primary with no --ground, else 64]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=Renderer::MAX_SAMPLES.into()))]
    spp: Option<u32>,
    /// How often a path may scatter; 1 is direct light alone
    #[arg(long, value_name = "N", default_value_t = Settings::default().bounces)]
    #[arg(value_parser = value_parser!(u32).range(..=MAX_BOUNCES))]
    bounces: u32,
    /// Limit a sample's indirect light to this many times white: fewer specks, but darker
    #[arg(long, value_name = "LEVEL", value_parser = parse_positive, allow_negative_numbers = true)]
    clamp: Option<f32>,
    /// How far ambient occlusion looks [default: a tenth of the scene's diagonal]
    #[arg(long, value_name = "LENGTH", value_parser = parse_positive, allow_negative_numbers = true)]
    ao_distance: Option<f32>,
    /// The faces that the camera does not see; they still cast shadows
    #[arg(long, value_enum, default_value_t = CullChoice::None)]
    cull: CullChoice,
    /// Put a soft shadow under the model, on a floor that is not seen
    #[arg(long)]
    ground: bool,
    /// Picks the noise
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u32,
}

pub fn run(args: Args) -> Result<()> {
    match &args.rays {
        Some(path) => trace_rays(&args, path),
        None => draw(&args),
    }
}

fn draw(args: &Args) -> Result<()> {
    let mut settings = args.picture.settings()?;
    let is_exr = args.outputs.picture_format() == Some(PictureFormat::Exr);
    settings.backdrop = if is_exr { Rgba::default() } else { args.look.backdrop() };
    (settings.hides_environment, settings.tone_map) =
        (args.look.hides_environment(), args.outputs.tone_map());
    args.outputs.check(&args.frames.first())?;
    let devices = args.device.open_all()?;
    let scene = args.look.load(&args.scene)?;
    let mut sequence =
        Sequence::new((&args.frames, &args.views), &args.scene, &args.camera, &scene)?;
    let poses = sequence.prepare(&args.outputs, &args.views)?;
    let tables = args.look.tables(&scene)?;
    args.device.run_all(&devices, |devices| {
        pictures::draw(args, devices, (&scene, &tables), &sequence, settings)
    })?;
    Ok(poses.commit()?)
}

fn trace_rays(args: &Args, path: &Path) -> Result<()> {
    let (devices, scene) = (args.device.open_all()?, args.scene.load()?);
    let (shape, rows) = read_npy_rays(path, scene.origin())?;
    let rays: Vec<Ray> = rows.into_iter().map(bytemuck::cast).collect();
    if args.outputs.wants_arrays() {
        args.outputs.check(&args.frames.first())?;
    }
    let hits = args.device.run_all(&devices, |devices| {
        let mut hits = vec![Hit::MISS; rays.len()];
        let len = rays.len().div_ceil(devices.len()).max(1);
        side_by_side(
            devices.iter().zip(rays.chunks(len).zip(hits.chunks_mut(len))),
            |(device, (part, hits))| {
                let builder = args.bvh.builder(device, &scene, rays.len() as u64);
                Ok(Bvh::build(device, &scene, builder)?.cast(part, hits)?)
            },
        )?;
        Ok(hits)
    })?;
    let hit_count = hits.iter().filter(|hit| hit.is_hit()).count();
    if !args.outputs.wants_arrays() {
        return say!("{hit_count} of {} rays hit", rays.len());
    }
    args.outputs.write_list(&scene, &shape, &Columns::of(hits).images())
}

impl PictureArgs {
    fn settings(&self) -> Result<Settings> {
        ensure!(
            self.mode == Integrator::Primary || self.shade == Shade::Surface(ShadeMode::Lit),
            "--shade shows what primary rays hit: leave out --mode"
        );
        let mut settings = Settings::new(self.mode.into());
        settings.ground = self.ground;
        match self.shade {
            Shade::Surface(shade) => settings.shade = shade,
            Shade::Heat => settings.mode = Mode::Steps,
        }
        (settings.bounces, settings.seed, settings.cull) =
            (self.bounces, self.seed, self.cull.into());
        (settings.clamp, settings.occlusion_distance) = (self.clamp, self.ao_distance);
        Ok(settings)
    }

    fn samples(&self) -> u32 {
        self.spp.unwrap_or(if self.mode == Integrator::Primary && !self.ground {
            1
        } else {
            DEFAULT_SAMPLES
        })
    }

    /// A guess, for the choice of a builder.
    fn rays_per_sample(&self) -> u64 {
        match self.mode {
            Integrator::Primary => 1,
            Integrator::Ao => 2,
            Integrator::Path => 6,
        }
    }
}

/// Hits, split into the arrays that they are saved as.
struct Columns {
    ids: Vec<u32>,
    depth: Vec<f32>,
    barycentrics: Vec<[f32; 2]>,
}

impl Columns {
    fn of(hits: Vec<Hit>) -> Self {
        Self {
            ids: hits.iter().map(|hit| hit.id).collect(),
            depth: hits.iter().map(|hit| hit.t).collect(),
            barycentrics: hits.iter().map(|hit| [hit.u, hit.v]).collect(),
        }
    }

    fn images(&self) -> Images<'_> {
        let Self { ids, depth, barycentrics } = self;
        Images { ids, depth, barycentrics, ..Images::default() }
    }
}
