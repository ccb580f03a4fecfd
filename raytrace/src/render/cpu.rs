//! Pictures on the CPU: a thread takes a run of pixels, and follows each path to its end.

use std::ops::Range;

use glam::UVec2;
use lanepipe_device::{Error, Result, profile};
use lanepipe_raytrace_kernels::render::film::{Developer, expose};
use lanepipe_raytrace_kernels::render::integrator::{
    AmbientOcclusion, Arrival, PathTracer, Primary, heat_of,
};
use lanepipe_raytrace_kernels::render::{AlphaTest, Integrator, Job, Mode, Path, Segment};
use lanepipe_shading::{Rgba, SceneView};
use rayon::prelude::*;

use crate::{Answer, CpuBvh, Hit, HitFilter, Opaque};

/// The fewest pixels that a thread takes at a time.
const RUN: usize = 64;

pub(super) struct CpuRenderer {
    tracer: Tracer,
    film: Vec<Rgba>,
}

impl CpuRenderer {
    pub fn new(bvh: CpuBvh, tests_alpha: bool) -> Self {
        Self { tracer: Tracer { bvh, tests_alpha }, film: Vec::new() }
    }

    pub fn clear(&mut self, pixels: usize) -> Result<()> {
        self.film.clear();
        let refused = |_| Error::Invalid(format!("there is no memory for {pixels} pixels"));
        self.film.try_reserve_exact(pixels).map_err(refused)?;
        self.film.resize(pixels, Rgba::default());
        Ok(())
    }

    pub fn add_samples(&mut self, job: &Job, samples: Range<u32>) {
        profile::stage("render");
        let sample_of = match job.mode {
            Mode::Primary => Tracer::follow::<Primary>,
            Mode::AmbientOcclusion => Tracer::follow::<AmbientOcclusion>,
            Mode::Path => Tracer::follow::<PathTracer>,
            _ => Tracer::heat,
        };
        // Rayon would otherwise leave a thread alone with a long stretch of costly pixels.
        let runs = self.film.par_chunks_mut(RUN).with_max_len(16).enumerate();
        runs.for_each(|(run, sums)| {
            for (index, sum) in (run * RUN..).zip(sums) {
                let pixel = pixel_at(job, index);
                for sample in samples.clone() {
                    *sum = expose(*sum, sample_of(&self.tracer, job, pixel, sample));
                }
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

    pub fn primary_hits(&self, job: &Job) -> Vec<Hit> {
        let hit = |index| self.tracer.trace(job, &job.camera_segment(pixel_at(job, index), 0, 0));
        (0..self.film.len()).into_par_iter().with_min_len(RUN).map(hit).collect()
    }
}

fn pixel_at(job: &Job, index: usize) -> UVec2 {
    UVec2::new(index as u32 % job.view.width, index as u32 / job.view.width)
}

struct Tracer {
    bvh: CpuBvh,
    tests_alpha: bool,
}

impl Tracer {
    /// One sample of one pixel.
    fn follow<I: Integrator>(&self, job: &Job, pixel: UVec2, sample: u32) -> Rgba {
        let mut light = Rgba::default();
        let mut segment = job.camera_segment(pixel, sample, 0);
        for bounce in 0..=job.last_bounce {
            let (Segment { ray, path }, hit) = (segment, self.trace(job, &segment));
            let outcome = I::bounce(job, &Arrival { pixel, sample, bounce, ray, path, hit });
            light = light + outcome.light;
            if let Some(shadow) = outcome.shadow
                && self.trace::<u32>(job, &shadow) == 0
            {
                light = light + Rgba::new(shadow.path.weight, 0.0);
            }
            let Some(next) = outcome.next else { break };
            segment = next;
        }
        light
    }

    fn heat(&self, job: &Job, pixel: UVec2, sample: u32) -> Rgba {
        heat_of(self.bvh.query(&job.camera_segment(pixel, sample, 0).ray, 0, &Opaque))
    }

    fn trace<A: Answer>(&self, job: &Job, Segment { ray, path }: &Segment) -> A {
        if self.tests_alpha {
            self.bvh.query(ray, 0, &OneRay { scene: &job.scene, path })
        } else {
            self.bvh.query(ray, 0, &Opaque)
        }
    }
}

/// The alpha test of a single ray.
struct OneRay<'a> {
    scene: &'a SceneView<'a>,
    path: &'a Path,
}

impl HitFilter for OneRay<'_> {
    fn accept(&self, _: u32, triangle: u32, u: f32, v: f32) -> bool {
        AlphaTest::stops(self.scene, || *self.path, triangle, u, v)
    }
}
