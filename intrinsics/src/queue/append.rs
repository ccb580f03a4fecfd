//! Appending with one atomic for a whole warp.

use bytemuck::Pod;

use super::Counter;
use crate::{Atomic, Coherent, LaneMask, lane, probe, warp};

/// Advances `counter[0]` by `count` for the members together, and gives all of them its old value.
/// They must pass the same count. Producers reserve slots with it, and consumers take work.
///
/// ```
/// # use {lanepipe_device::Gpu, lanepipe_intrinsics::{LaneMask, queue}};
/// let gpu = Gpu::emu();
/// let mut counter = gpu.upload(&[10]).unwrap();
/// let view = counter.view_mut();
/// assert_eq!(gpu.sketch(1, 32, |()| queue::reserve(LaneMask::ALL, view, 5)).unwrap(), [10; 32]);
/// assert_eq!(counter.get(0).unwrap(), 15);
/// ```
#[inline(always)]
#[track_caller]
pub fn reserve(members: LaneMask, counter: Atomic<u32>, count: u32) -> u32 {
    let leader = members.last();
    let mut first = 0;
    if lane::id() == leader {
        probe::count("queue:entries", count);
        first = counter.fetch_add(0, count);
    }
    warp::shuffle(members, first, leader)
}

/// An unordered queue that one launch fills and a later one reads.
///
/// What does not fit is dropped but still counted, so the host can size the queue and run again.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct AppendQueue<'a, T> {
    items: Coherent<'a, T>,
    pushed: Counter<'a>,
}

impl<'a, T: Pod> AppendQueue<'a, T> {
    /// A queue in `items`, whose length is `pushed[0]`.
    #[inline(always)]
    pub fn new(items: Coherent<'a, T>, pushed: Atomic<'a, u32>) -> Self {
        Self { items, pushed: Counter::new(pushed) }
    }

    /// Appends the members' items, side by side in lane order.
    ///
    /// ```
    /// # use lanepipe_device::Gpu;
    /// # use lanepipe_intrinsics::{LaneMask, lane, queue::AppendQueue};
    /// let gpu = Gpu::emu();
    /// let (mut items, mut len) = (gpu.zeroed(4).unwrap(), gpu.upload(&[1]).unwrap());
    /// let queue = AppendQueue::new(items.view_mut(), len.view_mut());
    /// let item = || (lane::id() % 10 == 5).then_some(lane::id());
    /// gpu.sketch(1, 32, |()| queue.push(LaneMask::ALL, item())).unwrap();
    /// assert_eq!(items.read().unwrap(), [0, 5, 15, 25]);
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn push(self, members: LaneMask, item: Option<T>) {
        if let (Some(slot), Some(item)) = (self.pushed.claim(members, item.is_some()), item)
            && slot < self.items.len()
        {
            self.items.store(slot, item);
        }
    }

    /// How many items earlier launches left in the queue.
    #[inline(always)]
    pub fn len(self) -> u32 {
        self.pushed.get().min(self.items.len())
    }

    /// Whether earlier launches left nothing in the queue.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// Reads an item that an earlier launch pushed.
    #[inline(always)]
    #[track_caller]
    pub fn load(self, index: u32) -> T {
        self.items.load(index)
    }
}
