//! A thread's own array for a traversal stack.

use core::mem::MaybeUninit;

use crate::layout::MAX_DEPTH;

const LEVELS: usize = MAX_DEPTH as usize + 1;

/// An entry for each level of a tree. It is never cleared, which would cost more than tracing a ray.
pub struct Levels<T>([MaybeUninit<T>; LEVELS]);

impl<T: Copy> Levels<T> {
    /// An array with no level set.
    #[inline(always)]
    pub fn unset() -> Self {
        Self([const { MaybeUninit::uninit() }; LEVELS])
    }

    /// Writes an entry.
    #[inline(always)]
    pub fn set(&mut self, level: u32, entry: T) {
        Self::check(level);
        // SAFETY: the host has checked the level. On a GPU the builders' cap on depth bounds it.
        unsafe { self.0.get_unchecked_mut(level as usize).write(entry) };
    }

    /// Reads an entry.
    ///
    /// # Safety
    /// The level has been set.
    #[inline(always)]
    pub unsafe fn get(&self, level: u32) -> T {
        // SAFETY: a level that has been set is in bounds and initialised.
        unsafe { self.0.get_unchecked(level as usize).assume_init() }
    }

    #[inline(always)]
    fn check(level: u32) {
        assert!(cfg!(target_arch = "nvptx64") || (level as usize) < LEVELS, "the tree is too deep");
    }
}
