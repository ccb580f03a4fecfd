//! Point, spot and directional lights, as glTF defines them.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use crate::math::{saturate, sqrt};

/// A light with no size.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Punctual {
    /// Where it is, unless it is directional.
    pub position: Vec3,
    /// One over the distance at which it has faded out; 0 if it never does.
    pub inverse_range: f32,
    /// The unit vector along which it shines.
    pub direction: Vec3,
    /// 1 if it is infinitely far away, else 0.
    pub directional: u32,
    /// Its colour times its strength: irradiance if it is directional, else intensity.
    pub intensity: Vec3,
    /// A spot's strength is the square of `cos * cone_scale + cone_offset`, held to `[0, 1]`.
    pub cone_scale: f32,
    /// See `cone_scale`. A light with no cone has 0 and 1.
    pub cone_offset: f32,
    /// Fills the last 16 bytes.
    pub padding: [u32; 3],
}

/// What a light with no size sends to one point, shadows aside.
#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    /// The unit vector towards the light.
    pub direction: Vec3,
    /// How far away it is; perhaps infinite.
    pub distance: f32,
    /// The irradiance on a surface that faces it.
    pub irradiance: Vec3,
}

impl Punctual {
    /// The light that arrives at `position`.
    #[inline]
    pub fn arrival(&self, position: Vec3) -> Arrival {
        let offset = self.position - position;
        let squared = offset.dot(offset);
        if self.directional != 0 || squared < f32::MIN_POSITIVE {
            let irradiance = if self.directional != 0 { self.intensity } else { Vec3::ZERO };
            return Arrival { direction: -self.direction, distance: f32::INFINITY, irradiance };
        }
        let distance = sqrt(squared);
        let direction = offset * (1.0 / distance);
        let cone = saturate(self.cone_offset - direction.dot(self.direction) * self.cone_scale);
        let reach = squared * self.inverse_range * self.inverse_range;
        let fade = saturate(1.0 - reach * reach);
        Arrival { direction, distance, irradiance: self.intensity * (cone * cone * fade / squared) }
    }
}
