//! Mip levels: each half the size of the one before, averaged by area in linear light.

use std::ops::Range;

use glam::Vec3;
use lanepipe_shading::tables::{self, Level, Textures};
use lanepipe_shading::{Rgba, srgb_to_linear};
use rayon::prelude::*;

use crate::error::ensure;
use crate::{Result, Size, Texture, memory};

/// What the bytes of an image's red, green and blue stand for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Encoding {
    Linear,
    Srgb,
    /// Colours count by their alpha: see [`tables::Texture::weight`].
    SrgbWithOpacity,
}

/// The table [`Textures::byte_values`].
pub(super) fn byte_values() -> Vec<f32> {
    let linear = (0..=u8::MAX).map(|byte| f32::from(byte) / 255.0);
    linear.clone().chain(linear.map(srgb_to_linear)).collect()
}

/// The levels of an image of this size, down to one texel if it `has_mips`, not yet placed in the table.
pub(super) fn chain(size: Size, has_mips: bool) -> impl Iterator<Item = Level> {
    let coarsest = if has_mips { size.width().max(size.height()).ilog2() } else { 0 };
    (0..=coarsest).map(move |level| Level {
        start: 0,
        width: (size.width() >> level).max(1),
        height: (size.height() >> level).max(1),
        coarser: coarsest - level,
    })
}

/// Places `levels`, which are the images' chains end to end, and gives their texels.
pub(super) fn build(
    images: &[(&Texture, Encoding)],
    levels: &mut [Level],
    byte_values: &[f32],
) -> Result<Vec<u32>> {
    let mut total = 0;
    for level in levels.iter_mut() {
        level.start = total as u32;
        total += u64::from(level.width * level.height);
    }
    ensure!(total <= u32::MAX.into(), "textures of {total} texels are past the limit of 2^32 - 1");

    let mut texels = memory::zeros(total as usize)?;
    let chains = levels.split_inclusive(|level| level.coarser == 0);
    for (&(image, encoding), chain) in images.iter().zip(chains) {
        bytemuck::cast_slice_mut(&mut texels[span(&chain[0])]).copy_from_slice(image.pixels());
        for [fine, coarse] in chain.array_windows() {
            let (done, rest) = texels.split_at_mut(coarse.start as usize);
            let fine_texels = &done[span(fine)];
            let texel =
                |x, y| decode(fine_texels[y * fine.width as usize + x], encoding, byte_values);
            let shrunk = &mut rest[..span(coarse).len()];
            shrink(fine, texel, coarse, shrunk, |color| encode(color, encoding));
        }
    }
    Ok(texels)
}

fn span(level: &Level) -> Range<usize> {
    level.start as usize..(level.start + level.width * level.height) as usize
}

/// Resamples an image, so that each new texel is the mean of the area that it covers.
pub(super) fn shrink<T: Send>(
    from: &Level,
    texel: impl Fn(usize, usize) -> Rgba + Sync,
    to: &Level,
    output: &mut [T],
    encode: impl Fn(Rgba) -> T + Sync,
) {
    let (columns, rows) = (overlaps(from.width, to.width), overlaps(from.height, to.height));
    output.par_chunks_mut(to.width as usize).zip(&rows).for_each(|(line, rows)| {
        for (out, columns) in line.iter_mut().zip(&columns) {
            let mut sum = Rgba::default();
            for &(y, height) in rows {
                for &(x, width) in columns {
                    sum = sum + texel(x, y) * (width * height);
                }
            }
            *out = encode(sum);
        }
    });
}

/// For each of `to` equal cells of a line, the cells out of `from` that it overlaps, with weights
/// that sum to 1. An odd size halves into cells that overlap three.
fn overlaps(from: u32, to: u32) -> Vec<Vec<(usize, f32)>> {
    // In units of 1 / (from * to) of the line, all boundaries are whole numbers.
    let of_cell = |cell: u32| {
        let (start, end) = (cell * from, (cell + 1) * from);
        let overlap = |old: u32| end.min((old + 1) * to) - start.max(old * to);
        let weighted = |old| (old as usize, overlap(old) as f32 / from as f32);
        (start / to..end.div_ceil(to)).map(weighted).collect()
    };
    (0..to).map(of_cell).collect()
}

fn decode(texel: u32, encoding: Encoding, byte_values: &[f32]) -> Rgba {
    let [r, g, b, alpha] = texel.to_le_bytes().map(usize::from);
    let offset = if encoding == Encoding::Linear { 0 } else { Textures::SRGB_VALUES as usize };
    let rgb = Vec3::from([r, g, b].map(|byte| byte_values[offset + byte]));
    let alpha = byte_values[alpha];
    let is_weighted = encoding == Encoding::SrgbWithOpacity;
    Rgba::new(if is_weighted { rgb * tables::Texture::weight(alpha) } else { rgb }, alpha)
}

fn encode(color: Rgba, encoding: Encoding) -> u32 {
    let linear_bytes = |values: [f32; 4]| values.map(|value| (value * 255.0 + 0.5) as u8);
    match encoding {
        Encoding::Srgb => color.to_srgba8(),
        Encoding::SrgbWithOpacity => {
            Rgba::new(color.rgb / tables::Texture::weight(color.alpha), color.alpha).to_srgba8()
        }
        Encoding::Linear => u32::from_le_bytes(linear_bytes(bytemuck::cast(color))),
    }
}
