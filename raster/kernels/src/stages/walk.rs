//! How a warp goes through one tile's queue, 32 triangles at a time.
//!
//! First each lane takes a triangle, rejects it if the whole tile is nearer, and otherwise makes
//! its 64-bit coverage mask. Then the masks are transposed, so that each lane holds a pixel and
//! knows which triangles cover it. A pixel has one owner that meets its fragments in order, so
//! depth tests and blending need no atomics.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, UVec2};
use lanepipe_intrinsics::bits::set_bits;
use lanepipe_intrinsics::{Coherent, LaneMask, Shared, WARP_SIZE, lane, probe, thread, warp};

use super::queues::Queues;
use crate::rules::{
    BIN, BIN_TILES, DepthPlane, Edges, Key, SUBPIXEL_BITS, SUBPIXELS, TILE, TILE_PIXELS, Triangle,
};

/// Neighbouring tiles differ in their work, and a block lasts as long as its slowest warp.
pub const WARPS: u32 = 2;
pub const THREADS: u32 = WARPS * WARP_SIZE;
/// Room for a batch that is one short, and for the next word's 32 entries.
pub const RING: u32 = 2 * WARP_SIZE;
/// A lane owns one pixel in the upper half of the tile and one in the lower.
pub const HALVES: Range<u32> = 0..TILE_PIXELS / WARP_SIZE;

/// What a pixel's owner needs to know of another lane's triangle.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Posted {
    plane: DepthPlane,
    /// From the triangle's first corner to the tile's first sample.
    to_tile: IVec2,
    id: u32,
}

/// One sample of every pixel of a tile. Warp `i` of the launch has the `i`th in a sample buffer.
pub struct Walk<'a> {
    queues: Queues<'a>,
    first_slot: u32,
    first_pixel: UVec2,
    first_sample: IVec2,
    reader: Reader<'a>,
    posted: Shared<Posted>,
}

impl<'a> Walk<'a> {
    /// Gives nothing if this warp has no tile, or no triangle touches its tile.
    #[inline(always)]
    pub fn begin(queues: &Queues<'a>, ring: Shared<u32>, posted: Shared<Posted>) -> Option<Self> {
        let strip = &queues.strip;
        let first_slot = thread::global_index() / WARP_SIZE * TILE_PIXELS;
        let sample = first_slot / strip.layer_len().max(1);
        if sample >= strip.samples.count || queues.entry_count() == 0 {
            return None;
        }
        let first_pixel = strip.pixel(first_slot - sample * strip.layer_len());
        let (bin, tile) = (first_pixel / BIN, first_pixel % BIN / TILE);
        let bin = bin.y * strip.bins.x + bin.x;
        let entries =
            queues.starts.load(bin * queues.slices)..queues.starts.load((bin + 1) * queues.slices);
        let row = queues
            .tile_bits
            .slice((tile.y * BIN_TILES + tile.x) * queues.row_len(), queues.row_len());

        let mut reader = Reader::new(row, entries, ring.of_warp(RING));
        reader.find_word().then_some(Self {
            queues: *queues,
            first_slot,
            first_pixel,
            first_sample: strip.centre(first_pixel) + strip.samples.offset(sample),
            reader,
            posted: posted.of_warp(WARP_SIZE),
        })
    }

    /// The index in the tile of this lane's pixel in one half.
    #[inline(always)]
    pub fn index(half: u32) -> u32 {
        half * WARP_SIZE + lane::id()
    }

    /// That pixel's slot in a sample buffer.
    #[inline(always)]
    pub fn slot(&self, half: u32) -> u32 {
        self.first_slot + Self::index(half)
    }

    /// That pixel, in the strip.
    #[inline(always)]
    pub fn pixel(&self, half: u32) -> UVec2 {
        self.first_pixel + Self::within_tile(half)
    }

    /// This lane's coverage mask in the next batch. No sample of the tile is farther than `farthest`.
    #[inline(always)]
    pub fn next_batch(&mut self, farthest: i32) -> Option<u64> {
        let (count, entry) = self.reader.next_batch()?;
        let mut coverage = 0;
        if lane::id() < count {
            let triangle = self.queues.triangles.load(self.queues.entries.load(entry).slot);
            let to_tile = self.first_sample - triangle.corners[0];
            let nearest = triangle.plane.nearest_in(to_tile, (TILE as i32 - 1) * SUBPIXELS);
            if nearest >= farthest {
                coverage = Edges::new(triangle.corners, self.first_sample)
                    .coverage(self.rows_of(&triangle));
                self.posted
                    .store(lane::id(), Posted { plane: triangle.plane, to_tile, id: triangle.id });
            }
            probe::event("coverage", || {
                let UVec2 { x, y } = self.queues.strip.in_image(self.first_pixel);
                let (low, high) = (coverage as u32, (coverage >> 32) as u32);
                [x, y, entry, low, high, nearest as u32, farthest as u32]
            });
        }
        warp::sync(LaneMask::ALL);
        Some(coverage)
    }

    /// The lanes whose triangles cover this lane's pixel in one half.
    #[inline(always)]
    pub fn covering(coverage: u64, half: u32) -> u32 {
        warp::transpose_bits((coverage >> (half * WARP_SIZE)) as u32)
    }

    /// The batch's fragments at this lane's pixel in one half, in order. All lanes must ask.
    #[inline(always)]
    pub fn fragments(&self, coverage: u64, half: u32) -> impl Iterator<Item = Key> + use<> {
        let (posted, offset) = (self.posted, Self::within_tile(half).as_ivec2() * SUBPIXELS);
        set_bits(Self::covering(coverage, half)).map(move |owner| {
            let Posted { plane, to_tile, id } = posted.load(owner);
            Key::new(plane.at(to_tile.x + offset.x, to_tile.y + offset.y), id)
        })
    }

    #[inline(always)]
    fn within_tile(half: u32) -> UVec2 {
        UVec2::new(Self::index(half) % TILE, Self::index(half) / TILE)
    }

    #[inline(always)]
    fn rows_of(&self, triangle: &Triangle) -> Range<u32> {
        let [a, b, c] = triangle.corners;
        let first = (a.y.min(b.y).min(c.y) - self.first_sample.y + SUBPIXELS - 1) >> SUBPIXEL_BITS;
        let last = (a.y.max(b.y).max(c.y) - self.first_sample.y) >> SUBPIXEL_BITS;
        first.max(0) as u32..(last + 1).clamp(0, TILE as i32) as u32
    }
}

/// The depth of the farthest of a tile's keys, which lanes keep at their [`Walk::index`].
#[inline(always)]
pub fn farthest(keys: Shared<u64>) -> i32 {
    let depth = |half| Key(keys.load(Walk::index(half))).depth();
    warp::reduce(depth(0).min(depth(1)), i32::min)
}

/// Turns a tile's row of bits into full batches of entries. Only `word` differs between lanes.
struct Reader<'a> {
    row: Coherent<'a, u32>,
    /// Those of the tile's bin.
    entries: Range<u32>,
    /// Lane `i` holds the word `32 - i` before this.
    next_word: u32,
    word: u32,
    /// The lanes whose words have bits that are not yet in the ring.
    unread: LaneMask,
    ring: Shared<u32>,
    ring_start: u32,
    ring_end: u32,
}

impl<'a> Reader<'a> {
    #[inline(always)]
    fn new(row: Coherent<'a, u32>, entries: Range<u32>, ring: Shared<u32>) -> Self {
        let next_word = entries.start / u32::BITS;
        Self {
            row,
            entries,
            next_word,
            word: 0,
            unread: LaneMask(0),
            ring,
            ring_start: 0,
            ring_end: 0,
        }
    }

    /// The number of entries in the next batch, and this lane's if it is among them.
    #[inline(always)]
    fn next_batch(&mut self) -> Option<(u32, u32)> {
        warp::sync(LaneMask::ALL);
        while self.ring_end - self.ring_start < WARP_SIZE && self.find_word() {
            let holder = self.unread.first();
            self.unread.0 &= self.unread.0 - 1;
            let touching = LaneMask(warp::shuffle(LaneMask::ALL, self.word, holder));
            if touching.contains(lane::id()) {
                let entry = (self.next_word - WARP_SIZE + holder) * u32::BITS + lane::id();
                self.ring.store((self.ring_end + touching.rank()) % RING, entry);
            }
            self.ring_end += touching.count();
        }
        warp::sync(LaneMask::ALL);
        let count = (self.ring_end - self.ring_start).min(WARP_SIZE);
        let entry = if lane::id() < count {
            self.ring.load((self.ring_start + lane::id()) % RING)
        } else {
            0
        };
        self.ring_start += count;
        (count != 0).then_some((count, entry))
    }

    /// Loads 32 words at a time until one has bits, or the bin ends.
    #[inline(always)]
    fn find_word(&mut self) -> bool {
        while self.unread.is_empty() && self.next_word * u32::BITS < self.entries.end {
            let index = self.next_word + lane::id();
            // The first and the last word are shared with other bins.
            let from = |entry: u32| u32::MAX.unbounded_shl(entry.saturating_sub(index * u32::BITS));
            let own = from(self.entries.start) & !from(self.entries.end);
            self.word = if own == 0 { 0 } else { self.row.load(index) & own };
            self.unread = warp::ballot(LaneMask::ALL, self.word != 0);
            self.next_word += WARP_SIZE;
        }
        !self.unread.is_empty()
    }
}
