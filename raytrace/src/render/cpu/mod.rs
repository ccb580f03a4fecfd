//! Pictures on the CPU: a thread takes a run of pixels, and follows their paths bounce by bounce.

mod tracer;
mod wave;
// For rustfmt, which does not look into macros.
#[cfg(false)]
mod wide;

use std::ops::Range;

use lanepipe_device::{Error, Result, profile};
use lanepipe_lanes::at_width;
use lanepipe_raytrace_kernels::render::Job;
use lanepipe_raytrace_kernels::render::film::{Developer, expose};
use lanepipe_scenes::memory::fallibly;
use lanepipe_shading::Rgba;
use rayon::prelude::*;

use self::tracer::Tracer;
use crate::{CpuBvh, Hit};

lanepipe_lanes::for_each_width! {
    [crate::widened as widened, lanepipe_shading_wide as shading]
    pub mod wide;
}

/// The pixels that a thread takes at a time.
const RUN: usize = 512;
/// The samples of each that it follows together. Late bounces then still fill the lanes.
const SAMPLES_TOGETHER: u32 = 4;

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
        // Rayon would otherwise leave a thread alone with a long stretch of costly pixels.
        let runs = self.film.par_chunks_mut(RUN).with_max_len(2).enumerate();
        runs.for_each(|(run, sums)| {
            for first in samples.clone().step_by(SAMPLES_TOGETHER as usize) {
                let samples = first..samples.end.min(first + SAMPLES_TOGETHER);
                Tracer::with(bvh, job, pixels_of(run, sums.len()), samples.clone(), |tracer| {
                    for (sum, lights) in sums.iter_mut().zip(tracer.follow().chunks(samples.len()))
                    {
                        *sum = lights.iter().fold(*sum, |sum, &light| expose(sum, light));
                    }
                });
            }
        });
    }

    pub fn film(&self) -> &[Rgba] {
        &self.film
    }

    pub fn develop(&self, developer: &Developer) -> Vec<u32> {
        profile::stage("develop");
        let mut pixels = vec![0; self.film.len()];
        pixels.par_chunks_mut(RUN).zip(self.film.par_chunks(RUN)).for_each(|(pixels, sums)| {
            at_width!(
                wide::develop(developer, sums, pixels),
                else pixels.iter_mut().zip(sums).for_each(|(pixel, &sum)| *pixel = developer.develop(sum))
            )
        });
        pixels
    }

    pub fn primary_hits(&self, bvh: &CpuBvh, job: &Job) -> Vec<Hit> {
        let runs = self.film.par_chunks(RUN).enumerate();
        runs.flat_map_iter(|(run, sums)| {
            Tracer::with(bvh, job, pixels_of(run, sums.len()), 0..1, |tracer| {
                tracer.trace().to_vec()
            })
        })
        .collect()
    }
}

fn pixels_of(run: usize, count: usize) -> Range<u32> {
    (run * RUN) as u32..(run * RUN + count) as u32
}
