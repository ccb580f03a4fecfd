//! The setup and coarse stages, and the queues that they fill.

use lanepipe_device::{Buffer, Error, Gpu, Result, profile};
use lanepipe_intrinsics::{Atomic, Kernel};
use lanepipe_voxel_kernels::stages::coarse::{
    Coarse, voxel_count_pairs, voxel_make_jobs, voxel_store_pairs,
};
use lanepipe_voxel_kernels::stages::jobs::JOB_SIZE;
use lanepipe_voxel_kernels::stages::setup::{Setup, voxel_setup, voxel_setup_queued};
use lanepipe_voxel_kernels::stages::{Bins, Counter, Input, Job, Medium};

use crate::Mode;

/// The room for pairs before anything is known.
const FIRST_PAIRS: usize = 1 << 12;

pub struct Queues {
    gpu: Gpu,
    counters: Buffer<u32>,
    medium: Buffer<Medium>,
    large: Buffer<u32>,
    pairs: Buffer<u32>,
    jobs: Buffer<Job>,
}

impl Queues {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            counters: gpu.alloc(0)?,
            medium: gpu.alloc(0)?,
            large: gpu.alloc(0)?,
            pairs: gpu.alloc(0)?,
            jobs: gpu.alloc(0)?,
        })
    }

    pub fn bins(&mut self) -> Bins<'_> {
        Bins {
            counters: self.counters.view_mut(),
            medium: self.medium.view_mut(),
            large: self.large.view_mut(),
            pairs: self.pairs.view_mut(),
            jobs: self.jobs.view_mut(),
        }
    }

    /// Makes jobs of the triangles. Given the slab's cleared `words`, it draws small ones instead.
    pub fn fill(&mut self, input: &Input, words: Option<Atomic<u32>>) -> Result<()> {
        let (gpu, triangles, tiles) =
            (self.gpu.clone(), input.triangles.len(), input.slab.tile_count());
        self.counters.resize((Counter::COUNT + tiles) as usize)?;
        self.medium.reserve(triangles as usize)?;
        self.large.reserve(triangles as usize)?;
        self.pairs.reserve(FIRST_PAIRS)?;
        self.jobs
            .reserve(self.pairs.len().min(tiles as usize) + self.pairs.len() / JOB_SIZE as usize)?;

        profile::stage("setup");
        self.counters.clear()?;
        let (input, bins) = (*input, self.bins());
        let setup = Setup { input, bins, words: words.unwrap_or(Atomic::empty()) };
        if words.is_some() {
            let blocks = triangles.div_ceil(voxel_setup().threads());
            gpu.launch(voxel_setup(), blocks.min(gpu.resident_blocks(voxel_setup())?), &setup)?;
        } else {
            gpu.launch_for(voxel_setup_queued(), triangles, &setup)?;
        }

        profile::stage("coarse");
        // A solid's tile is written by the one block that has seen all its crossings.
        let job_size = if input.mode == Mode::Solid { u32::MAX } else { JOB_SIZE };
        let coarse = Coarse { input, bins, job_size };
        launch_persistent(&gpu, voxel_count_pairs(), &coarse)?;
        gpu.launch_for(voxel_make_jobs(), tiles, &coarse)?;
        launch_persistent(&gpu, voxel_store_pairs(), &coarse)
    }

    /// Waits for the device. If the pairs did not fit, it makes room for another try and gives
    /// nothing. Otherwise it says whether a solid's rays disagreed.
    pub fn finish(&mut self) -> Result<Option<bool>> {
        let mut counters = [0; Counter::COUNT as usize];
        self.counters.read_into(0, &mut counters)?;
        if counters[Counter::PairsWrapped as usize] != 0 {
            return Err(Error::Invalid("the scene makes 2^32 or more triangle/tile pairs".into()));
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

/// Launches as many blocks as the device holds at once.
pub fn launch_persistent<P: Sync>(gpu: &Gpu, kernel: Kernel<P>, params: &P) -> Result<()> {
    gpu.launch(kernel, gpu.resident_blocks(kernel)?, params)
}
