//! `lanepipe verify`

mod evidence;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use lanepipe_benches::EmuArgs;
use lanepipe_device::conformance::{Case, Effort, Failure, Mismatch, require};
use lanepipe_device::{Choice, Device, Gpu, has_driver};
use lanepipe_raster::conformance::inputs::Shot;
use lanepipe_raster::{Options, Outputs, Rasterizer};
use lanepipe_raytrace::render::{Mode, Settings};
use lanepipe_scenes::{Lighting, Scene, Size, Tables, UpAxis};

use crate::options::{CameraArgs, DeviceName, SceneArgs};
use lanepipe_console::printable;

const SUITE: [(&str, &[Case]); 6] = [
    ("toolkit", lanepipe_operations::CASES),
    ("primitives", lanepipe_primitives::conformance::CASES),
    ("raster", lanepipe_raster::conformance::CASES),
    ("rays", lanepipe_raytrace::conformance::CASES),
    ("voxels", lanepipe_voxel::conformance::CASES),
    ("gradients", lanepipe_gradients::conformance::CASES),
];

#[derive(clap::Args)]
#[command(mut_arg("size", |size| size.help("The scene's image size [default: the camera file's, else 1920x1080, or 640x360 on emu]")))]
pub struct Args {
    /// A scene to draw, trace and voxelize on both devices [default: the conformance suite]
    scene: Option<PathBuf>,
    /// The device to check against cpu; auto takes cuda, or else emu
    #[arg(long, value_name = "auto|cuda|emu", default_value = "auto")]
    device: DeviceName,
    /// Use small inputs, as a simulator needs. This is the default on emu
    #[arg(long)]
    quick: bool,
    /// Use large inputs, also on emu
    #[arg(long, conflicts_with = "quick")]
    full: bool,
    /// Run only the checks whose names contain this
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
    #[command(flatten)]
    emu: EmuArgs,
    /// The scene's up axis
    #[arg(long, value_name = "y|z", default_value = "y")]
    up: UpAxis,
    /// Pose the scene by one of its animations
    #[arg(long, value_name = "NAME", requires = "scene")]
    animation: Option<String>,
    /// The time in that animation
    #[arg(long, value_name = "SECONDS", requires = "scene")]
    time: Option<f32>,
    #[command(flatten)]
    camera: CameraArgs,
}

struct Tally {
    gpu: Gpu,
    only: String,
    passed: u32,
    failed: u32,
    skipped: u32,
    /// Those that came after the card's context was lost.
    not_run: u32,
    has_evidence: bool,
}

pub fn run(args: Args) -> Result<()> {
    let gpu = open(&args)?;
    let is_quick = args.quick || gpu.kind() == Choice::Emu && !args.full;
    let effort = if is_quick { Effort::Quick } else { Effort::Full };
    let mut tally = Tally::new(gpu.clone(), args.only.clone().unwrap_or_default());
    say!("{} against {}", Device::Gpu(gpu.clone()), Device::Cpu)?;
    match &args.scene {
        Some(scene) => {
            let (animation, time) = (args.animation.clone(), args.time);
            let scene =
                SceneArgs { animation, time, ..SceneArgs::new(scene.clone(), args.up) }.load()?;
            let usual = if is_quick { Size::new(640, 360)? } else { Size::FULL_HD };
            let (camera, size) = args.camera.choose_for(&scene, false, usual)?;
            check_scene(&mut tally, &gpu, effort, &scene, Shot { camera, size })?;
        }
        None => check_suite(&mut tally, &gpu, effort)?,
    }
    let Tally { passed, failed, skipped, not_run, only, .. } = tally;
    ensure!(passed + failed + skipped > 0, "--only: no check's name contains {only:?}");
    let unchecked = lanepipe_device::unchecked_kernels();
    if !unchecked.is_empty() && only.is_empty() && args.scene.is_none() {
        note!("these kernels did not run under the checks: {}", unchecked.join(", "));
    }
    if not_run > 0 {
        say!("skipped  the {not_run} later checks: they cannot run after that error")?;
    }
    say!("{passed} passed, {failed} failed, {} skipped", skipped + not_run)?;
    ensure!(failed == 0, "{} does not conform", gpu.kind());
    Ok(())
}

fn open(Args { device, emu, .. }: &Args) -> Result<Gpu> {
    ensure!(
        device.kind() != Choice::Cpu,
        "--device cpu: the cpu is what the others are checked against; use emu or cuda"
    );
    Ok(match (emu.open(device.kind())?, device.kind()) {
        (Some(emu), _) => emu,
        (None, Choice::Cuda) => device.open_card()?,
        (None, Choice::Auto) => Gpu::cuda().unwrap_or_else(|error| {
            if has_driver() {
                note!("{error}");
            }
            Gpu::emu()
        }),
        _ => Gpu::emu(),
    })
}

fn check_suite(tally: &mut Tally, gpu: &Gpu, effort: Effort) -> Result<()> {
    let is_card = gpu.kind() == Choice::Cuda;
    for case in lanepipe_operations::CARD_CASES {
        let name = format!("toolkit: {}", case.name);
        if is_card {
            tally.check(&name, || (case.run)(gpu, effort))?;
        } else {
            tally.skip(&name, "it needs a card")?;
        }
    }
    let (name, own) = ("toolkit: peer access and copies", gpu.ordinal());
    let peers = own.and_then(|own| Some(lanepipe_device::cards().ok()?.swap_remove(own).peers));
    match peers.unwrap_or_default().first() {
        Some(&peer) => {
            tally.check(name, || lanepipe_operations::peers(gpu, &Gpu::cuda_at(peer)?, effort))?
        }
        None => tally.skip(name, "it needs two cards that are peers")?,
    }
    for (group, cases) in SUITE {
        for case in cases {
            tally.check(&format!("{group}: {}", case.name), || (case.run)(gpu, effort))?;
        }
    }
    let name = "interop: a frame read back through GL";
    if !is_card || !name.contains(&tally.only) {
        return tally.skip(name, "it needs a card");
    }
    #[cfg(feature = "viewer")]
    return match lanepipe_viewer::gl::interop::Interop::open(gpu) {
        Ok(interop) => tally.check(name, || interop.check()),
        Err(error) => tally.skip(name, &format!("{error:#}")),
    };
    #[cfg(not(feature = "viewer"))]
    tally.skip(name, "this build lacks the `viewer` feature")
}

fn check_scene(
    tally: &mut Tally,
    gpu: &Gpu,
    effort: Effort,
    scene: &Scene,
    shot: Shot,
) -> Result<()> {
    let tables = Tables::new(scene)?;
    let options = Options::default().outputs(Outputs::IDS | Outputs::DEPTH | Outputs::COLOR);
    tally.check("raster: both pipelines", || {
        lanepipe_raster::conformance::compare(gpu, &tables, shot, options).map(drop)
    })?;
    tally.check("raster: repeated frames", || {
        let mut rasterizer = Rasterizer::new(&gpu.clone().into(), &tables)?;
        let first = rasterizer.draw(&shot.view(), &options)?.clone();
        (0..effort.pick(1, 1000)).try_for_each(|_| {
            let again = rasterizer.draw(&shot.view(), &options)?;
            let is_same = (&again.ids, &again.depth, &again.color)
                == (&first.ids, &first.depth, &first.color);
            require(is_same, "a frame differs from the first")
        })
    })?;
    // Paths cost far more than pixels.
    let smaller = |side: u32| side.div_ceil(effort.pick(4, 1));
    let size = Size::new(smaller(shot.size.width()), smaller(shot.size.height()))?;
    tally.check("rays: primary rays and paths", || {
        let settings = [Mode::Primary, Mode::Path].map(Settings::new);
        lanepipe_raytrace::conformance::compare_pictures(
            gpu,
            scene,
            Lighting::Auto,
            (shot.camera, size),
            &settings,
        )
    })?;
    tally.check("rays: point queries", || {
        lanepipe_raytrace::conformance::compare_points(
            gpu,
            "the scene",
            scene,
            effort.pick(1000, 100_000),
        )
    })?;
    let name = "voxels: every mode";
    if scene.bounds().diagonal() == 0.0 {
        return tally.skip(name, "the scene has no extent");
    }
    tally.check(name, || {
        lanepipe_voxel::conformance::compare_scene(gpu, scene, effort.pick(96, 512))
    })
}

impl Tally {
    fn new(gpu: Gpu, only: String) -> Self {
        Self { gpu, only, passed: 0, failed: 0, skipped: 0, not_run: 0, has_evidence: false }
    }

    fn check(&mut self, name: &str, run: impl FnOnce() -> Result<(), Failure>) -> Result<()> {
        if !name.contains(&self.only) {
            return Ok(());
        }
        if self.gpu.is_lost() {
            self.not_run += 1;
            return Ok(());
        }
        let start = Instant::now();
        let Err(failure) = run() else {
            self.passed += 1;
            return say!("ok       {name} ({:.1} s)", start.elapsed().as_secs_f32());
        };
        self.failed += 1;
        say!("FAILED   {name}: {}", printable(&failure.to_string()))?;
        let mismatch = failure
            .downcast_ref::<Mismatch>()
            .filter(|it| it.replay.is_some() && !self.has_evidence);
        if let Some(mismatch) = mismatch {
            self.has_evidence = true;
            match evidence::write(mismatch) {
                Ok(lines) => lines.iter().try_for_each(|line| say!("         {line}"))?,
                Err(error) => warning!("{error:#}"),
            }
        }
        Ok(())
    }

    fn skip(&mut self, name: &str, why: &str) -> Result<()> {
        if name.contains(&self.only) && self.gpu.is_lost() {
            self.not_run += 1;
        } else if name.contains(&self.only) {
            self.skipped += 1;
            say!("skipped  {name}: {why}")?;
        }
        Ok(())
    }
}
