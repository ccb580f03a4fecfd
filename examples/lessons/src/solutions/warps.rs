//! The others rank among themselves, after all that go first.

use lanepipe_intrinsics::{LaneMask, warp};

pub fn answer(goes_first: bool) -> u32 {
    let first = warp::ballot(LaneMask::ALL, goes_first);
    if goes_first { first.rank() } else { first.count() + (!first).rank() }
}
