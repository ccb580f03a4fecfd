//! `lanepipe bench intrinsics`

use std::path::PathBuf;

use anyhow::Result;
use lanepipe_benches::ablation::{self, ABLATIONS};
use lanepipe_benches::measure::Measurement;
use lanepipe_benches::run::Machine;
use lanepipe_benches::work::{Task, Work};
use lanepipe_device::{Choice, Gpu};
use lanepipe_raster::{Options, Pipeline};
use lanepipe_raytrace::Builder;
use lanepipe_raytrace::render::{self, Settings};
use lanepipe_scenes::{Size, UpAxis};
use lanepipe_voxel::{Grid, Mode};
use serde_json::json;

use super::RunsArgs;
use crate::options::{CameraArgs, DeviceArgs, SceneArgs};

/// The emulator's counter for each of the ablated tricks, in their order.
const COUNTERS: [&str; 4] =
    ["lanemask:lanes", "prmt:lanes", "ld.global.nc:lanes", "ld.global.cg:lanes"];
const PIPELINES: [&str; 4] = ["binned", "hybrid", "voxels", "paths"];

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
    json: bool,
    #[command(flatten)]
    runs: RunsArgs,
    /// The camera for the pipelines
    #[arg(long, value_name = "F.json")]
    camera: Option<PathBuf>,
    #[command(flatten)]
    device: DeviceArgs,
}

pub fn run(args: Args) -> Result<()> {
    let device = args.device.open()?;
    let card = device.gpu().filter(|gpu| gpu.kind() == Choice::Cuda);
    let (size, side) = if args.quick || card.is_none() {
        (Size::new(96, 54)?, 128)
    } else {
        (Size::FULL_HD, 1024)
    };
    let scene = SceneArgs { scene: args.scene.clone(), up: UpAxis::Y }.load()?;
    let wishes =
        CameraArgs { camera: args.camera.clone(), size: Some(size), ..CameraArgs::default() };
    let (camera, size) = wishes.choose(&scene)?;
    let raster =
        |pipeline| Work::Raster { options: Options::default().pipeline(pipeline), shade: None };
    let works = [
        raster(Pipeline::Binned),
        raster(Pipeline::Hybrid),
        Work::Voxels { grid: Grid::around(scene.bounds(), [side; 3])?, mode: Mode::Conservative },
        Work::Picture {
            settings: Settings::new(render::Mode::Path),
            samples: 1,
            builder: Builder::Sah,
        },
    ];
    let task = Task { scene, camera, size, work: works[0] };
    match card {
        Some(card) => time(&args, card, task, works),
        None => count(&args, task, works),
    }
}

fn time(args: &Args, card: &Gpu, mut task: Task, works: [Work; 4]) -> Result<()> {
    let (machine, costs) =
        (Machine::of(&card.clone().into()), lanepipe_operations::cost::measure(card)?);
    let mut times = Vec::new();
    for work in works {
        task.work = work;
        times.push(ablation::measure(&task, args.runs.repeats())?);
    }
    if args.json {
        let costs = costs.iter().map(|cost| {
            json!({ "name": cost.name, "latency_cycles": cost.latency, "issue_cycles": cost.issue_interval })
        });
        let ablations = PIPELINES.iter().zip(&times).flat_map(|(pipeline, times)| {
            ABLATIONS.iter().zip(&times[1..]).map(move |(ablation, without)| {
                json!({ "pipeline": pipeline, "trick": ablation.trick, "with": times[0], "without": without })
            })
        });
        let (costs, ablations) = (Vec::from_iter(costs), Vec::from_iter(ablations));
        return say!(
            "{:#}",
            json!({ "device": machine, "operations": costs, "ablations": ablations })
        );
    }
    say!("{}\n\n{:<24}{:>10}{:>14}", machine.describe(), "cycles", "latency", "per warp, SM")?;
    costs.iter().try_for_each(|it| {
        say!("{:<24}{:>10.1}{:>14.2}", it.name, it.latency, it.issue_interval)
    })?;
    say!("\n{}", row("the output is the same in all", PIPELINES))?;
    say!("{}", row("as shipped", times.iter().map(|times| times[0])))?;
    for (index, ablation) in ABLATIONS.iter().enumerate() {
        let ratios = times
            .iter()
            .map(|times| format!("{:.2}x", times[index + 1].median_ms / times[0].median_ms));
        say!("{}", row(&format!("{} for {}", ablation.instead, ablation.trick), ratios))?;
    }
    Ok(())
}

fn count(args: &Args, mut task: Task, works: [Work; 4]) -> Result<()> {
    note!("Cycles and ablations need a card. These are the executions by single threads on emu.");
    let mut counts = Vec::new();
    for work in works {
        task.work = work;
        let mut measurement = Measurement::default();
        measurement.count(&task)?;
        let stages = measurement.stages();
        counts.push(
            COUNTERS.map(|name| {
                stages.iter().filter_map(|stage| stage.counters.get(name)).sum::<u64>()
            }),
        );
    }
    if args.json {
        let by_counter = |counts: &[u64; 4]| {
            serde_json::Map::from_iter(
                COUNTERS.map(String::from).into_iter().zip(counts.map(Into::into)),
            )
        };
        let all = PIPELINES
            .iter()
            .zip(&counts)
            .map(|(name, counts)| (name.to_string(), by_counter(counts).into()));
        return say!("{:#}", json!({ "counts": serde_json::Map::from_iter(all) }));
    }
    say!("{}", row("", PIPELINES))?;
    let line =
        |(index, name)| say!("{}", row(name, counts.iter().map(|counts: &[u64; 4]| counts[index])));
    COUNTERS.into_iter().enumerate().try_for_each(line)
}

fn row(name: &str, cells: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    cells.into_iter().fold(format!("{name:<46}"), |row, cell| row + &format!("{cell:>13}"))
}
