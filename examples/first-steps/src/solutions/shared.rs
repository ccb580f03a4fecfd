//! Transpose a photo, so that both the loads and the stores are coalesced.

use lanepipe_intrinsics::{Global, ReadOnly, Shared, block, thread};

use crate::lessons::given::SIDE;

/// Each of four blocks takes 32 x 32 pixels, with a thread for each. `tile` is its shared memory, with room
/// for 32 x 33.
pub fn kernel(photo: ReadOnly<u32>, transposed: Global<u32>, tile: Shared<u32>) {
    let (left, top) = (thread::block_index() % 2 * 32, thread::block_index() / 2 * 32);
    let (x, y) = (thread::index() % 32, thread::index() / 32);
    let color = photo.load((top + y) * SIDE + left + x);
    // With 33 words in a row, a column lies in 32 different banks.
    tile.store(y * 33 + x, color);
    block::sync();
    transposed.store((left + y) * SIDE + top + x, tile.load(x * 33 + y));
}
