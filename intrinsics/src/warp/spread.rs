//! Shares uneven work among the lanes of a warp, keeping its order.

use super::{inclusive_sum, shuffle};
use crate::{LaneMask, WARP_SIZE, lane};

/// The items of all 32 lanes, laid end to end and dealt out 32 at a time.
///
/// If lanes 0 to 2 have `2, 0, 3` items, lanes 0 to 4 get the (owner, item) pairs
/// `(0, 0), (0, 1), (2, 0), (2, 1), (2, 2)` in one round. All lanes must take every round.
#[derive(Clone, Copy, Debug)]
pub struct Spread {
    /// Items of this lane and those below.
    end: u32,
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
        Self { end, total: shuffle(LaneMask::ALL, end, WARP_SIZE - 1), dealt: 0 }
    }

    /// The items of all lanes.
    #[inline(always)]
    pub fn total(&self) -> u32 {
        self.total
    }
}

impl Iterator for Spread {
    type Item = Share;

    #[inline(always)]
    fn next(&mut self) -> Option<Share> {
        if self.dealt >= self.total {
            return None;
        }
        let position = self.dealt + lane::id();
        self.dealt += WARP_SIZE;

        // A binary search for the first lane whose items end after `position`.
        let (mut owner, mut start) = (0, 0);
        for halvings in 0..5 {
            let step = 16 >> halvings;
            let end = shuffle(LaneMask::ALL, self.end, owner + step - 1);
            if end <= position {
                (owner, start) = (owner + step, end);
            }
        }
        Some(Share { is_some: position < self.total, owner, item: position - start })
    }
}
