//! Mip-mapped textures, filtered in software.
//!
//! A GPU's texture unit has 8-bit weights and its own choice of mip level, so it cannot match a
//! CPU. Here texels are plain RGBA8 words, decoded to linear before they are weighted.

use core::ops::{Add, Mul, Sub};

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};
use lanepipe_intrinsics::ReadOnly;

use crate::color::Rgba;
use crate::finish::Finish;
use crate::instances::Instances;
use crate::material::Twins;
use crate::math::{Varying, floor, log2, max, min, mix, nearest_whole, saturate, varying};
use crate::vertex::TexCoord;

/// One image in a table of texels, stored in rows from the top.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Level {
    /// The index of its first texel.
    pub start: Varying<u32>,
    /// Its width in texels.
    pub width: Varying<u32>,
    /// Its height in texels.
    pub height: Varying<u32>,
    /// How many coarser levels follow it in the table of levels.
    pub coarser: Varying<u32>,
}

/// An image with the way that a material reads it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Texture {
    /// The columns of the affine map that is applied to texture coordinates.
    pub transform: [Vec2; 3],
    /// The index of its finest [`Level`].
    pub level: u32,
    /// A combination of the constants of this type.
    pub flags: u32,
}

impl Texture {
    /// Red, green and blue are sRGB-encoded.
    pub const SRGB: u32 = 1;
    /// It takes the second set of texture coordinates.
    pub const SECOND_UV: u32 = 1 << 1;
    /// Magnified, it shows square texels.
    pub const NEAREST: u32 = 1 << 2;
    /// Minified, it takes one texel of a level.
    pub const MIN_NEAREST: u32 = 1 << 3;
    /// Where the two bits of the [`Wrap`] for u lie in the flags.
    pub const WRAP_U_SHIFT: u32 = 4;
    /// Where the two bits of the [`Wrap`] for v lie in the flags.
    pub const WRAP_V_SHIFT: u32 = 6;
    /// It takes one level, and does not mix two.
    pub const MIP_NEAREST: u32 = 1 << 8;
    /// Its alpha is opacity, so texels count by their [`weight`](Self::weight).
    pub const HAS_OPACITY: u32 = 1 << 9;

    /// How much a texel's colour counts in a mean. Editors leave any colour in clear texels, which
    /// must not show as a fringe. It is never 0, so that a mean always exists.
    #[inline(always)]
    pub fn weight(alpha: f32) -> f32 {
        const OF_CLEAR: f32 = 1.0 / 4096.0;
        alpha * (1.0 - OF_CLEAR) + OF_CLEAR
    }

    #[inline]
    fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    /// The one of a pair that belongs to this texture's set of coordinates.
    #[inline]
    pub(crate) fn of_its_set<T: Copy>(&self, pair: &[T; 2]) -> T {
        // Not an index, which would put the pair in local memory on the GPU.
        if self.has(Self::SECOND_UV) { pair[1] } else { pair[0] }
    }

    /// A difference of texture coordinates, transformed.
    #[inline]
    pub(crate) fn transform_step(&self, step: Vec2) -> Vec2 {
        self.transform[0] * step.x + self.transform[1] * step.y
    }

    /// Texture coordinates, transformed and wrapped.
    #[inline]
    fn locate(&self, uv: Vec2) -> (Wrapped, Wrapped) {
        let at = self.transform_step(uv) + self.transform[2];
        let (along_u, along_v) = (self.wrap(Self::WRAP_U_SHIFT), self.wrap(Self::WRAP_V_SHIFT));
        (Wrapped::new(at.x, along_u), Wrapped::new(at.y, along_v))
    }

    #[inline]
    fn wrap(&self, shift: u32) -> Wrap {
        match (self.flags >> shift) & 3 {
            0 => Wrap::Repeat,
            1 => Wrap::Mirror,
            _ => Wrap::Clamp,
        }
    }
}

/// What lies beyond an image's edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrap {
    /// The image again.
    Repeat = 0,
    /// Its mirror image.
    Mirror = 1,
    /// The edge's colour.
    Clamp = 2,
}

/// A texture coordinate brought into `[0, 1]`, and whether its neighbours wrap around.
#[derive(Clone, Copy)]
pub(crate) struct Wrapped {
    at: f32,
    repeats: bool,
}

impl Wrapped {
    /// Wrapping the coordinate once, as a float, spares every texel an integer division.
    #[inline]
    pub fn new(x: f32, wrap: Wrap) -> Self {
        let at = match wrap {
            Wrap::Repeat => x - floor(x),
            Wrap::Mirror => (x - 2.0 * floor(0.5 * x + 0.5)).abs(),
            Wrap::Clamp => x,
        };
        // This also turns NaN into a valid address.
        Self { at: saturate(at), repeats: wrap == Wrap::Repeat }
    }

    /// The texel that holds the coordinate, in a row of `size`.
    #[inline]
    pub fn nearest(self, size: Varying<u32>) -> Varying<u32> {
        ((self.at * size as f32) as u32).min(size - 1)
    }

    /// The texels whose centres lie either side of the coordinate, and the weight of the second.
    #[inline]
    fn neighbours(self, size: Varying<u32>) -> (Varying<u32>, Varying<u32>, f32) {
        let centred = self.at * size as f32 - 0.5;
        let (before_centre, before) = nearest_whole(centred - 0.5);
        let (after, last) = ((before + 1) as u32, size - 1);
        let first = varying(0);
        let (below_first, above_last) = if self.repeats { (last, first) } else { (first, last) };
        (
            if before < 0 { below_first } else { before as u32 },
            if after > last { above_last } else { after },
            centred - before_centre,
        )
    }
}

impl Level {
    /// The index of the texel that holds `(u, v)`.
    #[inline(always)]
    fn nearest(&self, u: Wrapped, v: Wrapped) -> Varying<u32> {
        self.start + v.nearest(self.height) * self.width + u.nearest(self.width)
    }

    /// Interpolates the four texels around `(u, v)`. `texel` reads one by its index in the table.
    #[inline(always)]
    pub(crate) fn bilinear<T>(&self, u: Wrapped, v: Wrapped, texel: impl Fn(Varying<u32>) -> T) -> T
    where
        T: Copy + Add<Output = T> + Sub<Output = T> + Mul<f32, Output = T>,
    {
        let (left, right, across) = u.neighbours(self.width);
        let (top, bottom, down) = v.neighbours(self.height);
        let (top, bottom) = (self.start + top * self.width, self.start + bottom * self.width);
        let upper = mix(texel(top + left), texel(top + right), across);
        let lower = mix(texel(bottom + left), texel(bottom + right), across);
        mix(upper, lower, down)
    }
}

/// Every texture of a scene.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Textures<'a> {
    /// The textures, which materials name by index.
    pub textures: ReadOnly<'a, Texture>,
    /// Each image's mip levels, finest first.
    pub levels: ReadOnly<'a, Level>,
    /// The texels of all levels, as RGBA8 with red in the lowest byte.
    pub texels: ReadOnly<'a, u32>,
    /// What each byte stands for: 256 linear values, then 256 for sRGB.
    pub byte_values: ReadOnly<'a, f32>,
    /// This and the rest ride here because the fields of a [`SceneView`](crate::SceneView) are fixed.
    pub twins: Twins<'a>,
    /// Where the stored triangles stand.
    pub instances: Instances<'a>,
    /// What some materials add to the base model.
    pub finishes: ReadOnly<'a, Finish>,
    /// The textures of those.
    pub finish_maps: ReadOnly<'a, [u32; 2]>,
}

impl Textures<'_> {
    /// Where the sRGB half of `byte_values` begins.
    pub const SRGB_VALUES: u32 = 256;

    /// The linear colour of texture `index`, filtered over the pixel's footprint as its sampler says.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    #[cfg_attr(not(target_arch = "nvptx64"), inline)]
    pub fn sample(&self, index: u32, uv: &[TexCoord; 2]) -> Rgba {
        let texture = self.textures.load(index);
        let uv = texture.of_its_set(uv);
        let (u, v) = texture.locate(uv.at);
        let values = if texture.has(Texture::SRGB) { Self::SRGB_VALUES } else { 0 };
        let is_weighted = texture.has(Texture::HAS_OPACITY);
        let weighted = |texel: Rgba| {
            if is_weighted {
                Rgba::new(texel.rgb * Texture::weight(texel.alpha), texel.alpha)
            } else {
                texel
            }
        };

        let finest = self.levels.load(texture.level);
        let lod = level_of_detail(
            &finest,
            [texture.transform_step(uv.ddx), texture.transform_step(uv.ddy)],
        );
        let filter =
            if lod > 0.0 { varying(Texture::MIN_NEAREST) } else { varying(Texture::NEAREST) };
        let is_nearest = texture.flags & filter != 0;
        let filtered = {
            #[cfg_attr(target_arch = "nvptx64", inline(always))]
            |level: Level| {
                if is_nearest {
                    weighted(self.texel(level.nearest(u, v), values))
                } else {
                    self.bilinear(&level, (u, v), values, weighted)
                }
            }
        };
        let lod = min(lod, finest.coarser as f32);
        let lod = if texture.has(Texture::MIP_NEAREST) { floor(lod + 0.5) } else { lod };
        let finer = lod as u32;
        let (level, blend) = (texture.level + finer, lod - finer as f32);
        let mut color = filtered(self.levels.load(level));
        if blend != 0.0 {
            color = mix(color, filtered(self.levels.load(level + 1)), blend);
        }
        if is_weighted {
            color.rgb /= Texture::weight(color.alpha);
        }
        color
    }

    /// The alpha of texture `index` at one point, from its finest level.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    #[cfg_attr(not(target_arch = "nvptx64"), inline)]
    pub(crate) fn alpha_at(&self, index: u32, uv: &[TexCoord; 2]) -> f32 {
        let texture = self.textures.load(index);
        let (u, v) = texture.locate(texture.of_its_set(uv).at);
        let finest = self.levels.load(texture.level);
        let alpha = |index: Varying<u32>| self.byte_values.load(self.texels.load(index) >> 24);
        if texture.has(Texture::NEAREST) {
            alpha(finest.nearest(u, v))
        } else {
            finest.bilinear(u, v, alpha)
        }
    }

    #[inline(always)]
    fn bilinear(
        &self,
        level: &Level,
        (u, v): (Wrapped, Wrapped),
        values: u32,
        weighted: impl Fn(Rgba) -> Rgba,
    ) -> Rgba {
        level.bilinear(
            u,
            v,
            #[inline(always)]
            |index| weighted(self.texel(index, values)),
        )
    }

    /// `values` is where its half of `byte_values` begins.
    #[inline(always)]
    fn texel(&self, index: u32, values: u32) -> Rgba {
        let texel = self.texels.load(index);
        let value = |shift: u32| self.byte_values.load(values + ((texel >> shift) & 0xFF));
        Rgba::new(Vec3::new(value(0), value(8), value(16)), self.byte_values.load(texel >> 24))
    }
}

/// The fractional mip level at which the longer side of a pixel spans one texel.
#[inline]
fn level_of_detail(finest: &Level, [ddx, ddy]: [Vec2; 2]) -> f32 {
    let size = Vec2::new(finest.width as f32, finest.height as f32);
    let squared = max((ddx * size).length_squared(), (ddy * size).length_squared());
    if squared > 1.0 { 0.5 * log2(squared) } else { 0.0 }
}
