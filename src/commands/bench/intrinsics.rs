//! `lanepipe bench intrinsics`

use anyhow::Result;
use lanepipe_benches::ablation::{ABLATIONS, Ablator, Times};
use lanepipe_benches::measure::Measurement;
use lanepipe_benches::run::Machine;
use lanepipe_benches::work::Work;
use lanepipe_device::tuning::Workload;
use lanepipe_device::{Choice, Gpu};
use lanepipe_raytrace::Builder;
use lanepipe_raytrace::render::{Mode, Settings};
use serde_json::json;

use super::pipelines::{Args, Pipelines};

/// The emulator's counter for each of the ablated tricks, in their order.
const COUNTERS: [&str; 4] =
    ["lanemask:lanes", "prmt:lanes", "ld.global.nc:lanes", "ld.global.cg:lanes"];
const PIPELINES: [&str; 4] = ["binned", "hybrid", "voxels", "paths"];

pub fn run(args: Args) -> Result<()> {
    args.device.run(args.device.open()?, |device| {
        let pipelines = args.load(device)?;
        let works = [
            pipelines.work(Workload::Binned),
            pipelines.work(Workload::Hybrid),
            pipelines.work(Workload::Voxels),
            Work::Picture {
                settings: Settings::new(Mode::Path),
                samples: 1,
                builder: Builder::Sah,
            },
        ];
        match device.gpu().filter(|gpu| gpu.kind() == Choice::Cuda) {
            Some(card) => time(&args, card, pipelines, works),
            None => count(&args, pipelines, works),
        }
    })
}

fn time(args: &Args, card: &Gpu, mut pipelines: Pipelines, works: [Work; 4]) -> Result<()> {
    let (machine, costs) =
        (Machine::of(&card.clone().into()), lanepipe_operations::cost::measure(card)?);
    let (ablator, mut times) = (Ablator::new(card)?, Vec::new());
    for work in works {
        times.push(ablator.measure(pipelines.task(work), args.runs.repeats())?);
    }
    if args.json {
        let costs = costs.iter().map(|cost| {
            json!({ "name": cost.name, "latency_cycles": cost.latency, "issue_cycles": cost.issue_interval })
        });
        let ablations = PIPELINES.iter().zip(&times).flat_map(|(pipeline, times)| {
            ABLATIONS.iter().zip(&times.ablated).map(move |(ablation, without)| {
                json!({
                    "pipeline": pipeline, "trick": ablation.trick, "is_used": without.is_some(),
                    "with": times.shipped, "without": without.unwrap_or(times.shipped),
                })
            })
        });
        let (costs, ablations) = (Vec::from_iter(costs), Vec::from_iter(ablations));
        return say_json!(
            "{:#}",
            json!({ "device": machine, "operations": costs, "ablations": ablations })
        );
    }
    say!("{}\n\n{:<24}{:>10}{:>14}", machine.describe(), "cycles", "latency", "per warp, SM")?;
    costs.iter().try_for_each(|it| {
        say!("{:<24}{:>10.1}{:>14.2}", it.name, it.latency, it.issue_interval)
    })?;
    say!("\n{}", row("the output is the same in all", PIPELINES))?;
    say!("{}", row("as shipped", times.iter().map(|times| times.shipped)))?;
    for (index, ablation) in ABLATIONS.iter().enumerate() {
        let ratios = times.iter().map(|Times { shipped, ablated }| match ablated[index] {
            Some(without) => format!("{:.2}x", without.median_ms / shipped.median_ms),
            None => "not used".into(),
        });
        say!("{}", row(&format!("{} for {}", ablation.instead, ablation.trick), ratios))?;
    }
    Ok(())
}

fn count(args: &Args, mut pipelines: Pipelines, works: [Work; 4]) -> Result<()> {
    note!("Cycles and ablations need a card. These are the executions by single threads on emu.");
    let mut counts = Vec::new();
    for work in works {
        let mut measurement = Measurement::default();
        measurement.count(pipelines.task(work))?;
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
        return say_json!("{:#}", json!({ "counts": serde_json::Map::from_iter(all) }));
    }
    say!("{}", row("", PIPELINES))?;
    let line =
        |(index, name)| say!("{}", row(name, counts.iter().map(|counts: &[u64; 4]| counts[index])));
    COUNTERS.into_iter().enumerate().try_for_each(line)
}

fn row(name: &str, cells: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    cells.into_iter().fold(format!("{name:<46}"), |row, cell| row + &format!("{cell:>13}"))
}
