//! Typed global and shared memory.
//!
//! A [`View`] is a slice of global memory whose type says how it is accessed. On the host every
//! access is checked against its bounds; on a GPU none is. A value moves in pieces as wide as its
//! alignment, so give a record `#[repr(align(16))]` to move it 16 bytes at a time.
//!
//! A cache operator is a hint and never synchronises. Data that one block writes and another reads
//! in the same launch must be published through an [`Atomic`], with release and acquire.
//!
//! ```
//! # use lanepipe_device::Gpu;
//! # use lanepipe_intrinsics::{ReadOnly, Streaming, lane};
//! let gpu = Gpu::emu();
//! let (words, mut bytes) = (gpu.upload(&[0x1234u32; 32]).unwrap(), gpu.alloc(32).unwrap());
//! let (from, to): (ReadOnly<u32>, Streaming<u8>) = (words.view(), bytes.view_mut());
//! // ld.global.nc.u32, then st.global.cs.u8
//! gpu.sketch(1, 32, |()| to.store(lane::id(), from.load(lane::id()) as u8)).unwrap();
//! assert_eq!(bytes.read().unwrap(), [0x34; 32]);
//! ```

pub(crate) mod access;
mod atomic;
mod fence;
mod float_add;
mod local;
pub mod policy;
mod shared;
mod transfer;
mod view;

pub use atomic::Integer;
pub use fence::{fence, fence_block, fence_sequential, fence_system};
pub use local::Local;
pub use shared::{Cursor, Shared, SharedLayout};
pub use view::View;

/// Data that nothing writes during the launch: `ld.global.nc`, which CUDA C calls `__ldg`.
pub type ReadOnly<'a, T> = View<'a, T, policy::ReadOnly>;
/// Plain loads and stores, cached at all levels.
pub type Global<'a, T> = View<'a, T, policy::Cached>;
/// Loads and stores that bypass the SM's own cache (`.cg`), for what other blocks write.
pub type Coherent<'a, T> = View<'a, T, policy::Coherent>;
/// Data that is touched once (`.cs`), and should be the first to leave the caches.
pub type Streaming<'a, T> = View<'a, T, policy::Streaming>;
/// What [`Global`] does by default, spelt out (`.ca`, `.wb`), so that `ptxas` cannot choose otherwise.
pub type CacheAll<'a, T> = View<'a, T, policy::CacheAll>;
/// Data that is read for the last time (`.lu`), and need not stay in the caches.
pub type LastUse<'a, T> = View<'a, T, policy::LastUse>;
/// Loads that fetch again (`.cv`) and stores that write through (`.wt`), for the host's memory.
pub type WriteThrough<'a, T> = View<'a, T, policy::WriteThrough>;
/// Accesses that are never merged, moved or dropped (`.volatile`).
pub type Volatile<'a, T> = View<'a, T, policy::Volatile>;
/// Numbers that many threads update at once.
pub type Atomic<'a, T> = View<'a, T, policy::Atomic>;
