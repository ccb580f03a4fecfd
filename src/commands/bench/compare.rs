//! `lanepipe bench compare`

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use lanepipe_benches::compare::{Comparison, Evidence, Rules};
use lanepipe_benches::policy::Rule;
use lanepipe_benches::run::Run;
use lanepipe_benches::{manifest, report};
use lanepipe_scenes::output::Outputs;

use crate::options::{ending_in, parse_positive};

#[derive(clap::Args)]
pub struct Args {
    /// The run to compare against
    #[arg(value_name = "A.json")]
    before: PathBuf,
    /// The run to judge
    #[arg(value_name = "B.json")]
    after: PathBuf,
    /// Compare only the cases whose names contain this
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
    /// Fail unless these can be compared in every case that both runs have
    #[arg(long, value_enum, value_delimiter = ',', value_name = "WHAT")]
    require: Vec<Evidence>,
    /// Judge by this manifest's policy [default: the one that B was recorded with]
    #[arg(long, value_name = "F.toml")]
    manifest: Vec<PathBuf>,
    /// Let counters fall, whatever the policy says
    #[arg(long)]
    improvements_pass: bool,
    /// The change in time that matters [default: the policy's, else 5 on cuda, else 25]
    #[arg(long, value_name = "PERCENT", value_parser = parse_tolerance)]
    tolerance: Option<f64>,
    /// The least change in time that matters [default: the policy's, else 0.005 on cuda, else 1]
    #[arg(long, value_name = "MS", value_parser = parse_floor)]
    floor: Option<f64>,
    /// Judge only the outputs and the counters, as suits a shared machine
    #[arg(long, conflicts_with_all = ["tolerance", "floor"])]
    ignore_times: bool,
    /// Also write a report with pictures, totals and the counters' meanings
    #[arg(long, value_name = "F.html", value_parser = ending_in(&["html", "htm"]))]
    html: Option<PathBuf>,
    /// Also write a summary for a pull request
    #[arg(long, value_name = "F.md", value_parser = ending_in(&["md", "markdown", "txt"]))]
    markdown: Option<PathBuf>,
    /// Also write JUnit's XML, with a test for each case
    #[arg(long, value_name = "F.xml", value_parser = ending_in(&["xml"]))]
    junit: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn parse_tolerance(text: &str) -> Result<f64, &'static str> {
    parse_positive(text).map(f64::from)
}

fn parse_floor(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&value| value >= 0.0).ok_or("write a number from 0 up")
}

pub fn run(args: Args) -> Result<()> {
    ensure!(
        !(args.ignore_times && args.require.contains(&Evidence::Times)),
        "--ignore-times contradicts --require times"
    );
    let (before, after) = (Run::load(&args.before)?, Run::load(&args.after)?);
    let comparison = Comparison::new(&before, &after, &args.rules(&after)?)?;
    comparison.warnings.iter().for_each(|warning| warning!("{warning}"));
    args.write_reports(&comparison)?;
    if args.json {
        say_json!("{:#}", report::json(&comparison))?;
    } else {
        report::text::comparison(&comparison).iter().try_for_each(|line| say!("{line}"))?;
    }
    let (failures, cases) = (comparison.failures(), comparison.rows.len());
    ensure!(
        failures == 0,
        "{}: {failures} of {cases} cases changed or regressed",
        args.after.display()
    );
    ensure!(comparison.passes(), "{}", comparison.lacking.join("; "));
    Ok(())
}

impl Args {
    fn rules(&self, after: &Run) -> Result<Rules> {
        let mut policy = if self.manifest.is_empty() { after.policy.clone() } else { Vec::new() };
        for path in &self.manifest {
            policy.extend(manifest::load(path)?.policy);
        }
        policy.push(Rule {
            improvements_pass: self.improvements_pass.then_some(true),
            time_percent: self.tolerance,
            time_floor_ms: self.floor,
            ..Rule::default()
        });
        let asks_for_times =
            self.tolerance.or(self.floor).is_some() || self.require.contains(&Evidence::Times);
        Ok(Rules {
            policy,
            only: self.only.clone().unwrap_or_default(),
            ignore_times: self.ignore_times,
            judges_emulator: asks_for_times,
            required: self.require.clone(),
        })
    }

    fn write_reports(&self, comparison: &Comparison) -> Result<()> {
        let pages: [fn(&Comparison) -> String; 3] =
            [report::html::page, report::markdown::page, report::junit::page];
        let mut files = Outputs::new();
        for (path, page) in [&self.html, &self.markdown, &self.junit].into_iter().zip(pages) {
            let Some(path) = path.as_deref() else { continue };
            files.file(path, |file| file.write_all(page(comparison).as_bytes()))?;
        }
        Ok(files.commit()?)
    }
}
