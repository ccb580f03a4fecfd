//! A bump allocator.

use bytemuck::Pod;

use crate::{Atomic, Global, LaneMask, WARP_SIZE, lane, warp};

/// Hands out runs of a buffer's elements. Nothing is freed until the host clears the count.
///
/// A request that does not fit is refused but still counted, so the host can size the buffer and
/// run again. The count has 64 bits, so that refusals cannot wrap it.
///
/// ```
/// # use {lanepipe_device::Gpu, lanepipe_intrinsics::{lane, queue::Arena}};
/// let gpu = Gpu::emu();
/// let (mut items, mut used) = (gpu.alloc::<f32>(8).unwrap(), gpu.zeroed(1).unwrap());
/// let arena = Arena::new(items.view_mut(), used.view_mut());
/// let firsts = gpu.sketch(1, 32, |()| arena.allocate_in_warp(lane::id() + 1));
/// assert_eq!(firsts.unwrap()[..4], [Some(0), Some(1), Some(3), None]);
/// assert_eq!(used.get(0).unwrap(), 528);
/// ```
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Arena<'a, T> {
    items: Global<'a, T>,
    used: Atomic<'a, u64>,
}

impl<'a, T: Pod> Arena<'a, T> {
    /// An arena in `items`, of which `used[0]` are taken.
    #[inline(always)]
    pub fn new(items: Global<'a, T>, used: Atomic<'a, u64>) -> Self {
        Self { items, used }
    }

    /// All its elements.
    #[inline(always)]
    pub fn items(self) -> Global<'a, T> {
        self.items
    }

    /// The index of the first of `len` elements that are now this thread's.
    #[inline(always)]
    #[track_caller]
    pub fn allocate(self, len: u32) -> Option<u32> {
        self.if_it_fits(self.used.fetch_add(0, len.into()), len)
    }

    /// Like [`allocate`](Self::allocate), with one atomic for the warp. All 32 lanes call it.
    #[inline(always)]
    #[track_caller]
    pub fn allocate_in_warp(self, len: u32) -> Option<u32> {
        const LAST: u32 = WARP_SIZE - 1;
        let end = warp::inclusive_scan(u64::from(len), u64::wrapping_add);
        let first = if lane::id() == LAST { self.used.fetch_add(0, end) } else { 0 };
        self.if_it_fits(warp::broadcast(LaneMask::ALL, first, LAST) + end - u64::from(len), len)
    }

    #[inline(always)]
    fn if_it_fits(self, first: u64, len: u32) -> Option<u32> {
        (first + u64::from(len) <= self.items.len().into()).then_some(first as u32)
    }
}
