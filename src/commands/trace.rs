//! `lanepipe trace`

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::value_parser;
use glam::DVec3;
use lanepipe_device::Device;
use lanepipe_raytrace::render::{Mode, Renderer, Settings};
use lanepipe_raytrace::{Bvh, Hit, Ray};
use lanepipe_scenes::output::read_npy_rows_relative;
use lanepipe_scenes::{Scene, Size, Tables};
use lanepipe_shading::ShadeMode;

use crate::options::{
    BvhChoice, CameraArgs, CullChoice, DeviceArgs, Frame, Images, Integrator, LookArgs, OutputArgs,
    PictureFormat, SceneArgs, Shade, TurntableArgs, parse_positive,
};
use lanepipe_console::progress;

/// About this many paths are traced between two steps of the progress bar.
const PATHS_PER_STEP: usize = 1 << 21;
const DEFAULT_SAMPLES: u32 = 64;
const MAX_BOUNCES: i64 = 1024;
/// The options that make no sense for a list of rays.
const PICTURE_OPTIONS: [&str; 12] = [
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
pub struct Args {
    #[command(flatten)]
    scene: SceneArgs,
    #[command(flatten)]
    picture: PictureArgs,
    /// How the tree is built; auto weighs the build against the rays, and never takes sbvh
    #[arg(long, value_enum, default_value_t = BvhChoice::Auto)]
    bvh: BvhChoice,
    /// Trace these rays in place of a camera's: float32 or float64 [n, 8] of origin, tmin,
    /// direction, tmax. Outputs then have a row for each ray, and --depth is t
    #[arg(long, value_name = "F.npy", conflicts_with_all = PICTURE_OPTIONS)]
    rays: Option<PathBuf>,
    #[command(flatten)]
    outputs: OutputArgs,
    #[command(flatten)]
    camera: CameraArgs,
    #[command(flatten)]
    look: LookArgs,
    #[command(flatten)]
    turntable: TurntableArgs,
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
    /// Samples in each pixel [default: 1 for primary, else 64]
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
    settings.backdrop = args.look.backdrop();
    args.outputs.check(&args.turntable)?;
    let device = args.device.open()?;
    let scene = args.look.load(&args.scene)?;
    let (frames, size) = args.turntable.frames(&args.camera, &scene)?;
    args.outputs.check(&args.turntable)?;
    let tables = args.look.tables(&scene)?;
    args.device
        .run(device, |device| draw_frames(args, device, (&scene, &tables), settings, &frames, size))
}

fn draw_frames(
    args: &Args,
    device: &Device,
    (scene, tables): (&Scene, &Tables),
    settings: Settings,
    frames: &[Frame],
    size: Size,
) -> Result<()> {
    let format = args.outputs.picture_format();
    let samples = if format.is_some() { args.picture.samples() } else { 0 };
    let all_samples = frames.len() as u64 * u64::from(samples.max(1));
    let rays = size.pixels() as u64 * all_samples * args.picture.rays_per_sample();
    let mut renderer = Renderer::new(tables, args.build(device, scene, rays)?)?;

    let bar = progress(all_samples, "tracing");
    let step = (PATHS_PER_STEP / size.pixels()).max(1) as u32;
    for (done, frame) in (0..).zip(frames) {
        renderer.start(&frame.camera.view(size), &settings)?;
        while renderer.samples() < samples {
            renderer.add_samples(step.min(samples - renderer.samples()))?;
            if let Some(gpu) = device.gpu().filter(|_| !bar.is_hidden()) {
                gpu.synchronize()?;
            }
            bar.set_position(done * u64::from(samples) + u64::from(renderer.samples()));
        }
        let (mut srgba8, mut linear) = (Vec::new(), Vec::new());
        match format {
            Some(PictureFormat::Png) => srgba8 = renderer.read_srgba8()?,
            Some(PictureFormat::Exr) => linear = renderer.read_linear()?,
            None => bar.inc(1),
        }
        let hits = if args.outputs.wants_arrays() { renderer.primary_hits()? } else { Vec::new() };
        let columns = Columns::of(hits);
        let images = Images { srgba8: &srgba8, linear: &linear, ..columns.images() };
        bar.suspend(|| args.outputs.write(frame, size, &images))?;
    }
    Ok(())
}

fn trace_rays(args: &Args, path: &Path) -> Result<()> {
    let (device, scene) = (args.device.open()?, args.scene.load()?);
    let DVec3 { x, y, z } = scene.origin();
    let rows = read_npy_rows_relative(path, [x, y, z, 0.0, 0.0, 0.0, 0.0, 0.0])?;
    let rays: Vec<Ray> = rows.into_iter().map(bytemuck::cast).collect();
    if args.outputs.wants_arrays() {
        args.outputs.check(&args.turntable)?;
    }
    let hits = args.device.run(device, |device| {
        Ok(args.build(device, &scene, rays.len() as u64)?.closest(&rays)?)
    })?;
    let hit_count = hits.iter().filter(|hit| hit.is_hit()).count();
    if !args.outputs.wants_arrays() {
        return say!("{hit_count} of {} rays hit", rays.len());
    }
    args.outputs.write_list(&Columns::of(hits).images())
}

impl PictureArgs {
    fn settings(&self) -> Result<Settings> {
        ensure!(
            self.mode == Integrator::Primary || self.shade == Shade::Surface(ShadeMode::Lit),
            "--shade shows what primary rays hit: leave out --mode"
        );
        let mut settings = Settings::new(self.mode.into());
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
        self.spp.unwrap_or(if self.mode == Integrator::Primary { 1 } else { DEFAULT_SAMPLES })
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

impl Args {
    fn build(&self, device: &Device, scene: &Scene, rays: u64) -> Result<Bvh> {
        Ok(Bvh::build(device, scene, self.bvh.builder(device, scene, rays))?)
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
