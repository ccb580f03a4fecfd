//! Split a warp in two, as a radix sort does.

use lanepipe_intrinsics::{LaneMask, warp};

/// This lane's place when those that go first stand before the others, each group in lane order.
pub fn answer(goes_first: bool) -> u32 {
    let first = warp::ballot(LaneMask::ALL, goes_first);
    // This is right for the lanes that go first. Where do the others belong?
    first.rank()
}
