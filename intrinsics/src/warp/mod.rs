//! Operations in which the lanes of a warp meet.
//!
//! One that takes `members` waits for exactly those lanes, which must all call it with the same
//! mask. One that takes no mask is built for whole warps: all 32 lanes must call it.
//!
//! On a GPU these are LLVM intrinsics and not inline assembly. LLVM does not know that assembly is
//! convergent, and would copy it into both sides of a branch, where the lanes never meet.

mod permute;
mod scan;
mod shuffle;
mod spread;
mod transpose;
mod vote;

pub use permute::{broadcast, gather, scatter, swizzle};
pub use scan::{exclusive_sum, inclusive_scan, inclusive_sum, reduce, sum};
pub use shuffle::{shuffle, shuffle_down, shuffle_up, shuffle_xor};
pub use spread::{Share, Spread};
pub use transpose::transpose_bits;
pub use vote::{all, any, ballot, is_uniform, match_all, match_any, sync};
