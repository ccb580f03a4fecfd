//! A [finish](crate::tables::Finish) towards one viewer, as the Khronos extensions define it.
//!
//! Specular colour and iridescence change the base's Fresnel term. Sheen lies over the base, and
//! clearcoat over both. Each of those two passes on what it does not reflect, so none adds light.

use core::f32::consts::TAU;

use glam::{Vec2, Vec3};

use super::ggx::Ggx;
use super::sheen::Sheen;
use super::{Scattering, fresnel, thin_film};
use crate::finish::Finished;
use crate::math::{Frame, max, max_component, min, mix, normalize_or, reflect};
use crate::sampling::uniform_cone;
use crate::surface::{Side, Surface};

/// That of an index of 1.5.
const CLEARCOAT_HEAD_ON: f32 = 0.04;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Layers {
    pub specular: f32,
    /// The dielectric's head-on reflectance, before `specular`.
    pub head_on: Vec3,
    pub iridescence: f32,
    /// The film's reflectance, on the dielectric and on the metal.
    pub film: [Vec3; 2],
    /// The share of the light that reaches the base and comes back.
    pub passed: f32,
    out: Vec3,
    normal: Vec3,
    sheen: Sheen,
    sheen_color: Vec3,
    /// The clearcoat's albedo.
    pub clearcoat: f32,
    pub clearcoat_normal: Vec3,
    pub clearcoat_roughness: f32,
}

impl Layers {
    #[inline(always)]
    pub fn new(
        surface: &Surface,
        Finished { finish, clearcoat_normal, .. }: &Finished,
        side: &Side,
        out: Vec3,
    ) -> Self {
        let (cos, specular) = (side.normal.dot(out), surface.specular * finish.specular);
        let head_on =
            (finish.specular_color * fresnel::head_on(surface.ior)).map(|it| min(it, 1.0));
        let mut film = [Vec3::ZERO; 2];
        if finish.iridescence > 0.0 && surface.metallic < 1.0 {
            film[0] = thin_film::reflectance(
                cos,
                finish.film_ior,
                finish.film_thickness,
                head_on * specular,
            );
        }
        if finish.iridescence > 0.0 && surface.metallic > 0.0 {
            film[1] = thin_film::reflectance(
                cos,
                finish.film_ior,
                finish.film_thickness,
                surface.base_color,
            );
        }
        let is_outside = if side.is_front || !surface.refracts() { 1.0 } else { 0.0 };
        let clearcoat_normal = Surface { normal: *clearcoat_normal, ..*surface }.facing(out).normal;
        let clearcoat = is_outside
            * finish.clearcoat
            * mix(CLEARCOAT_HEAD_ON, 1.0, fresnel::grazing_weight(clearcoat_normal.dot(out)));
        let (sheen, sheen_color) =
            (Sheen::new(finish.sheen_roughness, cos), is_outside * finish.sheen_color);
        Self {
            specular,
            head_on,
            // A film with no thickness is none.
            iridescence: if finish.film_thickness > 0.0 { finish.iridescence } else { 0.0 },
            film,
            passed: (1.0 - clearcoat) * (1.0 - max_component(sheen_color) * sheen.albedo),
            out,
            normal: side.normal,
            sheen,
            sheen_color: sheen_color * (1.0 - clearcoat),
            clearcoat,
            clearcoat_normal,
            clearcoat_roughness: finish.clearcoat_roughness,
        }
    }

    /// What the base reflects of light that the dielectric and the metal reflect so much of without a
    /// film; and the share that enters the dielectric.
    #[inline(always)]
    pub fn with_film(&self, dielectric: Vec3, metal: Vec3, metallic: f32) -> (Vec3, f32) {
        let dielectric = mix(dielectric, self.film[0], self.iridescence);
        (
            mix(dielectric, mix(metal, self.film[1], self.iridescence), metallic),
            1.0 - max_component(dielectric),
        )
    }

    #[inline(always)]
    pub fn sheen_albedo(&self) -> Vec3 {
        self.sheen_color * self.sheen.albedo
    }

    /// The chances that a sample goes to the clearcoat, and to the sheen. A faint layer still makes
    /// bright highlights, which need their samples.
    #[inline(always)]
    fn chances(&self) -> [f32; 2] {
        let chance = |albedo: f32| if albedo > 0.0 { 0.15 + 0.3 * albedo } else { 0.0 };
        [chance(self.clearcoat), chance(max_component(self.sheen_color))]
    }

    /// The chance that a sample goes to either.
    #[inline(always)]
    pub fn chance(&self) -> f32 {
        self.chances()[0] + self.chances()[1]
    }

    /// The light of the clearcoat and the sheen. The density includes their [`chance`](Self::chance).
    #[inline(always)]
    pub fn evaluate(&self, into: Vec3, least_roughness: f32) -> Scattering {
        let (mut sum, [of_clearcoat, of_sheen]) = (Scattering::default(), self.chances());
        let half = normalize_or(self.out + into, self.normal);
        let (cos_out, cos_in) =
            (self.clearcoat_normal.dot(self.out), self.clearcoat_normal.dot(into));
        if self.clearcoat > 0.0 && cos_in > 0.0 {
            let (facets, cos) = (
                Ggx::new(max(self.clearcoat_roughness, least_roughness)),
                self.clearcoat_normal.dot(half),
            );
            let density =
                facets.density_at(self.clearcoat_normal.cross(half).length_squared(), cos * cos);
            let escape = facets.visibility(cos_out, cos_in)
                * cos_in
                * (1.0 + facets.multiple_scattering(cos_out));
            sum = Scattering {
                value: Vec3::splat(self.clearcoat * density * escape),
                pdf: of_clearcoat * density * facets.masking(cos_out),
            };
        }
        if of_sheen > 0.0 && self.normal.dot(into) > 0.0 {
            sum.value += self.sheen_color
                * self.sheen.value(min(self.normal.dot(into), 1.0), self.normal.dot(half));
            sum.pdf += of_sheen / TAU;
        }
        sum
    }

    /// A direction, for a `choice` below [`chance`](Self::chance).
    #[inline(always)]
    pub fn sample(&self, choice: f32, u: Vec2) -> Option<Vec3> {
        if choice >= self.chances()[0] {
            return Some(Frame::about(self.normal).to_world(uniform_cone(u, TAU)));
        }
        let frame = Frame::about(self.clearcoat_normal);
        let out = frame.to_local(self.out);
        let mirrored = reflect(out, Ggx::new(self.clearcoat_roughness).sample_visible(out, u));
        (mirrored.z > 0.0).then(|| frame.to_world(mirrored))
    }
}
