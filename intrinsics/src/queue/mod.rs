//! Ways for the blocks of a launch to share an output array or a pile of work.
//!
//! | | order | cost |
//! | --- | --- | --- |
//! | [`AppendQueue`], [`ConsumeQueue`], [`Counter`], [`reserve`], [`Arena`] | none | one atomic per warp |
//! | [`Channel`], read in the same launch | none | also a release and an acquire per item |
//! | [`Chain`] | that of the input | each block looks back at those before it |
//! | [`WarpQueue`], within one warp | that of the pushes | a ballot, and no atomic |

mod append;
mod arena;
mod chain;
mod channel;
mod consume;
mod counter;
mod warp_queue;

pub use append::{AppendQueue, reserve};
pub use arena::Arena;
pub use chain::Chain;
pub use channel::Channel;
pub use consume::ConsumeQueue;
pub use counter::{Counter, is_ablated};
pub use warp_queue::WarpQueue;
