//! Pictures on cuda and the emulator: the host's side of the wavefront.

use std::ops::Range;

use lanepipe_device::{Buffer, Error, Gpu, Result, profile};
use lanepipe_intrinsics::{Kernel, Streaming};
use lanepipe_raytrace_kernels::render::film::Developer;
use lanepipe_raytrace_kernels::render::wavefront::{
    Accumulate, Connect, Develop, Generate, Heat, Reader, Shade, Writer,
};
use lanepipe_raytrace_kernels::render::{self as kernels, AlphaTest, Job, Mode, Path, Wave};
use lanepipe_raytrace_kernels::traverse::Batch;
use lanepipe_scenes::{DeviceScene, Tables};
use lanepipe_shading::{Rgba, SceneView, View};

use crate::{Coherence, GpuBvh, Hit, Query, Ray, Steps, Traversal};

/// The most paths in a wave: a 1920x1080 image, and some ten for each thread of a large card, so that
/// late bounces still fill it. A slot takes 228 bytes at most.
const WAVE_SLOTS: u32 = 1 << 21;
/// Launching on an empty queue costs less than asking whether it is empty, so the host asks only
/// after this many bounces.
const BOUNCES_BETWEEN_WAITS: u32 = 32;

pub(super) struct GpuRenderer {
    scene: DeviceScene,
    tracer: Tracer,
    work: Work,
    film: Buffer<Rgba>,
    picture: Buffer<u32>,
    pub wave_slots: u32,
}

impl GpuRenderer {
    pub fn new(tables: &Tables, bvh: GpuBvh, tests_alpha: bool) -> lanepipe_scenes::Result<Self> {
        let gpu = bvh.gpu().clone();
        Ok(Self {
            scene: DeviceScene::new(&gpu, tables)?,
            tracer: Tracer { bvh, tests_alpha },
            work: Work::new(&gpu)?,
            film: gpu.alloc(0)?,
            picture: gpu.alloc(0)?,
            wave_slots: WAVE_SLOTS,
        })
    }

    pub fn clear(&mut self, pixels: usize) -> Result<()> {
        self.film.resize(pixels)?;
        self.film.clear()
    }

    pub fn add_samples(&mut self, job: &Job, samples: Range<u32>) -> Result<()> {
        let job = Job { scene: self.scene.view(), ..*job };
        for wave in waves(&job.view, samples, self.wave_slots) {
            self.work.generate(&job, wave)?;
            match job.mode {
                Mode::Steps => self.work.count_steps(&self.tracer, wave)?,
                _ => self.work.follow(&self.tracer, &job, wave)?,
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

    pub fn primary_hits(&mut self, job: &Job) -> Result<Vec<Hit>> {
        let job = Job { scene: self.scene.view(), ..*job };
        let mut hits = vec![Hit::MISS; self.film.len()];
        for wave in waves(&job.view, 0..1, self.wave_slots) {
            self.work.generate(&job, wave)?;
            self.work.find_hits(&self.tracer, job.scene, Coherence::Coherent)?;
            for (slot, hit) in (0..).zip(self.work.hits.read()?) {
                if let Some(pixel) = wave.pixel_index(slot, &job.view) {
                    hits[pixel as usize] = hit;
                }
            }
        }
        Ok(hits)
    }
}

/// Cuts `samples` of a whole image into waves. Each pixel's come in order.
fn waves(view: &View, samples: Range<u32>, slots: u32) -> impl Iterator<Item = Wave> + use<> {
    let all_places = Wave::places_in(view);
    let (places, at_once) = (all_places.min(slots), (slots / all_places).max(1));
    samples.clone().step_by(at_once as usize).flat_map(move |first_sample| {
        (0..all_places).step_by(places as usize).map(move |first_place| Wave {
            first_place,
            places: places.min(all_places - first_place),
            first_sample,
            samples: at_once.min(samples.end - first_sample),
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
    fn follow(&mut self, tracer: &Tracer, job: &Job, wave: Wave) -> Result<()> {
        for bounce in 0..=job.last_bounce {
            let is_straight = bounce == 0 || job.mode == Mode::Primary;
            let coherence = if is_straight { Coherence::Coherent } else { Coherence::Incoherent };
            self.find_hits(tracer, job.scene, coherence)?;

            let goes_on = bounce < job.last_bounce;
            let casts_shadows =
                job.mode == Mode::AmbientOcclusion || (job.mode == Mode::Path && goes_on);
            self.next.empty(if goes_on { wave.slots() } else { 0 })?;
            self.shadows.empty(if casts_shadows { wave.slots() } else { 0 })?;
            self.shade(job, wave, bounce)?;
            if casts_shadows {
                self.connect(tracer, job.scene, wave)?;
            }
            if !goes_on
                || ((bounce + 1) % BOUNCES_BETWEEN_WAITS == 0 && self.next.count.get(0)? == 0)
            {
                break;
            }
            std::mem::swap(&mut self.traced, &mut self.next);
        }
        Ok(())
    }

    fn find_hits(&mut self, tracer: &Tracer, scene: SceneView, coherence: Coherence) -> Result<()> {
        profile::stage("closest hit");
        self.hits.resize(self.traced.rays.len())?;
        let (queue, hits) = (self.traced.reader(), self.hits.view_mut());
        tracer.trace(kernels::render_closest(), coherence, scene, queue, hits)
    }

    fn shade(&mut self, job: &Job, wave: Wave, bounce: u32) -> Result<()> {
        profile::stage("shade");
        let kernel = match job.mode {
            Mode::Path => kernels::render_path(),
            Mode::AmbientOcclusion => kernels::render_occlusion(),
            _ => kernels::render_primary(),
        };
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

    fn connect(&mut self, tracer: &Tracer, scene: SceneView, wave: Wave) -> Result<()> {
        profile::stage("any hit");
        self.blocked.resize(wave.slots() as usize)?;
        let (shadows, blocked) = (self.shadows.reader(), self.blocked.view_mut());
        tracer.trace(kernels::render_any(), Coherence::Incoherent, scene, shadows, blocked)?;
        profile::stage("connect");
        let stage =
            Connect { shadows, blocked: self.blocked.view(), samples: self.samples.view_mut() };
        launch(&self.gpu, kernels::render_connect(), wave.slots(), &stage)
    }

    fn count_steps(&mut self, tracer: &Tracer, wave: Wave) -> Result<()> {
        profile::stage("closest hit");
        self.steps.resize(wave.slots() as usize)?;
        let Reader { rays, count, .. } = self.traced.reader();
        tracer.bvh.launch(Coherence::Coherent, rays, count, self.steps.view_mut())?;
        profile::stage("shade");
        let stage = Heat { steps: self.steps.view(), samples: self.samples.view_mut() };
        launch(&self.gpu, kernels::render_heat(), wave.slots(), &stage)
    }
}

struct Tracer {
    bvh: GpuBvh,
    tests_alpha: bool,
}

impl Tracer {
    /// Answers a queue's rays: with `alpha_tested` if the scene needs it, else with a plain kernel.
    fn trace<'a, A: Query>(
        &'a self,
        alpha_tested: Kernel<Batch<'a, A, AlphaTest<'a>>>,
        coherence: Coherence,
        scene: SceneView<'a>,
        Reader { rays, paths, count }: Reader<'a>,
        answers: Streaming<'a, A>,
    ) -> Result<()> {
        if !self.tests_alpha {
            return self.bvh.launch(coherence, rays, count, answers);
        }
        let (traversal, filter) = (Traversal::Wide(alpha_tested), AlphaTest { scene, paths });
        self.bvh.launch_filtered(traversal, rays, count, answers, filter)
    }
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
