//! Finding the materials, buffers and images that a scene file names.

use std::path::{Path, PathBuf};

use super::read_file;
use crate::error::invalid;
use crate::{Result, Texture};

/// The folder that a file's references are relative to.
#[derive(Clone)]
pub(super) struct Folder(PathBuf);

impl Folder {
    pub fn of(file: &Path) -> Self {
        Self(Path::new(".").join(file.parent().unwrap_or(file)))
    }

    /// Finds a file as Windows would: with either slash, in any letter case.
    ///
    /// Exporters often write a path that only their own machine had, so ever shorter ends of it are tried too.
    pub fn find(&self, name: &str) -> Result<PathBuf> {
        /// Enough for `textures/set/file.png`.
        const LONGEST_END: usize = 3;
        // On Windows, opening `\\host\share` would reach out to a network.
        let is_remote = name.contains("://") || name.replace('\\', "/").starts_with("//");
        let exact = self.0.join(name);
        if !is_remote && exact.is_file() {
            return Ok(exact);
        }
        let parts: Vec<&str> =
            name.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
        let ends = parts.len().saturating_sub(LONGEST_END).max(1)..parts.len();
        let found = std::iter::once(0).chain(ends).find_map(|skipped| {
            parts[skipped..]
                .iter()
                .try_fold(self.0.clone(), |folder, part| entry(&folder, part))
                .filter(|path| path.is_file())
        });
        found.ok_or_else(|| {
            if is_remote {
                invalid!("nothing is fetched from a network")
            } else {
                invalid!("no such file")
            }
        })
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>> {
        read_file(&self.find(name)?)
    }

    pub fn texture(&self, name: &str) -> Result<Texture> {
        Texture::decode(&self.read(name)?, Path::new(name))
    }
}

fn entry(folder: &Path, name: &str) -> Option<PathBuf> {
    let exact = folder.join(name);
    if exact.exists() {
        return Some(exact);
    }
    let name = name.to_lowercase();
    let entries = folder.read_dir().ok()?.flatten();
    entries
        .filter(|entry| entry.file_name().to_string_lossy().to_lowercase() == name)
        .map(|entry| entry.path())
        .min()
}
