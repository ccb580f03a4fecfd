//! Lane 0 reserves for all.

use lanepipe_intrinsics::{Atomic, Coherent, LaneMask, lane, warp};

pub fn answer(items: Coherent<u32>, len: Atomic<u32>, item: Option<u32>) {
    let pushers = warp::ballot(LaneMask::ALL, item.is_some());
    let first = if lane::id() == 0 { len.fetch_add(0, pushers.count()) } else { 0 };
    let first = warp::shuffle(LaneMask::ALL, first, 0);
    if let Some(item) = item {
        items.store(first + pushers.rank(), item);
    }
}
