//! Texture lookups, with gradients to the texels, the coordinates and the level of detail.
//!
//! A card's texture units have no gradients, and filter with 8-bit weights, so this filters by hand.

mod cube;
mod level;
pub mod mips;
mod taps;

use glam::{Vec2, Vec3};
use lanepipe_intrinsics::{Global, ReadOnly, kernel};
use lanepipe_shading::math::{clamp, floor};

use self::cube::{Beam, face_of, from_face, to_face};
use self::level::Footprint;
use self::mips::{shrunk, texels_before};
use self::taps::{Level, Taps};
use crate::pixels::{Gather, Images, PerPixel, Pixel, THREADS, gather, get, put};
use crate::sum::{Scatter, Sink, scatter_kernels};

/// How texels are mixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Filter {
    /// The texel that holds the point.
    Nearest,
    /// Bilinear, in the base level.
    Linear,
    /// Bilinear, in the level of detail rounded down.
    LinearMipmapNearest,
    /// Trilinear.
    LinearMipmapLinear,
}

/// What lies beyond a texture's edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Boundary {
    /// The texture again.
    Wrap,
    /// Its outer texels.
    Clamp,
    /// Zeros.
    Zero,
    /// The next of a cube's six faces. Coordinates are directions.
    Cube,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Inputs<'a> {
    pub images: Images,
    /// The base level of all textures and faces.
    pub base: Images,
    /// From one image's texture to the next one's, among those. It is 0 if they share one.
    pub stride: u32,
    pub channels: u32,
    pub top_level: u32,
    pub filter: Filter,
    pub boundary: Boundary,
    pub texels: ReadOnly<'a, f32>,
    pub mips: ReadOnly<'a, f32>,
    pub uv: ReadOnly<'a, f32>,
    pub uv_da: ReadOnly<'a, f32>,
    pub bias: ReadOnly<'a, f32>,
}

/// Where one pixel looks.
struct Lookup {
    face: u32,
    /// As the caller gave them. For a cube they are turned to its face.
    beam: Beam,
    st: Vec2,
    footprint: Footprint,
    level: u32,
    /// The weight of the next level, if that takes part.
    next: Option<f32>,
}

impl<'a> Inputs<'a> {
    #[inline(always)]
    fn axes(&self) -> u32 {
        if self.boundary == Boundary::Cube { 3 } else { 2 }
    }

    #[inline(always)]
    fn size(&self) -> Vec2 {
        Vec2::new(self.base.width as f32, self.base.height as f32)
    }

    /// There is none for a direction that is zero or not finite.
    #[inline(always)]
    fn lookup(&self, pixel: Pixel) -> Option<Lookup> {
        let (first, is_cube) = (pixel.index * self.axes(), self.boundary == Boundary::Cube);
        let vector = |from, first: u32, step: u32| {
            let z = if is_cube { get(from, first + 2 * step) } else { 0.0 };
            Vec3::new(get(from, first), get(from, first + step), z)
        };
        let first_da = 2 * first;
        let (at, along_x, along_y) = (
            vector(self.uv, first, 1),
            vector(self.uv_da, first_da, 2),
            vector(self.uv_da, first_da + 1, 2),
        );
        let (face, beam, [st, x, y]) = if !is_cube {
            (
                0,
                Beam([at, along_x, along_y]),
                [at.truncate(), along_x.truncate(), along_y.truncate()],
            )
        } else if at.is_finite() && at != Vec3::ZERO {
            let face = face_of(at);
            let beam = Beam([to_face(face, at), to_face(face, along_x), to_face(face, along_y)]);
            (face, beam, beam.project())
        } else {
            return None;
        };

        let footprint = Footprint::new(x * self.size(), y * self.size());
        let (mut level, mut next) = (0.0, None);
        if self.top_level > 0 {
            let unbiased = if self.uv_da.is_empty() { 0.0 } else { footprint.level() };
            let exact = clamp(unbiased + get(self.bias, pixel.index), 0.0, self.top_level as f32);
            let is_between = (exact > 0.0) & (exact < self.top_level as f32);
            level = floor(exact);
            next =
                (is_between & (self.filter == Filter::LinearMipmapLinear)).then_some(exact - level);
        }
        Some(Lookup { face, beam, st, footprint, level: level as u32, next })
    }

    #[inline(always)]
    fn taps(&self, pixel: Pixel, lookup: &Lookup, level: u32) -> Taps<'a> {
        let Self { channels, boundary, texels, mips, .. } = *self;
        let (shape, first_element) =
            (shrunk(self.base, level), texels_before(self.base, level) as u32 * channels);
        let values = if level == 0 {
            texels
        } else {
            mips.slice(first_element - texels.len(), shape.pixels() as u32 * channels)
        };
        let level = Level {
            shape,
            channels,
            boundary,
            values,
            first_element,
            layer: pixel.image * self.stride,
        };
        if self.filter == Filter::Nearest {
            level.nearest(lookup.face, lookup.st)
        } else {
            level.bilinear(lookup.face, lookup.st)
        }
    }
}

impl Lookup {
    /// The one or two levels that take part, with their weights.
    #[inline(always)]
    fn levels(&self) -> impl Iterator<Item = (u32, f32)> + use<> {
        let (first, next) = (self.level, self.next.unwrap_or(0.0));
        (first..first + 1 + u32::from(self.next.is_some()))
            .map(move |level| (level, if level == first { 1.0 - next } else { next }))
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Forward<'a> {
    pub inputs: Inputs<'a>,
    pub out: Global<'a, f32>,
}

kernel! { pub fn texture_forward(Forward<'a>) = gather, threads = THREADS }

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
        let Some(lookup) = inputs.lookup(pixel) else {
            return (0..inputs.channels).for_each(|channel| put(self.out, first + channel, 0.0));
        };
        for (level, weight) in lookup.levels() {
            let taps = inputs.taps(pixel, &lookup, level);
            for channel in 0..inputs.channels {
                let so_far =
                    if level == lookup.level { 0.0 } else { self.out.load(first + channel) };
                put(self.out, first + channel, so_far + weight * taps.value(channel));
            }
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Backward<'a> {
    pub inputs: Inputs<'a>,
    pub d_out: ReadOnly<'a, f32>,
    pub d_uv: Global<'a, f32>,
    pub d_uv_da: Global<'a, f32>,
    pub d_bias: Global<'a, f32>,
}

kernel! { pub fn texture_backward(Backward<'a>) = gather, threads = THREADS }
scatter_kernels! { pub fn texture_texels(Backward<'a>) }

impl Backward<'_> {
    /// The gradients of the caller's three vectors, and of the level.
    #[inline(always)]
    fn gradients(&self, pixel: Pixel) -> ([Vec3; 3], f32) {
        let (inputs, first) = (&self.inputs, pixel.index * self.inputs.channels);
        let lookup = if inputs.filter == Filter::Nearest { None } else { inputs.lookup(pixel) };
        let Some(lookup) = lookup else { return ([Vec3::ZERO; 3], 0.0) };
        let (mut d_st, mut d_level) = (Vec2::ZERO, 0.0);
        for (level, weight) in lookup.levels() {
            let taps = inputs.taps(pixel, &lookup, level);
            for channel in 0..inputs.channels {
                let d_value = self.d_out.load(first + channel);
                d_st += taps.slope(channel) * (weight * d_value);
                if lookup.next.is_some() {
                    d_level += taps.value(channel)
                        * if level == lookup.level { -d_value } else { d_value };
                }
            }
        }
        let [by_x, by_y] =
            if lookup.next.is_some() { lookup.footprint.slopes() } else { [Vec2::ZERO; 2] };
        let (d_x, d_y) = (by_x * inputs.size() * d_level, by_y * inputs.size() * d_level);
        if inputs.boundary != Boundary::Cube {
            return ([d_st.extend(0.0), d_x.extend(0.0), d_y.extend(0.0)], d_level);
        }
        let ([at, x, y], face) = (lookup.beam.backward([d_st, d_x, d_y]), lookup.face);
        ([from_face(face, at), from_face(face, x), from_face(face, y)], d_level)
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
        let (([at, x, y], d_level), first) =
            (self.gradients(pixel), pixel.index * self.inputs.axes());
        let store = |place: u32, at, x, y| {
            put(self.d_uv, place, at);
            put(self.d_uv_da, 2 * place, x);
            put(self.d_uv_da, 2 * place + 1, y);
        };
        store(first, at.x, x.x, y.x);
        store(first + 1, at.y, x.y, y.y);
        if self.inputs.boundary == Boundary::Cube {
            store(first + 2, at.z, x.z, y.z);
        }
        put(self.d_bias, pixel.index, d_level);
    }
}

impl Scatter for Backward<'_> {
    fn calls(&self) -> u32 {
        8 * self.inputs.channels.div_ceil(4)
    }

    #[inline(always)]
    fn scatter(&self, pixel: Pixel, sink: &mut impl Sink) {
        let Some(lookup) = self.inputs.lookup(pixel) else { return };
        let first = pixel.index * self.inputs.channels;
        for (level, weight) in lookup.levels() {
            self.inputs
                .taps(pixel, &lookup, level)
                .scatter(sink, |channel| weight * self.d_out.load(first + channel));
        }
    }
}
