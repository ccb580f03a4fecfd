//! A triangle that is set up, its depth, and the key that settles visibility.

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, UVec2, Vec2};
use lanepipe_intrinsics::bits::select;
use lanepipe_intrinsics::float::fma;
use lanepipe_shading::math::Varying;

use super::{Cull, SUBPIXELS, ScreenVertex};

/// The id where nothing is drawn.
pub const NO_TRIANGLE: u32 = u32::MAX;

/// All that the later stages know of a triangle, in three 16-byte loads.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Triangle {
    /// In subpixels, clockwise on the image. The first is the farthest, and anchors the plane.
    pub corners: [IVec2; 3],
    pub id: Varying<u32>,
    pub plane: DepthPlane,
}

impl Triangle {
    /// Sets up a triangle, unless it has no area or is culled.
    #[inline(always)]
    pub fn new(id: u32, corners: [ScreenVertex; 3], cull: Cull) -> Option<Self> {
        Self::is_drawn(corners, cull).then(
            #[inline(always)]
            || Self::unculled(id, corners),
        )
    }

    #[inline(always)]
    pub fn is_drawn([a, b, c]: [ScreenVertex; 3], cull: Cull) -> bool {
        let area = cross(b.at - a.at, c.at - a.at);
        (area != 0) & !cull.removes(area < 0)
    }

    /// Sets up any triangle. One with no area is of no use.
    #[inline(always)]
    pub fn unculled(id: Varying<u32>, [a, b, c]: [ScreenVertex; 3]) -> Self {
        let area = cross(b.at - a.at, c.at - a.at);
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
            * (1.0 / (area.abs() as f32).max(1.0));
        let plane = DepthPlane { anchor, slope, farthest: a.depth, nearest: b.depth.max(c.depth) };
        Self { corners: [a.at, b.at, c.at], id, plane }
    }

    /// Its depth plane and id, with pixels counted from the one whose sample is at `origin`.
    #[inline(always)]
    pub fn key_plane(&self, origin: IVec2) -> KeyPlane {
        KeyPlane {
            plane: self.plane,
            to_origin: (origin - self.corners[0]).as_vec2(),
            rank: !self.id,
        }
    }
}

/// Selects with no branch, since a CPU could not predict these conditions.
#[inline(always)]
fn pick(condition: Varying<bool>, yes: ScreenVertex, no: ScreenVertex) -> ScreenVertex {
    let at = IVec2::new(select(condition, yes.at.x, no.at.x), select(condition, yes.at.y, no.at.y));
    ScreenVertex { at, depth: select(condition, yes.depth, no.depth) }
}

/// Twice the area between two vectors. With y down, it is negative if they turn anticlockwise.
#[inline(always)]
fn cross(a: IVec2, b: IVec2) -> i64 {
    i64::from(a.x) * i64::from(b.y) - i64::from(a.y) * i64::from(b.x)
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct DepthPlane {
    /// The depth at the triangle's first corner.
    pub anchor: f32,
    /// Per subpixel.
    pub slope: Vec2,
    /// The bits of the triangle's least and greatest depth. Depths are clamped to them, since a sliver's
    /// slope is imprecise.
    pub farthest: Varying<i32>,
    pub nearest: Varying<i32>,
}

impl DepthPlane {
    /// The bits of the depth `x` and `y` subpixels from the first corner.
    #[inline(always)]
    pub fn at(&self, x: i32, y: i32) -> i32 {
        self.at_offset(Vec2::new(x as f32, y as f32))
    }

    #[inline(always)]
    fn at_offset(&self, Vec2 { x, y }: Vec2) -> i32 {
        let depth = fma(self.slope.x, x, fma(self.slope.y, y, self.anchor));
        // As integers, so that -0 and all below it become +0 or more on every device.
        (depth.to_bits() as i32).max(self.farthest).min(self.nearest)
    }

    /// The greatest depth in the rectangle from `corner` to `corner + size`. Rounding is monotonic,
    /// so this is exact.
    #[inline(always)]
    pub fn nearest_in(&self, corner: Vec2, size: Vec2) -> i32 {
        let (x, y) = (self.slope.x > 0.0, self.slope.y > 0.0);
        self.at_offset(corner + Vec2::new(select(x, size.x, 0.0), select(y, size.y, 0.0)))
    }
}

/// What gives a triangle's [`Key`] at each pixel, in two 16-byte loads.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct KeyPlane {
    plane: DepthPlane,
    /// From the triangle's first corner to the first pixel's sample. Offsets are whole numbers
    /// below 2^24, so adding them as floats is exact.
    to_origin: Vec2,
    /// The low half of its keys: `!id`.
    rank: u32,
}

impl KeyPlane {
    #[inline(always)]
    pub fn at(&self, pixel: UVec2) -> Key {
        Key::new(self.plane.at_offset(self.to_origin + subpixels(pixel)), !self.rank)
    }

    /// The greatest depth in the first `size` pixels.
    #[inline(always)]
    pub fn nearest_in(&self, size: UVec2) -> i32 {
        self.plane.nearest_in(self.to_origin, subpixels(size - 1))
    }

    /// The least depth in the first `size` pixels, which lies at the opposite corner.
    #[inline(always)]
    pub fn farthest_in(&self, size: UVec2) -> i32 {
        self.plane.nearest_in(self.to_origin + subpixels(size - 1), -subpixels(size - 1))
    }
}

#[inline(always)]
fn subpixels(pixels: UVec2) -> Vec2 {
    (pixels * SUBPIXELS as u32).as_vec2()
}

/// `depth << 32 | !id`. The largest key at a sample is visible: the nearest, and then the lowest id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key(pub u64);

impl Key {
    /// No triangle.
    pub const NONE: Self = Self(0);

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

    /// Depth peeling: whether it lies strictly behind the last layer, which has this
    /// [`Projection::CLIP_SPACE`](super::Projection::CLIP_SPACE) distance.
    #[inline(always)]
    pub fn is_behind(self, distance: f32) -> bool {
        -f32::from_bits(self.depth() as u32) > distance
    }
}
