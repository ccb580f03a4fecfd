//! The loops around the widened integrators, for one width.

use lanepipe_raytrace_kernels::render::film::Developer;
use lanepipe_raytrace_kernels::render::{Job, Mode};
use lanepipe_shading::Rgba;

use super::lanes::prelude::*;
use super::lanes::{UVec2, Vec3, chunks, compiled_with, map_rows};
use super::shading;
use super::widened::{self, AmbientOcclusion, Arrival, Integrator, PathTracer, Primary, Segment};
use crate::render::cpu::wave::{Segments, Slot, Wave};

/// The camera's rays.
pub fn start(job: &Job, slots: &[Slot], segments: &mut Segments) {
    compiled_with(
        *job,
        #[inline(always)]
        move |job: &widened::Job| {
            for (rows, len) in chunks(bytemuck::cast_slice(slots)) {
                let [x, y, sample, number]: [Uint; 4] = Words::from_rows(&rows);
                push(segments, job.camera_segment(UVec2::new(x, y), sample, number), len);
            }
        },
    )
}

pub fn bounce(job: &Job, wave: &mut Wave, bounce: u32) {
    wave.sort(job, bounce);
    match job.mode {
        Mode::Primary => bounce_with::<Primary, false>(job, wave, bounce),
        Mode::AmbientOcclusion => bounce_with::<AmbientOcclusion, false>(job, wave, bounce),
        _ if job.scene.is_plain() => bounce_with::<PathTracer, true>(job, wave, bounce),
        _ => bounce_with::<PathTracer, false>(job, wave, bounce),
    }
}

#[inline(never)]
fn bounce_with<I: Integrator, const IS_PLAIN: bool>(job: &Job, wave: &mut Wave, bounce: u32) {
    let Wave { slots, lights, current, hits, order, shadows, next, .. } = wave;
    compiled_with(
        *job,
        #[inline(always)]
        move |job: &widened::Job| {
            assert!(!IS_PLAIN || job.scene.is_plain());
            for (places, len) in chunks(order) {
                let (ray, hit) =
                    (Words::gather_at(current.rays(), &places), Words::gather_at(hits, &places));
                let path = widened::Path::gather_at(current.paths(), &places);
                let [x, y, sample, _]: [Uint; 4] =
                    Words::gather(bytemuck::cast_slice(slots), path.slot);
                let pixel = UVec2::new(x, y);
                let outcome = I::bounce(job, &Arrival { pixel, sample, bounce, ray, path, hit });
                add(lights, path.slot, outcome.light, len);
                push(shadows, outcome.shadow, len);
                push(next, outcome.next, len);
            }
        },
    )
}

/// Adds the first `len` lanes' light to their slots.
#[inline(always)]
fn add(lights: &mut [Rgba], slots: Uint, light: shading::Rgba, len: usize) {
    if !(light.rgb.equals(Vec3::ZERO) & light.alpha.equals(0.0)).all() {
        for (slot, gain) in slots.lanes().into_iter().zip(light.to_rows()).take(len) {
            lights[slot as usize] = lights[slot as usize] + gain;
        }
    }
}

/// Keeps those of the first `len` lanes that carry light.
#[inline(always)]
fn push(segments: &mut Segments, segment: Segment, len: usize) {
    let kept = (segment.carries_light() & Uint::LANE.below(len as u32)).ballot();
    if kept != 0 {
        let (rays, paths) = (segment.ray.to_rows(), segment.path.to_rows());
        segments.extend(kept, rays, paths);
    }
}

pub fn develop(developer: &Developer, sums: &[Rgba], pixels: &mut [u32]) {
    compiled_with(
        *developer,
        #[inline(always)]
        |developer: &widened::Developer| {
            map_rows(
                sums,
                pixels,
                #[inline(always)]
                |sum| developer.develop(sum),
            )
        },
    )
}
