//! Images and arrays on disk. Files appear whole or not at all.
//!
//! ```
//! use lanepipe_scenes::{Size, output::Outputs};
//!
//! # let folder = tempfile::tempdir()?;
//! # let (picture, ids) = (folder.path().join("a.png"), folder.path().join("ids.npy"));
//! let mut outputs = Outputs::new();
//! outputs.png(&picture, Size::new(2, 1)?, &[0xff00_00ff, 0xffff_0000])?;
//! outputs.npy(&ids, &[1, 2], &[7_u32, 9])?;
//! assert!(!picture.exists());
//! outputs.commit()?;
//! assert!(picture.exists() && ids.exists());
//! # Ok::<(), lanepipe_scenes::Error>(())
//! ```

mod npy;
mod picture;

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

pub use npy::{NpyElement, NpyWriter, read_npy_rows};

use crate::Result;
use crate::error::{ensure, in_file};

/// Files written beside their destinations, to be moved into place together by [`Outputs::commit`].
///
/// Dropping it deletes them, and leaves whatever is at the destinations untouched.
#[derive(Debug, Default)]
#[must_use = "nothing is written without `commit`"]
pub struct Outputs {
    staged: Vec<Staged>,
}

impl Outputs {
    /// An empty set of files.
    pub fn new() -> Self {
        Self::default()
    }

    /// Tells whether these files could be written, so that a command can refuse before its long work.
    pub fn check<P: AsRef<Path>>(paths: impl IntoIterator<Item = P>) -> Result<()> {
        let mut trial = Self::new();
        paths.into_iter().try_for_each(|path| trial.file(path, |_| Ok(())))
    }

    /// Stages a file of any format.
    pub fn file(
        &mut self,
        path: impl AsRef<Path>,
        write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
    ) -> Result<()> {
        let path = path.as_ref();
        in_file(path, || {
            let staged = Staged::create(path)?;
            let taken = self.staged.iter().any(|other| other.destination == staged.destination);
            ensure!(staged.is_stream || !taken, "two outputs have this name");
            let mut writer = BufWriter::with_capacity(1 << 16, staged.file.as_file());
            write(&mut writer)?;
            writer.flush()?;
            drop(writer);
            self.staged.push(staged);
            Ok(())
        })
    }

    /// Moves every staged file into place.
    pub fn commit(mut self) -> Result<()> {
        // A stream can still fail for many reasons, a rename hardly: streams go first.
        self.staged.sort_by_key(|staged| !staged.is_stream);
        self.staged
            .into_iter()
            .try_for_each(|staged| in_file(&staged.name.clone(), || staged.commit()))
    }
}

#[derive(Debug)]
struct Staged {
    /// The path as the user gave it, for messages.
    name: PathBuf,
    /// The path with links followed, so that a link is written through and not replaced.
    destination: PathBuf,
    /// A pipe or a device, such as `/dev/null`, which must be written to and not replaced.
    is_stream: bool,
    file: NamedTempFile,
}

impl Staged {
    fn create(path: &Path) -> Result<Self> {
        let name = path.to_owned();
        let existing = fs::metadata(path).ok();
        let ends_in_separator = path.to_string_lossy().ends_with(std::path::is_separator);
        ensure!(
            !ends_in_separator && !existing.as_ref().is_some_and(|it| it.is_dir()),
            "this is a folder, not a file name"
        );
        if existing.as_ref().is_some_and(|it| !it.is_file()) {
            return Ok(Self {
                destination: name.clone(),
                name,
                is_stream: true,
                file: NamedTempFile::new()?,
            });
        }

        let resolved = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = resolved.parent().unwrap_or(&resolved);
        ensure!(folder.is_dir(), "the folder {} does not exist", folder.display());
        let destination = fs::canonicalize(folder)?.join(resolved.file_name().unwrap_or_default());
        // Made as any other file is, so that the umask decides who may read it.
        let file = tempfile::Builder::new()
            .prefix(".lanepipe-")
            .suffix(".part")
            .make_in(folder, |path| File::create_new(path))?;
        if let Some(existing) = existing {
            ensure!(!existing.permissions().readonly(), "the file is read-only");
            file.as_file().set_permissions(existing.permissions())?;
        }
        Ok(Self { name, destination, is_stream: false, file })
    }

    fn commit(mut self) -> Result<()> {
        if self.is_stream {
            self.file.rewind()?;
            io::copy(&mut self.file, &mut File::options().write(true).open(&self.destination)?)?;
        } else {
            self.file.persist(&self.destination).map_err(|failure| failure.error)?;
        }
        Ok(())
    }
}
