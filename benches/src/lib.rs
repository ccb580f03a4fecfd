//! Measuring and comparing. It serves `lanepipe bench`, and is no part of the library's interface:
//! what is promised is that command, and the files that it reads and writes.

#![doc(hidden)]
#![allow(missing_docs)]

pub mod ablation;
pub mod compare;
pub mod manifest;
pub mod measure;
pub mod outcome;
pub mod report;
pub mod run;
pub mod sweep;
pub mod timing;
pub mod work;

use std::path::Path;

use anyhow::{Context, Result};

/// Reads a text file, and names it in any error that `parse` gives.
fn read_text<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    let read = || parse(std::fs::read_to_string(path)?.trim_start_matches('\u{feff}'));
    read().with_context(|| path.display().to_string())
}
