//! Typed global and shared memory.
//!
//! A [`View`] is a slice of global memory whose type says how it is accessed. On the host every
//! access is checked against its bounds; on a GPU none is. A value moves in pieces as wide as its
//! alignment, so give a record `#[repr(align(16))]` to move it 16 bytes at a time.
//!
//! A cache operator is a hint and never synchronises. Data that one block writes and another reads
//! in the same launch must be published through an [`Atomic`], with release and acquire.

pub(crate) mod access;
mod atomic;
pub mod policy;
mod shared;
mod transfer;
mod view;

pub use atomic::{Integer, fence};
pub use shared::{Shared, SharedLayout};
pub use view::View;

/// Data that nothing writes during the launch: `ld.global.nc`, which CUDA C calls `__ldg`.
pub type ReadOnly<'a, T> = View<'a, T, policy::ReadOnly>;
/// Plain loads and stores, cached at all levels.
pub type Global<'a, T> = View<'a, T, policy::Cached>;
/// Loads and stores that bypass the SM's own cache (`.cg`), for what other blocks write.
pub type Coherent<'a, T> = View<'a, T, policy::Coherent>;
/// Data that is touched once (`.cs`), and should be the first to leave the caches.
pub type Streaming<'a, T> = View<'a, T, policy::Streaming>;
/// Accesses that are never merged, moved or dropped (`.volatile`).
pub type Volatile<'a, T> = View<'a, T, policy::Volatile>;
/// Integers that many threads update at once.
pub type Atomic<'a, T> = View<'a, T, policy::Atomic>;
