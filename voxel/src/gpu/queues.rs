//! The setup and coarse stages, and the queues that they fill.

use lanepipe_device::{Buffer, Error, Gpu, Result, profile};
use lanepipe_intrinsics::{Atomic, Kernel, WARP_SIZE};
use lanepipe_primitives::Tallies;
use lanepipe_voxel_kernels::stages::coarse::{
    Coarse, voxel_count_pairs, voxel_make_jobs, voxel_store_pairs,
};
use lanepipe_voxel_kernels::stages::setup::{
    Setup, voxel_setup, voxel_setup_instanced, voxel_setup_queued,
};
use lanepipe_voxel_kernels::stages::{
    Bins, Counter, HEADER_WORDS, Input, Job, JobWindow, LENGTH_PITCH, MEDIUM_QUEUES, Medium,
};

use crate::Mode;

/// The room for pairs before anything is known.
const FIRST_PAIRS: usize = 1 << 12;
/// The room for the triangles of instances. They may be billions, of which most are drawn at once.
const FIRST_INSTANCED: u32 = 1 << 10;
/// The most warp instructions to find and place an instance's triangle, and to draw a small one.
const INSTANCED_SETUP_COST: u64 = 512;
/// The pairs in a job of a solid. Merging a tile's jobs costs more than in a surface.
const SOLID_JOB_SIZE: u32 = 2048;

/// What becomes of the jobs when the host has read the counters.
#[derive(Clone, Copy)]
pub enum Jobs {
    Done,
    /// Another pass will go through them.
    Kept,
}

pub struct Queues {
    gpu: Gpu,
    counters: Tallies,
    medium: Buffer<Medium>,
    large: Buffer<u32>,
    pairs: Buffer<u32>,
    jobs: Buffer<Job>,
    job_size: u32,
}

impl Queues {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            counters: Tallies::new(gpu)?,
            medium: gpu.alloc(0)?,
            large: gpu.alloc(0)?,
            pairs: gpu.alloc(0)?,
            jobs: gpu.alloc(0)?,
            job_size: 1,
        })
    }

    pub fn bins(&mut self) -> Bins<'_> {
        Bins {
            job_size: self.job_size,
            window: JobWindow { end: self.jobs.len() as u32, earlier_blocks: 0 },
            counters: self.counters.words(),
            medium: self.medium.view_mut(),
            large: self.large.view_mut(),
            pairs: self.pairs.view_mut(),
            jobs: self.jobs.view_mut(),
        }
    }

    /// Makes jobs of the triangles. Given the slab's cleared `words`, it draws small ones instead.
    pub fn fill(&mut self, input: &Input, words: Option<Atomic<u32>>) -> Result<()> {
        let (gpu, triangles, tiles) =
            (self.gpu.clone(), input.mesh.triangle_count(), input.slab.tile_count());
        let tuning = gpu.tuning();
        self.job_size =
            if input.mode == Mode::Solid { SOLID_JOB_SIZE } else { tuning.voxel_job_pairs };
        let is_flat = input.mesh.instances.is_empty();
        let room = if is_flat { triangles } else { triangles.min(FIRST_INSTANCED) } as usize;
        self.medium.reserve(room.next_multiple_of((MEDIUM_QUEUES * WARP_SIZE) as usize))?;
        self.large.reserve(room)?;
        self.pairs.reserve(FIRST_PAIRS)?;
        self.jobs.reserve(
            self.pairs.len().min(tiles as usize) + self.pairs.len() / self.job_size as usize,
        )?;

        profile::stage("setup");
        self.counters.begin((HEADER_WORDS + tiles) as usize)?;
        let (input, bins) = (*input, self.bins());
        let at_once =
            if is_flat { u32::MAX } else { gpu.items_per_launch(INSTANCED_SETUP_COST, 0) };
        for first in (0..triangles).step_by(at_once as usize) {
            let len = at_once.min(triangles - first);
            let (small_side, ids) = (tuning.voxel_small_side, [first, first + len]);
            let setup =
                Setup { input, bins, words: words.unwrap_or(Atomic::empty()), small_side, ids };
            if words.is_some() {
                let kernel = if is_flat { voxel_setup() } else { voxel_setup_instanced() };
                gpu.launch(
                    kernel,
                    len.div_ceil(kernel.threads()).min(gpu.resident_blocks(kernel)?),
                    &setup,
                )?;
            } else {
                gpu.launch_for(voxel_setup_queued(), len, &setup)?;
            }
        }

        profile::stage("coarse");
        let coarse = Coarse { input, bins };
        gpu.launch_persistent(voxel_count_pairs(&input), &coarse)?;
        gpu.launch_for(voxel_make_jobs(), tiles, &coarse)?;
        gpu.launch_persistent(voxel_store_pairs(&input), &coarse)
    }

    /// Waits for the device. If a queue was too short, it makes room for another try and gives
    /// nothing. Otherwise it says whether a solid's rays disagreed.
    pub fn finish(&mut self, jobs: Jobs) -> Result<Option<bool>> {
        let counters = match jobs {
            Jobs::Done => self.counters.finish(HEADER_WORDS as usize)?.to_vec(),
            Jobs::Kept => self.counters.peek(HEADER_WORDS as usize)?,
        };
        let lengths = (1..=MEDIUM_QUEUES).map(|queue| counters[(queue * LENGTH_PITCH) as usize]);
        let medium = lengths.max().unwrap_or(0) as usize * MEDIUM_QUEUES as usize;
        let large = counters[Counter::LargeTriangles as usize] as usize;
        if medium > self.medium.len() || large > self.large.len() {
            self.medium.reserve(medium)?;
            self.large.reserve(large)?;
            return Ok(None);
        }
        if counters[Counter::PairsWrapped as usize] != 0 {
            return Err(Error::TooBig("the scene makes 2^32 or more triangle/tile pairs".into()));
        }
        let pairs = counters[Counter::Pairs as usize];
        if pairs as usize > self.pairs.len() {
            // With some to spare, a moving mesh seldom runs twice.
            self.pairs.reserve(pairs.saturating_add(pairs / 8) as usize)?;
            return Ok(None);
        }
        Ok(Some(counters[Counter::Disputed as usize] != 0))
    }
}

/// Runs persistent blocks over all jobs, in as many launches as a watchdog calls for. A pair costs
/// up to `instructions` warp instructions.
pub fn launch_jobs<'a, P: Sync>(
    gpu: &Gpu,
    kernel: Kernel<P>,
    bins: Bins<'a>,
    instructions: u64,
    params: impl Fn(Bins<'a>) -> P,
) -> Result<()> {
    let jobs_at_once = gpu.items_per_launch(instructions * u64::from(bins.job_size), 0);
    let (blocks, jobs) = (gpu.resident_blocks(kernel)?, bins.jobs.len());
    (0..jobs.div_ceil(jobs_at_once)).try_for_each(|earlier| {
        let end = jobs_at_once.saturating_mul(earlier + 1).min(jobs);
        let window = JobWindow { end, earlier_blocks: earlier * blocks };
        gpu.launch(kernel, blocks, &params(Bins { window, ..bins }))
    })
}
