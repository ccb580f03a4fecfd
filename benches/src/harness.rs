//! The program that a user's `benches/` file becomes.

use std::fmt::Display;
use std::process::ExitCode;
use std::rc::Rc;

use anyhow::{Context, Result};
use clap::Parser;
use lanepipe_device::{Choice, Device, Gpu};

use crate::suite::{self, Benchmark, Options};
use crate::{Bencher, report};

/// A list of cases, and a command line that measures them.
#[derive(Default)]
pub struct Suite<'a> {
    benchmarks: Vec<Benchmark<'a>>,
}

/// Measures these cases. `lanepipe bench compare` judges two runs
#[derive(Parser)]
struct Arguments {
    /// Where the run is recorded [default: nowhere; each case's counters are printed]
    #[arg(short, long, value_name = "RUN.json", value_parser = crate::arguments::ending_in(&["json"]))]
    output: Option<std::path::PathBuf>,
    /// An NVIDIA card, the emulator, or the CPU; auto tries cuda, then emu
    #[arg(long, value_name = "auto|cuda|emu|cpu", default_value = "auto")]
    device: Choice,
    #[command(flatten)]
    emu: crate::EmuArgs,
    #[command(flatten)]
    options: Options,
    /// Print no notes and no progress
    #[arg(short, long)]
    quiet: bool,
    /// The same as --only, as `cargo bench TEXT` passes it
    #[arg(value_name = "TEXT", conflicts_with = "only")]
    filter: Option<String>,
    /// `cargo bench` passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

impl<'a> Suite<'a> {
    /// A suite with no cases.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a case. Runs are compared by their cases' names, which must differ.
    pub fn case(
        &mut self,
        name: impl Into<String>,
        body: impl Fn(&mut Bencher) -> Result<()> + 'a,
    ) -> &mut Self {
        self.benchmarks.push(Benchmark {
            name: name.into(),
            definition: String::new(),
            body: Box::new(body),
        });
        self
    }

    /// Adds a case called `NAME, PARAMETER = VALUE` for each of `values`. For a second parameter,
    /// call this in a loop, with that parameter in `name`.
    pub fn sweep<V: Display + 'a>(
        &mut self,
        name: impl Display,
        parameter: &str,
        values: impl IntoIterator<Item = V>,
        body: impl Fn(&mut Bencher, &V) -> Result<()> + 'a,
    ) -> &mut Self {
        let body = Rc::new(body);
        for value in values {
            let body = body.clone();
            self.case(format!("{name}, {parameter} = {value}"), move |bench| body(bench, &value));
        }
        self
    }

    /// Does what the process's arguments ask for; `--help` lists them.
    #[must_use = "return it from `main`, so that a failure shows"]
    pub fn main(&self) -> ExitCode {
        lanepipe_console::exit_code(self.run(Arguments::parse()))
    }

    fn run(
        &self,
        Arguments { output, device, emu, mut options, quiet, filter, .. }: Arguments,
    ) -> Result<()> {
        lanepipe_console::set_quiet(quiet);
        lanepipe_console::keep_log_alive();
        options.only = options.only.or(filter);
        let Some(benchmarks) = suite::prepare(&self.benchmarks, &options, output.as_deref())?
        else {
            return Ok(());
        };
        let device = match emu.open(device)? {
            Some(emu) => emu.into(),
            None if device == Choice::Auto => Gpu::cuda().unwrap_or_else(|_| Gpu::emu()).into(),
            _ => Device::open(device).with_context(|| format!("--device {device}"))?,
        };
        note!("device: {device}");
        let (run, timeline) = suite::record(&benchmarks, &options, &device)?;
        suite::save(&run, output.as_deref(), &timeline, &options)?;
        report::text::run(&run, output.is_none()).iter().try_for_each(|line| say!("{line}"))
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    fn error_of(body: impl Fn(&mut Bencher) -> Result<()>) -> String {
        let mut suite = Suite::new();
        suite.case("mine", body);
        format!(
            "{:#}",
            suite.run(Arguments::parse_from(["guard", "--device", "emu", "-q"])).unwrap_err()
        )
    }

    #[test]
    fn a_case_that_could_pass_in_error_is_refused() {
        let nothing = || Result::<()>::Ok(());
        assert!(error_of(|_| Ok(())).contains("\"mine\": it never calls `measure`"));
        assert!(error_of(|bench| bench.measure(nothing)).contains("no `output`"));
        assert!(
            error_of(|bench| bench.measure(nothing).and(bench.measure(nothing))).contains("twice")
        );
        let calls = Cell::new(0u32);
        let drifting = |bench: &mut Bencher| {
            bench.output(&[calls.replace(calls.get() + 1)]);
            bench.measure(nothing)
        };
        assert!(error_of(drifting).contains("differs from one run to the next"));
    }
}
