//! Vertex attributes at each pixel, and their derivatives along the image.
//!
//! In: `rast`, `rast_db` and attributes of any number of channels. Out: the values, and for each channel
//! its change to the next column and to the next row.

use glam::{Vec2, Vec3, Vec4};
use lanepipe_intrinsics::{Global, ReadOnly, kernel};

use crate::mesh::{Indexer, decode};
use crate::pixels::{Gather, Images, PerPixel, Pixel, THREADS, gather, get, get_pairs, put, put4};
use crate::sum::{Scatter, Sink, four, scatter_kernels};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Inputs<'a> {
    pub images: Images,
    pub channels: u32,
    pub indexer: Indexer<'a>,
    pub attributes: ReadOnly<'a, f32>,
    pub rast: ReadOnly<'a, Vec4>,
    pub rast_db: ReadOnly<'a, Vec4>,
}

/// A covered pixel.
struct Fragment {
    /// The places of its corners' first channels.
    firsts: [u32; 3],
    u: f32,
    v: f32,
    du: Vec2,
    dv: Vec2,
}

impl Inputs<'_> {
    #[inline(always)]
    fn fragment(&self, pixel: Pixel) -> Option<Fragment> {
        let [u, v, _, id] = self.rast.load(pixel.index).into();
        let [a, b, c] = self.indexer.corners(pixel.image, decode(id))?;
        let [du, dv] = get_pairs(self.rast_db, pixel.index);
        Some(Fragment {
            firsts: [a * self.channels, b * self.channels, c * self.channels],
            u,
            v,
            du,
            dv,
        })
    }

    #[inline(always)]
    fn at_corners(&self, [a, b, c]: [u32; 3], channel: u32) -> [f32; 3] {
        let at = self.attributes;
        [at.load(a + channel), at.load(b + channel), at.load(c + channel)]
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Forward<'a> {
    pub inputs: Inputs<'a>,
    pub out: Global<'a, f32>,
    pub out_da: Global<'a, f32>,
}

kernel! { pub fn interpolate_forward(Forward<'a>) = gather, threads = THREADS }

impl Forward<'_> {
    #[inline(always)]
    fn store(&self, place: u32, value: f32, slope: Vec2) {
        put(self.out, place, value);
        if !self.out_da.is_empty() {
            put(self.out_da, 2 * place, slope.x);
            put(self.out_da, 2 * place + 1, slope.y);
        }
    }
}

impl PerPixel for Forward<'_> {
    #[inline(always)]
    fn images(&self) -> Images {
        self.inputs.images
    }
}

impl Gather for Forward<'_> {
    #[inline(always)]
    fn gather(&self, pixel: Pixel) {
        let (inputs, first) = (&self.inputs, pixel.index * self.inputs.channels);
        let Some(Fragment { firsts, u, v, du, dv }) = inputs.fragment(pixel) else {
            for channel in 0..inputs.channels {
                self.store(first + channel, 0.0, Vec2::ZERO);
            }
            return;
        };
        for channel in 0..inputs.channels {
            let [a, b, c] = inputs.at_corners(firsts, channel);
            self.store(
                first + channel,
                u * a + v * b + (1.0 - u - v) * c,
                du * (a - c) + dv * (b - c),
            );
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Backward<'a> {
    pub inputs: Inputs<'a>,
    pub d_out: ReadOnly<'a, f32>,
    pub d_out_da: ReadOnly<'a, f32>,
    pub d_rast: Global<'a, Vec4>,
    pub d_rast_db: Global<'a, Vec4>,
}

kernel! { pub fn interpolate_backward(Backward<'a>) = gather, threads = THREADS }
scatter_kernels! { pub fn interpolate_attributes(Backward<'a>) }

impl Backward<'_> {
    /// The gradients of a channel's value and of its slope.
    #[inline(always)]
    fn incoming(&self, pixel: Pixel, channel: u32) -> (f32, Vec2) {
        let place = pixel.index * self.inputs.channels + channel;
        let slope = if self.d_out_da.is_empty() {
            Vec2::ZERO
        } else {
            Vec2::new(self.d_out_da.load(2 * place), self.d_out_da.load(2 * place + 1))
        };
        (get(self.d_out, place), slope)
    }
}

impl PerPixel for Backward<'_> {
    #[inline(always)]
    fn images(&self) -> Images {
        self.inputs.images
    }
}

impl Gather for Backward<'_> {
    #[inline(always)]
    fn gather(&self, pixel: Pixel) {
        let [mut d_uv, mut d_du, mut d_dv] = [Vec2::ZERO; 3];
        if let Some(Fragment { firsts, .. }) = self.inputs.fragment(pixel) {
            for channel in 0..self.inputs.channels {
                let ([a, b, c], (value, slope)) =
                    (self.inputs.at_corners(firsts, channel), self.incoming(pixel, channel));
                d_uv += value * Vec2::new(a - c, b - c);
                d_du += slope * (a - c);
                d_dv += slope * (b - c);
            }
        }
        put4(self.d_rast, pixel.index, [d_uv.x, d_uv.y, 0.0, 0.0]);
        put4(self.d_rast_db, pixel.index, [d_du.x, d_du.y, d_dv.x, d_dv.y]);
    }
}

impl Scatter for Backward<'_> {
    fn calls(&self) -> u32 {
        3 * self.inputs.channels.div_ceil(4)
    }

    #[inline(always)]
    fn scatter(&self, pixel: Pixel, sink: &mut impl Sink) {
        let Some(Fragment { firsts: [a, b, c], u, v, du, dv }) = self.inputs.fragment(pixel) else {
            return;
        };
        let terms = |channel| {
            let (value, slope) = self.incoming(pixel, channel);
            let (by_u, by_v) = (slope.dot(du), slope.dot(dv));
            Vec3::new(value * u + by_u, value * v + by_v, value * (1.0 - u - v) - by_u - by_v)
        };
        for first in (0..self.inputs.channels.div_ceil(4)).map(|group| 4 * group) {
            let [x, y, z, w] = four(first, self.inputs.channels, terms);
            sink.add(a + first, [x.x, y.x, z.x, w.x]);
            sink.add(b + first, [x.y, y.y, z.y, w.y]);
            sink.add(c + first, [x.z, y.z, z.z, w.z]);
        }
    }
}
