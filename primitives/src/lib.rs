//! Operations on whole arrays of a device, for cuda and emu.

mod chain;
#[doc(hidden)]
pub mod conformance;
mod scan;
mod sort;

pub use chain::ChainBuffer;
pub use scan::Scanner;
pub use sort::Sorter;
