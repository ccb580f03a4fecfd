//! A number in global memory that hands out slots.

use super::reserve;
use crate::{Atomic, LaneMask, warp};

/// A count that lives in a buffer, and so lasts from launch to launch with no visit to the host.
/// AMD keeps such counters in its global data share.
///
/// ```
/// # use {lanepipe_device::Gpu, lanepipe_intrinsics::{LaneMask, lane, queue::Counter}};
/// let gpu = Gpu::emu();
/// let mut word = gpu.upload(&[10]).unwrap();
/// let counter = Counter::new(word.view_mut());
/// let launch = || gpu.sketch(1, 32, |()| counter.claim(LaneMask::ALL, matches!(lane::id(), 1 | 2)));
/// assert_eq!(launch().unwrap()[..4], [None, Some(10), Some(11), None]);
/// assert_eq!(launch().unwrap()[..4], [None, Some(12), Some(13), None]);
/// ```
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Counter<'a> {
    word: Atomic<'a, u32>,
}

impl<'a> Counter<'a> {
    /// The counter in `word[0]`.
    #[inline(always)]
    pub fn new(word: Atomic<'a, u32>) -> Self {
        Self { word }
    }

    /// Its value.
    #[inline(always)]
    #[track_caller]
    pub fn get(self) -> u32 {
        self.word.load(0)
    }

    /// The next numbers, one for each member that wants one, in lane order. A ballot finds those
    /// lanes, one atomic serves them all, and `%lanemask_lt` gives each its place.
    #[inline(always)]
    #[track_caller]
    pub fn claim(self, members: LaneMask, wants: bool) -> Option<u32> {
        if is_ablated() {
            return wants.then(|| self.word.fetch_add(0, 1));
        }
        let claimants = warp::ballot(members, wants);
        if claimants.is_empty() {
            return None;
        }
        let number = reserve(members, self.word, claimants.count()) + claimants.rank();
        wants.then_some(number)
    }
}

/// False, which `ptxas` sees and LLVM does not. `lanepipe bench intrinsics` edits the constant in
/// the PTX, to measure what ranking gains over an atomic for each lane.
#[doc(hidden)]
#[inline(always)]
pub fn is_ablated() -> bool {
    let switch: u32 = either! {
        gpu: pure!("{{ .reg .b32 plain_atomics; mov.u32 plain_atomics, 0; mov.u32 {}, plain_atomics; }}"),
        host: 0,
    };
    switch != 0
}
