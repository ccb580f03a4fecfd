//! Watertight clipping to the near and far planes and the guard band (Sutherland and Hodgman).
//!
//! Two triangles cut a shared edge at the same point, because the planes come in a fixed order and
//! an edge is always cut from its inside end. It works in `f64`, since a cut near the eye is a tiny
//! difference of large coordinates.

use glam::{DVec3, IVec2};

use super::{ClipVertex, Cull, DepthPlane, GUARD_BAND, ScreenVertex, Triangle};

const PLANES: usize = 6;
/// Each plane adds at most one corner.
const MAX_CORNERS: usize = 3 + PLANES;
/// The triangles in a fan over a clipped polygon.
pub const MAX_PIECES: u32 = MAX_CORNERS as u32 - 2;

/// `x, y, z, w`.
type Point = [f64; 4];

/// Calls `emit` for each piece of the triangle that is left, up to [`MAX_PIECES`] times.
#[inline(always)]
pub fn clip(id: u32, vertices: [ClipVertex; 3], cull: Cull, mut emit: impl FnMut(Triangle)) {
    let parent = vertices.map(|ClipVertex { x, y, z, w }| [x, y, z, w].map(f64::from));
    let mut polygon = Polygon::default();
    parent.into_iter().for_each(|corner| polygon.push(corner));
    for plane in 0..PLANES {
        polygon = polygon.cut(plane);
    }
    let corners = polygon.corners();
    // Only rounding, among coordinates of absurd size, can leave a corner behind the eye.
    if !corners.iter().all(|&[.., w]| w >= f64::from(f32::MIN_POSITIVE)) {
        return;
    }
    let plane = depth_plane(parent);
    for pair in corners.windows(2).skip(1) {
        if let Some(mut piece) =
            Triangle::new(id, [snap(corners[0]), snap(pair[0]), snap(pair[1])], cull)
        {
            inherit(&mut piece, plane);
            emit(piece);
        }
    }
}

#[derive(Default)]
struct Polygon {
    slots: [Point; MAX_CORNERS],
    len: usize,
}

impl Polygon {
    #[inline(always)]
    fn corners(&self) -> &[Point] {
        &self.slots[..self.len.min(MAX_CORNERS)]
    }

    #[inline(always)]
    fn push(&mut self, corner: Point) {
        if let Some(slot) = self.slots.get_mut(self.len) {
            *slot = corner;
            self.len += 1;
        }
    }

    #[inline(always)]
    fn cut(&self, plane: usize) -> Self {
        let mut kept = Self::default();
        let Some(&(mut previous)) = self.corners().last() else { return kept };
        for &corner in self.corners() {
            let is_inside = height(corner, plane) >= 0.0;
            if is_inside != (height(previous, plane) >= 0.0) {
                let (inside, outside) =
                    if is_inside { (corner, previous) } else { (previous, corner) };
                let share =
                    height(inside, plane) / (height(inside, plane) - height(outside, plane));
                kept.push(core::array::from_fn(|i| inside[i] + share * (outside[i] - inside[i])));
            }
            if is_inside {
                kept.push(corner);
            }
            previous = corner;
        }
        kept
    }
}

/// Positive inside the plane. For an uncut corner its sign is exact, as `ClipVertex::is_inside` is.
#[inline(always)]
fn height([x, y, z, w]: Point, plane: usize) -> f64 {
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
fn snap(corner: Point) -> ScreenVertex {
    let [x, y, z, w] = corner.map(|value| value as f32);
    let band = GUARD_BAND as f32 * w;
    let held = |value: f32| value.max(-band).min(band);
    let ScreenVertex { at, depth } = ClipVertex { x: held(x), y: held(y), z, w }.snap();
    ScreenVertex { at: at.max(IVec2::splat(-GUARD_BAND)).min(IVec2::splat(GUARD_BAND)), depth }
}

/// The `plane` with `depth = plane . (x, y, 1)` in subpixels, which solves `z = plane . (x, y, w)`
/// at the three corners. It holds whichever side of the eye they are on.
#[inline(always)]
fn depth_plane(corners: [Point; 3]) -> DVec3 {
    let [a, b, c] = corners.map(|[x, y, _, w]| DVec3::new(x, y, w));
    let [za, zb, zc] = corners.map(|[_, _, z, _]| z);
    (b.cross(c) * za + c.cross(a) * zb + a.cross(b) * zc) / a.dot(b.cross(c))
}

/// Gives a piece its parent's plane. A parent that is seen edge on has none.
#[inline(always)]
fn inherit(piece: &mut Triangle, plane: DVec3) {
    let anchor = plane.dot(piece.corners[0].as_dvec2().extend(1.0)) as f32;
    let slope = plane.truncate().as_vec2();
    if anchor.is_finite() && slope.is_finite() {
        piece.plane = DepthPlane { anchor, slope, ..piece.plane };
    }
}
