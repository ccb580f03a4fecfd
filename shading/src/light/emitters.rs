//! Triangles that give off light.

use glam::{Vec2, Vec3};
use lanepipe_intrinsics::ReadOnly;

use super::distribution::{Distribution, first_where};
use crate::math::Varying;
use crate::sampling::uniform_triangle;
use crate::vertex::Barycentrics;

/// The emissive triangles, each with a chance in proportion to its power.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Emitters<'a> {
    /// Their ids, ascending.
    pub triangles: ReadOnly<'a, u32>,
    /// Running totals of their chances.
    pub totals: ReadOnly<'a, f32>,
}

impl<'a> Emitters<'a> {
    /// A triangle, of which there must be one; its chance; and a place in it. One point `u` chooses
    /// both, so that samples spread evenly over a lamp of several triangles.
    #[inline]
    pub(super) fn draw(&self, u: Vec2) -> (Varying<u32>, f32, Barycentrics) {
        let draw = self.distribution().draw(u.x);
        let place = Barycentrics::at(uniform_triangle(Vec2::new(draw.rest, u.y)));
        (self.triangles.load(draw.index), draw.chance, place)
    }

    /// The chance that [`draw`](Self::draw) gives `triangle`.
    #[inline]
    pub(super) fn chance(&self, triangle: Varying<u32>) -> f32 {
        let count = self.triangles.len();
        let index = first_where(count, |i| self.triangles.load(i) >= triangle);
        let listed = index < count && self.triangles.load(index) == triangle;
        if listed { self.distribution().chance(index) } else { 0.0 }
    }

    #[inline]
    fn distribution(&self) -> Distribution<'a> {
        Distribution { totals: self.totals, start: 0, count: self.totals.len() }
    }
}

/// The density, per solid angle, of a point drawn evenly on a triangle with these `edges`, seen
/// along the unit vector `direction` from `distance` away. It is 0 for a triangle seen edge on.
#[inline]
pub(super) fn solid_angle_pdf(edges: [Vec3; 2], direction: Vec3, distance: f32) -> f32 {
    let projected_area = 0.5 * edges[0].cross(edges[1]).dot(direction).abs();
    if projected_area > 0.0 { distance * distance / projected_area } else { 0.0 }
}
