//! The stages that move a wave of paths along (Laine, Karras and Aila, 2013).
//!
//! ```text
//! generate -> [rays] -> closest hit -> shade -> [shadow rays] -> any hit -> connect
//!               ^                        |
//!               +------------------------+                then accumulate, develop
//! ```
//!
//! One kernel that followed a path to its end would hold the shader's many registers during the
//! traversal, and idle the lanes whose paths have ended. Here each stage has the registers that it
//! needs, and [`shade`] packs the surviving paths into a new queue, so warps stay full.
//!
//! A thread takes one queue entry at a time. Only the device knows a queue's length, so the host
//! seldom waits between bounces.

use glam::Vec3;
use lanepipe_intrinsics::{
    Atomic, Global, LaneMask, ReadOnly, Streaming, lane, queue, thread, warp,
};
use lanepipe_shading::{Rgba, View};

use super::film::{Developer, expose};

use super::integrator::{Arrival, Outcome, heat_of};
use super::{Integrator, Job, Path, Segment, Wave};
use crate::{Hit, Ray, Steps};

/// The threads in a block of every stage.
pub const THREADS: u32 = 128;
/// Leaves [`shade`] the registers to hold a surface and its BSDF without spills.
pub const SHADE_BLOCKS: u32 = 2;

/// A queue of segments that an earlier launch filled. Rays lie apart from their paths, as the
/// traversal takes them.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Reader<'a> {
    /// The rays.
    pub rays: ReadOnly<'a, Ray>,
    /// Their paths.
    pub paths: ReadOnly<'a, Path>,
    /// One element: the queue's length.
    pub count: ReadOnly<'a, u32>,
}

/// A queue that is being filled. It has room for every slot, so it cannot overflow.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Writer<'a> {
    /// The rays.
    pub rays: Streaming<'a, Ray>,
    /// Their paths.
    pub paths: Streaming<'a, Path>,
    /// One element: the queue's length.
    pub count: Atomic<'a, u32>,
}

impl Writer<'_> {
    /// Appends the whole warp's segments with one atomic: a ballot counts them, and each lane's
    /// rank in it is its offset.
    #[inline(always)]
    fn push(&self, segment: Segment) {
        let pushers = warp::ballot(LaneMask::ALL, segment.carries_light());
        if pushers.is_empty() {
            return;
        }
        let first = queue::reserve(LaneMask::ALL, self.count, pushers.count());
        if segment.carries_light() {
            self.store(first + pushers.rank(), segment);
        }
    }

    #[inline(always)]
    fn store(&self, index: u32, Segment { ray, path }: Segment) {
        self.rays.store(index, ray);
        self.paths.store(index, path);
    }
}

/// The parameters of [`generate`].
#[repr(C)]
pub struct Generate<'a> {
    /// What is drawn.
    pub job: Job<'a>,
    /// The samples to start.
    pub wave: Wave,
    /// Gets a camera ray for each slot, in order.
    pub queue: Writer<'a>,
    /// Each slot's light so far, which is cleared.
    pub samples: Global<'a, Rgba>,
}

/// Starts a path in every slot.
#[inline(always)]
pub fn generate(&Generate { ref job, wave, queue, samples }: &Generate) {
    if thread::global_index() == 0 {
        queue.count.store(0, wave.slots());
    }
    for slot in thread::grid_stride(wave.slots()) {
        let (pixel, sample) = wave.sample_in(slot, &job.view);
        let mut segment = job.camera_segment(pixel, sample, slot);
        if wave.pixel_index(slot, &job.view).is_none() {
            segment.ray.direction = Vec3::ZERO;
        }
        queue.store(slot, segment);
        samples.store(slot, Rgba::default());
    }
}

/// The parameters of [`shade`].
#[repr(C)]
pub struct Shade<'a> {
    /// What is drawn.
    pub job: Job<'a>,
    /// The samples under way.
    pub wave: Wave,
    /// How many hits came before these.
    pub bounce: u32,
    /// The rays that were traced.
    pub traced: Reader<'a>,
    /// What each of them found.
    pub hits: ReadOnly<'a, Hit>,
    /// Gets the paths that go on.
    pub next: Writer<'a>,
    /// Gets the shadow rays.
    pub shadows: Writer<'a>,
    /// Each slot's light so far. A slot has one path, so no atomics are needed.
    pub samples: Global<'a, Rgba>,
}

/// Runs the integrator on every hit and miss, and queues what follows.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub fn shade<I: Integrator>(stage: &Shade) {
    let count = stage.traced.count.load(0);
    // All lanes of a warp go round equally often, since pushing takes them all.
    for index in thread::grid_stride(count.next_multiple_of(lane::WARP_SIZE)) {
        let mut outcome = Outcome::end(Rgba::default());
        if index < count {
            let Reader { rays, paths, .. } = stage.traced;
            let (ray, path) = (rays.load_uncached(index), paths.load_uncached(index));
            let (pixel, sample) = stage.wave.sample_in(path.slot, &stage.job.view);
            let (bounce, hit) = (stage.bounce, stage.hits.load_uncached(index));
            outcome = I::bounce(&stage.job, &Arrival { pixel, sample, bounce, ray, path, hit });
            if outcome.light != Rgba::default() {
                stage.samples.store(path.slot, stage.samples.load(path.slot) + outcome.light);
            }
        }
        stage.shadows.push(outcome.shadow);
        stage.next.push(outcome.next);
    }
}

/// The parameters of [`heat`].
#[repr(C)]
pub struct Heat<'a> {
    /// The work of each slot's camera ray.
    pub steps: ReadOnly<'a, Steps>,
    /// Gets each slot's colour.
    pub samples: Global<'a, Rgba>,
}

/// Takes the place of all bounces in a heat map.
#[inline(always)]
pub fn heat(&Heat { steps, samples }: &Heat) {
    for slot in thread::grid_stride(steps.len()) {
        samples.store(slot, heat_of(steps.load(slot)));
    }
}

/// The parameters of [`connect`].
#[repr(C)]
pub struct Connect<'a> {
    /// The shadow rays that were traced.
    pub shadows: Reader<'a>,
    /// Whether each of them hit anything.
    pub blocked: ReadOnly<'a, u32>,
    /// The channels of each that glass has stopped, or nothing.
    pub tints: ReadOnly<'a, u32>,
    /// Each slot's light so far.
    pub samples: Global<'a, Rgba>,
}

/// Adds the light of every shadow ray that got through.
#[inline(always)]
pub fn connect(&Connect { shadows, blocked, tints, samples }: &Connect) {
    for index in thread::grid_stride(shadows.count.load(0)) {
        if blocked.load(index) == 0 {
            let path = shadows.paths.load(index);
            let light = path.arriving(if tints.is_empty() { 0 } else { tints.load(index) });
            samples.store(path.slot, samples.load(path.slot) + light);
        }
    }
}

/// The parameters of [`accumulate`].
#[repr(C)]
pub struct Accumulate<'a> {
    /// The camera.
    pub view: View,
    /// The samples that are done.
    pub wave: Wave,
    /// Each slot's light.
    pub samples: ReadOnly<'a, Rgba>,
    /// Each pixel's sum.
    pub film: Global<'a, Rgba>,
}

/// Adds each pixel's samples to the film, in the order of their numbers.
#[inline(always)]
pub fn accumulate(&Accumulate { ref view, wave, samples, film }: &Accumulate) {
    for first_slot in thread::grid_stride(wave.places) {
        let Some(pixel) = wave.pixel_index(first_slot, view) else { continue };
        let sum = film.load(pixel);
        let slots = thread::strided(first_slot, wave.slots(), wave.places);
        film.store(pixel, slots.fold(sum, |sum, slot| expose(sum, samples.load(slot))));
    }
}

/// The parameters of [`develop`].
#[repr(C)]
pub struct Develop<'a> {
    /// How sums become pixels.
    pub developer: Developer,
    /// Each pixel's sum.
    pub film: ReadOnly<'a, Rgba>,
    /// Gets each pixel's sRGB bytes.
    pub picture: Streaming<'a, u32>,
}

/// Turns every sum into a pixel.
#[inline(always)]
pub fn develop(stage: &Develop) {
    for pixel in thread::grid_stride(stage.film.len()) {
        stage.picture.store(pixel, stage.developer.develop(stage.film.load(pixel)));
    }
}
