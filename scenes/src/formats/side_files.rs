//! Finding the materials, buffers and images that a scene file names.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::Result;
use crate::error::invalid;
use crate::output::note_input;

/// A folder's entries, by their names in lower case.
type Listing = HashMap<String, PathBuf>;

/// The folder that a file's references are relative to.
#[derive(Clone, Default)]
pub(super) struct Folder {
    path: PathBuf,
    /// Each folder is listed once in a load, however many names are looked for in it.
    listings: Rc<RefCell<HashMap<PathBuf, Listing>>>,
}

impl Folder {
    pub fn of(file: &Path) -> Self {
        Self::default().of_side_file(file)
    }

    /// The folder of a file that was found from this one.
    pub fn of_side_file(&self, file: &Path) -> Self {
        let path = Path::new(".").join(file.parent().unwrap_or(file));
        Self { path, listings: self.listings.clone() }
    }

    /// Finds a file as Windows would: with either slash, in any letter case. It counts as an input
    /// from then on.
    pub fn find(&self, name: &str) -> Result<PathBuf> {
        // On Windows, opening `\\host\share` would reach out to a network.
        let is_remote = name.contains("://") || name.replace('\\', "/").starts_with("//");
        let exact = Some(self.path.join(name)).filter(|exact| !is_remote && exact.is_file());
        let found = exact.or_else(|| self.search(name)).inspect(|path| note_input(path));
        found.ok_or_else(|| {
            if is_remote {
                invalid!("nothing is fetched from a network")
            } else {
                invalid!("no such file")
            }
        })
    }

    /// Exporters often write a path that only their own machine had, so ever shorter ends of it are tried too.
    fn search(&self, name: &str) -> Option<PathBuf> {
        /// Enough for `textures/set/file.png`.
        const LONGEST_END: usize = 3;
        let parts: Vec<&str> =
            name.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
        let ends = parts.len().saturating_sub(LONGEST_END).max(1)..parts.len();
        std::iter::once(0).chain(ends).find_map(|skipped| {
            parts[skipped..]
                .iter()
                .try_fold(self.path.clone(), |folder, part| self.entry(folder, part))
                .filter(|path| path.is_file())
        })
    }

    fn entry(&self, folder: PathBuf, name: &str) -> Option<PathBuf> {
        let exact = folder.join(name);
        if exact.exists() {
            return Some(exact);
        }
        let mut listings = self.listings.borrow_mut();
        let listing = listings.entry(folder.canonicalize().ok()?).or_insert_with(|| list(&folder));
        listing.get(&name.to_lowercase()).cloned()
    }
}

/// Of names that differ only in case, the first in order is kept.
fn list(folder: &Path) -> Listing {
    let mut names: Vec<_> =
        folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name()).collect();
    names.sort_unstable();
    names
        .iter()
        .rev()
        .map(|name| (name.to_string_lossy().to_lowercase(), folder.join(name)))
        .collect()
}
