//! Thirty-two ballots for the price of five shuffles.

use super::shuffle_xor;
use crate::bits::prmt;
use crate::{LaneMask, lane};

/// Transposes the 32 x 32 bit matrix whose rows are the lanes' words: bit `j` of lane `i` becomes
/// bit `i` of lane `j`. If lane `i` says which pixels its triangle covers, lane `j` learns which
/// triangles cover its pixel.
///
/// Each step swaps the off-diagonal quarters of blocks half as large as the step before. Those of
/// 16 and 8 bits are whole bytes, so one `prmt` merges them.
///
/// ```
/// # use lanepipe_device::Gpu;
/// # use lanepipe_intrinsics::{lane, warp};
/// let got = Gpu::emu().sketch(1, 32, |()| warp::transpose_bits(if lane::id() == 2 { 0b11 } else { 0 }));
/// assert_eq!(got.unwrap()[..3], [0b100, 0b100, 0]);
/// ```
#[inline(always)]
#[track_caller]
pub fn transpose_bits(mut row: u32) -> u32 {
    let is_upper = |size: u32| lane::id() & size != 0;
    for (size, lower, upper) in [(16, 0x5410, 0x3276), (8, 0x6240, 0x3715)] {
        let other = shuffle_xor(LaneMask::ALL, row, size);
        row = prmt(row, other, if is_upper(size) { upper } else { lower });
    }
    for (size, low_columns) in [(4, 0x0f0f_0f0f_u32), (2, 0x3333_3333), (1, 0x5555_5555)] {
        let other = shuffle_xor(LaneMask::ALL, row, size);
        let (kept, turn) =
            if is_upper(size) { (!low_columns, 32 - size) } else { (low_columns, size) };
        row = row & kept | other.rotate_left(turn) & !kept;
    }
    row
}
