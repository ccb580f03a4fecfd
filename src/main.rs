//! The `lanepipe` program. It exits with 0 when done, 1 when it failed and 2 for wrong usage.

// `println!` panics when a pipe closes: see `lanepipe_console`.
#![warn(clippy::print_stdout, clippy::print_stderr)]

#[macro_use]
extern crate lanepipe_console;

mod abrupt;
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
    let parsed = command_line().try_get_matches().and_then(|it| Cli::from_arg_matches(&it));
    let Cli { quiet, command } = parsed.unwrap_or_else(|error| exit_with_usage(error));
    lanepipe_console::set_quiet(quiet);
    lanepipe_scenes::output::protect_inputs();
    lanepipe_console::exit_code(run(command))
}

fn run(command: commands::Command) -> anyhow::Result<()> {
    lanepipe_device::cpu::check_lanes()?;
    abrupt::prepare()?;
    command.run()
}

/// clap repeats a wrong argument as it is, and that may be a file's name from a wildcard.
fn exit_with_usage(error: clap::Error) -> ! {
    let mut arguments = std::env::args_os().map(|it| it.to_string_lossy().into_owned());
    if error.use_stderr() && arguments.any(|it| lanepipe_console::printable(&it) != it) {
        lanepipe_console::write_note(format_args!("{}", error.render()));
        std::process::exit(error.exit_code());
    }
    error.exit()
}

fn command_line() -> clap::Command {
    examples::add_to(Cli::command())
}

#[test]
fn no_options_clash() {
    command_line().debug_assert();
}
