//! From a pixel to the vertices of its triangle.

use glam::{Vec2, Vec3, Vec4};
use lanepipe_intrinsics::ReadOnly;
use lanepipe_intrinsics::float::fma;
use lanepipe_shading::math::Varying;

/// Floats hold whole numbers up to this. Larger ids take the following floats, one each.
const EXACT: u32 = 1 << 24;
/// The bits of `EXACT` as a float, less itself.
const BEYOND_EXACT: u32 = ((127 + 24) << 23) - EXACT;
pub const MAX_TRIANGLES: u32 = f32::MAX.to_bits() - BEYOND_EXACT;

/// The last channel of `rast`, for a row of the triangles.
#[inline(always)]
pub fn encode(row: Varying<u32>) -> f32 {
    if row < EXACT { (row + 1) as f32 } else { f32::from_bits(row + 1 + BEYOND_EXACT) }
}

/// The inverse. An empty pixel gives `u32::MAX`.
#[inline(always)]
pub fn decode(id: f32) -> Varying<u32> {
    if id > EXACT as f32 { id.to_bits() - BEYOND_EXACT } else { id as u32 }.wrapping_sub(1)
}

/// Triangles, and where each image's vertices are in an array.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Indexer<'a> {
    pub triangles: ReadOnly<'a, [u32; 3]>,
    pub vertices: u32,
    /// From one image's vertices to the next one's. It is 0 if they share them.
    pub stride: u32,
}

impl Indexer<'_> {
    /// The places of a triangle's vertices, unless it or one of them is missing.
    #[inline(always)]
    pub fn corners(&self, image: Varying<u32>, row: Varying<u32>) -> Option<[Varying<u32>; 3]> {
        if row >= self.triangles.len() {
            return None;
        }
        let ([a, b, c], first) = (self.triangles.load(row), image * self.stride);
        (a.max(b).max(c) < self.vertices).then(|| [first + a, first + b, first + c])
    }
}

/// A vertex's `(x, y, w)`, with the origin moved to a pixel's `centre`. The cross product of two is
/// their edge's function, `(d/dx, d/dy, value at the centre)`, on either side of the eye.
#[inline(always)]
pub fn around(centre: Vec2, vertex: Vec4) -> Vec3 {
    let [x, y, _, w] = vertex.into();
    Vec3::new(fma(-centre.x, w, x), fma(-centre.y, w, y), w)
}

/// A vertex's gradient, from that of [`around`]'s result.
#[inline(always)]
pub fn around_backward(centre: Vec2, gradient: Vec3) -> [f32; 4] {
    [gradient.x, gradient.y, 0.0, gradient.z - centre.dot(gradient.truncate())]
}

#[test]
fn ids_survive_as_floats() {
    for row in [0, 1, EXACT - 2, EXACT - 1, EXACT, EXACT + 1, MAX_TRIANGLES - 1] {
        assert_eq!(decode(encode(row)), row);
    }
    assert_eq!(encode(EXACT).to_bits(), EXACT + 1 + 0x4a80_0000);
    assert_eq!([0.0, -3.0, f32::NAN].map(decode), [u32::MAX; 3]);
}
