//! Results go to standard output; notes and progress go to standard error. This is no part of the
//! library's interface.

#![doc(hidden)]
#![allow(missing_docs)]

mod progress;

use std::fmt::Arguments;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};

pub use self::progress::{keep_log_alive, progress};
pub use indicatif::ProgressBar;

static IS_QUIET: AtomicBool = AtomicBool::new(false);

/// Prints a line of results. It fails if the line is lost, unless the reader has gone away.
#[macro_export]
macro_rules! say {
    ($($line:tt)+) => { $crate::write_result(format_args!($($line)+)) };
}

/// Like [`say!`], for JSON: what would steer a terminal is escaped in JSON's own way.
#[macro_export]
macro_rules! say_json {
    ($($text:tt)+) => { $crate::say!("{}", $crate::printable_json(&format!($($text)+))) };
}

/// Prints a line on standard error, unless the user has asked for quiet.
#[macro_export]
macro_rules! note {
    ($($line:tt)+) => { if !$crate::is_quiet() { $crate::write_note(format_args!($($line)+)) } };
}

/// Prints a warning on standard error, made [`printable`].
#[macro_export]
macro_rules! warning {
    ($($line:tt)+) => {
        $crate::write_note(format_args!("warning: {}", $crate::printable(&format!($($line)+))))
    };
}

pub fn set_quiet(is_quiet: bool) {
    IS_QUIET.store(is_quiet, Ordering::Relaxed);
}

pub fn is_quiet() -> bool {
    IS_QUIET.load(Ordering::Relaxed)
}

pub fn write_result(line: Arguments) -> Result<()> {
    match writeln!(io::stdout(), "{}", printable_lines(line)) {
        // As after `| head`. The command carries on, so that its exit status stays true.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("standard output"),
    }
}

/// Losing the line is no reason to stop the work.
pub fn write_note(line: Arguments) {
    let _ = writeln!(io::stderr(), "{}", printable_lines(line));
}

/// Prints the error of a program that has failed.
pub fn exit_code(outcome: Result<()>) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    write_note(format_args!("error: {}", printable(&format!("{error:#}"))));
    ExitCode::FAILURE
}

/// `text` with some characters spelled out, so that a name from a file can neither steer a terminal,
/// nor reorder the text around it, nor make XML ill-formed.
pub fn printable(text: &str) -> String {
    spell_out(text, &[], |c| c.escape_default().collect())
}

/// JSON's only line breaks are between its values, and the other special characters in its strings.
pub fn printable_json(json: &str) -> String {
    spell_out(json, &['\n'], |c| format!("\\u{:04x}", u32::from(c)))
}

/// Everything that is printed passes through here.
fn printable_lines(text: Arguments) -> String {
    spell_out(&text.to_string(), &['\n', '\t'], |c| c.escape_default().collect())
}

fn spell_out(text: &str, kept: &[char], spell: fn(char) -> String) -> String {
    let is_layout = |c| matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let is_special =
        |c: char| c.is_control() || is_layout(c) || matches!(c, '\u{fffe}' | '\u{ffff}');
    let write = |c| if is_special(c) && !kept.contains(&c) { spell(c) } else { c.to_string() };
    text.chars().map(write).collect()
}

#[test]
fn only_characters_that_steer_are_spelled_out() {
    assert_eq!(printable("né 猫\x1b[2J\u{202e}\u{ffff}"), r"né 猫\u{1b}[2J\u{202e}\u{ffff}");
    assert_eq!(printable_json("[\n\"猫\u{9b}\u{202e}\"]"), "[\n\"猫\\u009b\\u202e\"]");
}
