//! Watertight clipping to the near and far planes and the guard band (Sutherland and Hodgman).
//!
//! Two triangles cut a shared edge at the same point, because the planes come in a fixed order and
//! an edge is always cut from its inside end. It works in `f64`, since a cut near the eye is a tiny
//! difference of large coordinates.

use glam::{DVec3, IVec2};

use super::{ClipVertex, Cull, DepthPlane, GUARD_BAND, ScreenVertex, Triangle};

pub const PLANES: u32 = 6;
/// Each plane adds at most one corner.
pub const MAX_CORNERS: u32 = 3 + PLANES;
/// The triangles in a fan over a clipped polygon.
pub const MAX_PIECES: u32 = MAX_CORNERS - 2;

/// `x, y, z, w`.
pub type Point = [f64; 4];

#[inline(always)]
pub fn point(ClipVertex { x, y, z, w }: ClipVertex) -> Point {
    [x.into(), y.into(), z.into(), w.into()]
}

#[inline(always)]
pub fn is_inside(corner: Point, plane: u32) -> bool {
    height(corner, plane) >= 0.0
}

/// Where the edge between two corners crosses `plane`, if it does.
#[inline(always)]
pub fn crossing(from: Point, to: Point, plane: u32) -> Option<Point> {
    let (inside, outside) = match (is_inside(from, plane), is_inside(to, plane)) {
        (true, false) => (from, to),
        (false, true) => (to, from),
        _ => return None,
    };
    let share = height(inside, plane) / (height(inside, plane) - height(outside, plane));
    let along = |i: usize| inside[i] + share * (outside[i] - inside[i]);
    Some([along(0), along(1), along(2), along(3)])
}

/// Only rounding, among coordinates of absurd size, can leave a clipped corner behind the eye.
/// The polygon is then not drawn.
#[inline(always)]
pub fn is_before_the_eye([.., w]: Point) -> bool {
    w >= f64::from(f32::MIN_POSITIVE)
}

/// Positive inside the plane. For an uncut corner its sign is exact, as `ClipVertex::is_inside` is.
#[inline(always)]
fn height([x, y, z, w]: Point, plane: u32) -> f64 {
    let band = f64::from(GUARD_BAND) * w;
    match plane {
        0 => w - z,
        1 => z,
        2 => band - x,
        3 => band + x,
        4 => band - y,
        _ => band + y,
    }
}

/// An uncut corner snaps just as it does in an unclipped neighbour.
#[inline(always)]
pub fn snap(corner: Point) -> ScreenVertex {
    let [x, y, z, w] = corner.map(|value| value as f32);
    let band = GUARD_BAND as f32 * w;
    let held = |value: f32| value.max(-band).min(band);
    let ScreenVertex { at, depth } = ClipVertex { x: held(x), y: held(y), z, w }.snap();
    ScreenVertex { at: at.max(IVec2::splat(-GUARD_BAND)).min(IVec2::splat(GUARD_BAND)), depth }
}

/// The `plane` with `depth = plane . (x, y, 1)` in subpixels, which solves `z = plane . (x, y, w)`
/// at the three corners. It holds whichever side of the eye they are on.
#[inline(always)]
pub fn depth_plane(corners: [Point; 3]) -> DVec3 {
    let [a, b, c] = corners.map(|[x, y, _, w]| DVec3::new(x, y, w));
    let [za, zb, zc] = corners.map(|[_, _, z, _]| z);
    (b.cross(c) * za + c.cross(a) * zb + a.cross(b) * zc) / a.dot(b.cross(c))
}

/// Sets up a triangle of the fan, with the unclipped triangle's depth `plane`. If that is not finite, since
/// the triangle is seen edge on, the piece keeps its own.
#[inline(always)]
pub fn piece(id: u32, corners: [ScreenVertex; 3], cull: Cull, plane: DVec3) -> Option<Triangle> {
    let mut piece = Triangle::new(id, corners, cull)?;
    let anchor = plane.dot(piece.corners[0].as_dvec2().extend(1.0)) as f32;
    let slope = plane.truncate().as_vec2();
    if anchor.is_finite() && slope.is_finite() {
        piece.plane = DepthPlane { anchor, slope, ..piece.plane };
    }
    Some(piece)
}
