//! Direct light with no shadows: what the rasterizer and primary rays show.

use glam::Vec3;

use crate::bsdf::{Bsdf, fresnel};
use crate::light::{Lights, Studio};
use crate::math::{exp2, max, min, mix, reflect};
use crate::scene::SceneView;
use crate::surface::Surface;
use crate::view::View;

/// The share of glass that lets the background through. The rest is drawn as diffuse, since
/// blending cannot tint what lies behind.
const GLASS_CLARITY: f32 = 0.8;
/// How much of the studio's sky stands in for bounced light in a scene with only punctual lights.
const BOUNCE_LIGHT: f32 = 0.3;
/// The length of the mean vector of a cosine lobe.
const DIFFUSE_FOCUS: f32 = 2.0 / 3.0;

/// The light that `surface` sends to the camera, times the scene's exposure: ready for
/// [`tone_map`](crate::tone_map).
///
/// It is the sum of emission, punctual lights and the environment, or of emission and the studio
/// rig. Glass gives only what it reflects; see [`coverage`].
#[inline(always)]
pub fn lit(scene: &SceneView, surface: &Surface, view: &View) -> Vec3 {
    let transmission = surface.transmission * GLASS_CLARITY;
    let surface = &Surface { transmission, solid: false, ..*surface };
    let lights = &scene.lights;
    let out = view.towards_eye(surface.position);
    let bsdf = Bsdf::new(surface, out);
    let ambient = Ambient::new(surface, out);
    let studio = Studio::new(view);

    let mut radiance = surface.emitted(out);
    for index in 0..lights.punctual.len() {
        let arrival = lights.punctual.load(index).arrival(surface.position);
        radiance += bsdf.unshadowed(arrival.direction) * arrival.irradiance;
    }
    if lights.environment.exists() {
        radiance += ambient.diffuse * lights.environment.diffuse(ambient.normal)
            + ambient.glossy * lights.environment.glossy(ambient.mirrored, surface.roughness);
    } else if lights.flags & Lights::RASTER_STUDIO != 0 {
        let soft = bsdf.with_roughness(max(surface.roughness, Studio::BOX_ROUGHNESS));
        let headlight = Studio::headlight(view, surface.position);
        let [(key, key_light), (fill, fill_light)] = studio.boxes();
        radiance += ambient.under_sky(&studio, surface.roughness)
            + soft.unshadowed(key) * key_light
            + soft.unshadowed(fill) * fill_light
            + soft.unshadowed(out) * headlight.irradiance;
    } else {
        radiance += ambient.under_sky(&studio, surface.roughness) * (BOUNCE_LIGHT * lights.white);
    }
    radiance * lights.exposure
}

/// How much of the background `surface` hides, to a renderer that draws glass by blending.
#[inline]
pub fn coverage(surface: &Surface) -> f32 {
    surface.alpha * glass_opacity(surface)
}

#[inline]
pub(crate) fn glass_opacity(surface: &Surface) -> f32 {
    1.0 - GLASS_CLARITY * surface.transmission * (1.0 - surface.metallic)
}

/// A surface's answer to light from all around, split into two lobes (Karis, 2013). Each lobe's
/// albedo multiplies the mean radiance about its direction.
struct Ambient {
    diffuse: Vec3,
    normal: Vec3,
    glossy: Vec3,
    mirrored: Vec3,
}

impl Ambient {
    #[inline(always)]
    fn new(surface: &Surface, out: Vec3) -> Self {
        let normal = surface.facing(out).normal;
        let (head_on, grazing) = glossy_albedo(surface.roughness, normal.dot(out));
        let coat = surface.specular * (fresnel::head_on(surface.ior) * head_on + grazing);
        let metal = surface.base_color * head_on + grazing;
        let base_share = (1.0 - coat) * (1.0 - surface.metallic) * (1.0 - surface.transmission);
        Self {
            diffuse: surface.base_color * (base_share * surface.occlusion),
            normal,
            glossy: mix(Vec3::splat(coat), metal, surface.metallic) * surface.occlusion,
            mirrored: reflect(out, normal),
        }
    }

    #[inline(always)]
    fn under_sky(&self, studio: &Studio, roughness: f32) -> Vec3 {
        self.diffuse * studio.sky(self.normal, DIFFUSE_FOCUS)
            + self.glossy * studio.sky(self.mirrored, mix(1.0, DIFFUSE_FOCUS, roughness))
    }
}

/// The GGX lobe's albedo, as a factor on the head-on reflectance and a term to add. It is Karis's
/// fit (2014) to the table that larger renderers precompute.
#[inline]
fn glossy_albedo(roughness: f32, cos: f32) -> (f32, f32) {
    let smoothness = 1.0 - roughness;
    let rim = min(smoothness * smoothness, exp2(-9.28 * cos)) * smoothness
        + (0.0425 - 0.0275 * roughness);
    let grazing = 1.04 * rim + (0.022 * roughness - 0.04);
    ((1.04 - 0.572 * roughness) - 1.04 * rim, max(grazing, 0.0))
}
