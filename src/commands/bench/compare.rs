//! `lanepipe bench compare`

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use lanepipe_benches::compare::{Comparison, HEADINGS, Row, Rules, or_dash, verdict};
use lanepipe_benches::report;
use lanepipe_benches::run::Run;
use lanepipe_benches::timing::Verdict;
use lanepipe_scenes::output::Outputs;

use crate::console::printable;
use crate::options::{ending_in, parse_positive};

#[derive(clap::Args)]
pub struct Args {
    /// The run to compare against
    #[arg(value_name = "A.json")]
    before: PathBuf,
    /// The run to judge
    #[arg(value_name = "B.json")]
    after: PathBuf,
    /// Also write a report with thumbnails, stage bars and difference maps
    #[arg(long, value_name = "F.html", value_parser = ending_in(&["html", "htm"]))]
    html: Option<PathBuf>,
    /// The change in time that matters [default: 5 on cuda, else 25]
    #[arg(long, value_name = "PERCENT", value_parser = parse_positive)]
    tolerance: Option<f32>,
    /// Judge only the outputs and the counters, as suits a shared machine
    #[arg(long, conflicts_with = "tolerance")]
    ignore_times: bool,
}

pub fn run(args: Args) -> Result<()> {
    let (before, after) = (Run::load(&args.before)?, Run::load(&args.after)?);
    let tolerance = args.tolerance.map(|percent| f64::from(percent) / 100.0);
    let comparison =
        Comparison::new(&before, &after, Rules { ignore_times: args.ignore_times, tolerance });
    if let Some(path) = &args.html {
        let mut files = Outputs::new();
        files.file(path, |file| file.write_all(report::page(&comparison).as_bytes()))?;
        files.commit()?;
    }

    for (side, run) in [("before", &before), ("after", &after)] {
        say!(
            "{}",
            printable(&format!("{side}: lanepipe {} on {}", run.lanepipe, run.device.describe()))
        )?;
    }
    comparison.remarks.iter().try_for_each(|remark| say!("{remark}"))?;
    let width =
        comparison.rows.iter().map(|row| printable(row.name).chars().count()).max().unwrap_or(0);
    let line = |[name, output, counters, before, after, time]: [String; 6]| {
        say!(
            "{:<width$}  {output:<10}{counters:<12}{before:>13}{after:>13}  {time}",
            printable(&name)
        )
    };
    line(HEADINGS.map(String::from))?;
    for row in &comparison.rows {
        line(row.cells())?;
        details(&comparison, row)
            .iter()
            .try_for_each(|detail| say!("    {}", printable(detail)))?;
    }
    let (failures, cases) = (comparison.failures(), comparison.rows.len());
    ensure!(
        failures == 0,
        "{}: {failures} of {cases} cases changed or regressed",
        args.after.display()
    );
    Ok(())
}

/// Each counter that changed and, of a case that got slower, each stage that did.
fn details(comparison: &Comparison, row: &Row) -> Vec<String> {
    let counters = row.counters.iter().flatten().map(|change| {
        let [before, after] = change.counts;
        format!("{}, {}: {before} to {after} ({})", change.stage, change.counter, change.share())
    });
    let is_slower = |verdict| verdict == Some(Verdict::Slower);
    let stages = row.stage_times().into_iter();
    let stages = stages.filter(|&(_, times)| {
        is_slower(row.verdict) && is_slower(verdict(times, comparison.tolerance))
    });
    let stages = stages.map(|(name, [before, after])| {
        format!("{name}: {} to {}", or_dash(before), or_dash(after))
    });
    counters.chain(stages).collect()
}
