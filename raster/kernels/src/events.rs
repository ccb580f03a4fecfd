//! What the stages tell the emulator, for `explain`. Pixels and bins count from the whole image's corner.

use glam::{IVec2, UVec2};
use lanepipe_intrinsics::events;

events! {
    /// Setup or the clipper has put a triangle in a slot of the queue.
    "triangle": SetUp { slot: u32, id: u32, first_pixel: UVec2, last_pixel: UVec2, corners: [IVec2; 3] }
    /// The ballots that gave a lane that slot, after the first one of its warp.
    "slot": Ranked { slot: u32, first_slot: u32, whole: u32, clipped: u32 }
    /// A slot goes into a bin's queue, at its rank among `peers` after the entry `first`.
    "entry": Binned { slot: u32, bin: UVec2, first: u32, peers: u32 }
    /// The tiles of its bin that an entry may touch.
    "tiles": Tiles { entry: u32, mask: [u32; 2] }
    /// The pixels that it covers in a tile, with its nearest depth and the tile's farthest.
    "coverage": Coverage { first_pixel: UVec2, entry: u32, mask: [u32; 2], nearest: u32, farthest: u32 }
    /// A fragment against the one that was visible so far.
    "depth test": DepthTest { pixel: UVec2, id: u32, depth: u32, other: u32, other_depth: u32, wins: u32 }
}
