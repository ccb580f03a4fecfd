//! Byte permutes, bit scans, bit fields, funnel shifts and logic: one PTX instruction each.

mod field;
mod funnel;
mod logic;
mod permute;
mod scan;

pub use field::{extract, extract_signed, insert};
pub use funnel::{
    byte_align, funnel_shift_left, funnel_shift_left_clamped, funnel_shift_right,
    funnel_shift_right_clamped,
};
pub use logic::{LOP3_INPUTS, lop3, select, select_by_sign};
pub use permute::{PrmtMode, pack_bytes, pack_halves, prmt, prmt_mode};
pub use scan::{
    brev, highest_set, highest_set64, highest_significant, lowest_set, popc, popc64, set_bits,
};
