//! A barrier for all blocks of a launch.

use crate::{Atomic, block, memory, thread};

/// A barrier across blocks. All of them must be running at once, so launch them with
/// `Gpu::launch_together`.
///
/// Each round adds exactly 2^31 to one word: block 0 adds what the others' ones leave. The word's
/// top bit therefore flips with the last arrival, and nothing is ever reset.
///
/// ```
/// # use {lanepipe_device::Gpu, lanepipe_intrinsics::{Atomic, grid::GridBarrier}};
/// let gpu = Gpu::emu();
/// let mut words = gpu.zeroed::<u32>(2).unwrap();
/// let words: Atomic<u32> = words.view_mut();
/// let seen = gpu.sketch(3, 32, |()| {
///     words.fetch_add(0, 1);
///     GridBarrier::new(words.slice(1, 1)).sync();
///     words.load(0)
/// });
/// assert_eq!(seen.unwrap(), [96; 96]);
/// ```
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct GridBarrier<'a> {
    word: Atomic<'a, u32>,
}

const ROUND: u32 = 1 << 31;

impl<'a> GridBarrier<'a> {
    /// `word[0]` was zeroed once, and has served only as a barrier since.
    #[inline(always)]
    pub fn new(word: Atomic<'a, u32>) -> Self {
        Self { word }
    }

    /// Waits for every thread of the launch, and makes their earlier stores visible to each other.
    #[inline(always)]
    #[track_caller]
    pub fn sync(self) {
        block::sync();
        if thread::index() == 0 {
            let is_first = thread::block_index() == 0;
            let share = if is_first { ROUND - (thread::block_count() - 1) } else { 1 };
            memory::fence();
            let before = self.word.fetch_add(0, share);
            while (self.word.load_acquire(0) ^ before) & ROUND == 0 {
                thread::spin();
            }
        }
        block::sync();
    }
}
