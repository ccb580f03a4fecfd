//! Packs punctual lights, finds emissive triangles, and judges how bright a scene is.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};
use lanepipe_shading::math::{clamp, max_component, normalize_or, sin_cos_turns};
use lanepipe_shading::sampling::{Sampler, uniform_triangle};
use lanepipe_shading::tables::Punctual;
use lanepipe_shading::{Barycentrics, SceneView};
use rayon::prelude::*;

use super::materials::MAX_RADIANCE;
use crate::geometry::expand::within;
use crate::memory::Grow;
use crate::{Geometry, Light, LightKind, Result, Scene};

/// The light's row, or `None` if it gives no light.
pub(super) fn pack_punctual(light: &Light) -> Option<Punctual> {
    let mut row = Punctual {
        position: Vec3::ZERO,
        inverse_range: if light.range > 0.0 { 1.0 / light.range } else { 0.0 },
        direction: Vec3::NEG_Z,
        directional: 0,
        intensity: (light.color * light.intensity).map(|x| clamp(x, 0.0, MAX_RADIANCE)),
        cone_scale: 0.0,
        cone_offset: 1.0,
        padding: [0; 3],
    };
    match light.kind {
        LightKind::Directional { direction } => (row.direction, row.directional) = (direction, 1),
        LightKind::Point { position } => row.position = position,
        LightKind::Spot { position, direction, inner_angle, outer_angle } => {
            let [inner, outer] = [inner_angle, outer_angle].map(|a| sin_cos_turns(a / TAU).1);
            // The least width of the cone's soft edge is glTF's.
            row.cone_scale = 1.0 / (inner - outer).max(0.001);
            row.cone_offset = -outer * row.cone_scale;
            (row.position, row.direction) = (position, direction);
        }
    }
    row.direction = normalize_or(row.direction, Vec3::NEG_Z);
    (row.intensity != Vec3::ZERO && row.position.is_finite()).then_some(row)
}

/// The triangles that give off light.
#[derive(Default)]
pub(super) struct Emitters {
    pub triangles: Vec<u32>,
    /// Radiance times area.
    pub powers: Vec<f64>,
    /// Whether one is evenly bright, like a lamp and unlike the glowing detail in a texture.
    has_lamp: bool,
}

impl Emitters {
    /// Whether they are meant as the scene's light, rather than as a model's decoration.
    pub fn light_the_scene(&self, scene: &Scene) -> bool {
        /// Spread over all surfaces, this radiance is enough to see by.
        const VISIBLE_MEAN_RADIANCE: f64 = 0.05;
        let power: f64 = self.powers.iter().sum();
        self.has_lamp || (power > 0.0 && power >= VISIBLE_MEAN_RADIANCE * scene.area())
    }
}

/// The ids of the triangles whose material is emissive.
fn emissive_triangles(geometry: &Geometry) -> Result<Vec<u32>> {
    let (scene, materials) = (geometry.view(), geometry.materials());
    if materials.iter().all(|material| material.emission == Vec3::ZERO) {
        return Ok(Vec::new());
    }
    let material =
        |stored| if scene.material_ids.is_empty() { 0 } else { scene.material_ids.load(stored) };
    let is_emissive = |&stored: &u32| materials[material(stored) as usize].emission != Vec3::ZERO;
    let stored: Vec<u32> = (0..scene.triangles.len()).into_par_iter().filter(is_emissive).collect();
    let Some(instancing) = geometry.instancing() else { return Ok(stored) };
    let mut ids = Vec::new();
    ids.make_room(instancing.total(|mesh| within(&stored, &mesh.triangles).len()))?;
    for (instance, span) in instancing.spans.iter().enumerate() {
        let own = within(&stored, &instancing.mesh(instance).triangles);
        ids.extend(own.iter().map(|stored| stored - span.first_stored + span.first_id));
    }
    Ok(ids)
}

pub(super) fn find_emitters(geometry: &Geometry) -> Result<Emitters> {
    /// Exporters often give every material a faint emission. A lamp has at least this.
    const LAMP_RADIANCE: f32 = 0.5;
    let scene = geometry.view();
    // One look-up as wide as the triangle stands for its whole texture. Light that this misses is
    // still found by scattered rays.
    let whole = Barycentrics { at: Vec2::splat(1.0 / 3.0), ddx: Vec2::X, ddy: Vec2::Y };
    let measure = |triangle: u32| {
        let material = scene.material(triangle);
        let radiance =
            max_component(scene.surface(triangle, &scene.point(triangle, whole)).emission);
        let [a, b, c] = scene.corners(triangle).map(|corner| corner.as_dvec3());
        let power = f64::from(radiance) * (b - a).cross(c - a).length_squared().sqrt() / 2.0;
        let is_even = material.emission_texture == lanepipe_shading::tables::Material::NONE;
        let is_lamp = is_even && radiance >= LAMP_RADIANCE;
        (power > 0.0 && power.is_finite()).then_some((triangle, power, is_lamp))
    };
    let found: Vec<_> = emissive_triangles(geometry)?.into_par_iter().filter_map(measure).collect();
    Ok(Emitters {
        triangles: found.iter().map(|&(triangle, ..)| triangle).collect(),
        powers: found.iter().map(|&(_, power, _)| power).collect(),
        has_lamp: found.iter().any(|&(.., is_lamp)| is_lamp),
    })
}

/// The radiance of a white surface that faces the punctual lights, at a typical lit place.
///
/// Files give those lights anything from 1 to 100,000 candela, and expect the viewer to adapt.
/// Environments and emitters are made for an exposure of 1, so with no punctual light that is 1.
pub(super) fn white_level(scene: &SceneView) -> f32 {
    const PROBES: u32 = 1024;
    let (lights, triangles) = (scene.lights.punctual, u64::from(scene.mesh().triangle_count()));
    if lights.is_empty() || triangles == 0 {
        return 1.0;
    }
    let irradiance = |probe: u32| {
        let triangle = (u64::from(probe) * triangles / u64::from(PROBES)) as u32;
        let place = Barycentrics::at(uniform_triangle(Sampler::new(0, 0, probe).point(0)));
        let position = place.interpolate(scene.corners(triangle));
        max_component((0..lights.len()).map(|i| lights.load(i).arrival(position).irradiance).sum())
    };
    let mut lit: Vec<f32> = (0..PROBES).map(irradiance).filter(|it| it.is_normal()).collect();
    lit.sort_by(f32::total_cmp);
    // The upper quartile: most of the scene is then within the display's range.
    let white = lit.get(lit.len() * 3 / 4).map_or(1.0, |irradiance| irradiance / PI);
    let least = if scene.lights.environment.exists() { 1.0 } else { 1.0 / MAX_RADIANCE };
    white.clamp(least, MAX_RADIANCE)
}
