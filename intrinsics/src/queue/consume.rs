//! Taking items with one atomic for a whole warp.

use bytemuck::Pod;

use super::{AppendQueue, Counter};
use crate::LaneMask;

/// Deals out what earlier launches left in an [`AppendQueue`], each item once.
///
/// ```
/// # use lanepipe_device::Gpu;
/// # use lanepipe_intrinsics::{Atomic, LaneMask, lane, queue::{AppendQueue, ConsumeQueue, Counter}};
/// let gpu = Gpu::emu();
/// let (mut items, mut counts) = (gpu.upload(&[7, 8, 9]).unwrap(), gpu.upload(&[2, 0]).unwrap());
/// let counts: Atomic<u32> = counts.view_mut();
/// let filled = AppendQueue::new(items.view_mut(), counts.slice(0, 1));
/// let queue = ConsumeQueue::new(filled, Counter::new(counts.slice(1, 1)));
/// let taken = gpu.sketch(1, 32, |()| queue.pop(LaneMask::ALL, lane::id() > 0));
/// assert_eq!(taken.unwrap()[..4], [None, Some(7), Some(8), None]);
/// ```
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ConsumeQueue<'a, T> {
    filled: AppendQueue<'a, T>,
    taken: Counter<'a>,
}

impl<'a, T: Pod> ConsumeQueue<'a, T> {
    /// `taken` starts at 0, and ends at or past the queue's length.
    #[inline(always)]
    pub fn new(filled: AppendQueue<'a, T>, taken: Counter<'a>) -> Self {
        Self { filled, taken }
    }

    /// The next item for each member that wants one, while there are any.
    #[inline(always)]
    #[track_caller]
    pub fn pop(self, members: LaneMask, wants: bool) -> Option<T> {
        let index = self.taken.claim(members, wants)?;
        if index < self.filled.len() { Some(self.filled.load(index)) } else { None }
    }
}
