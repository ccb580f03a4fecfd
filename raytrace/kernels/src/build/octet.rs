//! Eight neighbouring lanes, an *octet*, make one wide node: a lane for each slot.
//!
//! The four octets of a warp keep in step, so all 32 lanes must make every call.

use bytemuck::Pod;
use lanepipe_intrinsics::{LaneMask, WARP_SIZE, lane, warp};

use crate::layout::WIDTH;

/// The lanes of an octet.
pub const LANES: u32 = WIDTH as u32;
/// The octets of a warp.
pub const PER_WARP: u32 = WARP_SIZE / LANES;

/// Which of its warp's octets this lane is in.
#[inline(always)]
pub fn index() -> u32 {
    lane::id() / LANES
}

/// Which of its octet's lanes this one is.
#[inline(always)]
pub fn member() -> u32 {
    lane::id() % LANES
}

/// The value that another member of the octet has.
#[inline(always)]
pub fn read<T: Pod>(value: T, member: u32) -> T {
    warp::shuffle(LaneMask::ALL, value, index() * LANES + member)
}

/// The eight values combined, in every member.
#[inline(always)]
pub fn reduce<T: Pod>(mut value: T, combine: impl Fn(T, T) -> T) -> T {
    for step in 0..LANES.ilog2() {
        value = combine(value, warp::shuffle_xor(LaneMask::ALL, value, 1 << step));
    }
    value
}

/// A bit for each member that votes yes.
#[inline(always)]
pub fn ballot(vote: bool) -> u32 {
    warp::ballot(LaneMask::ALL, vote).0 >> (index() * LANES) & 0xff
}
