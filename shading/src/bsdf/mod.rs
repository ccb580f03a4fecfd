//! How a surface scatters light: glTF's metal/roughness model, with glass.
//!
//! One layer of GGX facets reflects light, by Fresnel's law. What a metal does not reflect, it
//! absorbs. What a dielectric does not reflect goes on to a diffuse base or, in the share given by
//! `transmission`, through the surface: bent if the surface bounds a solid, else straight.
//!
//! Directions are unit vectors that point away from the surface: `out` to the viewer and `into` to
//! where the light comes from.

pub(crate) mod fresnel;
pub(crate) mod ggx;

use core::f32::consts::FRAC_1_PI;

use glam::{Vec2, Vec3};

use self::ggx::Ggx;
use crate::color::luminance;
use crate::math::{Frame, max, max_component, mix, normalize_or, reflect, sqrt};
use crate::sampling::cosine_hemisphere;
use crate::surface::Surface;

/// A surface's scattering towards one viewer.
#[derive(Clone, Copy, Debug)]
pub struct Bsdf {
    frame: Frame,
    /// The triangle's own normal, on the viewer's side.
    face_normal: Vec3,
    /// Towards the viewer, in `frame`.
    out: Vec3,
    facets: Ggx,
    base_color: Vec3,
    metallic: f32,
    specular: f32,
    /// The dielectric's head-on reflectance.
    reflectance: f32,
    /// The diffuse base's colour, times its share of the material.
    diffuse: Vec3,
    /// The glass's tint, times its share of the material.
    glass: Vec3,
    /// The far side's index of refraction over the viewer's, where the surface bounds a solid.
    eta: Option<f32>,
}

/// The light that a [`Bsdf`] sends to its viewer from one direction.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Scattering {
    /// The BSDF times the cosine of the direction with the normal.
    pub value: Vec3,
    /// The density, per solid angle, with which [`Bsdf::sample`] draws the direction.
    pub pdf: f32,
}

/// What happens to light at one facet.
struct Split {
    reflected: Vec3,
    /// The share that passes the dielectric's coat, to the diffuse base or the glass.
    entering: f32,
}

impl Bsdf {
    /// The scattering of `surface`, from either side, towards the unit vector `out`.
    #[inline]
    pub fn new(surface: &Surface, out: Vec3) -> Self {
        let side = surface.facing(out);
        let frame = Frame::about(side.normal);
        let dielectric = 1.0 - surface.metallic;
        // Refraction's density grows without bound as the index nears 1, where it bends nothing.
        let bends = surface.solid && surface.transmission > 0.0 && surface.ior > 1.01;
        // Light crosses a solid's surface twice, and should come out with the base colour.
        let tint = if bends { surface.base_color.map(sqrt) } else { surface.base_color };
        Self {
            frame,
            face_normal: side.face_normal,
            out: frame.to_local(out),
            facets: Ggx::new(surface.roughness),
            base_color: surface.base_color,
            metallic: surface.metallic,
            specular: surface.specular,
            reflectance: fresnel::head_on(surface.ior),
            diffuse: surface.base_color * (dielectric * (1.0 - surface.transmission)),
            glass: tint * (dielectric * surface.transmission),
            eta: bends.then(|| if side.is_front { surface.ior } else { 1.0 / surface.ior }),
        }
    }

    /// The scattering from the direction `into`.
    #[inline]
    pub fn evaluate(&self, into: Vec3) -> Scattering {
        let local = self.frame.to_local(into);
        // The shading normal and the triangle must agree on the side, or light would leak.
        let side = into.dot(self.face_normal);
        if local.z > 0.0 && side > 0.0 {
            self.reflection(local)
        } else if local.z < 0.0 && side < 0.0 && self.glass != Vec3::ZERO {
            self.transmission(local)
        } else {
            Scattering::default()
        }
    }

    /// Draws a direction roughly in proportion to its scattering, or `None` if the light is lost
    /// among the facets. `choice` picks the lobe and `u` the direction within it.
    #[inline]
    pub fn sample(&self, choice: f32, u: Vec2) -> Option<(Vec3, Scattering)> {
        let diffuse_chance = self.diffuse_chance();
        let local = if choice < diffuse_chance {
            cosine_hemisphere(u)
        } else {
            self.sample_facets((choice - diffuse_chance) / (1.0 - diffuse_chance), u)?
        };
        let into = self.frame.to_world(local);
        let scattering = self.evaluate(into);
        (scattering.pdf > 0.0).then_some((into, scattering))
    }

    #[inline]
    fn sample_facets(&self, choice: f32, u: Vec2) -> Option<Vec3> {
        let facet = self.facets.sample_visible(self.out, u);
        let mirrored = reflect(self.out, facet);
        if choice >= self.crossing_chance(&self.split(self.out.dot(facet))) {
            return (mirrored.z > 0.0).then_some(mirrored);
        }
        let crossed = match self.eta {
            Some(eta) => fresnel::refract(self.out, facet, eta)?,
            None => flip(mirrored),
        };
        (crossed.z < 0.0).then_some(crossed)
    }

    #[inline(always)]
    fn reflection(&self, into: Vec3) -> Scattering {
        let facet = normalize_or(self.out + into, Vec3::Z);
        let split = self.split(self.out.dot(facet));
        let density = self.facets.density(facet);
        let glossy = split.reflected * (density * self.facets.visibility(self.out.z, into.z));
        let glossy_pdf =
            density * self.facets.masking(self.out.z) * (1.0 - self.crossing_chance(&split));
        Scattering {
            value: (glossy + self.diffuse * (split.entering * FRAC_1_PI)) * into.z,
            pdf: mix(glossy_pdf, into.z * FRAC_1_PI, self.diffuse_chance()),
        }
    }

    /// A thin sheet passes its reflection lobe, flipped to the far side. A solid refracts through
    /// each facet (Walter and others, 2007).
    #[inline]
    fn transmission(&self, into: Vec3) -> Scattering {
        // `spread` is how much denser the directions are than if the facets had mirrored them.
        let (facet, spread, radiance_scale) = match self.eta {
            None => (normalize_or(self.out + flip(into), Vec3::Z), 1.0, 1.0),
            Some(eta) => {
                let between = self.out + into * eta;
                let facet = normalize_or(if between.z < 0.0 { -between } else { between }, Vec3::Z);
                let cosines = -self.out.dot(facet) * into.dot(facet);
                if self.out.dot(facet) <= 0.0 || cosines <= 0.0 {
                    return Scattering::default();
                }
                // Radiance in a medium is proportional to the square of its index.
                (facet, 4.0 * cosines * eta * eta / between.dot(between), 1.0 / (eta * eta))
            }
        };
        let split = self.split(self.out.dot(facet));
        let density = self.facets.density(facet) * spread;
        let passed = split.entering * density * self.facets.visibility(self.out.z, -into.z);
        let chance = (1.0 - self.diffuse_chance()) * self.crossing_chance(&split);
        Scattering {
            value: self.glass * (passed * radiance_scale * -into.z),
            pdf: chance * density * self.facets.masking(self.out.z),
        }
    }

    /// Fresnel's law at a facet that makes this cosine with the viewer.
    #[inline]
    fn split(&self, cos: f32) -> Split {
        let grazing = fresnel::grazing_weight(cos);
        let coat = match self.eta {
            Some(eta) => fresnel::dielectric(cos, eta),
            None => self.specular * mix(self.reflectance, 1.0, grazing),
        };
        let metal = mix(self.base_color, Vec3::ONE, grazing);
        Split { reflected: mix(Vec3::splat(coat), metal, self.metallic), entering: 1.0 - coat }
    }

    /// The chance that a sample goes to the diffuse base rather than to the facets.
    #[inline]
    fn diffuse_chance(&self) -> f32 {
        /// A faint coat still makes bright highlights, which need their samples.
        const MIN_COAT_WEIGHT: f32 = 0.1;
        let split = self.split(self.out.z);
        let diffuse = max_component(self.diffuse) * max(split.entering, MIN_COAT_WEIGHT);
        let reflected = max(luminance(split.reflected), MIN_COAT_WEIGHT * self.specular);
        if diffuse > 0.0 { diffuse / (diffuse + reflected + luminance(self.glass)) } else { 0.0 }
    }

    /// The chance that a sample crosses the facet that it has met.
    #[inline]
    fn crossing_chance(&self, split: &Split) -> f32 {
        let crossing = luminance(self.glass) * split.entering;
        if crossing > 0.0 { crossing / (crossing + luminance(split.reflected)) } else { 0.0 }
    }
}

/// The mirror image of a local direction in the surface.
#[inline]
fn flip(v: Vec3) -> Vec3 {
    Vec3::new(v.x, v.y, -v.z)
}
