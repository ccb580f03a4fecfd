//! Turns a failed driver call into an [`Error`].

use std::fmt::Display;

use cust::error::CudaResult;
use cust::sys::CUresult;

use super::driver;
use crate::{Error, Result};

/// The outcome of a driver call, made through cust or directly.
pub trait Checked<T> {
    /// `doing` completes "cuda failed ...".
    fn during(self, doing: impl Display) -> Result<T>;
}

impl<T> Checked<T> for CudaResult<T> {
    fn during(self, doing: impl Display) -> Result<T> {
        self.map_err(|_| failure(doing))
    }
}

impl Checked<()> for CUresult {
    fn during(self, doing: impl Display) -> Result<()> {
        if self == CUresult::CUDA_SUCCESS { Ok(()) } else { Err(failure(doing)) }
    }
}

impl Checked<()> for driver::Status {
    fn during(self, doing: impl Display) -> Result<()> {
        if self == 0 { Ok(()) } else { Err(failure(doing)) }
    }
}

fn failure(doing: impl Display) -> Error {
    let status = driver::last_failure();
    let (mut during, mut cause) = (doing.to_string(), driver::describe(status));
    if status == driver::LAUNCH_TIMEOUT {
        cause += "; a card that drives a display ends any launch that takes about two seconds, \
                  so ask for less at a time, or use a card with no display";
    }
    if driver::is_sticky(status) {
        // Whichever call comes next reports a kernel's fault.
        during = "in a kernel".into();
        cause += "; the card's context is lost until the program starts again";
    }
    Error::Driver { during, cause }
}
