//! Pictures on cuda and the emulator: the host's side of the wavefront.

use std::ops::Range;

use lanepipe_device::{Buffer, Error, Gpu, Result, profile};
use lanepipe_intrinsics::{Kernel, Streaming};
use lanepipe_raytrace_kernels::render::film::Developer;
use lanepipe_raytrace_kernels::render::filter::{Filter, ShadowFilter};
use lanepipe_raytrace_kernels::render::wavefront::{
    Accumulate, Connect, Develop, Generate, Heat, Reader, Shade, Writer,
};
use lanepipe_raytrace_kernels::render::{self as kernels, Job, Mode, Path, Wave};

use lanepipe_shading::tables::form::{FLAT, INSTANCED};
use lanepipe_shading::{Rgba, View};

use super::Share;
use crate::{Coherence, GpuBvh, Hit, Ray, Steps, Traversal};

/// The most paths in a wave: a 1920x1080 image, and some ten for each thread of a large card, so that
/// late bounces still fill it. A slot takes 232 bytes at most.
const WAVE_SLOTS: u32 = 1 << 21;
/// Launching on an empty queue costs less than asking whether it is empty, so the host asks only
/// after this many bounces.
const BOUNCES_BETWEEN_WAITS: u32 = 32;
/// Past the last scattering, only the few paths that pass many layers are left.
const LAYERS_BETWEEN_WAITS: u32 = 4;

pub(super) struct GpuRenderer {
    work: Work,
    film: Buffer<Rgba>,
    picture: Buffer<u32>,
    pub wave_slots: u32,
    pub share: Share,
}

impl GpuRenderer {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            work: Work::new(gpu)?,
            share: Share::ALL,
            film: gpu.alloc(0)?,
            picture: gpu.alloc(0)?,
            wave_slots: WAVE_SLOTS,
        })
    }

    pub fn clear(&mut self, pixels: usize) -> Result<()> {
        self.film.resize(pixels)?;
        self.film.clear()
    }

    pub fn add_samples(&mut self, bvh: &GpuBvh, job: &Job, samples: Range<u32>) -> Result<()> {
        for wave in waves(&job.view, samples, self.wave_slots, self.share) {
            self.work.generate(job, wave)?;
            match job.mode {
                Mode::Steps => self.work.count_steps(bvh, wave)?,
                _ => self.work.follow(bvh, job, wave)?,
            }
            profile::stage("accumulate");
            let (samples, film) = (self.work.samples.view(), self.film.view_mut());
            let stage = Accumulate { view: job.view, wave, samples, film };
            launch(&self.work.gpu, kernels::render_accumulate(), wave.places, &stage)?;
        }
        Ok(())
    }

    pub fn read_film(&self) -> Result<Vec<Rgba>> {
        self.film.read()
    }

    pub fn develop(&self, developer: Developer, picture: Streaming<u32>) -> Result<()> {
        develop(&self.film, developer, picture)
    }

    pub fn develop_and_read(&mut self, developer: Developer) -> Result<Vec<u32>> {
        self.picture.resize(self.film.len())?;
        develop(&self.film, developer, self.picture.view_mut())?;
        self.picture.read()
    }

    pub fn primary_hits(&mut self, bvh: &GpuBvh, job: &Job) -> Result<Vec<Hit>> {
        let mut hits = vec![Hit::MISS; self.film.len()];
        for wave in waves(&job.view, 0..1, self.wave_slots, self.share) {
            self.work.generate(job, wave)?;
            self.work.find_hits(bvh, job, Coherence::Coherent)?;
            for (slot, hit) in (0..).zip(self.work.hits.read()?) {
                if let Some(pixel) = wave.pixel_index(slot, &job.view) {
                    hits[pixel as usize] = hit;
                }
            }
        }
        Ok(hits)
    }
}

/// Cuts `samples` of a share of an image into waves. Each pixel's come in order.
fn waves(
    view: &View,
    samples: Range<u32>,
    slots: u32,
    share: Share,
) -> impl Iterator<Item = Wave> + use<> {
    let view = *view;
    let places_above = move |height: u32| Wave::places_in(&View { height, ..view });
    share.rows(view.height).flat_map(move |rows| {
        let (band, end) = (places_above(rows.start)..places_above(rows.end), samples.end);
        let (places, at_once) = (slots.min(band.len() as u32), (slots / band.len() as u32).max(1));
        samples.clone().step_by(at_once as usize).flat_map(move |first_sample| {
            band.clone().step_by(places as usize).map(move |first_place| Wave {
                first_place,
                places: places.min(band.end - first_place),
                first_sample,
                samples: at_once.min(end - first_sample),
            })
        })
    })
}

fn develop(film: &Buffer<Rgba>, developer: Developer, picture: Streaming<u32>) -> Result<()> {
    let (film, gpu) = (film.view(), film.gpu());
    if picture.len() < film.len() {
        let (pixels, room) = (film.len(), picture.len());
        return Err(Error::Invalid(format!("{pixels} pixels do not fit a view of {room}")));
    }
    profile::stage("develop");
    launch(gpu, kernels::render_develop(), film.len(), &Develop { developer, film, picture })
}

/// Launches a stage whose threads take turns at up to `items`, with no more blocks than the device
/// holds: the queues of late bounces are nearly empty.
fn launch<P: Sync>(gpu: &Gpu, kernel: Kernel<P>, items: u32, stage: &P) -> Result<()> {
    gpu.launch(kernel, items.div_ceil(kernel.threads()).min(gpu.resident_blocks(kernel)?), stage)
}

/// The memory of one wave.
struct Work {
    gpu: Gpu,
    traced: Queue,
    next: Queue,
    shadows: Queue,
    hits: Buffer<Hit>,
    steps: Buffer<Steps>,
    blocked: Buffer<u32>,
    tints: Buffer<u32>,
    samples: Buffer<Rgba>,
}

impl Work {
    fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            traced: Queue::new(gpu)?,
            next: Queue::new(gpu)?,
            shadows: Queue::new(gpu)?,
            hits: gpu.alloc(0)?,
            steps: gpu.alloc(0)?,
            blocked: gpu.alloc(0)?,
            tints: gpu.alloc(0)?,
            samples: gpu.alloc(0)?,
        })
    }

    fn generate(&mut self, job: &Job, wave: Wave) -> Result<()> {
        profile::stage("generate");
        self.traced.resize(wave.slots())?;
        self.samples.resize(wave.slots() as usize)?;
        let (queue, samples) = (self.traced.writer(), self.samples.view_mut());
        let stage = Generate { job: *job, wave, queue, samples };
        launch(&self.gpu, kernels::render_generate(), wave.slots(), &stage)
    }

    /// Takes the wave's paths to their ends.
    fn follow(&mut self, bvh: &GpuBvh, job: &Job, wave: Wave) -> Result<()> {
        for bounce in 0..=job.last_bounce() {
            let is_straight = bounce == 0 || job.mode == Mode::Primary;
            let coherence = if is_straight { Coherence::Coherent } else { Coherence::Incoherent };
            self.find_hits(bvh, job, coherence)?;

            let goes_on = bounce < job.last_bounce();
            let meets_ground = job.has_ground && bounce == 0;
            let casts_shadows = meets_ground
                || job.mode == Mode::AmbientOcclusion
                || (job.mode == Mode::Path && goes_on);
            self.next.empty(if goes_on { wave.slots() } else { 0 })?;
            self.shadows.empty(if casts_shadows { wave.slots() } else { 0 })?;
            self.shade(integrator(job), job, wave, bounce)?;
            if meets_ground {
                self.shade(kernels::render_ground(), job, wave, bounce)?;
            }
            if casts_shadows {
                self.connect(bvh, job, wave)?;
            }
            let period = if bounce < job.max_scatterings.into() {
                BOUNCES_BETWEEN_WAITS
            } else {
                LAYERS_BETWEEN_WAITS
            };
            if !goes_on || ((bounce + 1) % period == 0 && self.next.count.get(0)? == 0) {
                break;
            }
            std::mem::swap(&mut self.traced, &mut self.next);
        }
        Ok(())
    }

    fn find_hits(&mut self, bvh: &GpuBvh, job: &Job, coherence: Coherence) -> Result<()> {
        profile::stage("closest hit");
        self.hits.resize(self.traced.rays.len())?;
        let (queue, hits) = (self.traced.reader(), self.hits.view_mut());
        if !job.filters_hits {
            return bvh.launch(coherence, queue.rays, queue.count, hits);
        }
        let traversal = Traversal {
            flat: kernels::render_closest(),
            is_wide: true,
            instanced: kernels::render_closest_instanced(),
        };
        bvh.launch_filtered(traversal, queue.rays, queue.count, hits, filter(job, queue))
    }

    fn shade<'a>(
        &'a mut self,
        kernel: Kernel<Shade<'a>>,
        job: &Job<'a>,
        wave: Wave,
        bounce: u32,
    ) -> Result<()> {
        profile::stage("shade");
        let stage = Shade {
            job: *job,
            wave,
            bounce,
            traced: self.traced.reader(),
            hits: self.hits.view(),
            next: self.next.writer(),
            shadows: self.shadows.writer(),
            samples: self.samples.view_mut(),
        };
        launch(&self.gpu, kernel, wave.slots(), &stage)
    }

    fn connect(&mut self, bvh: &GpuBvh, job: &Job, wave: Wave) -> Result<()> {
        profile::stage("any hit");
        self.blocked.resize(wave.slots() as usize)?;
        self.tints.resize(if job.tints_shadows() { wave.slots() as usize } else { 0 })?;
        self.tints.clear()?;
        let (shadows, blocked) = (self.shadows.reader(), self.blocked.view_mut());
        if job.filters_hits {
            let filter =
                ShadowFilter { filter: filter(job, shadows), tints: self.tints.view_mut() };
            let traversal = Traversal {
                flat: kernels::render_any(),
                is_wide: true,
                instanced: kernels::render_any_instanced(),
            };
            bvh.launch_filtered(traversal, shadows.rays, shadows.count, blocked, filter)?;
        } else {
            bvh.launch(Coherence::Incoherent, shadows.rays, shadows.count, blocked)?;
        }
        profile::stage("connect");
        let (blocked, tints) = (self.blocked.view(), self.tints.view());
        let stage = Connect { shadows, blocked, tints, samples: self.samples.view_mut() };
        launch(&self.gpu, kernels::render_connect(), wave.slots(), &stage)
    }

    fn count_steps(&mut self, bvh: &GpuBvh, wave: Wave) -> Result<()> {
        profile::stage("closest hit");
        self.steps.resize(wave.slots() as usize)?;
        let Reader { rays, count, .. } = self.traced.reader();
        bvh.launch(Coherence::Coherent, rays, count, self.steps.view_mut())?;
        profile::stage("shade");
        let stage = Heat { steps: self.steps.view(), samples: self.samples.view_mut() };
        launch(&self.gpu, kernels::render_heat(), wave.slots(), &stage)
    }
}

fn integrator<'a>(job: &Job) -> Kernel<Shade<'a>> {
    match (job.mode, job.scene.form()) {
        (Mode::Path, FLAT) => kernels::render_path(),
        (Mode::Path, INSTANCED) => kernels::render_path_instanced(),
        (Mode::Path, _) => kernels::render_path_finished(),
        (Mode::AmbientOcclusion, _) if job.scene.has_instances() => {
            kernels::render_occlusion_instanced()
        }
        (Mode::AmbientOcclusion, _) => kernels::render_occlusion(),
        (_, FLAT) => kernels::render_primary(),
        (_, INSTANCED) => kernels::render_primary_instanced(),
        _ => kernels::render_primary_finished(),
    }
}

fn filter<'a>(job: &Job<'a>, Reader { rays, paths, .. }: Reader<'a>) -> Filter<'a> {
    Filter { scene: job.scene, rays, paths, cull: job.cull }
}

struct Queue {
    rays: Buffer<Ray>,
    paths: Buffer<Path>,
    count: Buffer<u32>,
}

impl Queue {
    fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self { rays: gpu.alloc(0)?, paths: gpu.alloc(0)?, count: gpu.zeroed(1)? })
    }

    fn resize(&mut self, room: u32) -> Result<()> {
        self.rays.resize(room as usize)?;
        self.paths.resize(room as usize)
    }

    fn empty(&mut self, room: u32) -> Result<()> {
        self.resize(room)?;
        if room > 0 { self.count.clear() } else { Ok(()) }
    }

    fn reader(&self) -> Reader<'_> {
        Reader { rays: self.rays.view(), paths: self.paths.view(), count: self.count.view() }
    }

    fn writer(&mut self) -> Writer<'_> {
        Writer {
            rays: self.rays.view_mut(),
            paths: self.paths.view_mut(),
            count: self.count.view_mut(),
        }
    }
}
