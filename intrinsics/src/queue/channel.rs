//! A queue that is read in the launch that fills it.

use bytemuck::Pod;

use super::Counter;
use crate::{Atomic, Coherent, LaneMask, thread};

/// Passes items between running blocks. Each slot has a flag, which is stored with release after
/// the item and loaded with acquire before it; the items' cache operator alone would not do.
///
/// ```
/// # use lanepipe_device::Gpu;
/// # use lanepipe_intrinsics::{Atomic, LaneMask, lane, thread, queue::{Channel, Counter}};
/// let gpu = Gpu::emu();
/// let (mut items, mut words) = (gpu.alloc(32).unwrap(), gpu.zeroed(33).unwrap());
/// let words: Atomic<u32> = words.view_mut();
/// let channel = Channel::new(items.view_mut(), words.slice(1, 32), Counter::new(words));
/// let received = gpu.sketch(2, 32, |()| {
///     channel.send(LaneMask::ALL, (thread::block_index() == 1).then_some(lane::id() * 10));
///     channel.receive(lane::id())
/// });
/// assert_eq!(received.unwrap()[..3], [0, 10, 20]);
/// ```
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Channel<'a, T> {
    items: Coherent<'a, T>,
    is_sent: Atomic<'a, u32>,
    sent: Counter<'a>,
}

impl<'a, T: Pod> Channel<'a, T> {
    /// `is_sent` has a flag for each of `items`. The flags and `sent` start at 0.
    #[inline(always)]
    pub fn new(items: Coherent<'a, T>, is_sent: Atomic<'a, u32>, sent: Counter<'a>) -> Self {
        Self { items, is_sent, sent }
    }

    /// Publishes the members' items in the next slots. What does not fit is dropped but counted.
    #[inline(always)]
    #[track_caller]
    pub fn send(self, members: LaneMask, item: Option<T>) {
        if let (Some(slot), Some(item)) = (self.sent.claim(members, item.is_some()), item)
            && slot < self.items.len()
        {
            self.items.store(slot, item);
            self.is_sent.store_release(slot, 1);
        }
    }

    /// The item in `slot`, if it has been sent.
    #[inline(always)]
    #[track_caller]
    pub fn try_receive(self, slot: u32) -> Option<T> {
        if self.is_sent.load_acquire(slot) != 0 { Some(self.items.load(slot)) } else { None }
    }

    /// Waits for the item in `slot`. Its sender must be running already.
    #[inline(always)]
    #[track_caller]
    pub fn receive(self, slot: u32) -> T {
        loop {
            match self.try_receive(slot) {
                Some(item) => return item,
                None => thread::spin(),
            }
        }
    }
}
