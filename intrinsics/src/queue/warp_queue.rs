//! Compaction within a warp.

use bytemuck::Pod;

use crate::{LaneMask, Shared, WARP_SIZE, lane, warp};

/// A warp's own first-in, first-out queue in shared memory. Where a cheap test leaves few lanes
/// for costly work, their items wait here until there is one for every lane.
///
/// All 32 lanes must make every call.
///
/// ```
/// # use lanepipe_device::Gpu;
/// # use lanepipe_intrinsics::{lane, queue::WarpQueue, shared};
/// shared! { struct Scratch { ring: [u32; WarpQueue::<u32>::ROOM] } }
/// let got = Gpu::emu().sketch(1, 32, |scratch: Scratch| {
///     let mut queue = WarpQueue::new(scratch.ring);
///     queue.push((lane::id() % 20 == 5).then_some(lane::id()));
///     queue.push((lane::id() == 0).then_some(100));
///     queue.pop()
/// });
/// assert_eq!(got.unwrap()[..4], [Some(5), Some(25), Some(100), None]);
/// ```
#[derive(Debug)]
pub struct WarpQueue<T> {
    ring: Shared<T>,
    start: u32,
    end: u32,
}

impl<T: Pod> WarpQueue<T> {
    /// The elements that each warp needs: for a queue that is one short of full, and one more push.
    pub const ROOM: u32 = 2 * WARP_SIZE;

    /// An empty queue in this warp's part of `rings`.
    #[inline(always)]
    #[track_caller]
    pub fn new(rings: Shared<T>) -> Self {
        Self { ring: rings.of_warp(Self::ROOM), start: 0, end: 0 }
    }

    /// Whether it has no items.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.start == self.end
    }

    /// Whether it has an item for every lane. It then takes no push before a [`pop`](Self::pop).
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.end - self.start >= WARP_SIZE
    }

    /// Appends the lanes' items, in lane order.
    #[inline(always)]
    #[track_caller]
    pub fn push(&mut self, item: Option<T>) {
        let pushers = warp::ballot(LaneMask::ALL, item.is_some());
        if let Some(item) = item {
            self.ring.store((self.end + pushers.rank()) % Self::ROOM, item);
        }
        self.end += pushers.count();
    }

    /// Takes up to 32 of the oldest items, for the lanes from 0 up.
    #[inline(always)]
    #[track_caller]
    pub fn pop(&mut self) -> Option<T> {
        let count = (self.end - self.start).min(WARP_SIZE);
        warp::sync(LaneMask::ALL);
        let place = (self.start + lane::id()) % Self::ROOM;
        let item = if lane::id() < count { Some(self.ring.load(place)) } else { None };
        warp::sync(LaneMask::ALL);
        self.start += count;
        item
    }
}
