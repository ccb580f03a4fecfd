//! Path tracing, with next-event estimation and Russian roulette.
//!
//! Light reaches a path in two ways: a shadow ray is aimed at it, or a scattered ray happens on it.
//! Multiple importance sampling (Veach, 1997) weighs each by how likely it was, so that small lamps
//! and sharp reflections both converge.
//!
//! Once a path has scattered, both kinds of ray go straight through thin glass. That is no bounce,
//! and leaves their densities as they were.

use glam::Vec3;
use lanepipe_shading::math::{BELOW_ONE, Varying, max_component, min, normalize, varying};
use lanepipe_shading::sampling::{mis_weight, unit_float};
use lanepipe_shading::{Bsdf, LightSampler, Rgba};

use super::spawn::Spawn;
use super::{Arrival, Integrator, Outcome, Randoms};
use crate::Ray;
use crate::render::{Job, Path, Segment};

/// The first bounces carry most of the light, and are spared the roulette.
const FIRST_ROULETTE: u16 = 2;
/// Paths that are fainter than this are thinned out. It is a little below 1 / 1.5^2, the weight of
/// a path inside glass, which comes back in full when it leaves.
const ROULETTE_WEIGHT: f32 = 0.4;

/// The integrator of [`Mode::Path`](crate::render::Mode::Path).
pub struct PathTracer;

impl Integrator for PathTracer {
    #[inline(always)]
    fn bounce(job: &Job, arrival: &Arrival) -> Outcome {
        let scene = &job.scene;
        let Arrival { ray, mut path, hit, .. } = *arrival;
        let is_from_camera = path.scatterings == 0;
        let lights = LightSampler::new(scene, &job.view);
        let direction = normalize(ray.direction);
        let happened_on = |path: &Path, radiance: Vec3, light_pdf: f32| {
            let light = path.weight * radiance * mis_weight(path.pdf, light_pdf);
            Rgba::new(clamped(job, light, path.scatterings), 0.0)
        };

        if !hit.is_hit() {
            if is_from_camera {
                return Outcome::end(arrival.background(job));
            }
            if path.flags & Path::SEES_BACKDROP != 0 {
                return Outcome::end(backdrop_through_glass(job, path.weight));
            }
            let (radiance, light_pdf) = lights.distant(direction);
            return Outcome::end(happened_on(&path, radiance, light_pdf));
        }

        let point = arrival.point(scene);
        let surface = scene.surface(hit.id, &point);
        // Glass that rays pass straight through has no inside.
        if let Some(kept) = surface
            .transmittance(direction, hit.t)
            .filter(|_| !is_from_camera && surface.straight_share() == 0.0)
        {
            path.weight *= kept;
        }
        let emitted = surface.emitted(-direction);
        let light = if is_from_camera {
            Rgba::opaque(emitted)
        } else if emitted != Vec3::ZERO {
            happened_on(&path, emitted, lights.emitter_pdf(hit.id, &point, direction, hit.t))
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
        let is_inside =
            surface.solid && surface.transmission > 0.0 && point.face_normal.dot(direction) > 0.0;
        if path.scatterings == job.max_scatterings {
            // A glass wall can guide a path for a hundred bounces, and would else be black.
            let is_guided = is_inside
                && !is_from_camera
                && path.flags & Path::SEES_BACKDROP != 0
                && pass_chance == 0.0;
            let light = if is_guided {
                light + backdrop_through_glass(job, path.weight * (surface.ior * surface.ior))
            } else {
                light
            };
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
            is_inside,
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
    /// Whether it has come through solid glass.
    is_inside: Varying<bool>,
}

impl Vertex {
    /// The backdrop takes the place of distant light for as long as a path goes through glass, or is
    /// reflected inside it.
    #[inline(always)]
    fn flags_towards(&self, direction: Vec3) -> Varying<u16> {
        if self.is_inside || direction.dot(self.spawn.horizon()) < 0.0 {
            self.path.flags
        } else {
            varying(0)
        }
    }

    /// Next-event estimation: a shadow ray to a point on a light.
    #[inline(always)]
    fn aim_at_light(&self, job: &Job, lights: &LightSampler, choice: f32) -> Segment {
        let u = self.randoms.point(Randoms::SHADOW);
        let Some(light) = lights.sample(self.spawn.position, choice, u) else {
            return Segment::NONE;
        };
        if light.end.is_none() && light.pdf.is_some() && self.flags_towards(light.direction) != 0 {
            return Segment::NONE;
        }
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
        let path = Path {
            weight: weight / survival,
            pdf,
            dice,
            flags: self.flags_towards(direction),
            ..self.path
        };
        self.spawn.segment(&job.scene, (direction, None), path)
    }
}

/// Alpha has no colour. So what every channel lets through is taken from alpha, and only the tint is light.
#[inline(always)]
fn backdrop_through_glass(job: &Job, weight: Vec3) -> Rgba {
    let clear = min(min(weight.x, weight.y), weight.z);
    Rgba::new((weight - clear) * job.backdrop, -clear)
}

/// `light` that has been scattered `times`, dimmed to the job's clamp if it is indirect.
#[inline(always)]
fn clamped(job: &Job, light: Vec3, times: Varying<u16>) -> Vec3 {
    let peak = max_component(light);
    if times > 1 && peak > job.clamp { light * (job.clamp / peak) } else { light }
}
