//! Ambient occlusion: the share of short, cosine-weighted rays from a hit that get away.

use glam::Vec3;
use lanepipe_shading::Rgba;
use lanepipe_shading::math::Frame;
use lanepipe_shading::sampling::cosine_hemisphere;

use super::spawn::Spawn;
use super::{Arrival, Integrator, Outcome, Randoms};
use crate::render::{Job, Path, Segment};

/// The integrator of [`Mode::AmbientOcclusion`](crate::render::Mode::AmbientOcclusion).
pub struct AmbientOcclusion;

impl Integrator for AmbientOcclusion {
    #[inline(always)]
    fn bounce(job: &Job, arrival: &Arrival) -> Outcome {
        if !arrival.hit.is_hit() {
            return Outcome::end(Rgba::default());
        }
        let (point, randoms) = (arrival.point(&job.scene), arrival.randoms(job));
        let to_viewer = if point.face_normal.dot(arrival.ray.direction) > 0.0 { -1.0 } else { 1.0 };
        let (normal, face_normal) = (point.normal * to_viewer, point.face_normal * to_viewer);

        let drawn =
            Frame::about(normal).to_world(cosine_hemisphere(randoms.point(Randoms::SHADOW)));
        // A smooth normal sends some rays into their own triangle, which would darken each facet.
        let height = drawn.dot(face_normal);
        let direction = if height < 0.0 { drawn - face_normal * (2.0 * height) } else { drawn };

        let path = Path { dice: randoms.bits(Randoms::SHADOW), ..arrival.path };
        let mut shadow =
            Spawn::new(job, arrival, &point).segment(&job.scene, (direction, None), path);
        shadow.ray.tmax = job.occlusion_distance;
        Outcome { light: Rgba::opaque(Vec3::ZERO), shadow, next: Segment::NONE }
    }
}
