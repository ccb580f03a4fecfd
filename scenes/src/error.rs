//! The crate's error: one line that names the file, if there is one, and the cause.

use std::io;
use std::path::{Path, PathBuf};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a scene, camera, image or array could not be read, made or written.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A value or a file's content is wrong, or past a limit.
    #[error("{0}")]
    Invalid(String),
    /// The operating system refused a read or a write.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// A device could not hold the scene.
    #[error(transparent)]
    Device(#[from] lanepipe_device::Error),
    /// One of those, in a named file.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file, as the caller named it.
        path: PathBuf,
        /// What went wrong with it.
        cause: Box<Error>,
    },
}

/// The message, since this is what `main` and `unwrap` print.
impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{self}")
    }
}

impl Error {
    /// Whether `error` says that a card failed or ran short of memory, so that the cpu may still
    /// do the work.
    #[doc(hidden)]
    pub fn blames_the_card(error: &(dyn std::error::Error + 'static)) -> bool {
        use lanepipe_device::Error::{Driver, OutOfMemory};
        let device_error = match error.downcast_ref() {
            Some(Self::Device(error)) => Some(error),
            _ => error.downcast_ref(),
        };
        matches!(device_error, Some(Driver { .. } | OutOfMemory { .. }))
    }

    pub(crate) fn invalid(cause: impl ToString) -> Self {
        // A library's message may span lines.
        Self::Invalid(cause.to_string().split_whitespace().collect::<Vec<_>>().join(" "))
    }

    /// Says where in the file it happened.
    pub(crate) fn at(self, place: impl std::fmt::Display) -> Self {
        let message = format!("{place}: {self}");
        if self.is_out_of_memory() {
            return io::Error::new(io::ErrorKind::OutOfMemory, message).into();
        }
        Self::Invalid(message)
    }

    /// Such an error is never turned into a warning: a result must not depend on the memory left.
    pub(crate) fn is_out_of_memory(&self) -> bool {
        match self {
            Self::Io(error) => error.kind() == io::ErrorKind::OutOfMemory,
            Self::File { cause, .. } => cause.is_out_of_memory(),
            _ => false,
        }
    }
}

/// Runs `work`, and puts the file's name in front of its error.
pub(crate) fn in_file<T>(path: &Path, work: impl FnOnce() -> Result<T>) -> Result<T> {
    work().map_err(|cause| Error::File { path: path.to_owned(), cause: Box::new(cause) })
}

/// An [`Error::Invalid`] with a formatted message.
macro_rules! invalid {
    ($($message:tt)+) => { $crate::Error::Invalid(format!($($message)+)) };
}

/// Returns an [`Error::Invalid`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::invalid!($($message)+));
        }
    };
}

pub(crate) use {ensure, invalid};
