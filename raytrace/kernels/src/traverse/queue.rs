//! The queue from which persistent warps take their rays.
//!
//! A display's watchdog ends a launch that takes too long, and the cost of a ray is not known
//! before it is traced. So warps count their steps, and take no more rays after a set number. The
//! queue keeps its place, and the host launches again until it has drained.

use lanepipe_intrinsics::queue::Counter;
use lanepipe_intrinsics::{Atomic, LaneMask, WARP_SIZE, lane, memory, thread, warp};

/// The rays of a batch that no warp has taken.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RayQueue<'a> {
    /// [`Self::WORDS`] zeros at first, and again after the launch that takes the last ray.
    pub words: Atomic<'a, u32>,
    /// The steps after which a warp takes no more rays, or [`Self::NO_LIMIT`].
    pub step_limit: u32,
}

impl RayQueue<'_> {
    /// The length of [`Self::words`].
    pub const WORDS: usize = 2;
    /// The word that counts the rays taken.
    pub const TAKEN: u32 = 0;
    /// The word that counts the warps that have left.
    const LEFT: u32 = 1;
    /// The limit of a device with no watchdog.
    pub const NO_LIMIT: u32 = u32::MAX;

    /// The index of a new ray, for each lane that wants one. It may lie past the batch's end.
    #[inline(always)]
    pub(super) fn take(&self, wants: bool) -> Option<u32> {
        Counter::new(self.words.slice(Self::TAKEN, 1)).claim(LaneMask::ALL, wants)
    }

    /// Every warp calls this at its end. The last one resets the queue, which saves a clear.
    #[inline(always)]
    pub(super) fn leave(&self, rays: u32) {
        memory::fence();
        warp::sync(LaneMask::ALL);
        let warps = thread::block_count() * thread::block_size() / WARP_SIZE;
        if lane::id() == 0 && self.words.fetch_add(Self::LEFT, 1) + 1 == warps {
            memory::fence();
            self.words.store(Self::LEFT, 0);
            if self.words.load(Self::TAKEN) >= rays {
                self.words.store(Self::TAKEN, 0);
            }
        }
    }
}
