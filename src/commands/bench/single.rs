//! `lanepipe bench raster`, `trace`, `voxelize`, `points` and `gradients`

use std::path::PathBuf;

use anyhow::Result;
use lanepipe_benches::kernels::Inspector;
use lanepipe_benches::measure::Measurement;
use lanepipe_benches::report::{or_dash, text};
use lanepipe_benches::run::Machine;
use lanepipe_benches::timeline::Timeline;
use lanepipe_benches::timing::Timing;
use lanepipe_benches::work::{Task, Work};
use lanepipe_device::{Choice, Device};
use lanepipe_scenes::output::Outputs;
use serde_json::{Map, Value, json};

use super::RunsArgs;
use super::task::{Pipeline, TaskArgs};
use crate::options::{DeviceArgs, ending_in};
use lanepipe_console::printable;

#[derive(clap::Args)]
pub struct Args<P: Pipeline> {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Also write each run's stages, for ui.perfetto.dev
    #[arg(long, value_name = "F.json", value_parser = ending_in(&["json"]))]
    timeline: Option<PathBuf>,
    #[command(flatten)]
    runs: RunsArgs,
    #[command(flatten)]
    task: TaskArgs<P>,
    #[command(flatten)]
    device: DeviceArgs,
}

pub fn run<P: Pipeline>(args: Args<P>) -> Result<()> {
    let (device, task) = (args.device.open()?, args.task.load()?);
    Outputs::check(&args.timeline)?;
    args.device.run(device, |device| measure(&args, device, &task))
}

fn measure<P: Pipeline>(args: &Args<P>, device: &Device, task: &Task) -> Result<()> {
    let (mut measurement, mut build) = (Measurement::default(), Measurement::default());
    let outcome = measurement.time(device, task, args.runs.repeats())?;
    build.sample_build(device, Some(args.runs.repeats()), task)?;
    if device.kind() == Choice::Emu {
        measurement.count(task)?;
    }
    if let Some(path) = &args.timeline {
        let (mut files, mut timeline) = (Outputs::new(), Timeline::default());
        timeline.add("work", &measurement);
        timeline.add("tree building", &build);
        lanepipe_benches::stage_json(&mut files, path, &timeline)?;
        files.commit()?;
    }
    let kernels = Inspector::new(device, None, true)?.describe(measurement.kernels.iter())?;
    let Timing { median_ms, spread_ms, runs } = measurement.timing()?;
    let (machine, triangles) = (Machine::of(device), task.scene.triangle_count());
    let millions_per_second = |count: u64| count as f64 / median_ms / 1e3;

    let mut facts = Map::new();
    let mut add = |key: &str, value: Value| facts.insert(key.into(), value);
    add("triangles", triangles.into());
    match task.work {
        Work::Voxels { grid, .. } => add("grid", json!(grid.size().to_array())),
        Work::Points { .. } => None,
        _ => add("size", json!([task.size.width(), task.size.height()])),
    };
    match (task.work, outcome.counts.get("rays")) {
        (_, Some(&rays)) => add("mrays_per_s", millions_per_second(rays).into()),
        (Work::Points { count, .. }, _) => {
            add("mpoints_per_s", millions_per_second(count.into()).into())
        }
        (Work::Picture { samples, .. }, _) => add(
            "msamples_per_s",
            millions_per_second(task.size.pixels() as u64 * u64::from(samples)).into(),
        ),
        _ => add("mtriangles_per_s", millions_per_second(triangles as u64).into()),
    };
    if let Some(builder) = task.builder() {
        add("bvh", builder.to_string().into());
        add("build_ms", json!(build.total().map(|time| time.median_ms)));
    }
    add("hash", outcome.hash.into());
    facts.extend(outcome.counts.into_iter().map(|(name, count)| (name, count.into())));

    let (scene, stages) = (args.task.scene.scene.to_string_lossy(), measurement.stages());
    if args.json {
        let counted = stages.iter().filter(|stage| !stage.counters.is_empty());
        let counters =
            Map::from_iter(counted.map(|stage| (stage.name.clone(), json!(stage.counters))));
        let stages = stages
            .iter()
            .map(|stage| (stage.name.clone(), json!(stage.time.map(|time| time.median_ms))));
        let mut all = json!({
            "scene": scene, "device": machine.kind, "device_name": machine.name, "driver": machine.driver,
            "median_ms": median_ms, "spread_ms": spread_ms, "runs": runs, "stages": Map::from_iter(stages),
            "counters": counters, "kernels": kernels,
        });
        facts.into_iter().for_each(|(key, value)| all[key] = value);
        return say_json!("{all:#}");
    }
    say!("{} on {}", printable(&scene), machine.describe())?;
    say!("{:<18}{median_ms:>10.3} ms, spread {spread_ms:.3} ms in {runs} runs", "median")?;
    stages.iter().try_for_each(|stage| say!("  {:<16}{:>13}", stage.name, or_dash(stage.time)))?;
    facts.iter().try_for_each(|(key, value)| match value {
        Value::Number(number) if number.is_f64() => {
            say!("{key:<18}{:>10.3}", number.as_f64().unwrap_or_default())
        }
        _ => say!("{key:<18}{:>10}", value.to_string().trim_matches('"')),
    })?;
    text::counters(&stages, &kernels).iter().try_for_each(|line| say!("{line}"))
}
