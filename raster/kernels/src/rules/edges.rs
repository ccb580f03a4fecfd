//! Exact edge functions with the top-left rule, in 32 bits.
//!
//! An edge function needs 47 bits. But from sample to sample it changes by multiples of 256, so its
//! low 8 bits never change its sign; and if it is huge at a corner of a bin, it keeps its sign all
//! over the bin. So it is shifted and clamped once, and stepped in 32 bits from there.

use glam::{IVec2, IVec3, UVec2};
use lanepipe_intrinsics::bits::funnel_shift_right;
use lanepipe_shading::math::Varying;

use super::{SUBPIXEL_BITS, TILE};

/// The bound on an edge function's upper 32 bits. After the shift that is half of what 32 bits
/// hold, and more than the function changes across a bin.
const FAR_FROM_EDGE: i32 = 1 << (30 + SUBPIXEL_BITS - 32);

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

    /// Edges that are moved outwards: they cover every point that lies within `max_offset` subpixels of the
    /// triangle.
    #[inline(always)]
    pub fn widened(corners: [IVec2; 3], origin: IVec2, max_offset: i32) -> Self {
        Self::with(
            corners,
            #[inline(always)]
            |from, step| {
                let margin = i64::from(max_offset as u32 * step.abs().element_sum() as u32);
                let (x, y) = (i64::from(origin.x - from.x), i64::from(origin.y - from.y));
                let exact = i64::from(step.x) * x
                    + (i64::from(step.y) * y + (margin + i64::from(bias(step))));
                let high = ((exact >> 32) as i32).clamp(-FAR_FROM_EDGE, FAR_FROM_EDGE - 1);
                funnel_shift_right(exact as u32, high as u32, SUBPIXEL_BITS) as i32
            },
        )
    }

    /// Like [`new`](Self::new), if the corners and the origin lie within some 100 pixels of each
    /// other. Then 32 bits hold the exact functions. For other triangles the result is meaningless.
    #[inline(always)]
    pub fn of_small(corners: [IVec2; 3], origin: IVec2) -> Self {
        Self::with(
            corners,
            #[inline(always)]
            |from, step| {
                let terms = step.wrapping_mul(origin - from);
                terms.x.wrapping_add(terms.y).wrapping_add(bias(step)) >> SUBPIXEL_BITS
            },
        )
    }

    /// `edge` gives the value at the origin, from an edge's start and its steps in x and y.
    #[inline(always)]
    fn with([a, b, c]: [IVec2; 3], edge: impl Fn(IVec2, IVec2) -> Varying<i32>) -> Self {
        let step = |from: IVec2, to: IVec2| IVec2::new(from.y - to.y, to.x - from.x);
        let (ab, bc, ca) = (step(a, b), step(b, c), step(c, a));
        Self {
            at_origin: IVec3::new(edge(a, ab), edge(b, bc), edge(c, ca)),
            step_x: IVec3::new(ab.x, bc.x, ca.x),
            step_y: IVec3::new(ab.y, bc.y, ca.y),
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

    /// False only if no sample is covered in the rectangle of `size` pixels at `corner`.
    #[inline(always)]
    pub fn may_touch(&self, corner: UVec2, size: UVec2) -> bool {
        let (step_x, step_y) = (self.step_x.max(IVec3::ZERO), self.step_y.max(IVec3::ZERO));
        Self::is_inside(Self { at_origin: self.at(corner), step_x, step_y }.at(size - 1))
    }

    /// The same edges in steps of a tile, each tested at the tile's innermost corner. So a tile counts as
    /// covered if the triangle may touch it.
    #[inline(always)]
    pub fn of_tiles(&self) -> Self {
        let rise = self.step_x.max(IVec3::ZERO) + self.step_y.max(IVec3::ZERO);
        let side = TILE as i32;
        Self {
            at_origin: self.at_origin + rise * (side - 1),
            step_x: self.step_x * side,
            step_y: self.step_y * side,
        }
    }

    /// Whether every sample is covered in the rectangle of `size` pixels at the origin.
    #[inline(always)]
    pub fn covers(&self, size: UVec2) -> bool {
        let (step_x, step_y) = (self.step_x.min(IVec3::ZERO), self.step_y.min(IVec3::ZERO));
        Self::is_inside(Self { step_x, step_y, ..*self }.at(size - 1))
    }
}

/// The top-left rule: 0 for an edge whose function rises to the right or, if it is level,
/// downwards. For the others -1, so that a sample on the edge is outside.
#[inline(always)]
fn bias(step: IVec2) -> i32 {
    (step.x - i32::from(step.y <= 0)) >> 31
}
