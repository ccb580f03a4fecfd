//! Shares uneven work among the lanes of a warp, keeping its order.

use super::{inclusive_sum, shuffle};
use crate::{LaneMask, WARP_SIZE, lane};

/// The items of all 32 lanes, laid end to end and dealt out 32 at a time.
///
/// If lanes 0 to 2 have `2, 0, 3` items, lanes 0 to 4 get the (owner, item) pairs
/// `(0, 0), (0, 1), (2, 0), (2, 1), (2, 2)` in one round. All lanes must take every round.
///
/// ```
/// # use {lanepipe_device::Gpu, lanepipe_intrinsics::{lane, warp::Spread}};
/// let items = || [2, 0, 3].get(lane::id() as usize).copied().unwrap_or(0);
/// let shares = Gpu::emu().sketch(1, 32, |()| Spread::new(items()).deal()).unwrap();
/// assert_eq!((shares[3].owner, shares[3].item, shares[5].is_some), (2, 1, false));
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Spread {
    /// Items of the lanes below this one.
    start: u32,
    total: u32,
    dealt: u32,
}

/// What one lane gets in one round of a [`Spread`].
#[derive(Clone, Copy, Debug)]
pub struct Share {
    /// False for the lanes that are left over in the last round.
    pub is_some: bool,
    /// The lane whose item this is. It is a valid lane even if there is no item.
    pub owner: u32,
    /// Which of the owner's items this is.
    pub item: u32,
}

impl Spread {
    /// Starts from each lane's number of items. The total must be below 2^31.
    #[inline(always)]
    #[track_caller]
    pub fn new(items: u32) -> Self {
        let end = inclusive_sum(items);
        Self { start: end - items, total: shuffle(LaneMask::ALL, end, WARP_SIZE - 1), dealt: 0 }
    }

    /// The items of all lanes.
    #[inline(always)]
    pub fn total(&self) -> u32 {
        self.total
    }

    /// Whether every item has been dealt.
    #[inline(always)]
    pub fn is_done(&self) -> bool {
        self.dealt >= self.total
    }

    /// The next round, even if it is empty.
    #[inline(always)]
    pub fn deal(&mut self) -> Share {
        let position = self.dealt + lane::id();
        self.dealt += WARP_SIZE;

        // A binary search for the last lane whose items start at or before `position`.
        let mut owner = 0;
        for halvings in 0..5 {
            let next = owner + (16 >> halvings);
            if shuffle(LaneMask::ALL, self.start, next) <= position {
                owner = next;
            }
        }
        let item = position - shuffle(LaneMask::ALL, self.start, owner);
        Share { is_some: position < self.total, owner, item }
    }
}

impl Iterator for Spread {
    type Item = Share;

    #[inline(always)]
    fn next(&mut self) -> Option<Share> {
        if self.is_done() { None } else { Some(self.deal()) }
    }

    // `for_each` comes here, and saves the instructions that test an `Option` in each round.
    #[inline(always)]
    fn fold<B, F: FnMut(B, Share) -> B>(mut self, mut folded: B, mut visit: F) -> B {
        while !self.is_done() {
            folded = visit(folded, self.deal());
        }
        folded
    }
}
