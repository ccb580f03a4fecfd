//! The `lanepipe` program. It exits with 0 when done, 1 when it failed and 2 for wrong usage.

// `println!` panics when a pipe closes: see `console`.
#![warn(clippy::print_stdout, clippy::print_stderr)]

#[macro_use]
mod console;
mod commands;
mod options;

use std::process::ExitCode;

use clap::Parser;

/// A GPU software rasterizer, voxelizer and ray tracer
#[derive(Parser)]
#[command(version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    lanepipe_device::notices::SLOW_COMPILE.get_or_init(|| {
        |package| note!("the driver is compiling {package} for this card; it caches the result")
    });
    let Err(error) = Cli::parse().command.run() else { return ExitCode::SUCCESS };
    note!("error: {}", console::printable(&format!("{error:#}")));
    ExitCode::FAILURE
}

#[test]
fn no_options_clash() {
    <Cli as clap::CommandFactory>::command().debug_assert();
}
