//! Runs the stages from setup to coarse, and sizes their queues.

use lanepipe_device::{Buffer, Gpu, Result, profile};
use lanepipe_intrinsics::{Atomic, Global};
use lanepipe_primitives::{ChainBuffer, Scanner};
use lanepipe_raster_kernels::rules::{BIN_TILES, PixelBox, Strip, Triangle};
use lanepipe_raster_kernels::stages::queues::{Entry, Queues, Tally, ToClip};
use lanepipe_raster_kernels::stages::setup::Batch;
use lanepipe_raster_kernels::stages::{bin, clip, coarse, hybrid, setup};

use super::frame::PASSES_PER_STRIP;
use crate::plan::Plan;

/// Keeps the counts of a pass's triangle queue within 32 bits.
const MAX_BATCH: u32 = 1 << 24;
/// Keeps the indices of entries and of their tile bits within 32 bits.
const MAX_ENTRIES: u64 = 1 << 29;
/// The first frame's queues have room for this many triangles, if the scene has so many.
const FIRST_GUESS: u32 = 1 << 20;
/// Every slice costs a counter for each bin, so a slice should have some work.
const TRIANGLES_PER_SLICE: u32 = 64;
/// The hybrid pipeline bins few triangles: a quarter of the warps, and of their counters, will do.
const HYBRID_SLICE_SHARE: u32 = 4;

pub struct Passes {
    gpu: Gpu,
    /// The most bytes for the queues, if the user has said.
    pub limit: Option<usize>,
    batch_len: u32,
    /// One for each pass of the frame, so that the host reads them all at its end.
    tallies: Buffer<u32>,
    host_tallies: Vec<Tally>,
    passes_run: u32,
    triangles: Buffer<Triangle>,
    boxes: Buffer<PixelBox>,
    to_clip: Buffer<ToClip>,
    starts: Buffer<u32>,
    entries: Buffer<Entry>,
    tile_bits: Buffer<u32>,
    chain: ChainBuffer,
    scanner: Scanner,
    scene_len: u32,
}

impl Passes {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            limit: None,
            batch_len: 1,
            tallies: gpu.alloc(0)?,
            host_tallies: Vec::new(),
            passes_run: 0,
            triangles: gpu.alloc(0)?,
            boxes: gpu.alloc(0)?,
            to_clip: gpu.alloc(0)?,
            starts: gpu.alloc(0)?,
            entries: gpu.alloc(0)?,
            tile_bits: gpu.alloc(0)?,
            chain: ChainBuffer::new(gpu)?,
            scanner: Scanner::new(gpu)?,
            scene_len: 0,
        })
    }

    /// The most triangles in a pass.
    pub fn batch_len(&self) -> u32 {
        self.batch_len
    }

    pub fn begin_frame(&mut self, plan: &Plan, triangles: u32) -> Result<()> {
        if triangles != self.scene_len {
            (self.scene_len, self.batch_len) = (triangles, triangles.clamp(1, MAX_BATCH));
        }
        if self.triangles.is_empty() && self.limit.is_none() {
            let triangles = triangles.min(FIRST_GUESS) + 1024;
            let guess = Tally {
                triangles,
                to_clip: triangles / 8,
                entries: 2 * u64::from(triangles) + (1 << 14),
            };
            if bytes_for(guess) <= self.byte_limit()? {
                self.allocate(guess)?;
            }
        }
        let passes =
            plan.strips().len() * PASSES_PER_STRIP * triangles.div_ceil(self.batch_len) as usize;
        self.passes_run = 0;
        self.tallies.resize(passes * Tally::WORDS as usize)?;
        self.tallies.clear()
    }

    /// Fills the tiles' queues with `batch`, except for what the hybrid stage draws into `direct`.
    pub fn sort_into_tiles(
        &mut self,
        batch: Batch,
        strip: Strip,
        direct: Option<Atomic<u64>>,
    ) -> Result<Queues<'_>> {
        let (gpu, len) = (&self.gpu, batch.end - batch.first);
        let bin_blocks = gpu
            .resident_blocks(bin::raster_bin_count())?
            .div_ceil(if direct.is_some() { HYBRID_SLICE_SHARE } else { 1 });
        let bin_blocks = bin_blocks.min(len.div_ceil(TRIANGLES_PER_SLICE * bin::WARPS));
        let slices = bin_blocks * bin::WARPS;
        let counters = strip.bins.element_product() * slices;
        self.starts.resize(counters as usize + 1)?;
        let queues = Queues {
            strip,
            tally: self.tallies.view_mut().slice(self.passes_run * Tally::WORDS, Tally::WORDS),
            triangles: self.triangles.view_mut(),
            boxes: self.boxes.view_mut(),
            to_clip: self.to_clip.view_mut(),
            slices,
            starts: self.starts.view_mut(),
            entries: self.entries.view_mut(),
            tile_bits: self.tile_bits.view_mut(),
        };
        self.passes_run += 1;

        profile::stage("setup");
        let blocks = len.div_ceil(setup::THREADS);
        match direct {
            Some(keys) => {
                gpu.launch(hybrid::raster_hybrid(), blocks, &hybrid::Job { batch, queues, keys })
            }
            None => {
                let chain = self.chain.for_launch(blocks)?;
                gpu.launch(setup::raster_setup(), blocks, &setup::Job { batch, queues, chain })
            }
        }?;
        profile::stage("clip");
        let clip_blocks = gpu.resident_blocks(clip::raster_clip())?.min(blocks);
        gpu.launch(clip::raster_clip(), clip_blocks, &clip::Job { batch, queues })?;

        profile::stage("bin");
        gpu.launch(bin::raster_bin_count(), bin_blocks, &queues)?;
        let starts: Global<u32> = queues.starts.with_policy();
        self.scanner.exclusive_sum(starts.slice(0, counters), starts.slice(counters, 1))?;
        gpu.launch(bin::raster_bin_fill(), bin_blocks, &queues)?;

        profile::stage("coarse");
        gpu.launch(
            coarse::raster_coarse(),
            gpu.resident_blocks(coarse::raster_coarse())?,
            &queues,
        )?;
        Ok(queues)
    }

    /// Waits for the frame, and says whether it is good. If a queue overflowed, this makes room
    /// for the next try: in larger queues if they fit, else by smaller batches.
    pub fn end_frame(&mut self) -> Result<bool> {
        self.host_tallies.resize(self.passes_run as usize, Tally::default());
        self.tallies.read_into(0, bytemuck::cast_slice_mut(&mut self.host_tallies))?;
        let need = self.host_tallies.iter().copied().fold(Tally::default(), larger);
        let room = self.room();
        if need.triangles <= room.triangles
            && need.to_clip <= room.to_clip
            && need.entries <= room.entries
        {
            return Ok(true);
        }

        // Spare room, so that a moving camera seldom makes a frame run twice.
        let roomy = Tally {
            triangles: need.triangles / 4 * 5 + 8,
            to_clip: need.to_clip / 4 * 5 + 8,
            entries: need.entries / 4 * 5 + 8,
        };
        let excess = bytes_for(roomy)
            .div_ceil(self.byte_limit()?.max(1))
            .max(roomy.entries.div_ceil(MAX_ENTRIES));
        if excess > 1 && self.batch_len > 1 {
            self.batch_len = u64::from(self.batch_len).div_ceil(excess) as u32;
        } else {
            self.allocate(larger(roomy, room))?;
        }
        Ok(false)
    }

    fn room(&self) -> Tally {
        Tally {
            triangles: self.triangles.len() as u32,
            to_clip: self.to_clip.len() as u32,
            entries: self.entries.len() as u64,
        }
    }

    fn byte_limit(&self) -> Result<u64> {
        match self.limit {
            Some(bytes) => Ok(bytes as u64),
            None => Ok((self.gpu.free_memory()? as u64 + bytes_for(self.room())) / 2),
        }
    }

    /// After a failure there is no room at all, rather than queues whose lengths disagree.
    fn allocate(&mut self, room: Tally) -> Result<()> {
        self.resize(room).or_else(|error| self.resize(Tally::default()).and(Err(error)))
    }

    fn resize(&mut self, room: Tally) -> Result<()> {
        self.triangles.resize(room.triangles as usize)?;
        self.boxes.resize(room.triangles as usize)?;
        self.to_clip.resize(room.to_clip as usize)?;
        self.entries.resize(room.entries as usize)?;
        self.tile_bits.resize(room.entries.div_ceil(32) as usize * (BIN_TILES * BIN_TILES) as usize)
    }
}

fn larger(a: Tally, b: Tally) -> Tally {
    Tally {
        triangles: a.triangles.max(b.triangles),
        to_clip: a.to_clip.max(b.to_clip),
        entries: a.entries.max(b.entries),
    }
}

fn bytes_for(room: Tally) -> u64 {
    let each_triangle = size_of::<Triangle>() + size_of::<PixelBox>();
    // An entry has a bit for each of a bin's 64 tiles.
    let each_entry = size_of::<Entry>() + size_of::<u64>();
    u64::from(room.triangles) * each_triangle as u64
        + u64::from(room.to_clip) * size_of::<ToClip>() as u64
        + room.entries * each_entry as u64
}
