//! Packs an environment map: blurred copies for the rasterizer, and a distribution for the path
//! tracer.

use glam::{Vec2, Vec3};
use lanepipe_shading::math::{normalize_or, sin_cos_turns};
use lanepipe_shading::tables::{self, Ggx, Level};
use lanepipe_shading::{Rgba, luminance};
use rayon::prelude::*;

use super::materials::MAX_RADIANCE;
use super::mips::shrink;
use super::running_totals;
use crate::Environment;
use crate::geometry::Packed;

const GLOSSY_LEVELS: u32 = tables::Environment::GLOSSY_LEVELS;
/// The width of each glossy copy. A lobe spans at least a texel or two, and more would only cost
/// time, which grows with the fourth power of the width.
const GLOSSY_WIDTHS: [u32; GLOSSY_LEVELS as usize] = [128, 64, 32, 32, 32];
const DIFFUSE_WIDTH: u32 = 48;

/// Fills the environment's levels, texels and totals.
pub(super) fn pack(map: &Environment, arrays: &mut Packed) {
    let (width, height) = (map.size().width(), map.size().height());
    let sharp = Level { start: 0, width, height, coarser: 0 };
    let radiance = |pixel: &Vec3| Rgba::opaque(pixel.min(Vec3::splat(MAX_RADIANCE)));
    let mut texels: Vec<Rgba> = map.pixels().iter().map(radiance).collect();
    arrays.sky_totals = distribution(&sharp, &texels).into();

    // Every blur starts from one small copy, so that a large map is read only once.
    let small = Image::resampled(&sharp, &texels, GLOSSY_WIDTHS[0]);
    let mut levels = vec![sharp];
    let mut append = |image: Image| {
        levels.push(Level { start: texels.len() as u32, ..image.level });
        texels.extend(image.texels);
    };
    for (level, width) in (1..).zip(GLOSSY_WIDTHS) {
        let roughness = level as f32 / GLOSSY_LEVELS as f32;
        let source = Image::resampled(&small.level, &small.texels, width);
        append(source.blurred(glossy_lobe(roughness), glossy_reach(roughness)));
    }
    append(Image::resampled(&small.level, &small.texels, DIFFUSE_WIDTH).blurred(|cos| cos, 0.5));
    arrays.sky_levels = levels.into();
    arrays.sky_texels = texels.into();
}

/// The weight of light at an angle with this cosine from the mirror direction, seen head on.
fn glossy_lobe(roughness: f32) -> impl Fn(f32) -> f32 + Sync {
    let facets = Ggx::new(roughness);
    move |cos| {
        let halfway = Vec3::new((1.0 - cos * cos).max(0.0).sqrt(), 0.0, 1.0 + cos);
        facets.density(normalize_or(halfway, Vec3::Z)) * cos
    }
}

/// The angle, in half turns, within which a glossy lobe has all but a percent or two of its weight.
fn glossy_reach(roughness: f32) -> f32 {
    (4.0 * roughness * roughness).min(0.5)
}

struct Image {
    level: Level,
    texels: Vec<Rgba>,
}

impl Image {
    fn resampled(from: &Level, texels: &[Rgba], width: u32) -> Self {
        let level = Level { start: 0, width, height: width / 2, coarser: 0 };
        let mut resampled = vec![Rgba::default(); (level.width * level.height) as usize];
        // Alpha carries each row's solid angle, so that a sun near a pole keeps its power.
        let weights: Vec<f32> = (0..from.height).map(|y| row_weight(y, from.height)).collect();
        let texel = |x, y: usize| texels[y * from.width as usize + x] * weights[y];
        shrink(from, texel, &level, &mut resampled, |sum| Rgba::opaque(sum.rgb / sum.alpha));
        Self { level, texels: resampled }
    }

    /// The mean about each texel, weighted by `lobe` of the cosine, out to `reach` half turns.
    fn blurred(&self, lobe: impl Fn(f32) -> f32 + Sync, reach: f32) -> Self {
        let Level { width, height, .. } = self.level;
        let size = Vec2::new(width as f32, height as f32);
        let direction = |x: u32, y: u32| {
            tables::Environment::direction((Vec2::new(x as f32, y as f32) + 0.5) / size)
        };
        let rows_away = (reach * size.y).ceil() as u32;
        let blur_row = |y: u32| {
            // The lobe is the same all along a row, only turned: its weights are found once.
            let near_rows = y.saturating_sub(rows_away)..(y + rows_away + 1).min(height);
            let taps: Vec<(u32, u32, f32)> = near_rows
                .flat_map(|row| (0..width).map(move |turn| (turn, row)))
                .map(|(turn, row)| (turn, row, direction(0, y).dot(direction(turn, row))))
                .filter(|&(_, _, cos)| cos > sin_cos_turns(0.5 * reach).1)
                .map(|(turn, row, cos)| (turn, row, lobe(cos) * row_weight(row, height)))
                .collect();
            (0..width).map(move |x| {
                let sum = taps.iter().fold(Rgba::default(), |sum, &(turn, row, weight)| {
                    sum + self.texels[(row * width + (x + turn) % width) as usize] * weight
                });
                Rgba::opaque(sum.rgb / sum.alpha)
            })
        };
        Self {
            level: self.level,
            texels: (0..height).into_par_iter().flat_map_iter(blur_row).collect(),
        }
    }
}

/// In proportion to the solid angle of a texel in row `y`.
fn row_weight(y: u32, height: u32) -> f32 {
    sin_cos_turns(0.5 * (y as f32 + 0.5) / height as f32).0
}

/// The table [`tables::Environment::totals`].
fn distribution(map: &Level, texels: &[Rgba]) -> Vec<f32> {
    let (width, height) = (map.width as usize, map.height as usize);
    // Filtering spreads a texel into its neighbours. Its chance must spread alike, or the rim of a
    // sun would be bright and rarely drawn. These are the tent's integrals over three texels.
    const SPREAD: [f64; 3] = [0.125, 0.75, 0.125];
    let row_totals = |y: usize| {
        let rows = [y.saturating_sub(1), y, (y + 1).min(height - 1)];
        let brightness = |x: usize, y: usize| f64::from(luminance(texels[y * width + x].rgb));
        let down = |x| rows.iter().zip(SPREAD).map(|(&y, share)| share * brightness(x, y)).sum();
        let line: Vec<f64> = (0..width).map(down).collect();
        let across = |x: usize| {
            (0..3).map(|tap| SPREAD[tap] * line[(x + width + tap - 1) % width]).sum::<f64>()
        };
        let weights: Vec<f64> = (0..width).map(across).collect();
        let power = weights.iter().sum::<f64>() * f64::from(row_weight(y as u32, map.height));
        (power, running_totals(&weights))
    };
    let (powers, rows): (Vec<f64>, Vec<Vec<f32>>) =
        (0..height).into_par_iter().map(row_totals).unzip();
    running_totals(&powers).into_iter().chain(rows.into_iter().flatten()).collect()
}
