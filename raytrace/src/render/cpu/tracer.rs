//! Takes a [`Wave`] from the camera through its bounces.

use std::cell::{Cell, RefCell};
use std::ops::Range;

use glam::UVec2;
use lanepipe_lanes::at_width;
use lanepipe_raytrace_kernels::render::filter::{ALL_CHANNELS, Filter};
use lanepipe_raytrace_kernels::render::integrator::{
    AmbientOcclusion, Arrival, Ground, PathTracer, Primary, heat_of,
};
use lanepipe_raytrace_kernels::render::{Integrator, Job, Mode};
use lanepipe_shading::Rgba;

use super::wave::{Segments, Slot, Wave};
use super::x8;
#[cfg(target_arch = "x86_64")]
use super::x16;
use crate::{Answer, CpuBvh, Hit, HitFilter, Opaque, Steps};

thread_local! {
    static WAVE: RefCell<Wave> = RefCell::default();
}

pub struct Tracer<'a> {
    bvh: &'a CpuBvh,
    job: &'a Job<'a>,
    wave: &'a mut Wave,
}

impl Tracer<'_> {
    /// Lends `work` a tracer with the camera's rays for these samples of these pixels.
    pub fn with<R>(
        bvh: &CpuBvh,
        job: &Job,
        pixels: Range<u32>,
        samples: Range<u32>,
        work: impl FnOnce(&mut Tracer) -> R,
    ) -> R {
        WAVE.with_borrow_mut(|wave| {
            let Wave { slots, current, .. } = wave;
            slots.clear();
            for pixel in pixels.map(|index| UVec2::new(index % job.view.width, index / job.view.width)) {
                let numbers = slots.len() as u32..;
                slots.extend(samples.clone().zip(numbers).map(|(sample, number)| Slot { pixel, sample, number }));
            }
            current.reset(slots.len());
            at_width!(
                wide::start(job, slots, current),
                else slots.iter().for_each(|it| current.push(job.camera_segment(it.pixel, it.sample, it.number)))
            );
            work(&mut Tracer { bvh, job, wave })
        })
    }

    /// The light of each slot.
    pub fn follow(&mut self) -> &[Rgba] {
        let (job, count) = (self.job, self.wave.slots.len());
        self.wave.lights.clear();
        if job.mode == Mode::Steps {
            let mut steps = vec![Steps::default(); count];
            self.bvh.query(self.wave.current.rays(), &mut steps, &Opaque);
            self.wave.lights.extend(steps.into_iter().map(heat_of));
            return &self.wave.lights;
        }
        self.wave.lights.resize(count, Rgba::default());
        for bounce in 0..=job.last_bounce() {
            self.trace();
            let wave = &mut *self.wave;
            wave.shadows.reset(count);
            wave.next.reset(count);
            at_width!(
                wide::bounce(job, wave, bounce),
                else match job.mode {
                    Mode::Primary => bounce_each::<Primary>(job, wave, bounce),
                    Mode::AmbientOcclusion => bounce_each::<AmbientOcclusion>(job, wave, bounce),
                    _ => bounce_each::<PathTracer>(job, wave, bounce),
                }
            );
            if job.has_ground && bounce == 0 {
                bounce_each::<Ground>(job, wave, bounce);
            }
            self.connect();
            let Wave { current, next, .. } = self.wave;
            if next.rays().is_empty() {
                break;
            }
            std::mem::swap(current, next);
        }
        &self.wave.lights
    }

    /// What the current rays hit.
    pub fn trace(&mut self) -> &[Hit] {
        let Wave { current, hits, .. } = self.wave;
        hits.resize(current.rays().len(), Hit::MISS);
        query(self.bvh, self.job, current, hits);
        hits
    }

    /// Adds the light of the shadow rays that get through.
    fn connect(&mut self) {
        let Wave { shadows, lights, .. } = self.wave;
        let mut blocked = vec![0; shadows.rays().len()];
        if self.job.tints_shadows() {
            let (mut hits, tints) =
                (blocked.clone(), Cell::from_mut(&mut blocked[..]).as_slice_of_cells());
            self.bvh.query(
                shadows.rays(),
                &mut hits,
                &Tinting { filter: shadows.filter(self.job), tints },
            );
        } else {
            query(self.bvh, self.job, shadows, &mut blocked);
            blocked.iter_mut().for_each(|is_hit| *is_hit *= ALL_CHANNELS);
        }
        for (path, blocked) in shadows.paths().iter().zip(blocked) {
            let light = &mut lights[path.slot as usize];
            *light = *light + path.arriving(blocked);
        }
    }
}

/// One bounce with no SIMD.
fn bounce_each<I: Integrator>(job: &Job, wave: &mut Wave, bounce: u32) {
    let Wave { slots, lights, current, hits, shadows, next, .. } = wave;
    for ((&ray, &path), &hit) in current.rays().iter().zip(current.paths()).zip(&*hits) {
        let (Slot { pixel, sample, .. }, light) =
            (slots[path.slot as usize], &mut lights[path.slot as usize]);
        let outcome = I::bounce(job, &Arrival { pixel, sample, bounce, ray, path, hit });
        *light = *light + outcome.light;
        shadows.push(outcome.shadow);
        next.push(outcome.next);
    }
}

fn query<A: Answer>(bvh: &CpuBvh, job: &Job, segments: &Segments, answers: &mut [A]) {
    if job.filters_hits {
        bvh.query(segments.rays(), answers, &segments.filter(job));
    } else {
        bvh.query(segments.rays(), answers, &Opaque);
    }
}

/// Gathers the channels of each shadow ray that are stopped.
struct Tinting<'a> {
    filter: Filter<'a>,
    tints: &'a [Cell<u32>],
}

impl HitFilter for Tinting<'_> {
    fn accept(&self, ray: u32, triangle: u32, u: f32, v: f32) -> bool {
        let tint = &self.tints[ray as usize];
        tint.set(tint.get() | self.filter.blocked_channels(ray, triangle, u, v, true));
        tint.get() == ALL_CHANNELS
    }
}
