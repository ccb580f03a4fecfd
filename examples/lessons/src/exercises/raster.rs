//! Make a tile's coverage mask, with the top-left rule.

use glam::{IVec2, ivec2};

/// Bit `8 * y + x` says whether the centre of that pixel is covered. The corners are in 1/256
/// pixel from the tile's top left, and run clockwise with y down.
pub fn answer([a, b, c]: [IVec2; 3]) -> u64 {
    // A centre that lies exactly on an edge is drawn by both triangles there. Only one may draw it:
    // the one for which that is a left edge, or a level one at its top.
    let is_inside = |from: IVec2, to: IVec2, point: IVec2| (to - from).perp_dot(point - from) >= 0;
    let is_covered = |bit: &i32| {
        let centre = ivec2(bit % 8, bit / 8) * 256 + 128;
        is_inside(a, b, centre) && is_inside(b, c, centre) && is_inside(c, a, centre)
    };
    (0..64).filter(is_covered).map(|bit| 1 << bit).sum()
}
