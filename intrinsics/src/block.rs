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
#[inline(always)]
#[track_caller]
pub fn sync_count(vote: bool) -> u32 {
    either! { gpu: barrier_popc(0, vote), host: wait(Wait::Barrier { vote }) as u32 }
}

/// One of a block's barriers 1 to 15, for some of its warps. Only whole warps take part.
///
/// Unlike at [`sync`], they may come from different places: a producer warp calls
/// [`arrive`](Self::arrive) and goes on, while its consumer waits in [`sync`](Self::sync).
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
