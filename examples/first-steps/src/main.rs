//! Checks the first week's exercises.

use std::process::ExitCode;

use clap::Parser;
use lanepipe_first_steps::{TASKS, sheet};

fn main() -> ExitCode {
    sheet::exit_code(sheet::Args::parse().run(TASKS))
}
