//! What an output's name leads to.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::inputs::is_input;
use crate::Result;
use crate::error::{ensure, invalid};

pub(super) enum Destination {
    /// A regular file, with all links followed, and its permissions if it exists.
    File(PathBuf, Option<Permissions>),
    Stream(Stream),
}

/// What must be written to, and not replaced.
#[derive(Debug)]
pub(super) enum Stream {
    Stdout,
    Stderr,
    /// A pipe, a device such as `/dev/null`, or another file that the shell has opened.
    Other(PathBuf),
}

impl Destination {
    pub fn of(path: &Path) -> Result<Self> {
        let existing = match fs::metadata(path) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                None
            }
            // A name that is too long, or a loop of links, fails here.
            metadata => Some(metadata?),
        };
        let ends_in_separator = path.to_string_lossy().ends_with(std::path::is_separator);
        ensure!(
            !ends_in_separator && !existing.as_ref().is_some_and(|it| it.is_dir()),
            "this is a folder, not a file name"
        );
        ensure!(!is_input(path), "this is an input, and would be overwritten");

        // One link at a time, since the last may lead to a file that does not exist yet.
        let mut path = std::path::absolute(path)?;
        loop {
            let folder = path.parent().unwrap_or(&path);
            ensure!(folder.is_dir(), "the folder {} does not exist", folder.display());
            let folder = folder.canonicalize()?;
            let name = path.file_name().ok_or_else(|| invalid!("this is not a file name"))?;
            if ["/dev/fd", "/proc/self/fd"]
                .iter()
                .any(|fds| fs::canonicalize(fds).is_ok_and(|fds| fds == folder))
            {
                ensure!(existing.is_some(), "this file descriptor is not open");
                return Ok(Self::Stream(match name.to_str() {
                    Some("1") => Stream::Stdout,
                    Some("2") => Stream::Stderr,
                    _ => Stream::Other(path),
                }));
            }
            path = folder.join(name);
            match fs::read_link(&path) {
                Ok(target) => path = folder.join(target),
                Err(_) => break,
            }
        }
        let permissions = match existing {
            Some(existing) if !existing.is_file() => return Ok(Self::Stream(Stream::Other(path))),
            existing => existing.map(|it| it.permissions()),
        };
        ensure!(!permissions.as_ref().is_some_and(Permissions::readonly), "the file is read-only");
        Ok(Self::File(path, permissions))
    }
}

impl Stream {
    /// Whatever it holds already stays, as after the shell's `>>`.
    pub fn open(&self) -> io::Result<Box<dyn Write>> {
        Ok(match self {
            Self::Stdout => Box::new(io::stdout().lock()),
            Self::Stderr => Box::new(io::stderr().lock()),
            Self::Other(path) => Box::new(File::options().append(true).open(path)?),
        })
    }
}
