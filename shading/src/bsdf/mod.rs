//! How a surface scatters light: glTF's metal/roughness model, with glass.
//!
//! One layer of GGX facets reflects light, by Fresnel's law. What a metal does not reflect, it
//! absorbs. What a dielectric does not reflect goes on to a diffuse base or, in the share given by
//! `transmission`, through the surface: bent if the surface bounds a solid, else straight.
//!
//! No light is lost on the way. What bounces several times among the facets of a metal or a sheet
//! scales its lobes up. What a tilted shading normal, or a solid's facet, sends to the wrong side of
//! the triangle is folded back by a mirroring in its plane, the *horizon*.
//!
//! Directions are unit vectors that point away from the surface: `out` to the viewer and `into` to
//! where the light comes from.

pub(crate) mod fresnel;
pub(crate) mod ggx;
pub(crate) mod layers;
mod sheen;
mod sheet;
mod thin_film;

use core::f32::consts::FRAC_1_PI;

use glam::{Vec2, Vec3};

use self::ggx::Ggx;
use self::layers::Layers;
use crate::color::luminance;
use crate::math::{
    BELOW_ONE, Frame, Varying, max, max_component, min, mix, normalize_or, reflect, sqrt, varying,
};
use crate::sampling::cosine_hemisphere;
use crate::surface::Surface;

/// A surface's scattering towards one viewer.
#[derive(Clone, Copy, Debug)]
pub struct Bsdf {
    frame: Frame,
    /// The horizon's normal, on the viewer's side.
    horizon: Vec3,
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
    /// See [`Ggx::multiple_scattering`].
    multiple_scattering: f32,
    layers: Option<Layers>,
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
        Self::above(surface, out, surface.facing(out).face_normal)
    }

    /// The same, with another horizon than the triangle's plane.
    #[doc(hidden)]
    #[inline(always)]
    pub fn above(surface: &Surface, out: Vec3, horizon: Vec3) -> Self {
        let side = surface.facing(out);
        let (mut frame, mut facets, mut layers) =
            (Frame::about(side.normal), Ggx::new(surface.roughness), None);
        if let Some(finished) = &surface.finished {
            (frame, facets) = (
                Frame::along(side.normal, finished.grain),
                facets.stretched_by(finished.finish.anisotropy),
            );
            layers = Some(Layers::new(surface, finished, &side, out));
        }
        let (dielectric, bends) = (1.0 - surface.metallic, surface.refracts());
        // Only metal and glass make up for multiple scattering.
        let is_plastic = surface.metallic == 0.0 && surface.transmission == 0.0;
        // The share of a cosine lobe that lies above the horizon.
        let open = 0.5 + 0.5 * max(side.normal.dot(horizon), 0.0);
        let out = frame.to_local(out);
        // Light crosses a solid's surface twice, and should come out with the base colour.
        let tint = if bends { surface.base_color.map(sqrt) } else { surface.base_color };
        Self {
            frame,
            horizon,
            out,
            facets,
            base_color: surface.base_color,
            metallic: surface.metallic,
            specular: surface.specular,
            reflectance: fresnel::head_on(surface.ior),
            diffuse: surface.base_color * (dielectric * (1.0 - surface.transmission) / open),
            glass: tint * (dielectric * surface.transmission),
            eta: bends.then(|| if side.is_front { surface.ior } else { 1.0 / surface.ior }),
            multiple_scattering: if bends || is_plastic {
                0.0
            } else {
                facets.multiple_scattering_towards(out)
            },
            layers,
        }
    }

    /// Leaves out this share of the glass's transmission.
    #[doc(hidden)]
    #[inline(always)]
    pub fn without_glass(self, share: f32) -> Self {
        Self { glass: self.glass * (1.0 - share), ..self }
    }

    /// The scattering from the direction `into`.
    #[inline(always)]
    pub fn evaluate(&self, into: Vec3) -> Scattering {
        let height = into.dot(self.horizon);
        if !(height > 0.0 || height < 0.0 && self.glass != Vec3::ZERO) {
            return Scattering::default();
        }
        let (local, folded) = (self.frame.to_local(into), self.frame.to_local(self.fold(into)));
        // Idle SIMD lanes come here too, and the second test keeps them from the costlier branch.
        let (direct, by_fold) = if height > 0.0 || self.glass == Vec3::ZERO {
            (self.reflection(local, self.diffuse), self.reflection(folded, Vec3::ZERO))
        } else {
            (self.transmission(local), self.transmission(folded))
        };
        let (mut value, mut pdf) = (direct.value + by_fold.value, direct.pdf + by_fold.pdf);
        if let Some(layers) = &self.layers {
            (value, pdf) = (value * layers.passed, pdf * (1.0 - layers.chance()));
            if height > 0.0 {
                let (direct, by_fold) =
                    (layers.evaluate(into, 0.0), layers.evaluate(self.fold(into), 0.0));
                (value, pdf) =
                    (value + direct.value + by_fold.value, pdf + direct.pdf + by_fold.pdf);
            }
        }
        Scattering { value, pdf }
    }

    /// Draws a direction roughly in proportion to its scattering, or `None` if the light is lost
    /// among the facets. `choice` picks the lobe and `u` the direction within it.
    #[inline(always)]
    pub fn sample(&self, choice: f32, u: Vec2) -> Option<(Vec3, Scattering)> {
        let (into, crosses) = self.sample_lobe(choice, u)?;
        let into = if (into.dot(self.horizon) < 0.0) == crosses { into } else { self.fold(into) };
        let scattering = self.evaluate(into);
        (scattering.pdf > 0.0).then_some((into, scattering))
    }

    /// A direction, and whether it crosses the surface.
    #[inline(always)]
    fn sample_lobe(&self, choice: f32, u: Vec2) -> Option<(Vec3, Varying<bool>)> {
        if choice < self.layers.as_ref().map_or(0.0, |it| it.chance()) {
            let layers = self.layers.as_ref()?;
            return layers.sample(choice, u).map(|into| (into, varying(false)));
        }
        let rest = self
            .layers
            .as_ref()
            .map_or(choice, |it| min((choice - it.chance()) / (1.0 - it.chance()), BELOW_ONE));
        self.sample_base(rest, u)
    }

    #[inline(always)]
    fn sample_base(&self, choice: f32, u: Vec2) -> Option<(Vec3, Varying<bool>)> {
        let diffuse_chance = self.diffuse_chance();
        let (local, crosses) = if choice < diffuse_chance {
            Some((cosine_hemisphere(u), varying(false)))
        } else {
            self.sample_facets((choice - diffuse_chance) / (1.0 - diffuse_chance), u)
        }?;
        Some((self.frame.to_world(local), crosses))
    }

    /// The direction in which a facet sends the viewer's ray, and whether it crosses the surface.
    #[inline(always)]
    fn sample_facets(&self, choice: f32, u: Vec2) -> Option<(Vec3, Varying<bool>)> {
        let facet = self.facets.sample_visible(self.out, u);
        let mirrored = reflect(self.out, facet);
        let crosses = choice < self.crossing_chance(&self.split(self.out.dot(facet)));
        let into = if let Some(eta) = self.eta {
            if crosses { fresnel::refract(self.out, facet, eta) } else { Some(mirrored) }
        } else if mirrored.z <= 0.0 {
            None
        } else {
            Some(if crosses { flip(mirrored) } else { mirrored })
        }?;
        Some((into, crosses))
    }

    #[inline(always)]
    fn fold(&self, direction: Vec3) -> Vec3 {
        direction - self.horizon * (2.0 * direction.dot(self.horizon))
    }

    /// The facets' reflection, and that of a base of the colour `diffuse`.
    #[inline(always)]
    fn reflection(&self, into: Vec3, diffuse: Vec3) -> Scattering {
        if into.z <= if self.eta.is_some() { -self.out.z } else { 0.0 } {
            return Scattering::default();
        }
        let facet = normalize_or(self.out + into, Vec3::Z);
        let split = self.split(self.out.dot(facet));
        let (density, lambert) = (self.facets.density(facet), max(into.z, 0.0) * FRAC_1_PI);
        // Each further bounce takes its toll of a coloured metal, and glass absorbs no more.
        let rebounds = (self.base_color * self.metallic + self.glass) * self.multiple_scattering;
        let glossy = split.reflected * (1.0 + rebounds) * (density * self.escape(into));
        let glossy_pdf = density * self.masking() * (1.0 - self.crossing_chance(&split));
        Scattering {
            value: glossy + diffuse * (split.entering * lambert),
            pdf: mix(glossy_pdf, lambert, self.diffuse_chance()),
        }
    }

    /// `G / (4 cos_out)` for light that leaves in this direction. A solid's facets shadow nothing,
    /// since what they stop would pass through them.
    #[inline(always)]
    fn escape(&self, into: Vec3) -> f32 {
        if self.eta.is_some() {
            self.masking()
        } else {
            self.facets.visibility_between(self.out, into) * into.z
        }
    }

    #[inline(always)]
    fn masking(&self) -> f32 {
        self.facets.seen_from(self.out).masking(self.out.z)
    }

    /// A thin sheet passes its reflection lobe, flipped to the far side. A solid refracts through
    /// each facet (Walter and others, 2007).
    #[inline(always)]
    fn transmission(&self, into: Vec3) -> Scattering {
        // `spread` is how much denser the directions are than if the facets had mirrored them.
        let (facet, spread, radiance_scale, is_lost) = if let Some(eta) = self.eta {
            let between = self.out + into * eta;
            let facet = normalize_or(if between.z < 0.0 { -between } else { between }, Vec3::Z);
            let cosines = -self.out.dot(facet) * into.dot(facet);
            let is_lost = self.out.dot(facet) <= 0.0 || cosines <= 0.0;
            // Radiance in a medium is proportional to the square of its index.
            (facet, 4.0 * cosines * eta * eta / between.dot(between), 1.0 / (eta * eta), is_lost)
        } else {
            (normalize_or(self.out + flip(into), Vec3::Z), 1.0, 1.0, into.z >= 0.0)
        };
        if is_lost {
            return Scattering::default();
        }
        let split = self.split(self.out.dot(facet));
        let density = self.facets.density(facet) * spread;
        let passed =
            split.entering * density * self.escape(flip(into)) * (1.0 + self.multiple_scattering);
        let chance = (1.0 - self.diffuse_chance()) * self.crossing_chance(&split);
        Scattering {
            value: self.glass * (passed * radiance_scale),
            pdf: chance * density * self.masking(),
        }
    }

    /// Fresnel's law at a facet that makes this cosine with the viewer.
    #[inline(always)]
    fn split(&self, cos: f32) -> Split {
        let grazing = fresnel::grazing_weight(cos);
        let coat = if let Some(eta) = self.eta {
            fresnel::dielectric(cos, eta)
        } else {
            self.specular * mix(self.reflectance, 1.0, grazing)
        };
        let metal = mix(self.base_color, Vec3::ONE, grazing);
        // Nothing changes total internal reflection.
        if let Some(layers) = self.layers.as_ref().filter(|_| self.eta.is_none() || coat < 1.0) {
            let dielectric = if self.eta.is_some() {
                (mix(layers.head_on / self.reflectance, Vec3::ONE, grazing) * coat)
                    .map(|it| min(it, 1.0))
            } else {
                mix(layers.head_on, Vec3::ONE, grazing)
            };
            let (reflected, entering) =
                layers.with_film(dielectric * layers.specular, metal, self.metallic);
            return Split { reflected, entering };
        }
        Split { reflected: mix(Vec3::splat(coat), metal, self.metallic), entering: 1.0 - coat }
    }

    /// The chance that a sample goes to the diffuse base rather than to the facets.
    #[inline(always)]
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
