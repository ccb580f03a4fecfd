//! The rasterizer's picture, made with rays.
//!
//! A ray goes straight on through translucent surfaces, which are thus blended front to back with
//! no noise. The path's weight is the share of the pixel that is still uncovered.

use lanepipe_shading::{Rgba, ShadeMode, coverage, lit, shade};

use super::{Arrival, Integrator, Outcome};
use crate::Ray;
use crate::render::{Job, Path, Segment};

/// Less than this is lost in rounding beside the layers in front.
const LEAST_UNCOVERED: f32 = f32::EPSILON / 4.0;

/// The integrator of [`Mode::Primary`](crate::render::Mode::Primary).
pub struct Primary;

impl Integrator for Primary {
    #[inline(always)]
    fn bounce(job: &Job, arrival: &Arrival) -> Outcome {
        let (scene, view) = (&job.scene, &job.view);
        let Arrival { ray, path, hit, .. } = *arrival;
        let is_lit = job.shade == ShadeMode::Lit;
        let go_on = |ray: Ray, path: Path| {
            if path.weight.x > LEAST_UNCOVERED { Segment { ray, path } } else { Segment::NONE }
        };
        if !hit.is_hit() && path.passed == Path::ALL_BLENDED {
            let beyond = Ray { tmin: ray.tmin.next_up(), tmax: f32::INFINITY, ..ray };
            let next = go_on(beyond, Path { passed: Path::NONE, ..path });
            return Outcome { light: Rgba::default(), shadow: Segment::NONE, next };
        }
        if !hit.is_hit() {
            return Outcome::end(if is_lit { arrival.background(job) } else { Rgba::default() });
        }
        let at = job.image_position(arrival.pixel, arrival.sample);
        let point = scene.point(hit.id, view.barycentrics(at.x, at.y, scene.corners(hit.id)));
        if !is_lit {
            return Outcome::end(Rgba::opaque(shade(job.shade, scene, view, hit.id, &point).rgb));
        }

        let surface = scene.surface(hit.id, &point);
        // The film keeps radiance, and is exposed when it is developed.
        let mut unexposed = *scene;
        unexposed.lights.exposure = 1.0;
        let radiance = lit(&unexposed, &surface, view);
        let uncovered = path.weight.x;
        if !scene.with_material(hit.id, |material| material.blends()) {
            return Outcome::end(Rgba::opaque(radiance) * uncovered);
        }

        // The ray goes on from exactly here, to find what lies right under a decal. If that is
        // translucent too, it is mostly this surface again, across an edge, and must not count twice.
        // Then the ray looks once more at just this distance, for something solid.
        if arrival.bounce > 0 && hit.t == ray.tmin {
            let next =
                go_on(Ray { tmax: hit.t, ..ray }, Path { passed: Path::ALL_BLENDED, ..path });
            return Outcome { light: Rgba::default(), shadow: Segment::NONE, next };
        }
        let layer = Rgba::new(radiance * surface.alpha, coverage(&surface));
        let path = Path { weight: path.weight * (1.0 - layer.alpha), passed: hit.id, ..path };
        Outcome {
            light: layer * uncovered,
            shadow: Segment::NONE,
            next: go_on(Ray { tmin: hit.t, ..ray }, path),
        }
    }
}
