//! Sums and reductions over a whole warp, in five shuffles each. Sums wrap.

use bytemuck::Pod;

use super::{shuffle_up, shuffle_xor};
use crate::{LaneMask, lane};

/// This lane's value combined with those below. `combine` takes the lower lanes' first, and must be
/// associative.
///
/// ```
/// # use lanepipe_device::Gpu;
/// # use lanepipe_intrinsics::{lane, warp};
/// let got = Gpu::emu().sketch(1, 32, |()| warp::inclusive_scan(lane::id() ^ 1, u32::max));
/// assert_eq!(got.unwrap()[..4], [1, 1, 3, 3]);
/// ```
#[inline(always)]
#[track_caller]
pub fn inclusive_scan<T: Pod>(mut value: T, combine: impl Fn(T, T) -> T) -> T {
    for step in 0..5 {
        let below = shuffle_up(LaneMask::ALL, value, 1 << step);
        if lane::id() >= 1 << step {
            value = combine(below, value);
        }
    }
    value
}

/// The sum of this lane's value and those below.
///
/// ```
/// # use lanepipe_device::Gpu;
/// # use lanepipe_intrinsics::{lane, warp};
/// let got = Gpu::emu().sketch(1, 32, |()| warp::inclusive_sum(lane::id() + 1));
/// assert_eq!(got.unwrap()[..4], [1, 3, 6, 10]);
/// ```
#[inline(always)]
#[track_caller]
pub fn inclusive_sum(value: u32) -> u32 {
    inclusive_scan(value, u32::wrapping_add)
}

/// The sum of the values below this lane's.
///
/// ```
/// # use lanepipe_device::Gpu;
/// # use lanepipe_intrinsics::{lane, warp};
/// let got = Gpu::emu().sketch(1, 32, |()| warp::exclusive_sum(lane::id() + 1));
/// assert_eq!(got.unwrap()[..4], [0, 1, 3, 6]);
/// ```
#[inline(always)]
#[track_caller]
pub fn exclusive_sum(value: u32) -> u32 {
    inclusive_sum(value).wrapping_sub(value)
}

/// All 32 values combined, in every lane. `combine` must be commutative.
///
/// ```
/// # use lanepipe_device::Gpu;
/// # use lanepipe_intrinsics::{lane, warp};
/// let got = Gpu::emu().sketch(1, 32, |()| warp::reduce(lane::id() as f32, f32::max));
/// assert_eq!(got.unwrap(), [31.0; 32]);
/// ```
#[inline(always)]
#[track_caller]
pub fn reduce<T: Pod>(mut value: T, combine: impl Fn(T, T) -> T) -> T {
    for step in 0..5 {
        value = combine(value, shuffle_xor(LaneMask::ALL, value, 1 << step));
    }
    value
}

/// The sum of all 32 values, in every lane.
///
/// ```
/// # use lanepipe_device::Gpu;
/// # use lanepipe_intrinsics::{lane, warp};
/// let got = Gpu::emu().sketch(1, 32, |()| warp::sum(lane::id()));
/// assert_eq!(got.unwrap(), [496; 32]);
/// ```
#[inline(always)]
#[track_caller]
pub fn sum(value: u32) -> u32 {
    reduce(value, u32::wrapping_add)
}
