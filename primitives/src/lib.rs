//! Operations on whole arrays of a device, for cuda and emu.

mod chain;
#[doc(hidden)]
pub mod conformance;
#[doc(hidden)]
#[allow(missing_docs)]
pub mod convert;
mod scan;
mod sort;
mod tallies;
mod zeros;

pub use chain::ChainBuffer;
pub use scan::Scanner;
pub use sort::Sorter;
#[doc(hidden)]
pub use tallies::Tallies;
#[doc(hidden)]
pub use zeros::Zeros;
