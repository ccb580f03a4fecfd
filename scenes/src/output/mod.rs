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

mod destination;
mod inputs;
mod npy;
mod partial;
mod picture;

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

pub use inputs::{note_input, protect_inputs};
pub use npy::{NpyElement, NpyWriter, read_npy_rays, read_npy_rows};
pub use partial::abandon_partial_files;

use self::destination::{Destination, Stream};
use self::partial::Partial;
use crate::Result;
use crate::error::{ensure, in_file};

/// Files written beside their destinations, to be moved into place together by [`Outputs::commit`].
///
/// Dropping it deletes them, and leaves whatever is at the destinations untouched.
#[derive(Debug, Default)]
#[must_use = "nothing is written without `commit`"]
pub struct Outputs {
    /// Each with its name as the user gave it, for messages.
    files: Vec<(PathBuf, Partial)>,
    /// Their contents wait in files that have no name.
    streams: Vec<(PathBuf, Stream, File)>,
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
        let fill = |file: &File| {
            let mut writer = BufWriter::with_capacity(1 << 16, file);
            write(&mut writer)?;
            writer.flush()
        };
        in_file(path, || {
            match Destination::of(path)? {
                Destination::Stream(stream) => {
                    let content = tempfile::tempfile()?;
                    fill(&content)?;
                    self.streams.push((path.into(), stream, content));
                }
                Destination::File(destination, permissions) => {
                    let taken = self.files.iter().any(|(_, it)| it.destination == destination);
                    ensure!(!taken, "two outputs have this name");
                    let (partial, file) = Partial::create(destination)?;
                    permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
                    fill(&file)?;
                    self.files.push((path.into(), partial));
                }
            }
            Ok(())
        })
    }

    /// Moves every staged file into place.
    pub fn commit(self) -> Result<()> {
        // What has gone into a stream cannot be taken back, and a stream fails more often.
        for (name, stream, mut content) in self.streams {
            in_file(&name, || {
                let mut stream = stream.open()?;
                content.rewind()?;
                io::copy(&mut content, &mut stream)?;
                Ok(stream.flush()?)
            })?;
        }
        Partial::commit(self.files.iter().map(|(_, partial)| partial))
            .or_else(|(index, error)| in_file(&self.files[index].0, || Err(error.into())))
    }
}
