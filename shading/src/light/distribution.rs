//! Drawing one of many things, each with its own chance.

use lanepipe_intrinsics::ReadOnly;

use crate::math::{BELOW_ONE, Varying, min};

/// A stretch of a table that holds running totals of `count` chances. The last total is 1.
///
/// An alias table would draw in constant time, but scatters low-discrepancy numbers.
#[derive(Clone, Copy)]
pub(crate) struct Distribution<'a> {
    pub totals: ReadOnly<'a, f32>,
    pub start: Varying<u32>,
    pub count: Varying<u32>,
}

pub(crate) struct Draw {
    pub index: Varying<u32>,
    pub chance: f32,
    /// Where the number fell within the chosen interval: a fresh number in `[0, 1)`.
    pub rest: f32,
}

impl Distribution<'_> {
    /// The entry whose interval holds `u`, which lies in `[0, 1)`.
    #[inline]
    pub fn draw(&self, u: f32) -> Draw {
        let index = first_where(self.count - 1, |i| self.totals.load(self.start + i) > u);
        let chance = self.chance(index);
        Draw { index, chance, rest: min((u - self.total_before(index)) / chance, BELOW_ONE) }
    }

    /// The width of an entry's interval, which is its chance whatever the totals lost to rounding.
    #[inline]
    pub fn chance(&self, index: Varying<u32>) -> f32 {
        self.totals.load(self.start + index) - self.total_before(index)
    }

    #[inline]
    fn total_before(&self, index: Varying<u32>) -> f32 {
        if index == 0 { 0.0 } else { self.totals.load(self.start + index - 1) }
    }
}

/// Binary search: the first index below `end` that has been `reached`, else `end`.
#[inline]
pub fn first_where(end: u32, reached: impl Fn(u32) -> bool) -> u32 {
    let (mut low, mut high) = (0, end);
    while low < high {
        let middle = low + (high - low) / 2;
        if reached(middle) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    low
}
