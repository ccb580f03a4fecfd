//! Runs the stages that come before a pass draws its tiles, and sizes their queues.

use lanepipe_device::{Buffer, Gpu, Result, profile};
use lanepipe_intrinsics::{Atomic, Coherent, Global};
use lanepipe_primitives::{ChainBuffer, Scanner, Tallies, Zeros};
use lanepipe_raster_kernels::rules::{BIN_TILES, PixelBox, Strip, Triangle};
use lanepipe_raster_kernels::stages::large::Lists;
use lanepipe_raster_kernels::stages::queues::{Entry, Queues, Tally, ToClip};
use lanepipe_raster_kernels::stages::setup::{Batch, FLAT, INSTANCED};
use lanepipe_raster_kernels::stages::target::Target;
use lanepipe_raster_kernels::stages::{bin, clip, coarse, hybrid, large, setup, watchdog};

/// Keeps the counts of a pass's triangle queue within 32 bits.
const MAX_BATCH: u32 = 1 << 24;
/// Keeps the indices of entries and of their tile bits within 32 bits.
const MAX_ENTRIES: u64 = 1 << 29;
/// The first frame's queues have room for this many triangles, if the scene has so many.
const FIRST_GUESS: u32 = 1 << 20;
/// Every slice costs a counter for each bin, so a slice should have some work.
const TRIANGLES_PER_SLICE: u32 = 64;
/// A cell's list has room for this many times its even share of the triangle queue.
const CELL_SHARES: u32 = 4;

/// The most warp instructions to set up, clip and bin a triangle, or to draw a small one.
const SETUP_COST: u64 = 2048;
/// The warp instructions for a triangle that covers a tile: with the depth test alone, and with a
/// shader.
pub const DEPTH_COST: u64 = 64;
pub const SHADER_COST: u64 = 4096;

pub struct Passes {
    gpu: Gpu,
    /// The most bytes for the queues, if the user has said.
    pub limit: Option<usize>,
    /// The most triangles in a pass that the queues have room for.
    batch_len: u32,
    /// The most that a watchdog leaves time for.
    watchdog_len: u32,
    /// One for each pass of the frame, so that the host reads them all at its end.
    tallies: Tallies,
    passes_run: u32,
    most_passes: usize,
    buffers: QueueBuffers,
    lists: ListBuffers,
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
            watchdog_len: gpu.items_per_launch(SETUP_COST, 0),
            tallies: Tallies::new(gpu)?,
            passes_run: 0,
            most_passes: 0,
            buffers: QueueBuffers {
                triangles: gpu.alloc(0)?,
                boxes: gpu.alloc(0)?,
                to_clip: gpu.alloc(0)?,
                starts: gpu.alloc(0)?,
                entries: gpu.alloc(0)?,
                tile_bits: gpu.alloc(0)?,
            },
            lists: ListBuffers {
                lengths: Zeros::new(gpu)?,
                by_cell: gpu.alloc(0)?,
                common: gpu.alloc(0)?,
            },
            chain: ChainBuffer::new(gpu)?,
            scanner: Scanner::new(gpu)?,
            scene_len: 0,
        })
    }

    /// The most triangles in a pass.
    pub fn batch_len(&self) -> u32 {
        self.batch_len.min(self.watchdog_len)
    }

    /// Begins a scene's frames, which take at most `passes` for a given length of batch.
    pub fn begin(&mut self, triangles: u32, passes: impl Fn(u32) -> usize) -> Result<()> {
        if triangles != self.scene_len {
            (self.scene_len, self.batch_len) = (triangles, triangles.clamp(1, MAX_BATCH));
        }
        if self.buffers.triangles.is_empty() && self.limit.is_none() {
            let triangles = triangles.min(FIRST_GUESS) + 1024;
            let entries = 2 * u64::from(triangles) + (1 << 14);
            let guess = Tally { triangles, entries, ..Tally::default() };
            if bytes_for(guess) <= self.byte_limit()? {
                self.allocate(guess)?;
            }
        }
        self.most_passes = passes(self.batch_len());
        self.begin_tallies()
    }

    fn begin_tallies(&mut self) -> Result<()> {
        self.passes_run = 0;
        self.tallies.begin(self.most_passes * Tally::WORDS as usize)
    }

    /// Draws the opaque triangles of `batch` with the hybrid pipeline.
    pub fn draw_unordered(&mut self, batch: Batch, strip: Strip, target: Target) -> Result<()> {
        let (gpu, tuning) = (&self.gpu, self.gpu.tuning());
        let cells = Lists::cells(&strip).element_product();
        let queues =
            self.buffers.view(strip, 0, next_tally(&mut self.tallies, &mut self.passes_run));
        let lists = self.lists.view(cells, queues.triangles.len())?;

        profile::stage("setup");
        let job = hybrid::Job {
            batch,
            queues,
            lists,
            keys: target.keys.with_policy(),
            small_triangle_cost: tuning.small_triangle_cost,
            tiny_box_pixels: tuning.tiny_box_pixels,
            gather_below_lanes: tuning.gather_below_lanes,
            early_depth_test: tuning.early_depth_test,
        };
        let blocks = (batch.end - batch.first).div_ceil(hybrid::THREADS);
        let kernel = match batch.form() {
            FLAT => hybrid::raster_hybrid(),
            INSTANCED => hybrid::raster_hybrid_instanced(),
            _ => hybrid::raster_hybrid_clip_space(),
        };
        gpu.launch(kernel, blocks.min(gpu.resident_blocks(kernel)?), &job)?;
        launch_clip(gpu, &clip::Job { batch, queues, lists })?;
        estimate_load(gpu, &batch, queues, DEPTH_COST)?;

        profile::stage("fine");
        for sample in 0..strip.samples.count {
            gpu.launch(
                large::raster_large(),
                cells,
                &large::Job { queues, lists, target, sample },
            )?;
        }
        self.lists.lengths.note_zeroed();
        Ok(())
    }

    /// Fills the tiles' queues with `batch`, in order, for a stage that has this `cost`.
    pub fn sort_into_tiles(&mut self, batch: Batch, strip: Strip, cost: u64) -> Result<Queues<'_>> {
        let (gpu, len) = (&self.gpu, batch.end - batch.first);
        let resident = gpu.resident_blocks(bin::raster_bin_count())?;
        let bin_blocks = (resident * gpu.tuning().bin_warps_percent).div_ceil(100);
        let bin_blocks = bin_blocks.min(len.div_ceil(TRIANGLES_PER_SLICE * bin::WARPS));
        let slices = bin_blocks * bin::WARPS;
        let counters = strip.bins.element_product() * slices;
        self.buffers.starts.resize(counters as usize + 1)?;
        let tally = next_tally(&mut self.tallies, &mut self.passes_run);
        let queues = self.buffers.view(strip, slices, tally);

        profile::stage("setup");
        let blocks = len.div_ceil(setup::THREADS);
        let chain = self.chain.for_launch(blocks)?;
        let kernel = match batch.form() {
            FLAT => setup::raster_setup(),
            INSTANCED => setup::raster_setup_instanced(),
            _ => setup::raster_setup_clip_space(),
        };
        gpu.launch(kernel, blocks, &setup::Job { batch, queues, chain })?;
        let (lengths, none) = (Atomic::empty(), Coherent::empty());
        let lists = Lists { lengths, by_cell: none, room: 0, common: none };
        launch_clip(gpu, &clip::Job { batch, queues, lists })?;

        profile::stage("bin");
        gpu.launch(bin::raster_bin_count(), bin_blocks, &queues)?;
        let starts: Global<u32> = queues.starts.with_policy();
        self.scanner.exclusive_sum(starts.slice(0, counters), starts.slice(counters, 1))?;
        estimate_load(gpu, &batch, queues, cost)?;
        gpu.launch(bin::raster_bin_fill(), bin_blocks, &queues)?;

        profile::stage("coarse");
        gpu.launch_persistent(coarse::raster_coarse(), &queues)?;
        Ok(queues)
    }

    /// Waits for the frames, and says whether they are good. If a queue overflowed, this makes room
    /// for the next try: in larger queues if they fit, else by smaller batches.
    pub fn end(&mut self) -> Result<bool> {
        self.check(true)
    }

    /// The same for the passes so far. If they are good, the frame goes on with new tallies.
    pub fn checkpoint(&mut self) -> Result<bool> {
        let is_good = self.check(false)?;
        self.begin_tallies().map(|()| is_good)
    }

    fn check(&mut self, is_end: bool) -> Result<bool> {
        let words = self.tallies.finish((self.passes_run * Tally::WORDS) as usize)?;
        let read = |words| bytemuck::pod_read_unaligned(bytemuck::cast_slice(words));
        let need = words.chunks(Tally::WORDS as usize).map(read).fold(Tally::default(), larger);
        if !self.fit_watchdog(need.load, is_end) {
            return Ok(false);
        }
        let room = self.buffers.room();
        if need.triangles <= room.triangles
            && need.to_clip <= room.to_clip
            && need.entries <= room.entries
        {
            return Ok(true);
        }

        // Spare room, so that a moving camera seldom makes a frame run twice.
        let roomy = Tally {
            triangles: need.triangles / 4 * 5 + 8,
            to_clip: need.to_clip.saturating_mul(2),
            entries: need.entries / 4 * 5 + 8,
            ..Tally::default()
        };
        let excess = bytes_for(roomy)
            .div_ceil(self.byte_limit()?.max(1))
            .max(roomy.entries.div_ceil(MAX_ENTRIES));
        if excess > 1 && self.batch_len() > 1 {
            self.batch_len = u64::from(self.batch_len()).div_ceil(excess) as u32;
        } else {
            self.allocate(larger(roomy, room))?;
        }
        Ok(false)
    }

    /// Says whether the frame's passes, of which the heaviest had this `load`, were all drawn. It
    /// makes the batches smaller if not, and lets them grow again when the load has fallen.
    fn fit_watchdog(&mut self, load: u32, may_grow: bool) -> bool {
        let excess = load.div_ceil(Tally::FULL_LOAD);
        if excess > 1 {
            self.watchdog_len = self.batch_len().div_ceil(excess);
        } else if may_grow && load < Tally::FULL_LOAD / 4 {
            let most = self.gpu.items_per_launch(SETUP_COST, 0);
            self.watchdog_len = self.watchdog_len.saturating_mul(2).min(most);
        }
        excess <= 1
    }

    fn byte_limit(&self) -> Result<u64> {
        match self.limit {
            Some(bytes) => Ok(bytes as u64),
            None => Ok((self.gpu.free_memory()? as u64 + bytes_for(self.buffers.room())) / 2),
        }
    }

    /// After a failure there is no room at all, rather than queues whose lengths disagree.
    fn allocate(&mut self, room: Tally) -> Result<()> {
        let buffers = &mut self.buffers;
        buffers.resize(room).or_else(|error| buffers.resize(Tally::default()).and(Err(error)))
    }
}

fn next_tally<'a>(tallies: &'a mut Tallies, passes_run: &mut u32) -> Atomic<'a, u32> {
    *passes_run += 1;
    tallies.words().slice((*passes_run - 1) * Tally::WORDS, Tally::WORDS)
}

/// The clip queue has no room until a frame has needed some, so most views save this launch.
fn launch_clip(gpu: &Gpu, job: &clip::Job) -> Result<()> {
    profile::stage("clip");
    let (kernel, room) = (clip::raster_clip(), job.queues.to_clip.len());
    gpu.launch(kernel, room.div_ceil(clip::WARPS).min(gpu.resident_blocks(kernel)?), job)
}

/// A single triangle cannot be split, so it is drawn whatever it costs.
fn estimate_load(gpu: &Gpu, batch: &Batch, queues: Queues, cost: u64) -> Result<()> {
    let len = batch.end - batch.first;
    if !gpu.has_watchdog() || len == 1 {
        return Ok(());
    }
    let load_of_one = |most: u32| Tally::FULL_LOAD as f32 / most as f32;
    let samples = u64::from(queues.strip.samples.count);
    let job = watchdog::Job {
        queues,
        tile_load: load_of_one(gpu.items_per_launch(cost * samples, 0)),
        serial_load: load_of_one(gpu.items_per_launch(0, cost)),
    };
    let blocks = len.div_ceil(watchdog::THREADS).min(watchdog::MOST_BLOCKS);
    gpu.launch(watchdog::raster_estimate_load(), blocks, &job)
}

struct ListBuffers {
    lengths: Zeros<u32>,
    by_cell: Buffer<u32>,
    common: Buffer<u32>,
}

impl ListBuffers {
    fn view(&mut self, cells: u32, slots: u32) -> Result<Lists<'_>> {
        let room = (slots / cells * CELL_SHARES).min(slots);
        self.by_cell.resize((cells * room) as usize)?;
        self.common.resize(slots as usize)?;
        let lengths = self.lengths.take(cells as usize)?.view_mut();
        Ok(Lists {
            lengths,
            by_cell: self.by_cell.view_mut(),
            room,
            common: self.common.view_mut(),
        })
    }
}

struct QueueBuffers {
    triangles: Buffer<Triangle>,
    boxes: Buffer<PixelBox>,
    to_clip: Buffer<ToClip>,
    starts: Buffer<u32>,
    entries: Buffer<Entry>,
    tile_bits: Buffer<u32>,
}

impl QueueBuffers {
    fn view<'a>(&'a mut self, strip: Strip, slices: u32, tally: Atomic<'a, u32>) -> Queues<'a> {
        Queues {
            strip,
            tally,
            triangles: self.triangles.view_mut(),
            boxes: self.boxes.view_mut(),
            to_clip: self.to_clip.view_mut(),
            slices,
            starts: self.starts.view_mut(),
            entries: self.entries.view_mut(),
            tile_bits: self.tile_bits.view_mut(),
        }
    }

    fn room(&self) -> Tally {
        Tally {
            triangles: self.triangles.len() as u32,
            to_clip: self.to_clip.len() as u32,
            entries: self.entries.len() as u64,
            ..Tally::default()
        }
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
        load: a.load.max(b.load),
        ..Tally::default()
    }
}

fn bytes_for(room: Tally) -> u64 {
    let each_triangle = size_of::<Triangle>()
        + size_of::<PixelBox>()
        + (CELL_SHARES as usize + 1) * size_of::<u32>();
    // An entry has a bit for each of a bin's 64 tiles.
    let each_entry = size_of::<Entry>() + size_of::<u64>();
    u64::from(room.triangles) * each_triangle as u64
        + u64::from(room.to_clip) * size_of::<ToClip>() as u64
        + room.entries * each_entry as u64
}
