//! The four texels around a point of one level, under each boundary rule.

use glam::{IVec2, Vec2};
use lanepipe_intrinsics::ReadOnly;
use lanepipe_shading::math::floor;

use super::{Boundary, cube};
use crate::pixels::Images;
use crate::sum::{Sink, four};

/// In place of a texel: one outside a texture that is zero there, or beyond a cube's corner.
const OUTSIDE: u32 = u32::MAX;
const CORNER: u32 = u32::MAX - 1;

/// One level of one image's texture.
#[derive(Clone, Copy)]
pub struct Level<'a> {
    pub shape: Images,
    pub channels: u32,
    pub boundary: Boundary,
    pub values: ReadOnly<'a, f32>,
    /// The place of its first value among those of all levels.
    pub first_element: u32,
    /// Among `shape`'s images: the texture, or the cube's first face.
    pub layer: u32,
}

impl<'a> Level<'a> {
    #[inline(always)]
    fn size(&self) -> IVec2 {
        IVec2::new(self.shape.width as i32, self.shape.height as i32)
    }

    /// The place of a texel's first channel. It may lie one texel beyond a texture that wraps.
    #[inline(always)]
    fn place(&self, mut face: u32, mut texel: IVec2) -> u32 {
        let size = self.size();
        let is_outside = texel.as_uvec2().cmpge(size.as_uvec2());
        if is_outside.any() {
            match self.boundary {
                Boundary::Wrap => {
                    texel = IVec2::select(
                        is_outside,
                        IVec2::select(texel.cmplt(IVec2::ZERO), size - 1, IVec2::ZERO),
                        texel,
                    )
                }
                Boundary::Clamp => texel = texel.max(IVec2::ZERO).min(size - 1),
                Boundary::Zero => return OUTSIDE,
                Boundary::Cube if is_outside.all() => return CORNER,
                Boundary::Cube => (face, texel) = cube::over_edge(face, texel, size.x),
            }
        }
        (((self.layer + face) * self.shape.height + texel.y as u32) * self.shape.width
            + texel.x as u32)
            * self.channels
    }

    /// In texels from the corner. NaN stays NaN.
    #[inline(always)]
    fn locate(&self, st: Vec2) -> Vec2 {
        let within = |it: f32| match self.boundary {
            Boundary::Wrap => it - floor(it),
            _ => it.clamp(-2.0, 3.0),
        };
        Vec2::new(within(st.x), within(st.y)) * self.size().as_vec2()
    }

    #[inline(always)]
    pub fn nearest(self, face: u32, st: Vec2) -> Taps<'a> {
        let at = self.locate(st);
        let texel = Vec2::new(floor(at.x), floor(at.y)).as_ivec2();
        // A cube's coordinates reach 1, and wrapping can round to it.
        let stays = matches!(self.boundary, Boundary::Cube | Boundary::Wrap);
        let place = self.place(face, if stays { texel.min(self.size() - 1) } else { texel });
        Taps { level: self, places: [place, OUTSIDE, OUTSIDE, OUTSIDE], fraction: Vec2::ZERO }
    }

    #[inline(always)]
    pub fn bilinear(self, face: u32, st: Vec2) -> Taps<'a> {
        let at = self.locate(st) - 0.5;
        let low = Vec2::new(floor(at.x), floor(at.y));
        let texel = low.as_ivec2();
        let places = [
            self.place(face, texel),
            self.place(face, texel + IVec2::X),
            self.place(face, texel + IVec2::Y),
            self.place(face, texel + 1),
        ];
        Taps { level: self, places, fraction: at - low }
    }
}

pub struct Taps<'a> {
    level: Level<'a>,
    places: [u32; 4],
    fraction: Vec2,
}

impl Taps<'_> {
    /// Beyond a cube's corner lies the mean of the other three.
    #[inline(always)]
    fn texels(&self, channel: u32) -> [f32; 4] {
        let [a, b, c, d] = self.places;
        let load =
            |place| if place < CORNER { self.level.values.load(place + channel) } else { 0.0 };
        let found = [load(a), load(b), load(c), load(d)];
        if (a != CORNER) & (b != CORNER) & (c != CORNER) & (d != CORNER) {
            return found;
        }
        let mean = (found[0] + found[1] + found[2] + found[3]) * (1.0 / 3.0);
        let filled = |tap: usize| if self.places[tap] == CORNER { mean } else { found[tap] };
        [filled(0), filled(1), filled(2), filled(3)]
    }

    #[inline(always)]
    fn weights(&self) -> [f32; 4] {
        let (near, far) = (1.0 - self.fraction, self.fraction);
        [near.x * near.y, far.x * near.y, near.x * far.y, far.x * far.y]
    }

    #[inline(always)]
    pub fn value(&self, channel: u32) -> f32 {
        let ([a, b, c, d], weights) = (self.texels(channel), self.weights());
        (a * weights[0] + b * weights[1]) + (c * weights[2] + d * weights[3])
    }

    /// The value's derivatives by s and t.
    #[inline(always)]
    pub fn slope(&self, channel: u32) -> Vec2 {
        let ([a, b, c, d], near, far) = (self.texels(channel), 1.0 - self.fraction, self.fraction);
        Vec2::new((b - a) * near.y + (d - c) * far.y, (c - a) * near.x + (d - b) * far.x)
            * self.level.size().as_vec2()
    }

    /// Adds the gradient of each channel's value to its texels.
    #[inline(always)]
    pub fn scatter(&self, sink: &mut impl Sink, gradient: impl Fn(u32) -> f32) {
        let weights = self.weights();
        let lost =
            |tap: usize| if self.places[tap] == CORNER { weights[tap] * (1.0 / 3.0) } else { 0.0 };
        let extra = lost(0) + lost(1) + lost(2) + lost(3);
        for first in (0..self.level.channels.div_ceil(4)).map(|group| 4 * group) {
            let (gradients, channels) =
                (four(first, self.level.channels, &gradient), self.level.channels);
            let (mut places, mut weights) = (self.places, weights);
            // Rotating the taps keeps them in registers, where an index would put them in memory.
            for _ in 0..4 {
                let ([place, b, c, d], [weight, x, y, z]) = (places, weights);
                (places, weights) = ([b, c, d, place], [x, y, z, weight]);
                if place < CORNER {
                    let term = |lane: usize| {
                        if first + (lane as u32) < channels {
                            gradients[lane] * (weight + extra)
                        } else {
                            0.0
                        }
                    };
                    sink.add(
                        self.level.first_element + place + first,
                        [term(0), term(1), term(2), term(3)],
                    );
                }
            }
        }
    }
}
