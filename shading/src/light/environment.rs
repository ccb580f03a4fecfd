//! Light from all around, infinitely far away, given as a latitude-longitude image.
//!
//! The image's top row is +Y, and its centre is -Z, with +X to the right of that.

use core::f32::consts::{FRAC_1_PI, PI, TAU};

use glam::{Vec2, Vec3};
use lanepipe_intrinsics::ReadOnly;

use super::distribution::Distribution;
use crate::color::Rgba;
use crate::math::{Varying, atan2, mix, saturate, sin_cos_turns, sqrt};
use crate::texture::{Level, Wrap, Wrapped};

/// An environment map with the tables that lighting by it needs. All are empty if there is none.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Environment<'a> {
    /// The map; then `GLOSSY_LEVELS` copies as rougher and rougher mirrors show it; then one as a
    /// white diffuse surface shows it.
    pub levels: ReadOnly<'a, Level>,
    /// The radiance of all levels.
    pub texels: ReadOnly<'a, Rgba>,
    /// Running totals of the chance of each row of the map, then of each texel within each row.
    pub totals: ReadOnly<'a, f32>,
}

impl<'a> Environment<'a> {
    /// Level `i`, from 1 to this, is blurred for roughness `i / GLOSSY_LEVELS`.
    pub const GLOSSY_LEVELS: u32 = 5;

    /// Whether the scene has an environment.
    #[inline]
    pub fn exists(&self) -> bool {
        !self.levels.is_empty()
    }

    /// The direction that the map shows at `uv`.
    #[inline]
    pub fn direction(uv: Vec2) -> Vec3 {
        let (sin_polar, cos_polar) = sin_cos_turns(0.5 * uv.y);
        let (sin, cos) = sin_cos_turns(uv.x - 0.5);
        Vec3::new(sin_polar * sin, cos_polar, -sin_polar * cos)
    }

    /// The radiance that comes from `direction`.
    #[inline]
    pub fn radiance(&self, direction: Vec3) -> Vec3 {
        self.look_up(0, map_coordinates(direction))
    }

    /// The mean radiance over a glossy lobe about `direction`.
    #[inline]
    pub fn glossy(&self, direction: Vec3, roughness: f32) -> Vec3 {
        let uv = map_coordinates(direction);
        let place = saturate(roughness) * Self::GLOSSY_LEVELS as f32;
        let level = (place as u32).min(Self::GLOSSY_LEVELS - 1);
        mix(self.look_up(level, uv), self.look_up(level + 1, uv), place - level as f32)
    }

    /// The irradiance on a surface with this normal, over pi.
    #[inline]
    pub fn diffuse(&self, normal: Vec3) -> Vec3 {
        self.look_up(Self::GLOSSY_LEVELS + 1, map_coordinates(normal))
    }

    /// A direction, drawn in proportion to its brightness, and its density per solid angle.
    #[inline]
    pub fn sample(&self, u: Vec2) -> (Vec3, f32) {
        let map = self.levels.load(0);
        let row = self.rows(&map).draw(u.y);
        let column = self.columns(&map, row.index).draw(u.x);
        let direction = Self::direction(Vec2::new(
            (column.index as f32 + column.rest) / map.width as f32,
            (row.index as f32 + row.rest) / map.height as f32,
        ));
        (direction, per_solid_angle(&map, row.chance * column.chance, direction))
    }

    /// The density with which [`sample`](Self::sample) draws the unit vector `direction`.
    #[inline]
    pub fn pdf(&self, direction: Vec3) -> f32 {
        let map = self.levels.load(0);
        let (u, v) = map_coordinates(direction);
        let (column, row) = (u.nearest(map.width), v.nearest(map.height));
        let chance = self.rows(&map).chance(row) * self.columns(&map, row).chance(column);
        per_solid_angle(&map, chance, direction)
    }

    #[inline]
    fn look_up(&self, level: Varying<u32>, (u, v): (Wrapped, Wrapped)) -> Vec3 {
        self.levels.load(level).bilinear(u, v, |index| self.texels.load(index)).rgb
    }

    #[inline]
    fn rows(&self, map: &Level) -> Distribution<'a> {
        Distribution { totals: self.totals, start: 0, count: map.height }
    }

    #[inline]
    fn columns(&self, map: &Level, row: Varying<u32>) -> Distribution<'a> {
        Distribution { totals: self.totals, start: map.height + row * map.width, count: map.width }
    }
}

#[inline]
fn distance_from_axis(direction: Vec3) -> f32 {
    sqrt(direction.x * direction.x + direction.z * direction.z)
}

#[inline]
fn map_coordinates(direction: Vec3) -> (Wrapped, Wrapped) {
    let u = 0.5 + atan2(direction.x, -direction.z) * (1.0 / TAU);
    let v = atan2(distance_from_axis(direction), direction.y) * FRAC_1_PI;
    (Wrapped::new(u, Wrap::Repeat), Wrapped::new(v, Wrap::Clamp))
}

/// The density of a direction in a texel that has this chance. Texels narrow towards the poles.
#[inline]
fn per_solid_angle(map: &Level, chance: f32, direction: Vec3) -> f32 {
    let sin_polar = distance_from_axis(direction);
    let texels = map.width as f32 * map.height as f32;
    if sin_polar > 0.0 { chance * texels / (TAU * PI * sin_polar) } else { 0.0 }
}
