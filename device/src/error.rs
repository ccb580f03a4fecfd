//! What can go wrong on a device.

use std::panic::Location;

/// The result of work on a device.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why work on a device failed.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no usable NVIDIA card, for the reason given.
    #[error("cuda is not available: {0}")]
    Unavailable(String),
    /// A buffer does not fit.
    #[error("the device is out of memory: {} MiB more are needed, and {} MiB are free", .needed.div_ceil(1 << 20), .free >> 20)]
    OutOfMemory {
        /// The buffer's size in bytes.
        needed: usize,
        /// What the device has left.
        free: usize,
    },
    /// A crate's PTX is missing, or was built from other sources than the running program.
    #[error(
        "the PTX of {0} was not built from its present sources; run `lanepipe ptx` on that crate's folder, and build again"
    )]
    StalePtx(&'static str),
    /// The driver refused a call, or reported a kernel's failure.
    #[error("cuda failed {during}: {cause}")]
    Driver {
        /// What was being done.
        during: String,
        /// The driver's explanation.
        cause: String,
    },
    /// The emulator caught a kernel breaking a rule.
    #[error(transparent)]
    Kernel(Box<KernelFault>),
    /// The work has more items than 32 bits can count. A part of it may fit.
    #[error("{0}")]
    TooBig(String),
    /// The request makes no sense, or is past a limit.
    #[error("{0}")]
    Invalid(String),
}

/// The message, since this is what `main` and `unwrap` print.
impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{self}")
    }
}

/// A rule that a kernel broke, and who broke it.
#[derive(Debug, thiserror::Error)]
#[error(
    "kernel {kernel}, block {block}, warp {warp}, lane {lane}: {what}{}",
    site.map(|site| format!(" (at {site})")).unwrap_or_default()
)]
#[non_exhaustive]
pub struct KernelFault {
    /// The kernel's name.
    pub kernel: &'static str,
    /// The block's index in the launch.
    pub block: u32,
    /// The warp's index in the block.
    pub warp: u32,
    /// The lane.
    pub lane: u32,
    /// What it did.
    pub what: String,
    /// Where in the source, if that is known.
    pub site: Option<&'static Location<'static>>,
}
