//! A triangle that is set up, its depth, and the key that settles visibility.

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, Vec2};
use lanepipe_intrinsics::bits::select;
use lanepipe_intrinsics::float::fma;

use super::{Cull, ScreenVertex};

/// The id where nothing is drawn.
pub const NO_TRIANGLE: u32 = u32::MAX;

/// All that the later stages know of a triangle, in three 16-byte loads.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Triangle {
    /// In subpixels, clockwise on the image. The first is the farthest, and anchors the plane.
    pub corners: [IVec2; 3],
    pub id: u32,
    pub plane: DepthPlane,
}

impl Triangle {
    /// Sets up a triangle, unless it has no area or is culled.
    #[inline(always)]
    pub fn new(id: u32, [a, b, c]: [ScreenVertex; 3], cull: Cull) -> Option<Self> {
        let area = cross(b.at - a.at, c.at - a.at);
        if area == 0 || cull.removes(area < 0) {
            return None;
        }
        let (b, c) = (pick(area < 0, c, b), pick(area < 0, b, c));
        // Depth then grows from the anchor, so small, far depths keep their precision.
        let (from_b, from_c) = (b.depth < a.depth.min(c.depth), c.depth < a.depth);
        let turned = |a, b, c| pick(from_b, b, pick(from_c, c, a));
        let (a, b, c) = (turned(a, b, c), turned(b, c, a), turned(c, a, b));

        let anchor = f32::from_bits(a.depth as u32);
        let (rise_b, rise_c) =
            (f32::from_bits(b.depth as u32) - anchor, f32::from_bits(c.depth as u32) - anchor);
        let (to_b, to_c) = ((b.at - a.at).as_vec2(), (c.at - a.at).as_vec2());
        let slope = Vec2::new(rise_b * to_c.y - rise_c * to_b.y, rise_c * to_b.x - rise_b * to_c.x)
            * (1.0 / area.abs() as f32);
        let plane = DepthPlane { anchor, slope, farthest: a.depth, nearest: b.depth.max(c.depth) };
        Some(Self { corners: [a.at, b.at, c.at], id, plane })
    }
}

/// A processor could not predict a branch on these conditions.
#[inline(always)]
fn pick(condition: bool, yes: ScreenVertex, no: ScreenVertex) -> ScreenVertex {
    let at = IVec2::new(select(condition, yes.at.x, no.at.x), select(condition, yes.at.y, no.at.y));
    ScreenVertex { at, depth: select(condition, yes.depth, no.depth) }
}

/// Twice the area between two vectors. With y down, it is negative if they turn anticlockwise.
#[inline(always)]
pub(super) fn cross(a: IVec2, b: IVec2) -> i64 {
    i64::from(a.x) * i64::from(b.y) - i64::from(a.y) * i64::from(b.x)
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct DepthPlane {
    /// The depth at the triangle's first corner.
    pub anchor: f32,
    /// Per subpixel.
    pub slope: Vec2,
    /// The bits of the triangle's least and greatest depth. They bound a sliver's wild slope.
    pub farthest: i32,
    pub nearest: i32,
}

impl DepthPlane {
    /// The bits of the depth `x` and `y` subpixels from the first corner.
    #[inline(always)]
    pub fn at(&self, x: i32, y: i32) -> i32 {
        let depth = fma(self.slope.x, x as f32, fma(self.slope.y, y as f32, self.anchor));
        // As integers, so that -0 and all below it become +0 or more on every device.
        (depth.to_bits() as i32).max(self.farthest).min(self.nearest)
    }

    /// The greatest depth in the square from `corner` to `corner + side`. Rounding is monotonic, so
    /// this is exact.
    #[inline(always)]
    pub fn nearest_in(&self, corner: IVec2, side: i32) -> i32 {
        let x = corner.x + if self.slope.x > 0.0 { side } else { 0 };
        let y = corner.y + if self.slope.y > 0.0 { side } else { 0 };
        self.at(x, y)
    }
}

/// `depth << 32 | !id`. The largest key at a sample is visible: the nearest, and then the lowest id.
/// Zero is no triangle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key(pub u64);

impl Key {
    #[inline(always)]
    pub fn new(depth: i32, id: u32) -> Self {
        Self(u64::from(depth as u32) << 32 | u64::from(!id))
    }

    #[inline(always)]
    pub fn depth(self) -> i32 {
        (self.0 >> 32) as i32
    }

    #[inline(always)]
    pub fn id(self) -> u32 {
        !(self.0 as u32)
    }
}
