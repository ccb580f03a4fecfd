//! Pictures on the CPU: a thread takes a run of pixels, and follows their paths bounce by bounce.

use std::cell::Cell;
use std::ops::Range;

use glam::UVec2;
use lanepipe_device::{Error, Result, profile};
use lanepipe_intrinsics::ReadOnly;
use lanepipe_raytrace_kernels::render::film::{Developer, expose};
use lanepipe_raytrace_kernels::render::filter::{ALL_CHANNELS, Filter};
use lanepipe_raytrace_kernels::render::integrator::{
    AmbientOcclusion, Arrival, Ground, PathTracer, Primary, heat_of,
};
use lanepipe_raytrace_kernels::render::{Integrator, Job, Mode, Path, Segment};
use lanepipe_scenes::memory::fallibly;
use lanepipe_shading::Rgba;
use rayon::prelude::*;

use crate::{Answer, CpuBvh, Hit, HitFilter, Opaque, Ray, Steps};

/// The pixels that a thread takes at a time.
const RUN: usize = 512;

#[derive(Default)]
pub(super) struct CpuRenderer {
    film: Vec<Rgba>,
}

impl CpuRenderer {
    pub fn clear(&mut self, pixels: usize) -> Result<()> {
        self.film.clear();
        let refused = |_| Error::Invalid(format!("there is no memory for {pixels} pixels"));
        fallibly(|| self.film.try_reserve_exact(pixels)).map_err(refused)?;
        self.film.resize(pixels, Rgba::default());
        Ok(())
    }

    pub fn add_samples(&mut self, bvh: &CpuBvh, job: &Job, samples: Range<u32>) {
        profile::stage("render");
        let sample_run = match job.mode {
            Mode::Primary => Tracer::follow::<Primary>,
            Mode::AmbientOcclusion => Tracer::follow::<AmbientOcclusion>,
            Mode::Path => Tracer::follow::<PathTracer>,
            _ => Tracer::heat,
        };
        // Rayon would otherwise leave a thread alone with a long stretch of costly pixels.
        let runs = self.film.par_chunks_mut(RUN).with_max_len(2).enumerate();
        runs.for_each(|(run, sums)| {
            let pixels = pixels_of(job, run, sums.len());
            for sample in samples.clone() {
                let lights = sample_run(&Tracer { bvh }, job, &pixels, sample);
                sums.iter_mut().zip(lights).for_each(|(sum, light)| *sum = expose(*sum, light));
            }
        });
    }

    pub fn film(&self) -> &[Rgba] {
        &self.film
    }

    pub fn develop(&self, developer: &Developer) -> Vec<u32> {
        profile::stage("develop");
        self.film.par_iter().with_min_len(RUN).map(|&sum| developer.develop(sum)).collect()
    }

    pub fn primary_hits(&self, bvh: &CpuBvh, job: &Job) -> Vec<Hit> {
        let runs = self.film.par_chunks(RUN).enumerate();
        runs.flat_map_iter(|(run, sums)| {
            Tracer { bvh }.trace(job, &Wave::from_camera(job, &pixels_of(job, run, sums.len()), 0))
        })
        .collect()
    }
}

fn pixels_of(job: &Job, run: usize, count: usize) -> Vec<UVec2> {
    let (first, width) = ((run * RUN) as u32, job.view.width);
    (first..first + count as u32).map(|index| UVec2::new(index % width, index / width)).collect()
}

/// Rays that are traced together.
#[derive(Default)]
struct Wave {
    rays: Vec<Ray>,
    paths: Vec<Path>,
    /// The place of each one's pixel in the run.
    places: Vec<usize>,
}

impl Wave {
    fn from_camera(job: &Job, pixels: &[UVec2], sample: u32) -> Self {
        let mut wave = Self::default();
        for (place, &pixel) in pixels.iter().enumerate() {
            wave.push(place, job.camera_segment(pixel, sample, 0));
        }
        wave
    }

    fn push(&mut self, place: usize, segment: Segment) {
        if segment.carries_light() {
            self.rays.push(segment.ray);
            self.paths.push(segment.path);
            self.places.push(place);
        }
    }

    fn filter<'a>(&'a self, job: &Job<'a>) -> Filter<'a> {
        let (rays, paths) = (ReadOnly::from_slice(&self.rays), ReadOnly::from_slice(&self.paths));
        Filter { scene: job.scene, rays, paths, cull: job.cull }
    }

    fn drain(&mut self) -> impl Iterator<Item = ((Ray, Path), usize)> {
        self.rays.drain(..).zip(self.paths.drain(..)).zip(self.places.drain(..))
    }
}

struct Tracer<'a> {
    bvh: &'a CpuBvh,
}

impl Tracer<'_> {
    /// One sample of each pixel.
    fn follow<I: Integrator>(&self, job: &Job, pixels: &[UVec2], sample: u32) -> Vec<Rgba> {
        let mut lights = vec![Rgba::default(); pixels.len()];
        let mut wave = Wave::from_camera(job, pixels, sample);
        let (mut next, mut shadows) = (Wave::default(), Wave::default());
        for bounce in 0..=job.last_bounce() {
            let hits = self.trace(job, &wave);
            for (((ray, path), place), hit) in wave.drain().zip(hits) {
                let pixel = pixels[place];
                let arrival = Arrival { pixel, sample, bounce, ray, path, hit };
                let outcome = I::bounce(job, &arrival);
                lights[place] = lights[place] + outcome.light;
                shadows.push(place, outcome.shadow);
                next.push(place, outcome.next);
                if job.has_ground && bounce == 0 {
                    let ground = Ground::bounce(job, &arrival);
                    lights[place] = lights[place] + ground.light;
                    shadows.push(place, ground.shadow);
                }
            }
            let blocked = self.blocked_channels(job, &shadows);
            for (((_, path), place), blocked) in shadows.drain().zip(blocked) {
                lights[place] = lights[place] + path.arriving(blocked);
            }
            if next.rays.is_empty() {
                break;
            }
            std::mem::swap(&mut wave, &mut next);
        }
        lights
    }

    fn heat(&self, job: &Job, pixels: &[UVec2], sample: u32) -> Vec<Rgba> {
        let mut steps = vec![Steps::default(); pixels.len()];
        self.bvh.query(&Wave::from_camera(job, pixels, sample).rays, &mut steps, &Opaque);
        steps.into_iter().map(heat_of).collect()
    }

    fn blocked_channels(&self, job: &Job, shadows: &Wave) -> Vec<u32> {
        if !job.tints_shadows() {
            let hits = self.trace::<u32>(job, shadows);
            return hits.into_iter().map(|is_hit| is_hit * ALL_CHANNELS).collect();
        }
        let (mut hits, mut blocked) =
            (vec![0_u32; shadows.rays.len()], vec![0; shadows.rays.len()]);
        let tints = Cell::from_mut(&mut blocked[..]).as_slice_of_cells();
        self.bvh.query(&shadows.rays, &mut hits, &Tinting { filter: shadows.filter(job), tints });
        blocked
    }

    fn trace<A: Answer>(&self, job: &Job, wave: &Wave) -> Vec<A> {
        let mut answers = vec![A::zeroed(); wave.rays.len()];
        if job.filters_hits {
            self.bvh.query(&wave.rays, &mut answers, &wave.filter(job));
        } else {
            self.bvh.query(&wave.rays, &mut answers, &Opaque);
        }
        answers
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
