//! Files that are still being written. They are listed, so that a program that is stopped can delete them.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use tempfile::{Builder, TempPath};

use crate::memory::fallibly;

static PATHS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Deletes every partial file, and holds up for good any thread that would make or commit one. It
/// is for a process that is about to end without unwinding.
#[doc(hidden)]
pub fn abandon_partial_files() {
    let paths = PATHS.lock().unwrap_or_else(PoisonError::into_inner);
    // Nothing more can be done about a file that stays.
    paths.iter().for_each(|path| drop(fs::remove_file(path)));
    std::mem::forget(paths);
}

/// Does `work`, which [`abandon_partial_files`] cannot interrupt.
fn with_paths<T>(work: impl FnOnce(&mut BTreeSet<PathBuf>) -> T) -> T {
    // Otherwise the program's allocator, on a failure, would wait for this thread's own lock.
    fallibly(|| work(&mut PATHS.lock().unwrap_or_else(PoisonError::into_inner)))
}

fn hidden_beside<T>(
    destination: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<(T, TempPath)> {
    let folder = destination.parent().unwrap_or(destination);
    Ok(Builder::new().prefix(".lanepipe-").suffix(".part").make_in(folder, make)?.into_parts())
}

/// A hidden file beside its destination. Dropping it deletes it.
#[derive(Debug)]
pub(super) struct Partial {
    path: PathBuf,
    pub destination: PathBuf,
}

impl Partial {
    pub fn create(destination: PathBuf) -> io::Result<(Self, File)> {
        with_paths(|paths| {
            // Made as any other file is, so that the umask decides who may read it.
            let (file, path) = hidden_beside(&destination, |path| File::create_new(path))?;
            let path = path.keep()?;
            paths.insert(path.clone());
            Ok((Self { path, destination }, file))
        })
    }

    /// Renames all into place. If one fails, this undoes the others, and gives its index.
    pub fn commit<'a>(all: impl Iterator<Item = &'a Self>) -> Result<(), (usize, io::Error)> {
        with_paths(|_| {
            let mut replaced = Vec::new();
            for (index, Self { path, destination }) in all.enumerate() {
                let old = hidden_beside(destination, |link| fs::hard_link(destination, link));
                if let Err(error) = fs::rename(path, destination) {
                    replaced.into_iter().for_each(undo);
                    return Err((index, error));
                }
                replaced.push((destination.as_path(), old.map(|((), link)| link)));
            }
            Ok(())
        })
    }
}

/// On a file system with no hard links, the old file is gone, and the new one stays.
fn undo((destination, old): (&Path, io::Result<TempPath>)) {
    match old {
        Ok(link) => drop(link.persist(destination)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => drop(fs::remove_file(destination)),
        Err(_) => {}
    }
}

impl Drop for Partial {
    fn drop(&mut self) {
        with_paths(|paths| {
            // After a commit it is gone already.
            let _ = fs::remove_file(&self.path);
            paths.remove(&self.path);
        });
    }
}
