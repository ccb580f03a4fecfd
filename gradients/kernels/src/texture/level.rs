//! The level of detail: log2 of the longer axis of a pixel's footprint, in texels.

use core::f32::consts::LOG2_E;

use glam::Vec2;
use lanepipe_shading::math::{log2, sqrt};

/// The footprint's Jacobian, split into a rotation and a reflection, each with a scale. The larger
/// singular value is the sum of the two scales (Blinn, "Consider the Lowly 2 x 2 Matrix", 1996).
pub struct Footprint {
    rotation: Vec2,
    reflection: Vec2,
}

#[inline(always)]
fn length(it: Vec2) -> f32 {
    sqrt(it.length_squared())
}

impl Footprint {
    /// From the steps in texels to the next column and to the next row.
    #[inline(always)]
    pub fn new(x: Vec2, y: Vec2) -> Self {
        let (rotation, reflection) =
            (Vec2::new(x.x + y.y, x.y - y.x), Vec2::new(x.x - y.y, x.y + y.x));
        Self { rotation: 0.5 * rotation, reflection: 0.5 * reflection }
    }

    #[inline(always)]
    pub fn level(&self) -> f32 {
        log2(length(self.rotation) + length(self.reflection))
    }

    /// The level's derivatives by the two steps. A round footprint takes the mean of all directions.
    #[inline(always)]
    pub fn slopes(&self) -> [Vec2; 2] {
        let longer = length(self.rotation) + length(self.reflection);
        let part = |it: Vec2| {
            if length(it) > 0.0 { it / length(it) * (0.5 * LOG2_E / longer) } else { Vec2::ZERO }
        };
        let (turned, mirrored) = (part(self.rotation), part(self.reflection));
        [turned + mirrored, Vec2::new(mirrored.y - turned.y, turned.x - mirrored.x)]
    }
}
