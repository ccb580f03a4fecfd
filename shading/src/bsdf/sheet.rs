//! Thin glass, such as a window, which lets light go straight on.
//!
//! A scattered ray almost never finds a small lamp through a pane, and never a point light. So a
//! path tracer treats this light as not scattered at all, and lets its shadow rays through.

use glam::Vec3;

use super::fresnel;
use crate::material::LEAST_BENDING_IOR;
use crate::math::{Varying, mix, saturate};
use crate::surface::Surface;

/// Up to the first roughness, a sheet's blur is too slight to see in a shadow. From the second on,
/// its lobe is wide enough to be sampled.
const CLEAR_ROUGHNESS: f32 = 0.15;
const FROSTED_ROUGHNESS: f32 = 0.35;

impl Surface {
    /// Whether its glass bends light.
    #[inline]
    pub(crate) fn refracts(&self) -> Varying<bool> {
        self.solid && self.transmission > 0.0 && self.ior > LEAST_BENDING_IOR
    }

    /// The share of its glass that counts as unscattered.
    #[doc(hidden)]
    #[inline]
    pub fn straight_share(&self) -> f32 {
        let clarity = (FROSTED_ROUGHNESS - self.roughness) / (FROSTED_ROUGHNESS - CLEAR_ROUGHNESS);
        if self.refracts() { 0.0 } else { saturate(clarity) }
    }

    /// The share of the light along the unit vector `direction` that goes straight on.
    #[doc(hidden)]
    #[inline]
    pub fn straight_transmittance(&self, direction: Vec3) -> Vec3 {
        let grazing = fresnel::grazing_weight(self.face_normal.dot(direction).abs());
        let coat = self.specular * mix(fresnel::head_on(self.ior), 1.0, grazing);
        let glass = (1.0 - self.metallic) * self.transmission * self.straight_share();
        self.base_color * (glass * (1.0 - coat))
    }
}
