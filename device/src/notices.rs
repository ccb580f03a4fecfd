//! What a program may want to tell its user while it waits. The library itself prints nothing.

use std::sync::OnceLock;

/// If set, it is called with a crate's name when the driver has been compiling that crate's PTX for
/// a second.
pub static SLOW_COMPILE: OnceLock<fn(&str)> = OnceLock::new();
