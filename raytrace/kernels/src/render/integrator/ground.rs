//! A shadow catcher: an unseen floor under the model, which shows only the model's shadow.
//!
//! It runs beside another integrator, on the camera rays that miss. Such a ray darkens its sample, and
//! sends a shadow ray from the floor that undoes this if it gets through. The shadow ray's direction is
//! drawn in proportion to the light from there (resampled importance sampling: Talbot and others,
//! 2005). So the mean is the share of the light that is blocked, and an open floor has no noise.

use core::f32::consts::FRAC_1_PI;

use glam::{Vec2, Vec3};
use lanepipe_shading::math::{BELOW_ONE, length, max, min, saturate};
use lanepipe_shading::sampling::{cosine_hemisphere, mis_weight, unit_float};
use lanepipe_shading::{LightSampler, Rgba, luminance};

use super::{Arrival, Integrator, Outcome, Randoms};
use crate::Ray;
use crate::render::{Job, Path, Segment};

/// The directions to choose from. Half go to lights, and half all around.
const CANDIDATES: u32 = 16;
/// Lamps alone would cast a hard, black shadow. With no sky, this share of the rays stands in for one.
const AMBIENT: f32 = 0.7;
/// The shadow fades out between these distances from the model's axis, in radii of its bounds.
const FADE: (f32, f32) = (0.6, 1.8);

/// The integrator of the floor, which lies at the model's lowest point.
pub struct Ground;

impl Integrator for Ground {
    #[inline(always)]
    fn bounce(job: &Job, arrival: &Arrival) -> Outcome {
        let (Arrival { ray, hit, .. }, [low, high]) = (*arrival, job.scene.bounds);
        let position =
            (ray.origin + ray.direction * ((low.y - ray.origin.y) / ray.direction.y)).with_y(low.y);
        let distance =
            length((position - 0.5 * (low + high)).with_y(0.0)) / (0.5 * length(high - low));
        let near = saturate((FADE.1 - distance) / (FADE.1 - FADE.0));
        if hit.is_hit() || ray.origin.y <= low.y || ray.direction.y >= 0.0 || near == 0.0 {
            return Outcome::end(Rgba::default());
        }

        let (randoms, strength) = (arrival.randoms(job), near * near * (3.0 - 2.0 * near));
        let (weight, flags, light) = if job.shows_environment {
            let shaded = arrival.background(job).rgb * strength;
            (shaded, 0, Rgba::new(-shaded, 0.0))
        } else {
            (Vec3::splat(strength), Path::CLEARS, Rgba::new(Vec3::ZERO, strength))
        };
        let path = Path {
            weight,
            flags,
            dice: randoms.bits(Randoms::SHADOW),
            scatterings: 1,
            ..arrival.path
        };
        let shadow = Segment { ray: towards_light(job, position, &randoms), path };
        Outcome { light, shadow, next: Segment::NONE }
    }
}

/// With no light at all, it is an occlusion ray.
#[inline(always)]
fn towards_light(job: &Job, position: Vec3, randoms: &Randoms) -> Ray {
    const GOLDEN: Vec2 = Vec2::new(0.754_877_7, 0.569_840_3);
    let (lights, start) =
        (LightSampler::new(&job.scene, &job.view), randoms.point(Randoms::SHADOW));
    let upwards =
        |u: Vec2| Vec3::new(cosine_hemisphere(u).x, cosine_hemisphere(u).z, cosine_hemisphere(u).y);
    let occlusion_ray = Ray::new(position, upwards(start));
    let (mut chosen, mut total, mut has_sky) = (occlusion_ray, 0.0, false);
    let (mut choice, jitter) =
        (randoms.point(Randoms::CHOICES).x, unit_float(randoms.bits(Randoms::NEXT)));
    for candidate in 0..CANDIDATES {
        let u = (start + GOLDEN * candidate as f32).map(|it| it - it as u32 as f32);
        let (ray, weight) = if candidate < CANDIDATES / 2 {
            let kind = min((candidate as f32 + jitter) / (CANDIDATES / 2) as f32, BELOW_ONE);
            let Some(light) = lights.sample(position, kind, u) else { continue };
            let cos = max(light.direction.y, 0.0);
            let is_distant = light.end.is_none();
            let share = light
                .pdf
                .filter(|_| is_distant)
                .map_or(1.0, |pdf| mis_weight(pdf, cos * FRAC_1_PI));
            let to_end = |end: Vec3| Ray { tmax: 1.0, ..Ray::new(position, end - position) };
            (
                light.end.map_or(Ray::new(position, light.direction), to_end),
                luminance(light.weighted_radiance) * cos * share,
            )
        } else {
            let (radiance, pdf) = lights.distant(upwards(u));
            has_sky |= radiance != Vec3::ZERO;
            (
                Ray::new(position, upwards(u)),
                luminance(radiance) / FRAC_1_PI * mis_weight(upwards(u).y * FRAC_1_PI, pdf),
            )
        };
        if weight > 0.0 {
            total += weight;
            let chance = weight / total;
            (chosen, choice) = if choice < chance {
                (ray, choice / chance)
            } else {
                (chosen, (choice - chance) / (1.0 - chance))
            };
            choice = min(choice, BELOW_ONE);
        }
    }
    if has_sky || randoms.point(Randoms::CHOICES).y >= AMBIENT { chosen } else { occlusion_ray }
}
