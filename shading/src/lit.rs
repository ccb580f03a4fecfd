//! Direct light with no shadows: what the rasterizer and primary rays show.

use core::f32::consts::FRAC_1_PI;

use glam::Vec3;

use crate::bsdf::fresnel;
use crate::bsdf::ggx::Ggx;
use crate::bsdf::layers::Layers;
use crate::finish::Finished;
use crate::light::{Lights, Studio};
use crate::math::{Frame, max, min, mix, normalize_or, reflect, sqrt};
use crate::scene::SceneView;
use crate::surface::Surface;
use crate::view::View;

/// The share of glass that lets the background through. The rest is drawn as diffuse, since
/// blending cannot tint what lies behind.
const GLASS_CLARITY: f32 = 0.8;
/// How much of the studio's sky stands in for bounced light in a scene with only punctual lights.
const BOUNCE_LIGHT: f32 = 0.3;
/// The studio's light on the nearest and the farthest part of the scene. With no shadows, this is
/// what tells a table from the floor behind it.
const NEAR_LIGHT: f32 = 1.25;
const FAR_LIGHT: f32 = 0.5;
/// The least roughness under a punctual light: a narrower highlight would fall between pixels.
const POINT_ROUGHNESS: f32 = 0.08;
/// The length of the mean vector of a cosine lobe.
const DIFFUSE_FOCUS: f32 = 2.0 / 3.0;

/// The light that `surface` sends to the camera, times the scene's exposure: ready for
/// [`tone_map`](crate::tone_map).
///
/// It is the sum of emission, punctual lights and the environment, or of emission and the studio
/// rig. Glass gives only what it reflects; see [`coverage`].
#[inline(always)]
pub fn lit(scene: &SceneView, surface: &Surface, view: &View) -> Vec3 {
    radiance(scene, surface, view) * scene.lights.exposure
}

#[inline(always)]
pub(crate) fn radiance(scene: &SceneView, surface: &Surface, view: &View) -> Vec3 {
    let lights = &scene.lights;
    let out = view.towards_eye(surface.position);
    let lobes = Lobes::new(surface, out);
    let studio = Studio::new(view);

    let mut radiance = surface.emitted(out);
    for index in 0..lights.punctual.len() {
        let arrival = lights.punctual.load(index).arrival(surface.position);
        radiance += lobes.direct(surface, arrival.direction, POINT_ROUGHNESS) * arrival.irradiance;
    }
    let (diffuse, glossy) = lobes.albedos(surface);
    let mirrored = reflect(out, lobes.bent_normal(surface));
    let mut sky = diffuse * studio.sky(lobes.normal, DIFFUSE_FOCUS)
        + glossy * studio.sky(mirrored, mix(1.0, DIFFUSE_FOCUS, surface.roughness));
    if let Some(layers) = &lobes.layers {
        let (mirrored, roughness) =
            (reflect(out, layers.clearcoat_normal), layers.clearcoat_roughness);
        let albedo = layers.clearcoat * surface.occlusion;
        sky += albedo * studio.sky(mirrored, mix(1.0, DIFFUSE_FOCUS, roughness));
        if lights.environment.exists() && albedo > 0.0 {
            radiance += albedo * lights.environment.glossy(mirrored, roughness);
        }
    }
    radiance += if lights.environment.exists() {
        diffuse * lights.environment.diffuse(lobes.normal)
            + glossy * lights.environment.glossy(mirrored, surface.roughness)
    } else if lights.flags & Lights::RASTER_STUDIO != 0 {
        let [(key, key_light), (fill, fill_light)] = studio.boxes();
        let direct = lobes.direct(surface, key, Studio::BOX_ROUGHNESS) * key_light
            + lobes.direct(surface, fill, Studio::BOX_ROUGHNESS) * fill_light
            + lobes.direct(surface, out, Studio::BOX_ROUGHNESS) * Studio::HEADLIGHT;
        (sky + direct) * mix(NEAR_LIGHT, FAR_LIGHT, scene.depth_share(view, surface.position))
    } else {
        sky * (BOUNCE_LIGHT * lights.white)
    };
    radiance
}

/// How much of the background `surface` hides, to a renderer that draws glass by blending.
#[inline(always)]
pub fn coverage(surface: &Surface) -> f32 {
    surface.alpha * glass_opacity(surface)
}

#[inline(always)]
pub(crate) fn glass_opacity(surface: &Surface) -> f32 {
    1.0 - clarity(surface).0 * surface.transmission * (1.0 - surface.metallic)
}

/// The share of its glass that lets the background through, and the colour of the rest. A volume lets
/// through what its darkest channel does, and shows its own colour in place of what it has stopped.
#[inline(always)]
fn clarity(surface: &Surface) -> (f32, Vec3) {
    let Some(Finished { finish, .. }) =
        surface.finished.as_ref().filter(|_| surface.transmission > 0.0)
    else {
        return (GLASS_CLARITY, surface.base_color);
    };
    let tint = finish.transmittance(finish.thickness);
    let clarity = GLASS_CLARITY * min(min(tint.x, tint.y), tint.z);
    (
        clarity,
        surface.base_color
            * mix(Vec3::ONE, (tint - clarity) / (1.0 - clarity), surface.transmission),
    )
}

/// The reflecting part of [`Bsdf`](crate::Bsdf), from cosines alone. With nothing to sample it
/// needs no frame, and with no shadows it ignores the triangle's own normal, which would only show
/// the mesh's facets.
struct Lobes {
    normal: Vec3,
    out: Vec3,
    cos_out: f32,
    /// The glossy lobe's reflectance head on and at grazing angles.
    glossy: (Vec3, f32),
    /// The same of the dielectric's coat alone, which shades the diffuse base.
    coat: (f32, f32),
    diffuse: Vec3,
    /// The factor on a metal's highlights for multiple scattering.
    rebounds: Vec3,
    layers: Option<Layers>,
}

impl Lobes {
    #[inline(always)]
    fn new(surface: &Surface, out: Vec3) -> Self {
        let (side, (clarity, diffuse)) = (surface.facing(out), clarity(surface));
        let normal = side.normal;
        let coat = (surface.specular * fresnel::head_on(surface.ior), surface.specular);
        let head_on = mix(Vec3::splat(coat.0), surface.base_color, surface.metallic);
        let base_share = (1.0 - surface.metallic) * (1.0 - clarity * surface.transmission);
        let (cos_out, mut rebounds) = (normal.dot(out), Vec3::ONE);
        if surface.metallic > 0.0 {
            let of_white = Ggx::new(surface.roughness).multiple_scattering(cos_out);
            rebounds += surface.base_color * (surface.metallic * of_white);
        }
        Self {
            normal,
            out,
            cos_out,
            rebounds,
            glossy: (head_on, mix(coat.1, 1.0, surface.metallic)),
            coat,
            diffuse: diffuse * base_share,
            layers: surface.finished.as_ref().map(
                #[inline(always)]
                |it| Layers::new(surface, it, &side, out),
            ),
        }
    }

    /// The BRDF times the cosine, for light from the unit vector `into`.
    #[inline(always)]
    fn direct(&self, surface: &Surface, into: Vec3, least_roughness: f32) -> Vec3 {
        let (cos_in, facets) =
            (self.normal.dot(into), Ggx::new(max(surface.roughness, least_roughness)));
        if cos_in <= 0.0 {
            return Vec3::ZERO;
        }
        // The facet's normal is `out + into` over its length, of which this is half, squared.
        let half2 = max(0.5 + 0.5 * self.out.dot(into), f32::EPSILON);
        let sum = self.cos_out + cos_in;
        let tilt_cos2 = min(sum * sum / (4.0 * half2), 1.0);
        let mut gloss =
            facets.density_at(1.0 - tilt_cos2, tilt_cos2) * facets.visibility(self.cos_out, cos_in);
        let grazing = fresnel::grazing_weight(sqrt(half2));
        let finished = self.layers.as_ref().zip(surface.finished.as_ref());
        if let Some((layers, Finished { finish, grain, .. })) = finished {
            if finish.anisotropy > 0.0 {
                let (frame, facets) =
                    (Frame::along(self.normal, *grain), facets.stretched_by(finish.anisotropy));
                let (out, into) = (frame.to_local(self.out), frame.to_local(into));
                gloss = facets.density(normalize_or(out + into, Vec3::Z))
                    * facets.visibility_between(out, into);
            }
            let [dielectric, metal] = [
                mix(layers.head_on, Vec3::ONE, grazing),
                mix(surface.base_color, Vec3::ONE, grazing),
            ];
            let (reflected, entering) =
                layers.with_film(dielectric * layers.specular, metal, surface.metallic);
            let base = reflected * self.rebounds * gloss + self.diffuse * (entering * FRAC_1_PI);
            return base * (layers.passed * cos_in) + layers.evaluate(into, least_roughness).value;
        }
        let entering = 1.0 - mix(self.coat.0, self.coat.1, grazing);
        mix(self.glossy.0, Vec3::splat(self.glossy.1), grazing) * self.rebounds * (gloss * cos_in)
            + self.diffuse * (entering * FRAC_1_PI * cos_in)
    }

    /// The normal that mirrors the surroundings. An anisotropic surface mirrors them much as a
    /// cylinder does, whose axis lies across the grain (McAuley, 2015).
    #[inline(always)]
    fn bent_normal(&self, surface: &Surface) -> Vec3 {
        let Some(Finished { finish, grain, .. }) = &surface.finished else { return self.normal };
        if finish.anisotropy == 0.0 {
            return self.normal;
        }
        let axis = normalize_or(self.normal.cross(*grain), Vec3::ZERO);
        let of_cylinder = normalize_or(self.out - axis * axis.dot(self.out), self.normal);
        let upright = 1.0 - finish.anisotropy * (1.0 - surface.roughness);
        normalize_or(
            mix(of_cylinder, self.normal, (upright * upright) * (upright * upright)),
            self.normal,
        )
    }

    /// The diffuse and the glossy albedo. For light from all around, each multiplies the mean
    /// radiance over its lobe (Karis, 2013).
    #[inline(always)]
    fn albedos(&self, surface: &Surface) -> (Vec3, Vec3) {
        let (head_on, grazing) = glossy_albedo(surface.roughness, self.cos_out);
        let entering = 1.0 - (self.coat.0 * head_on + self.coat.1 * grazing);
        let lost = max(1.0 / (head_on + grazing) - 1.0, 0.0);
        let rebounds = 1.0 + surface.base_color * (surface.metallic * lost);
        if let Some(layers) = &self.layers {
            let (kept, rim) = (head_on + grazing, grazing / (head_on + grazing));
            let [dielectric, metal] =
                [mix(layers.head_on, Vec3::ONE, rim), mix(surface.base_color, Vec3::ONE, rim)];
            let (reflected, entering) =
                layers.with_film(dielectric * layers.specular, metal, surface.metallic);
            let diffuse =
                self.diffuse * (layers.passed * mix(1.0, entering, kept)) + layers.sheen_albedo();
            return (
                diffuse * surface.occlusion,
                reflected * rebounds * (kept * layers.passed * surface.occlusion),
            );
        }
        let glossy = (self.glossy.0 * head_on + self.glossy.1 * grazing) * rebounds;
        (self.diffuse * (entering * surface.occlusion), glossy * surface.occlusion)
    }
}

/// The GGX lobe's albedo, as a factor on the head-on reflectance and a term to add. It is Karis's
/// fit (2014) to the table that larger renderers precompute, with Schlick's power for its exponential.
#[inline]
fn glossy_albedo(roughness: f32, cos: f32) -> (f32, f32) {
    let smoothness = 1.0 - roughness;
    let rim = min(smoothness * smoothness, fresnel::grazing_weight(cos)) * smoothness
        + (0.0425 - 0.0275 * roughness);
    let grazing = 1.04 * rim + (0.022 * roughness - 0.04);
    ((1.04 - 0.572 * roughness) - 1.04 * rim, max(grazing, 0.0))
}
