//! Barycentrics, and their derivatives along the image, at each pixel's visible triangle.
//!
//! In: the ids that the rasterizer found, and clip-space vertices. Out: `rast` and `rast_db`. A corner's
//! weight is the opposite edge's function over the sum of all three. In homogeneous coordinates that is
//! perspective-correct, and needs no clipping (Olano and Greer, 1997).

use glam::{Vec2, Vec3, Vec4};
use lanepipe_intrinsics::{Global, ReadOnly, kernel};
use lanepipe_shading::math::{Varying, clamp, max, saturate, varying};

use crate::mesh::{Indexer, around, around_backward, decode, encode};
use crate::pixels::{Gather, Images, PerPixel, Pixel, THREADS, gather, get_pairs, put4};
use crate::sum::{Scatter, Sink, scatter_kernels};

/// A triangle, as one pixel sees it.
struct Weights {
    corners: [Vec3; 3],
    /// The sum of the edge functions, and one over its value.
    sum: Vec3,
    inverse: f32,
    u: f32,
    v: f32,
    /// The derivatives of `u` and `v` by `x / w` and `y / w`.
    du: Vec2,
    dv: Vec2,
}

impl Weights {
    #[inline(always)]
    fn new(centre: Vec2, [a, b, c]: [Vec4; 3]) -> Self {
        let (a, b, c) = (around(centre, a), around(centre, b), around(centre, c));
        let (facing_a, facing_b) = (b.cross(c), c.cross(a));
        let sum = facing_a + facing_b + a.cross(b);
        // Snapping can give a pixel to a triangle that has no area.
        let inverse = if (1.0 / sum.z).is_finite() { 1.0 / sum.z } else { 0.0 };
        let (u, v) = (facing_a.z * inverse, facing_b.z * inverse);
        let (du, dv) =
            ((facing_a - u * sum).truncate() * inverse, (facing_b - v * sum).truncate() * inverse);
        Self { corners: [a, b, c], sum, inverse, u, v, du, dv }
    }

    /// The gradients of the corners, given those of `u`, `v`, `du` and `dv`.
    #[inline(always)]
    fn backward(&self, d_uv: Vec2, d_du: Vec2, d_dv: Vec2) -> [Vec3; 3] {
        let Self { corners: [a, b, c], sum, inverse, u, v, du, dv } = *self;
        let d_u = d_uv.x - d_du.dot(sum.truncate()) * inverse;
        let d_v = d_uv.y - d_dv.dot(sum.truncate()) * inverse;
        let d_sum = (u * d_du + v * d_dv).extend(d_du.dot(du) + d_dv.dot(dv) + u * d_u + v * d_v)
            * -inverse;
        let (facing_a, facing_b) =
            (d_du.extend(d_u) * inverse + d_sum, d_dv.extend(d_v) * inverse + d_sum);
        [
            b.cross(d_sum) + facing_b.cross(c),
            c.cross(facing_a) + d_sum.cross(a),
            a.cross(facing_b) + facing_a.cross(b),
        ]
    }
}

#[inline(always)]
fn load(positions: ReadOnly<Vec4>, [a, b, c]: [Varying<u32>; 3]) -> [Vec4; 3] {
    [positions.load(a), positions.load(b), positions.load(c)]
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Forward<'a> {
    pub images: Images,
    pub indexer: Indexer<'a>,
    pub positions: ReadOnly<'a, Vec4>,
    /// Counted back from `last_row`.
    pub ids: ReadOnly<'a, u32>,
    pub last_row: u32,
    pub rast: Global<'a, Vec4>,
    pub rast_db: Global<'a, Vec4>,
}

kernel! { pub fn rasterize_forward(Forward<'a>) = gather, threads = THREADS }

impl PerPixel for Forward<'_> {
    #[inline(always)]
    fn images(&self) -> Images {
        self.images
    }
}

impl Gather for Forward<'_> {
    #[inline(always)]
    fn gather(&self, pixel: Pixel) {
        let [rast, rast_db] = self.values(pixel);
        put4(self.rast, pixel.index, rast);
        put4(self.rast_db, pixel.index, rast_db);
    }
}

impl Forward<'_> {
    /// A pixel of `rast`, and of `rast_db`.
    #[inline(always)]
    fn values(&self, pixel: Pixel) -> [[f32; 4]; 2] {
        // An empty pixel's id is past the last row.
        let id = self.ids.load(pixel.index);
        let row = if id <= self.last_row { self.last_row - id } else { varying(u32::MAX) };
        let Some(corners) = self.indexer.corners(pixel.image, row) else { return [[0.0; 4]; 2] };
        let vertices @ [a, b, c] = load(self.positions, corners);
        let Weights { u, v, du, dv, .. } =
            Weights::new(self.images.centre(pixel.x, pixel.y), vertices);
        let depth =
            (c.z + u * (a.z - c.z) + v * (b.z - c.z)) / (c.w + u * (a.w - c.w) + v * (b.w - c.w));
        // The centre may lie just outside the triangle, since coverage goes by snapped corners.
        let within = Vec2::new(saturate(u), saturate(v));
        let within = within / max(within.element_sum(), 1.0);
        let (du, dv) = (du * self.images.step(), dv * self.images.step());
        [[within.x, within.y, clamp(depth, -1.0, 1.0), encode(row)], [du.x, du.y, dv.x, dv.y]]
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Backward<'a> {
    pub images: Images,
    pub indexer: Indexer<'a>,
    pub positions: ReadOnly<'a, Vec4>,
    pub rast: ReadOnly<'a, Vec4>,
    pub d_rast: ReadOnly<'a, Vec4>,
    pub d_rast_db: ReadOnly<'a, Vec4>,
}

scatter_kernels! { pub fn rasterize_positions(Backward<'a>) }

impl PerPixel for Backward<'_> {
    #[inline(always)]
    fn images(&self) -> Images {
        self.images
    }
}

impl Scatter for Backward<'_> {
    fn calls(&self) -> u32 {
        3
    }

    #[inline(always)]
    fn scatter(&self, pixel: Pixel, sink: &mut impl Sink) {
        if let Some([a, b, c]) = self.terms(pixel) {
            sink.add(4 * a.0, a.1);
            sink.add(4 * b.0, b.1);
            sink.add(4 * c.0, c.1);
        }
    }
}

impl Backward<'_> {
    /// The vertices of a pixel's triangle, and what it adds to their gradients.
    #[inline(always)]
    fn terms(&self, pixel: Pixel) -> Option<[(Varying<u32>, [f32; 4]); 3]> {
        let corners = self.indexer.corners(pixel.image, decode(self.rast.load(pixel.index).w))?;
        let ([d_uv, _], [d_du, d_dv]) =
            (get_pairs(self.d_rast, pixel.index), get_pairs(self.d_rast_db, pixel.index));
        let (centre, step) = (self.images.centre(pixel.x, pixel.y), self.images.step());
        let [a, b, c] = Weights::new(centre, load(self.positions, corners)).backward(
            d_uv,
            d_du * step,
            d_dv * step,
        );
        let term =
            |corner: Varying<u32>, gradient: Vec3| (corner, around_backward(centre, gradient));
        Some([term(corners[0], a), term(corners[1], b), term(corners[2], c)])
    }
}
