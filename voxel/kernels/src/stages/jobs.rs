//! How the work of a tile is shared out.
//!
//! Persistent blocks take jobs from a queue. A block sets up one triangle in each thread, lays all
//! their rows end to end and deals them out one to a thread. So a wall that fills the tile and a
//! hundred slivers keep the same number of lanes busy.

use bytemuck::{Pod, Zeroable};
use lanepipe_intrinsics::{LaneMask, Shared, WARP_SIZE, block, lane, probe, thread};

use super::{Bins, Counter, Job};
use crate::layout::TILE;

pub const THREADS: u32 = 128;

/// A triangle has a row for each voxel along a tile's side and, in a solid, for each axis.
const MAX_ROWS: u32 = 3 * TILE;
/// A chunk is 32 rows: one round of one warp.
const MAX_CHUNKS: u32 = THREADS * MAX_ROWS / WARP_SIZE;

/// The shared memory through which a block divides its work.
#[derive(Clone, Copy)]
pub struct Dealer {
    job: Shared<Job>,
    sums: Shared<u32>,
    /// For each record (a triangle that is set up) that has rows: `first row << 8 | the thread that made it`.
    starts: Shared<u32>,
    /// For each chunk, a mask of the lanes whose row is the first of a record.
    heads: Shared<u32>,
    /// For each chunk, the index in `starts` of its first row's record.
    first_records: Shared<u32>,
}

impl Dealer {
    pub const WORDS: u32 = 2 * MAX_CHUNKS + THREADS + THREADS / WARP_SIZE;

    #[inline(always)]
    pub fn new(job: Shared<Job>, words: Shared<u32>) -> Self {
        Self {
            job,
            heads: words.slice(0, MAX_CHUNKS),
            first_records: words.slice(MAX_CHUNKS, MAX_CHUNKS),
            starts: words.slice(2 * MAX_CHUNKS, THREADS),
            sums: words.slice(2 * MAX_CHUNKS + THREADS, THREADS / WARP_SIZE),
        }
    }

    /// The block's next job in `pass`. It is also a barrier.
    #[inline(always)]
    pub(super) fn take_job(self, bins: &Bins, pass: Counter) -> Option<Job> {
        let job = block::broadcast(self.job, || {
            let index = bins.counter(pass).fetch_add(0, 1) - bins.window.earlier_blocks;
            let count = bins.counter(Counter::Jobs).load(0).min(bins.window.end);
            if index < count { bins.jobs.load(index) } else { Job::zeroed() }
        });
        (job.pairs != 0).then_some(job)
    }

    /// Has `set_up` make a record and a number of rows for each triangle of `job`, then calls
    /// `visit` with each row's record and number. Whole warps call `visit`: a lane that is left
    /// over gets `false`, and a number past its record's rows. It ends with a barrier.
    #[inline(always)]
    pub(super) fn deal<R: Pod>(
        self,
        bins: &Bins,
        job: Job,
        records: Shared<R>,
        set_up: impl Fn(u32) -> (R, u32),
        mut visit: impl FnMut(bool, R, u32),
    ) {
        let end = job.skipped + (job.pairs - job.skipped).min(bins.job_size);
        let (mut next, end) = (job.first_pair + job.skipped, job.first_pair + end);
        while next < end {
            let mut rows = 0;
            if thread::index() < end - next {
                let record;
                (record, rows) = set_up(bins.pairs.load(next + thread::index()));
                records.store(thread::index(), record);
                probe::count("pairs", 1);
                probe::count("rows", rows);
            }
            let total = self.lay_out(rows);
            let mut first = thread::warp_index() * WARP_SIZE;
            while first < total {
                let (place, start) =
                    (first + lane::id(), self.starts.load(self.slot_in(first / WARP_SIZE)));
                visit(place < total, records.load(start & 0xff), place - (start >> 8));
                first += THREADS;
            }
            block::sync();
            next = next.saturating_add(THREADS);
        }
    }

    /// Marks where each thread's rows start, and returns their total.
    #[inline(always)]
    fn lay_out(self, rows: u32) -> u32 {
        for round in 0..MAX_CHUNKS / THREADS {
            self.heads.store(round * THREADS + thread::index(), 0);
        }
        // One scan counts both rows and records.
        let sums = block::exclusive_sum(self.sums, rows << 8 | u32::from(rows != 0));
        let (start, slot) = (sums.before >> 8, sums.before & 0xff);
        if rows != 0 {
            self.starts.store(slot, start << 8 | thread::index());
            self.heads.fetch_or(start / WARP_SIZE, 1 << (start % WARP_SIZE));
            for first in thread::strided(start.next_multiple_of(WARP_SIZE), start + rows, WARP_SIZE)
            {
                self.first_records.store(first / WARP_SIZE, slot);
            }
        }
        block::sync();
        sums.total >> 8
    }

    /// The index in `starts` of the record of this lane's row: that of the chunk's first row, plus the
    /// number of records that start after it, up to this lane. A lane mask does the work of a binary
    /// search.
    #[inline(always)]
    fn slot_in(self, chunk: u32) -> u32 {
        let later_heads = LaneMask(self.heads.load(chunk) & !1);
        self.first_records.load(chunk) + (later_heads & lane::mask_le()).count()
    }
}
