//! Exact edge functions with the top-left rule, in 32 bits.
//!
//! An edge function needs 47 bits. But from sample to sample it changes by multiples of 256, so its
//! low 8 bits never change its sign; and if it is huge at a corner of a bin, it keeps its sign all
//! over the bin. So it is shifted and clamped once, and stepped in 32 bits from there.

use glam::{IVec2, IVec3, UVec2};
use lanepipe_intrinsics::bits::funnel_shift_left;

use super::triangle::cross;
use super::{SUBPIXEL_BITS, TILE};

/// More than an edge function changes across a bin, and half of what 32 bits hold.
const FAR_FROM_EDGE: i64 = 1 << 30;

/// A triangle's three edge functions, over the 64 x 64 pixels from an origin on. A sample is
/// covered where none is negative.
#[derive(Clone, Copy, Debug)]
pub struct Edges {
    pub at_origin: IVec3,
    /// The change for a pixel to the right.
    pub step_x: IVec3,
    /// The change for a pixel down.
    pub step_y: IVec3,
}

impl Edges {
    /// `origin` is the first pixel's sample, in subpixels.
    #[inline(always)]
    pub fn new(corners: [IVec2; 3], origin: IVec2) -> Self {
        Self::widened(corners, origin, 0)
    }

    /// Edges that cover a point if the triangle may cover one within `reach` subpixels of it.
    #[inline(always)]
    pub fn widened([a, b, c]: [IVec2; 3], origin: IVec2, reach: i32) -> Self {
        #[inline(always)]
        fn edge(from: IVec2, to: IVec2, origin: IVec2, reach: i32) -> i32 {
            let along = to - from;
            let is_top_or_left = (along.y < 0) | (along.y == 0) & (along.x > 0);
            let margin = i64::from(reach) * i64::from(along.abs().element_sum());
            let exact = cross(along, origin - from) + margin - i64::from(!is_top_or_left);
            (exact >> SUBPIXEL_BITS).clamp(-FAR_FROM_EDGE, FAR_FROM_EDGE) as i32
        }
        Self {
            at_origin: IVec3::new(
                edge(a, b, origin, reach),
                edge(b, c, origin, reach),
                edge(c, a, origin, reach),
            ),
            step_x: IVec3::new(a.y - b.y, b.y - c.y, c.y - a.y),
            step_y: IVec3::new(b.x - a.x, c.x - b.x, a.x - c.x),
        }
    }

    #[inline(always)]
    pub fn at(&self, pixel: UVec2) -> IVec3 {
        self.at_origin + self.step_x * pixel.x as i32 + self.step_y * pixel.y as i32
    }

    /// Whether three values of the edge functions mean that their sample is covered.
    #[inline(always)]
    pub fn is_inside(values: IVec3) -> bool {
        values.x | values.y | values.z >= 0
    }

    /// False only if no sample is covered in the square of `side` pixels at `corner`.
    #[inline(always)]
    pub fn may_touch(&self, corner: UVec2, side: u32) -> bool {
        let rise = self.step_x.max(IVec3::ZERO) + self.step_y.max(IVec3::ZERO);
        Self::is_inside(self.at(corner) + rise * (side as i32 - 1))
    }

    /// The covered samples of the tile at the origin: bit `8 * y + x`. Only `rows` are looked at.
    #[inline(always)]
    pub fn coverage(&self, rows: core::ops::Range<u32>) -> u64 {
        let fall = self.step_x.min(IVec3::ZERO) + self.step_y.min(IVec3::ZERO);
        if Self::is_inside(self.at_origin + fall * (TILE as i32 - 1)) {
            return u64::MAX;
        }
        let mut mask = 0;
        for y in rows {
            // A funnel shift moves each sample's sign bit into the row.
            let mut outside = 0;
            for x in (0..TILE).rev() {
                let values = self.at(UVec2::new(x, y));
                outside = funnel_shift_left((values.x | values.y | values.z) as u32, outside, 1);
            }
            mask |= u64::from(outside ^ 0xff) << (y * TILE);
        }
        mask
    }
}
