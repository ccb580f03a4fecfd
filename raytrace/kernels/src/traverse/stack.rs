//! A thread's traversal stack.
//!
//! Pushes and pops touch only a few entries in shared memory, and check no bounds. A thread whose
//! entries are full, or used up, waits until its warp leaves the inner loop. There it moves entries
//! to or from local memory, which few rays ever need.

use core::mem::MaybeUninit;

use bytemuck::Pod;
use lanepipe_intrinsics::loops::unrolled;
use lanepipe_intrinsics::memory::Cursor;
use lanepipe_intrinsics::{Shared, probe, thread};

use crate::layout::MAX_DEPTH;

/// Room for the levels that shared memory lacks. It is never cleared, which would cost more than
/// tracing a ray. It lies outside the [`Stack`], whose other fields would follow it into memory.
pub struct Overflow<T, const DEPTH: usize>([MaybeUninit<T>; DEPTH]);

impl<T, const DEPTH: usize> Overflow<T, DEPTH> {
    #[inline(always)]
    pub fn unset() -> Self {
        Self([const { MaybeUninit::uninit() }; DEPTH])
    }
}

/// The stack of one of a block's `THREADS`.
pub struct Stack<'a, T, const THREADS: u32, const DEPTH: usize = { MAX_DEPTH as usize }> {
    /// The entries of all threads, level by level so that no banks conflict.
    shared: Shared<T>,
    /// Where the next entry goes.
    top: Cursor<T>,
    overflow: &'a mut Overflow<T, DEPTH>,
    overflow_len: u32,
}

impl<'a, T: Pod, const THREADS: u32, const DEPTH: usize> Stack<'a, T, THREADS, DEPTH> {
    const LEVEL: i32 = THREADS as i32;

    /// Popping the empty stack gives `bottom`, after which it must be cleared or refilled.
    #[inline(always)]
    pub fn new(shared: Shared<T>, overflow: &'a mut Overflow<T, DEPTH>, bottom: T) -> Self {
        shared.store(thread::index(), bottom);
        Self { shared, top: Self::lowest(shared), overflow, overflow_len: 0 }
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        (self.top, self.overflow_len) = (Self::lowest(self.shared), 0);
    }

    /// Whether it must [`spill`](Self::spill) before the next push.
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.top.has_reached(Cursor::new(self.shared, self.shared.len()))
    }

    /// Pushes `later` if `has_later`. Then it returns `next` if `has_next`, and else pops. A warp's
    /// lanes seldom agree on either, so it has no branch.
    #[inline(always)]
    pub fn go_on(&mut self, later: T, has_later: bool, next: T, has_next: bool) -> T {
        self.top.store(later);
        self.top.advance_if(has_later, Self::LEVEL);
        self.top.advance_if(!has_next, -Self::LEVEL);
        if has_next { next } else { self.top.load() }
    }

    #[inline(always)]
    pub fn pop(&mut self) -> T {
        self.top.advance(-Self::LEVEL);
        self.top.load()
    }

    /// Moves all entries to local memory. The stack must be full.
    #[inline(always)]
    pub fn spill(&mut self) {
        probe::count("stack spills", 1);
        self.top = Self::lowest(self.shared);
        let mut from = self.top;
        unrolled::<1>(self.levels(), |_| {
            self.overflow_top().write(from.load());
            from.advance(Self::LEVEL);
            self.overflow_len += 1;
        });
    }

    #[inline(always)]
    pub fn has_spilled(&self) -> bool {
        self.overflow_len != 0
    }

    /// Pops from local memory. Call it after a pop that gave `bottom`, if the stack
    /// [`has_spilled`](Self::has_spilled).
    #[inline(always)]
    pub fn pop_spilled(&mut self) -> T {
        assert!(cfg!(target_arch = "nvptx64") || self.has_spilled());
        (self.top, self.overflow_len) = (Self::lowest(self.shared), self.overflow_len - 1);
        // SAFETY: the spill that made the overflow longer than this wrote the entry.
        unsafe { self.overflow_top().assume_init() }
    }

    #[inline(always)]
    fn lowest(shared: Shared<T>) -> Cursor<T> {
        Cursor::new(shared, THREADS + thread::index())
    }

    #[inline(always)]
    fn levels(&self) -> u32 {
        self.shared.len() / THREADS - 1
    }

    #[inline(always)]
    fn overflow_top(&mut self) -> &mut MaybeUninit<T> {
        let level = self.overflow_len;
        assert!(cfg!(target_arch = "nvptx64") || (level as usize) < DEPTH, "the tree is too deep");
        // SAFETY: the host has checked the level. On a GPU the builders' cap on depth bounds it.
        unsafe { self.overflow.0.get_unchecked_mut(level as usize) }
    }
}
