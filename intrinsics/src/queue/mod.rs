//! Ways for the blocks of a launch to share an output array or a pile of work.
//!
//! | | order | cost |
//! | --- | --- | --- |
//! | [`AppendQueue`], [`reserve`] | none | one atomic per warp |
//! | [`Chain`] | that of the input | each block looks back at those before it |

mod append;
mod chain;

pub use append::{AppendQueue, reserve};
pub use chain::Chain;
