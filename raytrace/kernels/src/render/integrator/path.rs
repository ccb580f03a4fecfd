//! Path tracing, with next-event estimation and Russian roulette.
//!
//! Light reaches a path in two ways: a shadow ray is aimed at it, or a scattered ray happens on it.
//! Multiple importance sampling (Veach, 1997) weighs each by how likely it was, so that small lamps
//! and sharp reflections both converge.

use glam::Vec3;
use lanepipe_shading::math::{max_component, min, normalize};
use lanepipe_shading::sampling::{mis_weight, unit_float};
use lanepipe_shading::{Bsdf, LightSampler, Rgba};

use super::{Arrival, Departure, Integrator, Outcome, Randoms};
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
        let Arrival { path, hit, bounce, .. } = *arrival;
        let lights = LightSampler::new(scene, &job.view);
        let direction = normalize(arrival.ray.direction);
        let happened_on = |radiance: Vec3, light_pdf: f32| {
            let light = path.weight * radiance * mis_weight(path.pdf, light_pdf);
            Rgba::new(clamped(job, light, bounce), 0.0)
        };

        if !hit.is_hit() {
            if bounce == 0 {
                return Outcome::end(arrival.background(scene));
            }
            let (radiance, light_pdf) = lights.distant(direction);
            return Outcome::end(happened_on(radiance, light_pdf));
        }

        let point = arrival.point(scene);
        let surface = scene.surface(hit.id, &point);
        let emitted = surface.emitted(-direction);
        let light = if bounce == 0 {
            Rgba::opaque(emitted)
        } else if emitted != Vec3::ZERO {
            happened_on(emitted, lights.emitter_pdf(hit.id, &point, direction, hit.t))
        } else {
            Rgba::default()
        };
        if bounce == job.last_bounce {
            return Outcome::end(light);
        }

        let vertex = Vertex {
            bsdf: Bsdf::new(&surface, -direction),
            departure: Departure::new(scene, hit.id, &point),
            randoms: arrival.randoms(job),
            path,
            bounce,
        };
        let choices = vertex.randoms.point(Randoms::CHOICES);
        let shadow = vertex.aim_at_light(job, &lights, choices.x);
        Outcome { light, shadow, next: vertex.scatter(choices.y) }
    }
}

/// A path on a surface.
struct Vertex {
    bsdf: Bsdf,
    departure: Departure,
    randoms: Randoms,
    path: Path,
    bounce: u32,
}

impl Vertex {
    /// Next-event estimation: a shadow ray to a point on a light.
    #[inline(always)]
    fn aim_at_light(&self, job: &Job, lights: &LightSampler, choice: f32) -> Option<Segment> {
        let u = self.randoms.point(Randoms::SHADOW);
        let light = lights.sample(self.departure.position, choice, u)?;
        let scattering = self.bsdf.evaluate(light.direction);
        let share = light.pdf.map_or(1.0, |pdf| mis_weight(pdf, scattering.pdf));
        let weight = self.path.weight * scattering.value * light.weighted_radiance * share;

        let mut ray = self.departure.ray(light.direction);
        if let Some(end) = light.end {
            ray = Ray { direction: end - ray.origin, tmax: 1.0, ..ray };
        }
        let path = Path {
            weight: clamped(job, weight, self.bounce + 1),
            dice: self.randoms.bits(Randoms::SHADOW),
            ..self.path
        };
        (max_component(weight) > 0.0).then_some(Segment { ray, path })
    }

    /// The path's next ray, unless the surface or the roulette absorbs it.
    #[inline(always)]
    fn scatter(&self, choice: f32) -> Option<Segment> {
        let (direction, scattering) =
            self.bsdf.sample(choice, self.randoms.point(Randoms::NEXT))?;
        let weight = self.path.weight * scattering.value / scattering.pdf;
        let strength = max_component(weight);
        let survival =
            if self.bounce < FIRST_ROULETTE { 1.0 } else { min(strength / ROULETTE_WEIGHT, 1.0) };
        let survives = strength > 0.0 && unit_float(self.randoms.bits(Randoms::CHOICES)) < survival;
        let path = Path {
            weight: weight / survival,
            pdf: scattering.pdf,
            dice: self.randoms.bits(Randoms::NEXT),
            ..self.path
        };
        survives.then_some(Segment { ray: self.departure.ray(direction), path })
    }
}

/// `light` that has been scattered `times`, dimmed to the job's clamp if it is indirect.
#[inline(always)]
fn clamped(job: &Job, light: Vec3, times: u32) -> Vec3 {
    let peak = max_component(light);
    if times > 1 && peak > job.clamp { light * (job.clamp / peak) } else { light }
}
