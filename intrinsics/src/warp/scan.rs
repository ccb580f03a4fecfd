//! Sums and reductions over a whole warp, in five shuffles each. Sums wrap.

use bytemuck::Pod;

use super::{shuffle_up, shuffle_xor};
use crate::{LaneMask, lane};

/// The sum of this lane's value and those below: `3, 1, 4, 1` becomes `3, 4, 8, 9`.
#[inline(always)]
#[track_caller]
pub fn inclusive_sum(mut value: u32) -> u32 {
    for step in 0..5 {
        let below = shuffle_up(LaneMask::ALL, value, 1 << step);
        if lane::id() >= 1 << step {
            value = value.wrapping_add(below);
        }
    }
    value
}

/// The sum of the values below this lane's: `3, 1, 4, 1` becomes `0, 3, 4, 8`.
#[inline(always)]
#[track_caller]
pub fn exclusive_sum(value: u32) -> u32 {
    inclusive_sum(value).wrapping_sub(value)
}

/// All 32 values combined, in every lane. `combine` must be commutative.
#[inline(always)]
#[track_caller]
pub fn reduce<T: Pod>(mut value: T, combine: impl Fn(T, T) -> T) -> T {
    for step in 0..5 {
        value = combine(value, shuffle_xor(LaneMask::ALL, value, 1 << step));
    }
    value
}

/// The sum of all 32 values, in every lane.
#[inline(always)]
#[track_caller]
pub fn sum(value: u32) -> u32 {
    reduce(value, u32::wrapping_add)
}
