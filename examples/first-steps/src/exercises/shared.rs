//! Transpose a photo, so that both the loads and the stores are coalesced.

use lanepipe_intrinsics::{Global, ReadOnly, Shared, thread};

use crate::lessons::given::SIDE;

/// Each of four blocks takes 32 x 32 pixels, with a thread for each. `tile` is its shared memory, with room
/// for 32 x 33.
pub fn kernel(photo: ReadOnly<u32>, transposed: Global<u32>, _tile: Shared<u32>) {
    let (left, top) = (thread::block_index() % 2 * 32, thread::block_index() / 2 * 32);
    let (x, y) = (thread::index() % 32, thread::index() / 32);
    let color = photo.load((top + y) * SIDE + left + x);
    // A warp loads a row, but stores a column. Store it in the tile, call `block::sync()`, and load
    // a column of the tile to store as a row.
    transposed.store((left + x) * SIDE + top + y, color);
}
