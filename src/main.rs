//! The `lanepipe` program. It exits with 0 when done, 1 when it failed and 2 for wrong usage.

// `println!` panics when a pipe closes: see `lanepipe_console`.
#![warn(clippy::print_stdout, clippy::print_stderr)]

#[macro_use]
extern crate lanepipe_console;

mod commands;
mod examples;
mod options;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

/// A GPU software rasterizer, voxelizer and ray tracer
#[derive(Parser)]
#[command(version, max_term_width = 100)]
struct Cli {
    /// Print no notes and no progress; results, warnings and errors stay
    #[arg(short, long, global = true, help_heading = "Messages")]
    quiet: bool,
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    lanepipe_device::notices::SLOW_COMPILE.get_or_init(|| {
        |package| note!("the driver is compiling {package} for this card; it caches the result")
    });
    let Cli { quiet, command } =
        Cli::from_arg_matches(&command_line().get_matches()).unwrap_or_else(|error| error.exit());
    lanepipe_console::set_quiet(quiet);
    lanepipe_console::exit_code(command.run())
}

fn command_line() -> clap::Command {
    examples::add_to(Cli::command())
}

#[test]
fn no_options_clash() {
    command_line().debug_assert();
}
