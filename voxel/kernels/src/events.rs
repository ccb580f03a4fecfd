//! What the stages tell the emulator, for `explain`.

use glam::UVec3;
use lanepipe_intrinsics::events;

events! {
    /// A triangle goes into a tile's queue, at its rank among `peers` after the place `first`.
    "pair": Pair { triangle: u32, tile: u32, first: u32, peers: u32 }
    /// A triangle sets `len` voxels along z. The event's name is its route: this, `small` or `speck`.
    "tiled": Span { triangle: u32, first: UVec3, len: u32 }
}
