//! `lanepipe bench suite`

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use lanepipe_benches::compare::or_dash;
use lanepipe_benches::manifest::{self, Entry};
use lanepipe_benches::measure::{Measurement, Repeats};
use lanepipe_benches::outcome::Outcome;
use lanepipe_benches::run::{Case, Machine, Run};
use lanepipe_device::{Choice, Device};
use lanepipe_scenes::output::Outputs;

use super::task::Parsed;
use crate::console::{printable, progress};
use crate::options::{DeviceArgs, ending_in};

/// The suite is gone through this often, so that a spread includes the machine's slow spells.
const ROUNDS: u32 = 3;
const EACH_ROUND: Repeats = Repeats { fewest: 2, most: 10, patience: Duration::from_millis(60) };

#[derive(clap::Args)]
pub struct Args {
    /// Where the run is recorded
    #[arg(short, long, value_name = "RUN.json", value_parser = ending_in(&["json"]))]
    output: PathBuf,
    /// Add the cases of this manifest
    #[arg(long, value_name = "F.toml")]
    manifest: Vec<PathBuf>,
    /// Leave out the built-in cases
    #[arg(long, requires = "manifest")]
    no_builtin: bool,
    /// Make the built-in cases large enough to load a card
    #[arg(long, conflicts_with = "no_builtin")]
    large: bool,
    /// Run only the cases whose names contain this
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
    /// Record only what repeats exactly, as suits a baseline under version control
    #[arg(long)]
    no_times: bool,
    #[command(flatten)]
    device: DeviceArgs,
}

struct Trial {
    entry: Entry,
    parsed: Parsed,
    measurement: Measurement,
    outcome: Option<Outcome>,
}

pub fn run(args: Args) -> Result<()> {
    Outputs::check([&args.output])?;
    // A faulty manifest is reported before any device is opened.
    trials(&args)?;
    args.device.run(args.device.open()?, |device| record(&args, device))
}

fn record(args: &Args, device: &Device) -> Result<()> {
    let mut trials = trials(args)?;
    let rounds = if args.no_times { 1 } else { ROUNDS };
    let bar = progress(u64::from(rounds) * trials.len() as u64, "measuring");
    for _ in 0..rounds {
        for trial in &mut trials {
            trial
                .run(device, !args.no_times)
                .with_context(|| format!("case {:?}", trial.entry.name))?;
            bar.inc(1);
        }
    }
    drop(bar);

    let mut machine = Machine::of(device);
    if args.no_times {
        (machine.name, machine.driver) = (None, None);
    }
    let run = Run::new(machine, trials.into_iter().filter_map(Trial::finish).collect());
    run.save(&args.output)?;
    run.cases.iter().try_for_each(|Case { name, outcome, time, .. }| {
        say!("{:<32} {} {:>14}", printable(name), outcome.hash, or_dash(*time))
    })
}

fn trials(args: &Args) -> Result<Vec<Trial>> {
    let mut entries = if args.no_builtin { Vec::new() } else { manifest::builtin(args.large) };
    for path in &args.manifest {
        entries.extend(manifest::load(path)?);
    }
    let only = args.only.as_deref().unwrap_or_default();
    entries.retain(|entry| entry.name.contains(only));
    ensure!(!entries.is_empty(), "--only: no case's name contains {only:?}");
    let mut names = HashSet::new();
    let prepare = |entry: Entry| {
        ensure!(names.insert(entry.name.clone()), "two cases are called {:?}", entry.name);
        let parsed = Parsed::new(&entry).with_context(|| format!("case {:?}", entry.name))?;
        Ok(Trial { entry, parsed, measurement: Measurement::default(), outcome: None })
    };
    entries.into_iter().map(prepare).collect()
}

impl Trial {
    /// The scene is loaded anew each round, so that only one is in memory at a time.
    fn run(&mut self, device: &Device, is_timed: bool) -> Result<()> {
        let task = self.parsed.load()?;
        let is_emu = device.kind() == Choice::Emu;
        let mut outcomes = Vec::new();
        if is_emu && self.outcome.is_none() {
            outcomes.push(self.measurement.count(&task)?);
        }
        if is_timed || !is_emu {
            let repeats = if is_timed { EACH_ROUND } else { Repeats::exactly(0) };
            outcomes.push(self.measurement.time(device, &task, repeats)?);
        }
        for outcome in outcomes {
            let first = self.outcome.get_or_insert_with(|| outcome.clone());
            ensure!(first.hash == outcome.hash, "its output differs from one run to the next");
        }
        Ok(())
    }

    fn finish(self) -> Option<Case> {
        let Self { entry, measurement, outcome, .. } = self;
        let (time, stages) = (measurement.total(), measurement.stages());
        Some(Case {
            definition: entry.definition(),
            name: entry.name,
            outcome: outcome?,
            time,
            stages,
        })
    }
}
