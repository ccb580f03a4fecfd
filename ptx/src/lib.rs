//! From a crate of Rust kernels to its `kernels.ptx`, and from there into the host program.
//!
//! The crate's `build.rs` calls [`build_script`]. With the `compile` feature, `KernelCrate`
//! makes the PTX.

#[cfg(feature = "compile")]
mod compile;
mod embed;
#[cfg(feature = "compile")]
mod polish;
#[doc(hidden)]
#[allow(missing_docs)]
pub mod ptxas;

#[cfg(feature = "compile")]
pub use compile::{Error, KernelCrate};
pub use embed::build_script;

/// The generated file, beside a kernel crate's `Cargo.toml`.
const PTX_FILE: &str = "kernels.ptx";
