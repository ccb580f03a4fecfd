//! `lanepipe bench sweep`

use anyhow::{Context, Result};
use lanepipe_benches::run::Machine;
use lanepipe_benches::sweep::{self, Sweep};
use lanepipe_device::tuning::Workload;
use serde_json::json;

use super::pipelines::Args;

pub fn run(args: Args) -> Result<()> {
    let device = args.device.open()?;
    let gpu =
        device.gpu().context("only kernels have knobs: use --device cuda, or emu to try it")?;
    let (mut pipelines, mut sweeps) = (args.load(&device)?, Vec::new());
    for workload in Workload::ALL {
        let task = pipelines.task(pipelines.work(workload));
        sweeps.extend(sweep::measure(gpu, workload, task, args.runs.repeats())?);
    }
    let machine = Machine::of(&device);
    if args.json {
        return say_json!("{:#}", json!({ "device": machine, "knobs": sweeps }));
    }
    say!(
        "{}\neach knob's default and its time, then other values and their time over that",
        machine.describe()
    )?;
    sweeps.iter().try_for_each(|Sweep { knob, trials }| {
        let usual = trials[0];
        let ratio = |it: &sweep::Trial| {
            format!("{:>8}: {:.2}x", it.value, it.time.median_ms / usual.time.median_ms)
        };
        let others: String = trials[1..].iter().map(ratio).collect();
        say!("{knob:<24}{:>4}: {:>12}{others}", usual.value, usual.time)
    })
}
