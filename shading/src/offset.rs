//! Starting a ray on a surface without hitting that surface.
//!
//! A computed hit point is not exactly on its triangle, and the next ray's test against that
//! triangle rounds as well. A fixed epsilon is too small for some scenes and leaks light in others,
//! so the offset here is a bound on those two errors.

use glam::Vec3;

use crate::math::max_component;

/// Rounding errors, in units of `f32::EPSILON`, that the offset covers: of the point, relative to
/// its coordinates, and of the triangle test, relative to the distances that it subtracts.
const POINT_ERROR: f32 = 4.0 * f32::EPSILON;
const TEST_ERROR: f32 = 8.0 * f32::EPSILON;

/// How far from a triangle's plane a point computed on it must move to be clear of it.
#[inline]
pub fn clearance([a, b, c]: [Vec3; 3], face_normal: Vec3) -> f32 {
    let extent = max_component((b - a).abs()) + max_component((c - a).abs());
    point_error(a, face_normal) + TEST_ERROR * extent
}

/// The error of a point along a normal. Only that part matters, so a floor far from the origin
/// keeps a small offset.
#[doc(hidden)]
#[inline]
pub fn point_error(position: Vec3, normal: Vec3) -> f32 {
    POINT_ERROR * normal.abs().dot(position.abs())
}

/// `position`, moved off its triangle by `clearance` to the side that `direction` points to.
#[inline]
pub fn leave_surface(position: Vec3, face_normal: Vec3, clearance: f32, direction: Vec3) -> Vec3 {
    position + face_normal * if direction.dot(face_normal) < 0.0 { -clearance } else { clearance }
}

/// The further clearance that the end of a ray needs, for the errors that grow with its length.
#[inline]
pub(crate) fn clearance_at_distance(distance: f32) -> f32 {
    TEST_ERROR * distance
}
