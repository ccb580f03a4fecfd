//! Path tracing, with next-event estimation and Russian roulette.
//!
//! Light reaches a path in two ways: a shadow ray is aimed at it, or a scattered ray happens on it.
//! Multiple importance sampling (Veach, 1997) weighs each by how likely it was, so that small lamps
//! and sharp reflections both converge.
//!
//! Once a path has scattered, both kinds of ray go straight through thin glass. That is no bounce,
//! and leaves their densities as they were.

use glam::Vec3;
use lanepipe_shading::math::{BELOW_ONE, max_component, min, normalize};
use lanepipe_shading::sampling::{mis_weight, unit_float};
use lanepipe_shading::{Bsdf, LightSampler, Rgba};

use super::spawn::Spawn;
use super::{Arrival, Integrator, Outcome, Randoms};
use crate::Ray;
use crate::render::{Job, Path, Segment};

/// The first bounces carry most of the light, and are spared the roulette.
const FIRST_ROULETTE: u32 = 2;
/// Paths that are fainter than this are thinned out. It is a little below 1 / 1.5^2, the weight of
/// a path inside glass, which comes back in full when it leaves.
const ROULETTE_WEIGHT: f32 = 0.4;

/// The integrator of [`Mode::Path`](crate::render::Mode::Path).
pub struct PathTracer;

impl Integrator for PathTracer {
    #[inline(always)]
    fn bounce(job: &Job, arrival: &Arrival) -> Outcome {
        let scene = &job.scene;
        let Arrival { ray, path, hit, .. } = *arrival;
        let is_from_camera = path.scatterings == 0;
        let lights = LightSampler::new(scene, &job.view);
        let direction = normalize(ray.direction);
        let happened_on = |radiance: Vec3, light_pdf: f32| {
            let light = path.weight * radiance * mis_weight(path.pdf, light_pdf);
            Rgba::new(clamped(job, light, path.scatterings), 0.0)
        };

        if !hit.is_hit() {
            if is_from_camera {
                return Outcome::end(arrival.background(scene));
            }
            let (radiance, light_pdf) = lights.distant(direction);
            return Outcome::end(happened_on(radiance, light_pdf));
        }

        let point = arrival.point(scene);
        let surface = scene.surface(hit.id, &point);
        let emitted = surface.emitted(-direction);
        let light = if is_from_camera {
            Rgba::opaque(emitted)
        } else if emitted != Vec3::ZERO {
            happened_on(emitted, lights.emitter_pdf(hit.id, &point, direction, hit.t))
        } else {
            Rgba::default()
        };

        let straight_share = if is_from_camera { 0.0 } else { surface.straight_share() };
        let passed =
            if is_from_camera { Vec3::ZERO } else { surface.straight_transmittance(direction) };
        let pass = |chance: f32| Segment {
            ray: Ray { tmin: hit.t.next_up(), ..ray },
            path: Path { weight: path.weight * passed / chance, ..path },
        };
        let pass_chance = max_component(passed);
        if path.scatterings == job.max_scatterings {
            return Outcome { light, shadow: Segment::NONE, next: pass(1.0) };
        }

        let (spawn, randoms) = (Spawn::new(job, arrival, &point), arrival.randoms(job));
        let choices = randoms.point(Randoms::CHOICES);
        // Glass needs the directions below its triangle for the rays that cross it.
        let spawn = if surface.transmission > 0.0 { spawn } else { spawn.smoothed(scene, &point) };
        let vertex = Vertex {
            bsdf: Bsdf::above(&surface, -direction, spawn.horizon()).without_glass(straight_share),
            spawn,
            randoms,
            path,
            scatter_chance: 1.0 - pass_chance,
        };
        let shadow = vertex.aim_at_light(job, &lights, choices.x);
        let next = if choices.y < vertex.scatter_chance {
            vertex.scatter(job, min(choices.y / vertex.scatter_chance, BELOW_ONE))
        } else {
            pass(pass_chance)
        };
        Outcome { light, shadow, next }
    }
}

/// A path on a surface.
struct Vertex {
    bsdf: Bsdf,
    spawn: Spawn,
    randoms: Randoms,
    path: Path,
    /// The chance that it does not go straight on.
    scatter_chance: f32,
}

impl Vertex {
    /// Next-event estimation: a shadow ray to a point on a light.
    #[inline(always)]
    fn aim_at_light(&self, job: &Job, lights: &LightSampler, choice: f32) -> Segment {
        let u = self.randoms.point(Randoms::SHADOW);
        let Some(light) = lights.sample(self.spawn.position, choice, u) else {
            return Segment::NONE;
        };
        let scattering = self.bsdf.evaluate(light.direction);
        let share =
            light.pdf.map_or(1.0, |pdf| mis_weight(pdf, scattering.pdf * self.scatter_chance));
        let weight = self.path.weight * scattering.value * light.weighted_radiance * share;
        let path = Path {
            weight: clamped(job, weight, self.path.scatterings + 1),
            dice: self.randoms.bits(Randoms::SHADOW),
            ..self.path
        };
        self.spawn.segment(&job.scene, (light.direction, light.end), path)
    }

    /// The path's next ray, unless the surface or the roulette absorbs it.
    #[inline(always)]
    fn scatter(&self, job: &Job, choice: f32) -> Segment {
        let drawn = self.bsdf.sample(choice, self.randoms.point(Randoms::NEXT));
        let Some((direction, scattering)) = drawn else { return Segment::NONE };
        let pdf = scattering.pdf * self.scatter_chance;
        let weight = self.path.weight * scattering.value / pdf;
        let strength = max_component(weight);
        let is_spared = self.path.scatterings < FIRST_ROULETTE;
        let survival = if is_spared { 1.0 } else { min(strength / ROULETTE_WEIGHT, 1.0) };
        if unit_float(self.randoms.bits(Randoms::CHOICES)) >= survival {
            return Segment::NONE;
        }
        let dice = self.randoms.bits(Randoms::NEXT);
        let path = Path { weight: weight / survival, pdf, dice, ..self.path };
        self.spawn.segment(&job.scene, (direction, None), path)
    }
}

/// `light` that has been scattered `times`, dimmed to the job's clamp if it is indirect.
#[inline(always)]
fn clamped(job: &Job, light: Vec3, times: u32) -> Vec3 {
    let peak = max_component(light);
    if times > 1 && peak > job.clamp { light * (job.clamp / peak) } else { light }
}
