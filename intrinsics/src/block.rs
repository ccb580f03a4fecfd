//! Operations in which the warps of a block meet.
//!
//! Every thread must call the functions here, and at the same place.

#[cfg(not(target_arch = "nvptx64"))]
use crate::host::{Wait, wait};
use crate::{LaneMask, Shared, WARP_SIZE, lane, thread, warp};

// Intrinsics and not assembly, for the reason given in `warp`.
#[cfg(target_arch = "nvptx64")]
unsafe extern "C" {
    #[link_name = "llvm.nvvm.barrier.cta.sync.all"]
    fn barrier_sync(barrier: u32);
    #[link_name = "llvm.nvvm.barrier.cta.red.popc.all"]
    fn barrier_popc(barrier: u32, vote: bool) -> u32;
    #[link_name = "llvm.nvvm.barrier.cta.sync.count"]
    fn barrier_sync_count(barrier: u32, threads: u32);
    #[link_name = "llvm.nvvm.barrier.cta.arrive.count"]
    fn barrier_arrive(barrier: u32, threads: u32);
}

/// `barrier.sync`: waits for the block, and makes its threads' earlier stores visible to each other.
///
/// ```
/// # use lanepipe_device::Gpu;
/// # use lanepipe_intrinsics::{block, shared, thread};
/// shared! { struct Row { words: [u32; 64] } }
/// let got = Gpu::emu().sketch(1, 64, |row: Row| {
///     row.words.store(thread::index(), thread::index());
///     block::sync();
///     row.words.load(63 - thread::index())
/// });
/// assert_eq!(got.unwrap()[..3], [63, 62, 61]);
/// ```
#[inline(always)]
#[track_caller]
pub fn sync() {
    either! {
        gpu: barrier_sync(0),
        host: {
            wait(Wait::Barrier { vote: false });
        },
    }
}

/// `barrier.red.popc`: a [`sync`] that also counts the threads whose vote is true.
///
/// ```
/// # use lanepipe_device::Gpu;
/// # use lanepipe_intrinsics::{block, thread};
/// let got = Gpu::emu().sketch(1, 64, |()| block::sync_count(thread::index() < 40));
/// assert_eq!(got.unwrap(), [40; 64]);
/// ```
#[inline(always)]
#[track_caller]
pub fn sync_count(vote: bool) -> u32 {
    either! { gpu: barrier_popc(0, vote), host: wait(Wait::Barrier { vote }) as u32 }
}

/// A [`sync`] that also tells whether some thread's vote is true.
///
/// ```
/// # use lanepipe_device::Gpu;
/// # use lanepipe_intrinsics::{block, thread};
/// let got = Gpu::emu().sketch(1, 64, |()| block::sync_any(thread::index() == 40));
/// assert_eq!(got.unwrap(), [true; 64]);
/// ```
#[inline(always)]
#[track_caller]
pub fn sync_any(vote: bool) -> bool {
    sync_count(vote) != 0
}

/// A [`sync`] that also tells whether every thread's vote is true.
///
/// ```
/// # use lanepipe_device::Gpu;
/// # use lanepipe_intrinsics::{block, thread};
/// let got = Gpu::emu().sketch(1, 64, |()| block::sync_all(thread::index() != 40));
/// assert_eq!(got.unwrap(), [false; 64]);
/// ```
#[inline(always)]
#[track_caller]
pub fn sync_all(vote: bool) -> bool {
    !sync_any(!vote)
}

/// One of a block's barriers 1 to 15, for some of its warps. Only whole warps take part.
///
/// Unlike at [`sync`], they may come from different places: a producer warp calls
/// [`arrive`](Self::arrive) and goes on, while its consumer waits in [`sync`](Self::sync).
///
/// ```
/// # use lanepipe_device::Gpu;
/// # use lanepipe_intrinsics::{block::NamedBarrier, lane, shared, thread};
/// shared! { struct Row { words: [u32; 32] } }
/// const FULL: NamedBarrier = NamedBarrier::new(1, 2);
/// let got = Gpu::emu().sketch(1, 64, |row: Row| {
///     if thread::warp_index() == 1 {
///         row.words.store(lane::id(), thread::index());
///         FULL.arrive();
///         return 0;
///     }
///     FULL.sync();
///     row.words.load(lane::id())
/// });
/// assert_eq!(got.unwrap()[..3], [32, 33, 34]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NamedBarrier {
    id: u32,
    threads: u32,
}

impl NamedBarrier {
    /// Barrier `id`, which opens when `warps` warps have reached it.
    ///
    /// # Panics
    /// Unless `id` is 1 to 15 and `warps` is 1 to 32.
    #[inline(always)]
    pub const fn new(id: u32, warps: u32) -> Self {
        assert!(matches!(id, 1..16), "a named barrier is 1 to 15");
        assert!(matches!(warps, 1..=32), "a barrier is for 1 to 32 warps");
        Self { id, threads: warps * WARP_SIZE }
    }

    /// Its number.
    #[inline(always)]
    pub const fn id(self) -> u32 {
        self.id
    }

    /// How many warps open it.
    #[inline(always)]
    pub const fn warps(self) -> u32 {
        self.threads / WARP_SIZE
    }

    /// `barrier.sync id, n`: waits until it opens, and sees what the others stored before they came.
    #[inline(always)]
    #[track_caller]
    pub fn sync(self) {
        either! {
            gpu: barrier_sync_count(self.id, self.threads),
            host: {
                wait(Wait::Named { barrier: self, stays: true });
            },
        }
    }

    /// `barrier.arrive id, n`: counts this warp in without waiting. It must not come again before
    /// the barrier has opened.
    #[inline(always)]
    #[track_caller]
    pub fn arrive(self) {
        either! {
            gpu: barrier_arrive(self.id, self.threads),
            host: {
                wait(Wait::Named { barrier: self, stays: false });
            },
        }
    }
}

/// Thread 0's value, in every thread. It passes through `slot[0]`, which is free again on return.
///
/// ```
/// # use lanepipe_device::Gpu;
/// # use lanepipe_intrinsics::{block, shared, thread};
/// shared! { struct Scratch { words: [u32; 2] } }
/// let got = Gpu::emu().sketch(1, 64, |s: Scratch| block::broadcast(s.words, || 7 + thread::index()));
/// assert_eq!(got.unwrap(), [7; 64]);
/// ```
#[inline(always)]
#[track_caller]
pub fn broadcast<T: bytemuck::Pod>(slot: Shared<T>, make: impl FnOnce() -> T) -> T {
    if thread::index() == 0 {
        slot.store(0, make());
    }
    sync();
    let value = slot.load(0);
    sync();
    value
}

/// All the block's values combined, in every thread. `combine` must be commutative and associative.
///
/// `scratch` has an element for each warp, and is free again on return.
///
/// ```
/// # use lanepipe_device::Gpu;
/// # use lanepipe_intrinsics::{block, shared, thread};
/// shared! { struct Scratch { words: [u32; 2] } }
/// let got = Gpu::emu().sketch(1, 64, |s: Scratch| block::reduce(s.words, thread::index(), u32::max));
/// assert_eq!(got.unwrap(), [63; 64]);
/// ```
#[inline(always)]
#[track_caller]
pub fn reduce<T: bytemuck::Pod>(scratch: Shared<T>, value: T, combine: impl Fn(T, T) -> T) -> T {
    let of_warp = warp::reduce(value, &combine);
    if lane::id() == 0 {
        scratch.store(thread::warp_index(), of_warp);
    }
    sync();
    let mut all = scratch.load(0);
    for warp in 1..thread::block_size() / WARP_SIZE {
        all = combine(all, scratch.load(warp));
    }
    sync();
    all
}

/// A part of a sum, as one thread or warp sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Prefix {
    /// The sum of the values before its own.
    pub before: u32,
    /// The sum of all values.
    pub total: u32,
}

/// The wrapping sum of the block's values, and of those before this thread's.
///
/// `scratch` has a word for each warp, and is free again on return.
///
/// ```
/// # use lanepipe_device::Gpu;
/// # use lanepipe_intrinsics::{block, shared};
/// shared! { struct Scratch { words: [u32; 2] } }
/// let got = Gpu::emu().sketch(1, 64, |s: Scratch| block::exclusive_sum(s.words, 2));
/// assert_eq!(got.unwrap()[40], block::Prefix { before: 80, total: 128 });
/// ```
#[inline(always)]
#[track_caller]
pub fn exclusive_sum(scratch: Shared<u32>, value: u32) -> Prefix {
    let inclusive = warp::inclusive_sum(value);
    let warps = sum_of_warps(scratch, warp::shuffle(LaneMask::ALL, inclusive, WARP_SIZE - 1));
    Prefix { before: warps.before.wrapping_add(inclusive.wrapping_sub(value)), ..warps }
}

/// Like [`exclusive_sum`], for one value per warp, which all its lanes pass.
#[inline(always)]
#[track_caller]
pub fn sum_of_warps(scratch: Shared<u32>, value: u32) -> Prefix {
    if lane::id() == 0 {
        scratch.store(thread::warp_index(), value);
    }
    sync();
    let mut prefix = Prefix { before: 0, total: 0 };
    for warp in 0..scratch.len() {
        if warp == thread::warp_index() {
            prefix.before = prefix.total;
        }
        prefix.total = prefix.total.wrapping_add(scratch.load(warp));
    }
    sync();
    prefix
}
