//! The third operation: texture lookups, and the mip levels that they read.

use lanepipe_device::{Array, ArrayMut, Result, profile};
use lanepipe_gradients_kernels::texture::mips::{
    Step, mips_backward, mips_forward, shrunk, texels_before,
};
use lanepipe_gradients_kernels::texture::{
    Backward, Forward, Inputs, texture_backward, texture_forward, texture_texels,
};
use lanepipe_intrinsics::{Global, ReadOnly};

use crate::call::{Call, require, require_fit};
use crate::{Boundary, Context, Filter, Images};

/// Floats hold the coordinates of a cube's texels exactly, and more than a texel's of any other.
const MAX_SIDE: u32 = 1 << 22;

/// A batch of textures. A cube map counts as six: +x, -x, +y, -y, +z and -z.
#[derive(Clone, Copy, Debug)]
pub struct Texels<'a> {
    /// The shape of the base level.
    pub shape: Images,
    /// How many numbers a texel has.
    pub channels: u32,
    /// The base level.
    pub values: Array<'a, f32>,
    /// The number of mip levels after the base. Each halves the sides that are not 1, which must be even.
    pub levels: u32,
}

impl<'a> Texels<'a> {
    /// The length of the mip levels, one after another from level 1 on.
    pub fn mips_len(&self) -> Result<usize> {
        let Images { height, width, .. } = self.shape;
        require([height, width].iter().all(|side| (1..=MAX_SIDE).contains(side)), || {
            format!("a texture's sides are from 1 to {MAX_SIDE}, not {height} and {width}")
        })?;
        for level in 0..self.levels {
            let Images { height, width, .. } = shrunk(self.shape, level);
            let halves = |side: u32| side == 1 || side.is_multiple_of(2);
            require(halves(height) && halves(width) && height.max(width) > 1, || {
                format!("mip level {level} has {height} x {width} texels, and cannot be halved")
            })?;
        }
        let base = self.shape.pixels().saturating_mul(self.channels.max(1) as usize);
        require_fit("the texture", base)?;
        require_fit("the texture with its mip levels", self.values_before(self.levels + 1))?;
        Ok(self.values_before(self.levels + 1) - self.values_before(1))
    }

    /// Fills `mips` with levels that each average 2 x 2 texels of the one before.
    pub fn build_mips(&self, context: &mut Context, mips: ArrayMut<'a, f32>) -> Result<()> {
        let mut call = Call::new(context, Images { count: 0, ..self.shape })?;
        let mips = call.output("mips", mips, self.mips_len()?)?;
        let mut from = call.input("the texture", self.values, self.values_before(1))?;
        profile::stage("mips");
        for level in 0..self.levels {
            let to = self.level_in(mips, level + 1);
            context.gather(
                mips_forward(),
                Step { fine: shrunk(self.shape, level), channels: self.channels, from, to },
            )?;
            // SAFETY: that pass has written the level, and the next one does not.
            from = unsafe { to.assume_read_only() };
        }
        call.finish()
    }

    /// Adds each level's gradient to that of the one before, down to the base.
    fn fold_mips(
        &self,
        context: &Context,
        d_values: Global<f32>,
        d_mips: Global<f32>,
    ) -> Result<()> {
        (0..self.levels).rev().try_for_each(|level| {
            // SAFETY: this pass writes only the level before.
            let from = unsafe { self.level_in(d_mips, level + 1).assume_read_only() };
            let to = if level == 0 { d_values } else { self.level_in(d_mips, level) };
            context.gather(
                mips_backward(),
                Step { fine: shrunk(self.shape, level), channels: self.channels, from, to },
            )
        })
    }

    fn values_before(&self, level: u32) -> usize {
        texels_before(self.shape, level) * self.channels as usize
    }

    fn level_in<'b>(&self, mips: Global<'b, f32>, level: u32) -> Global<'b, f32> {
        let [base, start, end] = [1, level, level + 1].map(|it| self.values_before(it) as u32);
        mips.slice(start - base, end - start)
    }
}

/// Samples a texture at each pixel. Texel `(i, j)` has its centre at `((i + 0.5) / width, (j + 0.5) / height)`.
#[derive(Clone, Copy, Debug)]
pub struct Texture<'a> {
    /// The shape of `uv`.
    pub images: Images,
    /// One texture or cube for all images, or one for each.
    pub texels: Texels<'a>,
    /// The levels after the base. Only the mipmap filters may have any.
    pub mips: Array<'a, f32>,
    /// Whether [`Texels::build_mips`] made them, so that their gradients go on to the base.
    pub mips_are_built: bool,
    /// Two coordinates for each pixel, or three for a cube.
    pub uv: Array<'a, f32>,
    /// [`Interpolate`](crate::Interpolate)'s `out_da` of those, or none.
    pub uv_da: Array<'a, f32>,
    /// What each pixel adds to its level of detail, or none.
    pub bias: Array<'a, f32>,
    /// How texels are mixed.
    pub filter: Filter,
    /// What lies beyond the edges.
    pub boundary: Boundary,
}

impl<'a> Texture<'a> {
    /// `out` gets each pixel's channels.
    pub fn forward(&self, context: &mut Context, out: ArrayMut<'a, f32>) -> Result<()> {
        let (mut call, inputs, len) = self.begin(context)?;
        let out = call.output("out", out, len)?;
        profile::stage("texture");
        context.gather(texture_forward(), Forward { inputs, out })?;
        call.finish()
    }

    /// The gradients of all five inputs. Those of the base and of the mip levels are wanted together
    /// or not at all. Built levels use theirs as working memory.
    pub fn backward(
        &self,
        context: &mut Context,
        d_out: Array<'a, f32>,
        [d_values, d_mips]: [ArrayMut<'a, f32>; 2],
        [d_uv, d_uv_da, d_bias]: [ArrayMut<'a, f32>; 3],
    ) -> Result<()> {
        let (mut call, inputs, len) = self.begin(context)?;
        let of = |input: ReadOnly<f32>| input.len() as usize;
        let job = Backward {
            inputs,
            d_out: call.input("d_out", d_out, len)?,
            d_uv: call.wanted("d_uv", d_uv, of(inputs.uv))?,
            d_uv_da: call.wanted("d_uv_da", d_uv_da, of(inputs.uv_da))?,
            d_bias: call.wanted("d_bias", d_bias, of(inputs.bias))?,
        };
        let d_values = call.wanted("d_values", d_values, of(inputs.texels))?;
        let d_mips =
            call.output("d_mips", d_mips, if d_values.is_empty() { 0 } else { of(inputs.mips) })?;
        profile::stage("texture backward");
        if !(job.d_uv.is_empty() && job.d_uv_da.is_empty() && job.d_bias.is_empty()) {
            context.gather(texture_backward(), job)?;
        }
        context.scatter(texture_texels(), job, crate::cpu::scatter_each, &[d_values, d_mips])?;
        if self.mips_are_built && !d_values.is_empty() {
            self.texels.fold_mips(context, d_values, d_mips)?;
        }
        call.finish()
    }

    /// Also gives the length of `out`.
    fn begin(&self, context: &Context) -> Result<(Call<'a>, Inputs<'a>, usize)> {
        let Self {
            images,
            filter,
            boundary,
            texels: texels @ Texels { shape: base, channels, levels, .. },
            ..
        } = *self;
        let (mut call, pixels, mips_len) =
            (Call::new(context, images)?, images.pixels(), texels.mips_len()?);
        let (faces, axes) = if boundary == Boundary::Cube { (6, 3) } else { (1, 2) };
        require(faces == 1 || base.width == base.height, || {
            "a cube map's faces must be square".into()
        })?;
        require(
            base.count == faces || base.count as usize == faces as usize * images.count as usize,
            || format!("there are {} textures or faces for {} images", base.count, images.count),
        )?;
        require(levels == 0 || !matches!(filter, Filter::Nearest | Filter::Linear), || {
            format!("the filter {filter:?} takes no mip levels")
        })?;
        let inputs = Inputs {
            images,
            base,
            stride: if base.count == faces { 0 } else { faces },
            channels,
            top_level: levels,
            filter,
            boundary,
            texels: call.input("the texture", texels.values, texels.values_before(1))?,
            mips: call.input("mips", self.mips, mips_len)?,
            uv: call.input("uv", self.uv, axes * pixels)?,
            uv_da: call.optional("uv_da", self.uv_da, 2 * axes * pixels)?,
            bias: call.optional("bias", self.bias, pixels)?,
        };
        Ok((call, inputs, pixels * channels as usize))
    }
}
