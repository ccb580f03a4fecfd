//! `lanepipe bench history`

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use lanepipe_benches::history::{self, Record};
use lanepipe_benches::run::Run;
use lanepipe_scenes::output::Outputs;

use crate::options::ending_in;

#[derive(clap::Args)]
pub struct Args {
    /// The runs. They go by their dates if all have one, and else in this order
    #[arg(value_name = "RUN.json", required = true)]
    runs: Vec<PathBuf>,
    /// Also write a page that plots each case
    #[arg(long, value_name = "F.html", value_parser = ending_in(&["html", "htm"]))]
    html: Option<PathBuf>,
    /// Follow only the cases whose names contain this
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
}

pub fn run(Args { runs, html, only }: Args) -> Result<()> {
    let load =
        |path: &PathBuf| Ok(Record { file: path.display().to_string(), run: Run::load(path)? });
    let records = runs.iter().map(load).collect::<Result<Vec<_>>>()?;
    let histories = history::histories(&records, &only.unwrap_or_default())?;
    if let Some(path) = html {
        let mut files = Outputs::new();
        files.file(path, |file| file.write_all(history::page(&histories).as_bytes()))?;
        files.commit()?;
    }
    histories.iter().flat_map(|history| history.lines()).try_for_each(|line| say!("{line}"))
}
