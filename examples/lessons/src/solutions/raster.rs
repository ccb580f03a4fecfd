//! Going clockwise, a left edge runs up and a top edge runs to the right.

use glam::{IVec2, ivec2};

pub fn answer([a, b, c]: [IVec2; 3]) -> u64 {
    let mut mask = u64::MAX;
    for (from, along) in [(a, b - a), (b, c - b), (c, a - c)] {
        let owns_its_centres = along.y < 0 || along.y == 0 && along.x > 0;
        for bit in 0..64 {
            let side = along.perp_dot(ivec2(bit % 8, bit / 8) * 256 + 128 - from);
            mask &= !(u64::from(side < 0 || side == 0 && !owns_its_centres) << bit);
        }
    }
    mask
}
