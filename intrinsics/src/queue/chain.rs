//! A prefix sum across the blocks of one launch, by decoupled look-back (Merrill and Garland, 2016).
//!
//! Each block publishes its own total at once, then adds up its predecessors' totals until it meets
//! one that already knows its whole prefix. No block waits for a chain of others.

use crate::{Atomic, LaneMask, Shared, WARP_SIZE, block, lane, thread, warp};

/// Gives each block of a launch the sum of the totals of the blocks before it.
///
/// A link is `launch << 33 | is_prefix << 32 | sum`. Flag and sum travel in one word, so relaxed
/// atomics are enough; the launch number makes older links look unwritten, so nothing is cleared.
///
/// ```
/// # use {lanepipe_device::Gpu, lanepipe_intrinsics::{queue::Chain, shared}};
/// shared! { struct Slots { ticket: [u32; 1], sum: [u32; 1] } }
/// let gpu = Gpu::emu();
/// let mut words = gpu.zeroed(4).unwrap();
/// let chain = Chain::new(words.view_mut(), 1);
/// let sums = gpu.sketch(3, 32, |Slots { ticket, sum }| chain.sum_before(sum, chain.take_ticket(ticket), 10));
/// assert_eq!(sums.unwrap().into_iter().max(), Some(20));
/// ```
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Chain<'a> {
    /// The ticket counter, then one link for each block.
    words: Atomic<'a, u64>,
    launch: u32,
}

const IS_PREFIX: u64 = 1 << 32;
const LAUNCH_SHIFT: u32 = 33;

impl<'a> Chain<'a> {
    /// The highest launch number.
    pub const LAST_LAUNCH: u32 = (1 << (64 - LAUNCH_SHIFT)) - 1;

    /// `words` has one more element than the launch has blocks. It was zeroed once, and has served
    /// only lower launch numbers since. Those start at 1.
    pub fn new(words: Atomic<'a, u64>, launch: u32) -> Self {
        Self { words, launch }
    }

    /// This block's place in the chain. Every thread calls it once, and the block then works on
    /// that part of the input. A GPU may start blocks in any order, but tickets go to running ones,
    /// so a block never waits for one that cannot start.
    #[inline(always)]
    #[track_caller]
    pub fn take_ticket(self, slot: Shared<u32>) -> u32 {
        block::broadcast(slot, || {
            let ticket = self.words.fetch_add(0, 1) as u32;
            if ticket == thread::block_count() - 1 {
                self.words.store(0, 0);
            }
            ticket
        })
    }

    /// The wrapping sum of the totals of all blocks with lower tickets. Every thread calls it once,
    /// with its block's ticket and total. `slot[0]` must not be written again without a barrier.
    #[inline(always)]
    #[track_caller]
    pub fn sum_before(self, slot: Shared<u32>, ticket: u32, total: u32) -> u32 {
        if thread::warp_index() == 0 {
            self.publish(ticket, 0, total);
            let before = self.look_back(ticket);
            self.publish(ticket, IS_PREFIX, before.wrapping_add(total));
            if lane::id() == 0 {
                slot.store(0, before);
            }
        }
        block::sync();
        slot.load(0)
    }

    #[inline(always)]
    fn publish(self, ticket: u32, flag: u64, sum: u32) {
        if lane::id() == 0 {
            self.words
                .store(1 + ticket, u64::from(self.launch) << LAUNCH_SHIFT | flag | u64::from(sum));
        }
    }

    /// A warp reads 32 links at a time, the nearest in lane 0.
    #[inline(always)]
    fn look_back(self, ticket: u32) -> u32 {
        let mut unread = ticket;
        let mut sum = 0u32;
        loop {
            let link = if lane::id() < unread {
                self.wait_for(unread - 1 - lane::id())
            } else {
                IS_PREFIX
            };
            let prefixes = warp::ballot(LaneMask::ALL, link & IS_PREFIX != 0);
            if prefixes.rank() == 0 {
                sum = sum.wrapping_add(link as u32);
            }
            if !prefixes.is_empty() {
                return warp::sum(sum);
            }
            unread -= WARP_SIZE;
        }
    }

    #[inline(always)]
    fn wait_for(self, ticket: u32) -> u64 {
        loop {
            let link = self.words.load(1 + ticket);
            if (link >> LAUNCH_SHIFT) as u32 == self.launch {
                return link;
            }
            thread::spin();
        }
    }
}
