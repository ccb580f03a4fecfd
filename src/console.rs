//! Results go to standard output; notes and progress go to standard error.

use std::fmt::Arguments;
use std::io::{self, Write};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Prints a line of results. It fails if the line is lost, unless the reader has gone away.
macro_rules! say {
    ($($line:tt)+) => { $crate::console::write_result(format_args!($($line)+)) };
}

/// Prints a line on standard error. Losing it is no reason to stop the work.
macro_rules! note {
    ($($line:tt)+) => { $crate::console::write_note(format_args!($($line)+)) };
}

pub fn write_result(line: Arguments) -> Result<()> {
    match writeln!(io::stdout(), "{line}") {
        // As after `| head`. The command carries on, so that its exit status stays true.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("standard output"),
    }
}

pub fn write_note(line: Arguments) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// `text` with its control characters spelled out, so that a name from a file cannot steer the
/// terminal.
pub fn printable(text: &str) -> String {
    let spell = |c: char| if c.is_control() { c.escape_default().collect() } else { c.to_string() };
    text.chars().map(spell).collect()
}

/// A bar with the time left. It shows only on a terminal, and goes when it is dropped.
pub fn progress(total: u64, label: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} {bar:40} {percent:>3}%  {eta} left");
    ProgressBar::new(total)
        .with_style(style.expect("the template is valid"))
        .with_prefix(label)
        .with_finish(ProgressFinish::AndClear)
}
