//! Makes your own kernels and shaders cases of a regression suite.
//!
//! A [`Suite`] is the `main` of a file in your crate's `benches/`, with `harness = false`. It writes
//! the run files of `lanepipe bench suite`, which `lanepipe bench compare` and `history` read.
//!
//! ```no_run
//! # use {lanepipe_device::{Buffer, Gpu}, std::process::ExitCode};
//! # fn double(_: &Gpu, _: &Buffer<u32>, _: &mut Buffer<u32>) -> lanepipe_device::Result<()> { Ok(()) }
//! fn main() -> ExitCode {
//!     let mut suite = lanepipe_benches::Suite::new();
//!     suite.sweep("double", "len", [1 << 10, 1 << 16], |bench, &len| {
//!         let gpu = bench.gpu()?;
//!         let (input, mut output) = (gpu.upload(&Vec::from_iter(0..len))?, gpu.alloc(len as usize)?);
//!         bench.measure(|| double(&gpu, &input, &mut output))?;
//!         bench.output(&output.read()?);
//!         Ok(())
//!     });
//!     suite.main()
//! }
//! ```

#[macro_use]
extern crate lanepipe_console;

mod bencher;
mod emu_args;
mod gradients;
mod harness;

// The rest serves `lanepipe bench`. What is promised of it is that command, and its files.
#[doc(hidden)]
pub mod ablation;
#[doc(hidden)]
pub mod arguments;
#[doc(hidden)]
pub mod compare;
#[doc(hidden)]
pub mod history;
#[doc(hidden)]
pub mod kernels;
#[doc(hidden)]
pub mod manifest;
#[doc(hidden)]
pub mod measure;
#[doc(hidden)]
pub mod outcome;
#[doc(hidden)]
pub mod points;
#[doc(hidden)]
pub mod policy;
#[doc(hidden)]
pub mod report;
#[doc(hidden)]
pub mod run;
#[doc(hidden)]
pub mod suite;
#[doc(hidden)]
pub mod sweep;
#[doc(hidden)]
pub mod timeline;
#[doc(hidden)]
pub mod timing;
#[doc(hidden)]
pub mod work;

use std::io::Write;
use std::path::Path;

use anyhow::Context;
pub use anyhow::Result;
/// What a case returns. `?` takes any error into it.
pub use emu_args::EmuArgs;
use lanepipe_scenes::output::{Outputs, note_input};
use serde::Serialize;

pub use self::bencher::Bencher;
pub use self::harness::Suite;

/// Reads a text file, and names it in any error that `parse` gives.
fn read_text<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    note_input(path);
    let read = || parse(std::fs::read_to_string(path)?.trim_start_matches('\u{feff}'));
    read().with_context(|| path.display().to_string())
}

#[doc(hidden)]
pub fn stage_json(files: &mut Outputs, path: &Path, value: &impl Serialize) -> Result<()> {
    Ok(files.file(path, |file| {
        serde_json::to_writer_pretty(&mut *file, value)?;
        file.write_all(b"\n")
    })?)
}
