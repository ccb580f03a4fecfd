//! The light rig for scenes that bring no light of their own.
//!
//! It moves with the camera: a warm key light above the left shoulder, a cool fill from the right,
//! a sky that is brighter above than below, and a weak headlight. Key and fill differ, so that
//! faces at right angles differ. The headlight reaches whatever the camera sees, even in a closed
//! room that shuts out the rest.

use glam::{Vec2, Vec3};

use super::punctual::Arrival;
use crate::math::{Frame, length, mix, normalize};
use crate::sampling::uniform_cone;
use crate::view::View;

/// The solid angle of each soft box, a disc 36 degrees wide: soft shadows and broad highlights.
const BOX_SOLID_ANGLE: f32 = 0.3;
const BOX_COS: f32 = 1.0 - BOX_SOLID_ANGLE / core::f32::consts::TAU;
/// Directions in (right, up, backward), and irradiance. Together with the sky they bring a white
/// surface that faces the key to just over 1.
const KEY: (Vec3, Vec3) = (Vec3::new(-0.50, 0.66, 0.56), Vec3::new(2.15, 2.05, 1.9));
const FILL: (Vec3, Vec3) = (Vec3::new(0.94, 0.26, -0.05), Vec3::new(0.55, 0.62, 0.75));
/// The key's share of the light samples that go to the soft boxes: about its share of the light.
const KEY_CHANCE: f32 = 0.75;
const ZENITH: Vec3 = Vec3::new(0.30, 0.32, 0.36);
const NADIR: Vec3 = Vec3::new(0.13, 0.12, 0.11);

/// The default light rig, placed for one camera.
#[derive(Clone, Copy, Debug)]
pub struct Studio {
    key: Vec3,
    fill: Vec3,
    up: Vec3,
}

impl Studio {
    /// The least roughness with which a soft box's highlight, drawn as a point's, has its width.
    pub(crate) const BOX_ROUGHNESS: f32 = 0.35;

    /// The headlight's irradiance.
    pub(crate) const HEADLIGHT: f32 = 0.5;

    /// The rig around `view`.
    #[inline]
    pub fn new(view: &View) -> Self {
        let place = |v: Vec3| {
            let v = normalize(v);
            view.right * v.x + view.up * v.y - view.forward * v.z
        };
        Self { key: place(KEY.0), fill: place(FILL.0), up: view.up }
    }

    /// The soft boxes, each as a direction and an irradiance.
    #[inline]
    pub(crate) fn boxes(&self) -> [(Vec3, Vec3); 2] {
        [(self.key, KEY.1), (self.fill, FILL.1)]
    }

    /// The headlight, which does not fade with distance, so that it suits a scene of any size.
    #[inline]
    pub(crate) fn headlight(view: &View, position: Vec3) -> Arrival {
        let distance =
            if view.is_orthographic() { view.depth(position) } else { length(view.eye - position) };
        let irradiance = Vec3::splat(if distance > 0.0 { Self::HEADLIGHT } else { 0.0 });
        Arrival { direction: view.towards_eye(position), distance, irradiance }
    }

    /// The mean radiance of the sky over a lobe about `direction`. The sky is linear in the
    /// direction, so only the length of the lobe's mean vector matters: that is `focus`, 1 for a
    /// mirror and 2/3 for a diffuse surface.
    #[inline]
    pub(crate) fn sky(&self, direction: Vec3, focus: f32) -> Vec3 {
        mix(NADIR, ZENITH, 0.5 + 0.5 * focus * direction.dot(self.up))
    }

    /// The radiance from the unit vector `direction`, and the density with which
    /// [`sample`](Self::sample) draws it.
    #[inline]
    pub(crate) fn radiance_and_pdf(&self, direction: Vec3) -> (Vec3, f32) {
        let (irradiance, chance) = if direction.dot(self.key) > BOX_COS {
            (KEY.1, KEY_CHANCE)
        } else if direction.dot(self.fill) > BOX_COS {
            (FILL.1, 1.0 - KEY_CHANCE)
        } else {
            (Vec3::ZERO, 0.0)
        };
        (self.sky(direction, 1.0) + irradiance / BOX_SOLID_ANGLE, chance / BOX_SOLID_ANGLE)
    }

    /// A direction within one of the soft boxes. The sky is smooth, and left to BSDF samples.
    #[inline]
    pub(crate) fn sample(&self, choice: f32, u: Vec2) -> Vec3 {
        let axis = if choice < KEY_CHANCE { self.key } else { self.fill };
        Frame::about(axis).to_world(uniform_cone(u, BOX_SOLID_ANGLE))
    }
}
