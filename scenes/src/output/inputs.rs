//! The files that a program has read, which none of its outputs may replace.
//!
//! Every reader notes its file here, and every writer asks, so no command has to list its inputs.
//! A user of the library may well save what they loaded, so nothing is noted until a program asks.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

static INPUTS: OnceLock<Mutex<HashSet<PathBuf>>> = OnceLock::new();

/// From now on, [`Outputs`](super::Outputs) refuses to write a file that this process has read.
#[doc(hidden)]
pub fn protect_inputs() {
    INPUTS.get_or_init(Mutex::default);
}

/// Counts a file as read.
#[doc(hidden)]
pub fn note_input(path: &Path) {
    with_real_path(path, HashSet::insert);
}

pub(super) fn is_input(path: &Path) -> bool {
    with_real_path(path, |inputs, path| inputs.contains(&path)) == Some(true)
}

fn with_real_path<T>(
    path: &Path,
    act: impl FnOnce(&mut HashSet<PathBuf>, PathBuf) -> T,
) -> Option<T> {
    let inputs = INPUTS.get()?;
    let path = path.canonicalize().ok().filter(|path| path.is_file())?;
    Some(act(&mut inputs.lock().unwrap_or_else(PoisonError::into_inner), path))
}
