//! The stacks of emulated threads, kept for reuse by each host thread.

use std::cell::{Cell, RefCell};

use corosensei::stack::{DefaultStack, Stack, StackPointer};

/// Room for a panic to print its backtrace. Only the pages that are touched cost memory.
const STACK_BYTES: usize = 256 << 10;

/// Stacks that all began at a page boundary would compete for the same few cache sets.
const STAGGER_BYTES: usize = 320;
const PAGE_BYTES: usize = 4096;

pub struct LaneStack {
    memory: DefaultStack,
    stagger: usize,
}

thread_local! {
    static SPARE: RefCell<Vec<LaneStack>> = const { RefCell::new(Vec::new()) };
    static MADE: Cell<usize> = const { Cell::new(0) };
}

impl LaneStack {
    #[inline]
    pub fn take() -> std::io::Result<Self> {
        SPARE.with_borrow_mut(Vec::pop).map_or_else(Self::new, Ok)
    }

    #[inline]
    pub fn give_back(self) {
        SPARE.with_borrow_mut(|spare| spare.push(self));
    }

    #[cold]
    fn new() -> std::io::Result<Self> {
        let number = MADE.replace(MADE.get() + 1);
        // Windows commits a stack page by page from its true start.
        let stagger = if cfg!(windows) { 0 } else { number * STAGGER_BYTES % PAGE_BYTES };
        Ok(Self { memory: DefaultStack::new(STACK_BYTES)?, stagger })
    }
}

// SAFETY: this is a `DefaultStack` with its guard page, less an aligned part of its first page.
unsafe impl Stack for LaneStack {
    #[inline]
    fn base(&self) -> StackPointer {
        StackPointer::new(self.memory.base().get() - self.stagger)
            .expect("a stack is larger than a page")
    }

    #[inline]
    fn limit(&self) -> StackPointer {
        self.memory.limit()
    }

    #[cfg(windows)]
    fn teb_fields(&self) -> corosensei::stack::StackTebFields {
        self.memory.teb_fields()
    }

    #[cfg(windows)]
    fn update_teb_fields(&mut self, stack_limit: usize, guaranteed_stack_bytes: usize) {
        self.memory.update_teb_fields(stack_limit, guaranteed_stack_bytes);
    }
}
