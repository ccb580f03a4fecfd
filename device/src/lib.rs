//! Where kernels run: an NVIDIA card, or an emulator of one.
//!
//! A [`Gpu`] is either. It owns [`Buffer`]s and launches the kernels that
//! `lanepipe_intrinsics::kernel!` defines, so one host driver serves both. A [`Device`] is a `Gpu`
//! or the plain CPU, for which each pipeline has separate code.
//!
//! ```
//! let gpu = lanepipe_device::Gpu::emu();
//! let mut numbers = gpu.upload(&[1u32, 2, 3])?;
//! numbers.write_at(1, &[7])?;
//! assert_eq!(numbers.read()?, [1, 7, 3]);
//! # Ok::<(), lanepipe_device::Error>(())
//! ```

mod array;
mod backend;
mod buffer;
#[doc(hidden)]
pub mod conformance;
mod counters;
pub mod cpu;
#[cfg(feature = "cuda")]
mod cuda;
mod device;
mod emu;
mod error;
pub mod events;
mod facts;
mod foreign;
mod gl;
mod gpu;
mod hardware;
mod image;
#[doc(hidden)]
pub mod notices;
#[doc(hidden)]
#[allow(missing_docs)]
pub mod nvtx;
mod pinned;
pub mod profile;
mod sharing;
mod sketch;
mod stream;
#[doc(hidden)]
pub mod tuning;

pub use array::{Array, ArrayMut};
pub use buffer::Buffer;
pub use counters::Counters;
pub use device::{Choice, Device};
pub use emu::{EmuOptions, unchecked_kernels};
pub use error::{Error, KernelFault, Result};
#[doc(hidden)]
pub use facts::has_driver;
pub use facts::{CardFacts, cards};
pub use foreign::{PtxArgument, PtxModule};
pub use gl::{GlBuffer, MappedGlBuffer};
pub use gpu::Gpu;
pub use image::Image;
pub use pinned::PinnedBuffer;
pub use stream::Stream;
