//! A stable radix sort of 64-bit keys that reads and writes them once for each 8-bit digit
//! (Onesweep: Adinets and Merrill, 2022).
//!
//! [`count_digits`] counts the digits of all passes at once. In [`sort_digit`] a block takes a tile.
//! Its warps rank their keys with `match.any`, the block orders the tile in shared memory so that
//! the stores are coalesced, and thread `d` learns from earlier tiles where its keys of digit `d` go.

use lanepipe_intrinsics::{
    Atomic, Global, LaneMask, ReadOnly, Shared, WARP_SIZE, block, kernel, lane, shared, thread,
    warp,
};

/// The bits that one pass sorts by.
pub const DIGIT_BITS: u32 = 8;
/// The values of a digit.
pub const DIGITS: u32 = 1 << DIGIT_BITS;
/// The most passes of a sort.
pub const PASSES: u32 = u64::BITS / DIGIT_BITS;

/// A thread for each value of a digit.
const THREADS: u32 = DIGITS;
const WARPS: u32 = THREADS / WARP_SIZE;
/// More rows make longer runs of stores; each takes three registers.
const ROWS: u32 = 12;
/// The keys that one block sorts.
pub const TILE: u32 = THREADS * ROWS;

/// The bits `low..high` of a key.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Field {
    /// The lowest bit.
    pub low: u32,
    /// The bit above the highest.
    pub high: u32,
}

impl Field {
    /// The passes that it takes to sort by it.
    #[inline(always)]
    pub fn passes(self) -> u32 {
        (self.high - self.low).div_ceil(DIGIT_BITS)
    }

    #[inline(always)]
    fn digit(self, key: u64, pass: u32) -> u32 {
        let shift = self.low + pass * DIGIT_BITS;
        (key >> shift) as u32 & ((1 << (self.high - shift).min(DIGIT_BITS)) - 1)
    }
}

/// The parameters of [`count_digits`].
#[repr(C)]
pub struct Count<'a> {
    /// The keys.
    pub keys: ReadOnly<'a, u64>,
    /// Zeros, which become [`DIGITS`] counts for each pass.
    pub totals: Atomic<'a, u32>,
    /// What is sorted by.
    pub field: Field,
}

shared! {
    struct Histogram {
        counts: [u32; PASSES * DIGITS],
    }
}

kernel! {
    /// A launch of any size covers all keys.
    pub fn count_digits(Count<'a>) = count, threads = THREADS, shared = Histogram
}

#[inline(always)]
fn count(&Count { keys, totals, field }: &Count, Histogram { counts }: Histogram) {
    let own_counts = || thread::strided(thread::index(), field.passes() * DIGITS, THREADS);
    own_counts().for_each(|at| counts.store(at, 0));
    block::sync();
    for index in thread::grid_stride(keys.len()) {
        let key = keys.load(index);
        for pass in 0..field.passes() {
            counts.fetch_add(pass * DIGITS + field.digit(key, pass), 1);
        }
    }
    block::sync();
    for at in own_counts() {
        totals.fetch_add(at, counts.load(at));
    }
}

/// The parameters of [`sort_digit`].
#[repr(C)]
pub struct Pass<'a> {
    /// The keys.
    pub from: ReadOnly<'a, u64>,
    /// Gets them in the order of this pass's digit.
    pub to: Global<'a, u64>,
    /// What [`count_digits`] left.
    pub totals: ReadOnly<'a, u32>,
    /// Zeros before the first pass: a ticket counter for each of [`PASSES`], then [`DIGITS`] links
    /// for each tile. A link is `(pass + 1) << 33 | is_prefix << 32 | count`.
    pub links: Atomic<'a, u64>,
    /// What is sorted by.
    pub field: Field,
    /// Which of its digits, from the lowest.
    pub pass: u32,
}

const IS_PREFIX: u64 = 1 << 32;
const PASS_SHIFT: u32 = 33;

shared! {
    struct Scratch {
        keys: [u64; TILE],
        /// For each warp and digit: how many keys it has, and later where in the tile they go.
        counts: [u32; WARPS * DIGITS],
        /// For each digit, from a key's place in the ordered tile to its place in the output.
        shifts: [u32; DIGITS],
        warp_sums: [u32; WARPS],
    }
}

kernel! {
    /// Needs a block for each [`TILE`] of keys.
    pub fn sort_digit(Pass<'a>) = sort_tile, threads = THREADS, min_blocks = 3, shared = Scratch
}

#[inline(always)]
fn sort_tile(job: &Pass, scratch: Scratch) {
    (0..WARPS).for_each(|warp| scratch.counts.store(warp * DIGITS + thread::index(), 0));
    let tile = block::broadcast(scratch.warp_sums, || job.links.fetch_add(job.pass, 1) as u32);
    let from = job.from.slice(tile * TILE, (job.from.len() - tile * TILE).min(TILE));
    let digit = |key| job.field.digit(key, job.pass);

    // The last tile is filled with keys that sort to its end, where they are not stored.
    let mut rows = [(u64::MAX, 0); ROWS as usize];
    for (row, (key, _)) in rows.iter_mut().enumerate() {
        let index = (thread::warp_index() * ROWS + row as u32) * WARP_SIZE + lane::id();
        if index < from.len() {
            *key = from.load(index);
        }
    }
    let warp_counts = scratch.counts.of_warp(DIGITS);
    for (key, rank) in &mut rows {
        *rank = rank_in_warp(warp_counts, digit(*key));
    }
    block::sync();

    let (start, count) = place_digits(scratch);
    job.publish(tile, 0, count);
    block::sync();
    for &(key, rank) in &rows {
        scratch.keys.store(warp_counts.load(digit(key)) + rank, key);
    }

    let before = job.keys_before(tile, scratch.warp_sums);
    job.publish(tile, IS_PREFIX, before.wrapping_add(count));
    scratch.shifts.store(thread::index(), before.wrapping_sub(start));
    block::sync();
    for place in thread::strided(thread::index(), from.len(), THREADS) {
        let key = scratch.keys.load(place);
        job.to.store(place.wrapping_add(scratch.shifts.load(digit(key))), key);
    }
}

/// How many of the warp's keys so far, in earlier rows and lower lanes, have this digit.
#[inline(always)]
fn rank_in_warp(counts: Shared<u32>, digit: u32) -> u32 {
    let peers = warp::match_any(LaneMask::ALL, digit);
    let leads = lane::id() == peers.last();
    let earlier = if leads { counts.fetch_add(digit, peers.count()) } else { 0 };
    warp::shuffle(LaneMask::ALL, earlier, peers.last()) + peers.rank()
}

/// Turns the warps' counts into places in the ordered tile. Gives the start and the length of the
/// run of this thread's digit.
#[inline(always)]
fn place_digits(scratch: Scratch) -> (u32, u32) {
    let at = |warp: u32| warp * DIGITS + thread::index();
    let count = (0..WARPS).map(|warp| scratch.counts.load(at(warp))).sum();
    let start = block::exclusive_sum(scratch.warp_sums, count).before;
    let mut place = start;
    for warp in 0..WARPS {
        let own = scratch.counts.load(at(warp));
        scratch.counts.store(at(warp), place);
        place += own;
    }
    (start, count)
}

impl Pass<'_> {
    #[inline(always)]
    fn link(tile: u32) -> u32 {
        PASSES + tile * DIGITS + thread::index()
    }

    #[inline(always)]
    fn publish(&self, tile: u32, flag: u64, count: u32) {
        let stamp = u64::from(self.pass + 1) << PASS_SHIFT;
        self.links.store(Self::link(tile), stamp | flag | u64::from(count));
    }

    /// The keys with a lower digit than this thread's, and those with the same in earlier tiles.
    #[inline(always)]
    fn keys_before(&self, mut tile: u32, warp_sums: Shared<u32>) -> u32 {
        if tile == 0 {
            let total = self.totals.load(self.pass * DIGITS + thread::index());
            return block::exclusive_sum(warp_sums, total).before;
        }
        let mut sum = 0;
        loop {
            let link = self.links.load(Self::link(tile - 1));
            // Only the first tile's prefix tells where the digit begins, so it is never passed.
            let is_prefix = link & IS_PREFIX != 0;
            if (link >> PASS_SHIFT) as u32 != self.pass + 1 || (tile == 1 && !is_prefix) {
                thread::spin();
                continue;
            }
            (tile, sum) = (tile - 1, sum + link as u32);
            if is_prefix {
                return sum;
            }
        }
    }
}
