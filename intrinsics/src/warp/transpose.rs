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
pub fn transpose_bits(row: u32) -> u32 {
    let row = swap_bytes(row, 16, 0x5410, 0x3276);
    let row = swap_bytes(row, 8, 0x6240, 0x3715);
    let row = swap_bits(row, 4, 0x0f0f_0f0f);
    let row = swap_bits(row, 2, 0x3333_3333);
    swap_bits(row, 1, 0x5555_5555)
}

/// `lower` and `upper` are the selectors for the two lanes that are `size` apart.
#[inline(always)]
#[track_caller]
fn swap_bytes(row: u32, size: u32, lower: u32, upper: u32) -> u32 {
    let other = shuffle_xor(LaneMask::ALL, row, size);
    prmt(row, other, if lane::id() & size != 0 { upper } else { lower })
}

#[inline(always)]
#[track_caller]
fn swap_bits(row: u32, size: u32, low_columns: u32) -> u32 {
    let other = shuffle_xor(LaneMask::ALL, row, size);
    let (kept, turn) =
        if lane::id() & size != 0 { (!low_columns, 32 - size) } else { (low_columns, size) };
    row & kept | other.rotate_left(turn) & !kept
}
