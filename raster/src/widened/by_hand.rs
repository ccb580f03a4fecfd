//! What the widened code gets ready-made.

pub use lanepipe_raster_kernels::rules::{SUBPIXEL_BITS, SUBPIXELS, TILE};

use super::lanes::IVec2;
use super::lanes::prelude::*;

#[derive(Clone, Copy)]
pub struct ScreenVertex {
    pub at: IVec2,
    pub depth: Int,
}

#[inline(always)]
pub fn select(condition: Mask, yes: Int, no: Int) -> Int {
    condition.choose(yes, no)
}

/// In 32 bits, which hold that of a small triangle.
#[inline(always)]
pub fn cross(a: IVec2, b: IVec2) -> Int {
    a.x * b.y - a.y * b.x
}

#[inline(always)]
pub fn bias(step: IVec2) -> Int {
    (step.x + step.y.at_most(0).ones()) >> 31
}
