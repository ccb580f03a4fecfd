//! Measures a list of cases into a [`Run`], for `bench suite` and for users' suites alike.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use lanepipe_console::{printable, progress};
use lanepipe_device::{Choice, Device, nvtx};
use lanepipe_scenes::output::Outputs;

use crate::arguments::ending_in;
use crate::bencher::{Bencher, Findings};
use crate::kernels::Inspector;
use crate::measure::{Repeats, counting_emulator};
use crate::outcome::Outcome;
use crate::run::{BUILD_PREFIX, Case, Machine, Run, Stage};
use crate::timeline::Timeline;

/// The suite is gone through this often, so that a spread includes the machine's slow spells.
const ROUNDS: u32 = 3;
const EACH_ROUND: Repeats = Repeats { fewest: 2, most: 10, patience: Duration::from_millis(60) };

pub struct Benchmark<'a> {
    pub name: String,
    /// What makes it the same case in another run, besides its name.
    pub definition: String,
    pub body: Body<'a>,
}

type Body<'a> = Box<dyn Fn(&mut Bencher) -> Result<()> + 'a>;

#[derive(clap::Args)]
pub struct Options {
    /// Run only the cases whose names contain this
    #[arg(long, value_name = "TEXT")]
    pub only: Option<String>,
    /// List the cases, and run none
    #[arg(long)]
    list: bool,
    /// How often to time each case [default: 6 to 30 times, as many as fit in a moment]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    runs: Option<u32>,
    /// Record only what repeats exactly, as suits a baseline under version control
    #[arg(long, conflicts_with_all = ["runs", "timeline"])]
    no_times: bool,
    /// Have ptxas count each kernel's registers for this chip, such as sm_90 [default: the card's own]
    #[arg(long, value_name = "CHIP")]
    registers: Option<String>,
    /// Also write each timed run's stages, for ui.perfetto.dev
    #[arg(long, value_name = "F.json", value_parser = ending_in(&["json"]))]
    pub timeline: Option<PathBuf>,
    /// A name for the run in reports
    #[arg(long, value_name = "TEXT")]
    label: Option<String>,
    /// The commit that was measured [default: git's, unless --no-times]
    #[arg(long, value_name = "TEXT")]
    commit: Option<String>,
    /// Its place in a history, in UTC, as 2030-01-31 or 2030-01-31T12:00:00Z [default: now, unless --no-times]
    #[arg(long, value_name = "DATE", value_parser = parse_date)]
    date: Option<SystemTime>,
}

fn parse_date(text: &str) -> Result<SystemTime, &'static str> {
    let has_offset = text.split_once(':').is_some_and(|(_, time)| time.contains(['+', '-']));
    let midnight = if text.contains(':') { "" } else { "T00:00:00Z" };
    let date = humantime::parse_rfc3339_weak(&format!("{text}{midnight}")).ok();
    date.filter(|_| !has_offset).ok_or("write it in UTC, as 2030-01-31 or 2030-01-31T12:00:00Z")
}

/// The cases to run, once it is clear that the files can be written. After a list there are none.
pub fn prepare<'a>(
    all: &'a [Benchmark<'a>],
    options: &Options,
    output: Option<&Path>,
) -> Result<Option<Vec<&'a Benchmark<'a>>>> {
    let only = options.only.as_deref().unwrap_or_default();
    let chosen: Vec<_> = all.iter().filter(|it| it.name.contains(only)).collect();
    ensure!(!chosen.is_empty(), "--only: no case's name contains {only:?}");
    let mut names = HashSet::new();
    for Benchmark { name, .. } in &chosen {
        ensure!(names.insert(name), "two cases are called {name:?}");
    }
    if !options.list {
        Outputs::check(output.into_iter().chain(options.timeline.as_deref()))?;
        return Ok(Some(chosen));
    }
    for Benchmark { name, definition, .. } in chosen {
        say!("{}", printable(format!("{name:<32} {definition}").trim_end()))?;
    }
    Ok(None)
}

pub fn record(
    benchmarks: &[&Benchmark],
    options: &Options,
    device: &Device,
) -> Result<(Run, Timeline)> {
    let mut inspector = Inspector::new(device, options.registers.as_deref(), !options.no_times)?;
    let calls = options.calls(device);
    let mut trials =
        Vec::from_iter(benchmarks.iter().map(|_| (Findings::default(), None::<Outcome>)));
    let bar = progress((calls.len() * benchmarks.len()) as u64, "measuring");
    for repeats in calls {
        for (Benchmark { name, body, .. }, (findings, first)) in benchmarks.iter().zip(&mut trials)
        {
            bar.set_message(printable(name));
            let _range = nvtx::Range::new(name);
            let device = if repeats.is_none() { counting_emulator() } else { device.clone() };
            let mut bencher = Bencher::new(device, repeats, findings);
            let outcome = body(&mut bencher).and_then(|()| bencher.finish());
            let outcome = outcome.with_context(|| format!("case {name:?}"))?;
            ensure!(
                first.get_or_insert_with(|| outcome.clone()).hash == outcome.hash,
                "case {name:?}: its output differs from one run to the next"
            );
            bar.inc(1);
        }
    }
    drop(bar);

    let (mut run, mut timeline) = (options.empty_run(device), Timeline::default());
    for (benchmark, (Findings { work, build, inputs }, outcome)) in benchmarks.iter().zip(trials) {
        let of_build =
            |stage: Stage| Stage { name: format!("{BUILD_PREFIX}{}", stage.name), ..stage };
        timeline.add(&benchmark.name, &work);
        timeline.add(&format!("{BUILD_PREFIX}{}", benchmark.name), &build);
        run.cases.push(Case {
            name: benchmark.name.clone(),
            definition: benchmark.definition.clone(),
            outcome: outcome.unwrap_or_default(),
            inputs,
            time: work.total(),
            build_time: build.total(),
            stages: work
                .stages()
                .into_iter()
                .chain(build.stages().into_iter().map(of_build))
                .collect(),
            kernels: inspector.describe(work.kernels.iter().chain(&build.kernels))?,
        });
    }
    run.compiler = inspector.compiler();
    Ok((run, timeline))
}

pub fn save(
    run: &Run,
    output: Option<&Path>,
    timeline: &Timeline,
    options: &Options,
) -> Result<()> {
    let mut files = Outputs::new();
    if let Some(path) = output {
        crate::stage_json(&mut files, path, run)?;
    }
    if let Some(path) = &options.timeline {
        crate::stage_json(&mut files, path, timeline)?;
    }
    Ok(files.commit()?)
}

impl Options {
    /// The repeats of each call of a case. The call that counts has none.
    fn calls(&self, device: &Device) -> Vec<Option<Repeats>> {
        let is_emu = device.kind() == Choice::Emu;
        let timed = match self.runs {
            _ if self.no_times && is_emu => Vec::new(),
            _ if self.no_times => vec![Repeats::exactly(0)],
            Some(runs) => {
                let share = |round: u32| Repeats::exactly((runs - round).div_ceil(ROUNDS));
                (0..ROUNDS.min(runs)).map(share).collect()
            }
            None => vec![EACH_ROUND; ROUNDS as usize],
        };
        is_emu.then_some(None).into_iter().chain(timed.into_iter().map(Some)).collect()
    }

    fn empty_run(&self, device: &Device) -> Run {
        let mut run = Run::new(Machine::of(device));
        let mut date = self.date;
        (run.label, run.commit) = (self.label.clone(), self.commit.clone());
        if self.no_times {
            (run.device.name, run.device.driver) = (None, None);
        } else {
            run.commit = run.commit.or_else(checked_out_commit);
            date = date.or(Some(SystemTime::now()));
        }
        run.date = date.map(|date| humantime::format_rfc3339_seconds(date).to_string());
        run
    }
}

/// That of the working folder, with `-dirty` if it has changes. Outside a repository there is none.
fn checked_out_commit() -> Option<String> {
    let arguments = ["describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"];
    let output = Command::new("git").args(arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
