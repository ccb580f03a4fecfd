//! `lanepipe bench card`
//!
//! Each step is another `lanepipe` command, in a process of its own. A kernel's fault costs a
//! process its card, so that is what lets the later steps go on.

mod plan;
mod step;
mod summary;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use lanepipe_benches::run::Machine;
use lanepipe_device::Gpu;
use lanepipe_scenes::output::Outputs;
use serde::Serialize;

use self::step::Record;
use crate::options::ending_in;
use lanepipe_console::printable;

/// It rises only with a change that older readers would misread.
const FORMAT: u32 = 1;

#[derive(clap::Args)]
pub struct Args {
    /// A folder of scenes to time too. NAME.json beside a scene is its camera
    scenes: Option<PathBuf>,
    /// Where the report goes. It is written anew after every step
    #[arg(short, long, value_name = "REPORT.json", value_parser = ending_in(&["json"]))]
    output: PathBuf,
    /// Use small inputs, as a simulator needs
    #[arg(long)]
    quick: bool,
    /// The time for all steps. One that outlasts its share is stopped
    #[arg(long, value_name = "N", default_value_t = 465)]
    seconds: u32,
    /// Run only the steps whose names contain this
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
}

#[derive(Serialize)]
struct Report {
    card_report_format: u32,
    lanepipe: &'static str,
    system: String,
    device: Machine,
    has_watchdog: bool,
    is_quick: bool,
    steps: Vec<Record>,
    /// It is empty until the last step has ended.
    summary: Vec<String>,
}

pub fn run(args: Args) -> Result<()> {
    let start = Instant::now();
    let mut parts = plan::parts(&args)?;
    Outputs::check([&args.output])?;
    let only = args.only.as_deref().unwrap_or_default();
    parts.iter_mut().for_each(|part| part.steps.retain(|step| step.name.contains(only)));
    parts.retain(|part| !part.steps.is_empty());
    ensure!(!parts.is_empty(), "--only: no step's name contains {only:?}");
    let mut report = Report::new(args.quick)?;
    report.save(&args.output)?;

    // A part has its share of the time, and what earlier parts have left over.
    let share = Duration::from_secs(args.seconds.into()) / parts.iter().map(|it| it.shares).sum();
    let mut deadline = start;
    for part in parts {
        deadline += share * part.shares;
        for (later, step) in (0..part.steps.len()).rev().zip(part.steps) {
            // A step that hangs must leave time for the others.
            let kept =
                deadline.saturating_duration_since(Instant::now()) / 2 * u32::from(later > 0);
            let record = step.run(deadline - kept);
            note!("{:<12}{} ({:.0} s)", record.status, printable(&record.name), record.seconds);
            report.steps.push(record);
            report.save(&args.output)?;
        }
    }
    report.summary = summary::lines(&report);
    report.save(&args.output)?;
    report.summary.iter().try_for_each(|line| say!("{}", printable(line)))?;
    let failed = report.steps.iter().filter(|step| step.has_failed()).count();
    ensure!(
        failed == 0,
        "{failed} of the steps failed; {} has their output",
        args.output.display()
    );
    Ok(())
}

impl Report {
    /// The card is closed again, since one in exclusive mode serves a single process.
    fn new(is_quick: bool) -> Result<Self> {
        let card = Gpu::cuda().context("this report is of a card")?;
        Ok(Self {
            card_report_format: FORMAT,
            lanepipe: env!("CARGO_PKG_VERSION"),
            system: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
            has_watchdog: card.has_watchdog(),
            device: Machine::of(&card.into()),
            is_quick,
            steps: Vec::new(),
            summary: Vec::new(),
        })
    }

    fn save(&self, path: &Path) -> Result<()> {
        let mut files = Outputs::new();
        lanepipe_benches::stage_json(&mut files, path, self)?;
        Ok(files.commit()?)
    }
}
