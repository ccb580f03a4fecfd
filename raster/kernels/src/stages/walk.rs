//! How a warp goes through one tile's queue, 32 triangles at a time.
//!
//! First each lane takes a triangle, skips it if it lies behind the tile's farthest depth (hierarchical Z),
//! and otherwise makes its 64-bit coverage mask. Then the masks are transposed, so that each lane holds a
//! pixel and knows which triangles cover it. A pixel has one owner that takes its fragments in order, so
//! depth tests and blending need no atomics.

use core::ops::Range;

use glam::{IVec2, UVec2};
use lanepipe_intrinsics::bits::set_bits;
use lanepipe_intrinsics::queue::WarpQueue;
use lanepipe_intrinsics::warp::Spread;
use lanepipe_intrinsics::{Coherent, LaneMask, Shared, WARP_SIZE, lane, probe, thread, warp};

use super::queues::Queues;
use super::spans::Spans;
use crate::events::Coverage;
use crate::rules::{
    BIN, BIN_TILES, Edges, Key, KeyPlane, SUBPIXEL_BITS, SUBPIXELS, TILE, TILE_PIXELS, Triangle,
};

/// Blocks are small, since neighbouring tiles differ in their work, and a block lasts as long as its
/// slowest warp.
pub const WARPS: u32 = 2;
pub const THREADS: u32 = WARPS * WARP_SIZE;
/// The words of a warp's queue of entries.
pub const RING: u32 = WarpQueue::<u32>::ROOM;
/// A lane owns one pixel in the upper half of the tile and one in the lower.
pub const HALVES: Range<u32> = 0..TILE_PIXELS / WARP_SIZE;

/// A warp's progress through one tile's queue, for one sample of every pixel. A launch has a warp for each
/// sample of each tile.
pub struct Walk<'a> {
    queues: Queues<'a>,
    pub sample: u32,
    first_pixel: UVec2,
    reader: Reader<'a>,
    /// The depth plane of each lane's triangle. The lanes that own the covered pixels read it.
    planes: Shared<KeyPlane>,
}

impl<'a> Walk<'a> {
    /// Returns `None` if this warp has no tile.
    #[inline(always)]
    pub fn begin(queues: &Queues<'a>, ring: Shared<u32>, planes: Shared<KeyPlane>) -> Option<Self> {
        let (strip, warp) = (&queues.strip, thread::global_index() / WARP_SIZE);
        let (sample, tile) = strip.samples.split(warp);
        if tile >= strip.tiles.element_product() {
            return None;
        }
        let first_pixel = strip.pixel(tile * TILE_PIXELS);
        let (bin, tile) = (first_pixel / BIN, first_pixel % BIN / TILE);
        let start = |bin| queues.starts.load(bin * queues.slices);
        let bin = bin.y * strip.bins.x + bin.x;
        let entries = if queues.entry_count() == 0 { 0..0 } else { start(bin)..start(bin + 1) };
        let row = queues
            .tile_bits
            .slice((tile.y * BIN_TILES + tile.x) * queues.row_len(), queues.row_len());
        let (reader, planes) = (Reader::new(row, entries, ring), planes.of_warp(WARP_SIZE));
        Some(Self { queues: *queues, sample, first_pixel, reader, planes })
    }

    /// Whether any triangle is left that touches the tile.
    #[inline(always)]
    pub fn has_triangles(&mut self) -> bool {
        self.reader.fill()
    }

    /// The index in the tile of this lane's pixel in one half.
    #[inline(always)]
    pub fn index(half: u32) -> u32 {
        half * WARP_SIZE + lane::id()
    }

    /// That pixel's slot in a sample buffer.
    #[inline(always)]
    pub fn slot(&self, half: u32) -> u32 {
        let strip = &self.queues.strip;
        self.sample * strip.layer_len() + strip.slot(self.first_pixel) + Self::index(half)
    }

    /// That pixel, in the strip.
    #[inline(always)]
    pub fn pixel(&self, half: u32) -> UVec2 {
        self.first_pixel + Self::within_tile(half)
    }

    /// Takes the next 32 triangles, and gives this lane's coverage mask. Hierarchical Z: the mask
    /// of a triangle that lies behind `farthest`, the tile's farthest depth, is left empty.
    #[inline(always)]
    pub fn next_batch(&mut self, farthest: i32) -> u64 {
        let mut coverage = 0;
        if let Some(entry) = self.reader.entries.pop() {
            let triangle = self.queues.triangles.load(self.queues.entries.load(entry).slot);
            let plane = triangle.key_plane(self.first_sample());
            let nearest = plane.nearest_in(UVec2::splat(TILE));
            if nearest >= farthest {
                let edges = Edges::new(triangle.corners, self.first_sample());
                let is_whole = edges.covers(UVec2::splat(TILE));
                coverage = if is_whole {
                    u64::MAX
                } else {
                    Spans::new(edges).coverage(self.rows_of(&triangle))
                };
                self.planes.store(lane::id(), plane);
            }
            probe::report(|| Coverage {
                first_pixel: self.queues.strip.in_image(self.first_pixel),
                entry,
                mask: bytemuck::cast(coverage),
                nearest: nearest as u32,
                farthest: farthest as u32,
            });
        }
        warp::sync(LaneMask::ALL);
        coverage
    }

    /// The lanes whose triangles cover this lane's pixel in one half.
    #[inline(always)]
    pub fn covering(coverage: u64, half: u32) -> u32 {
        warp::transpose_bits((coverage >> (half * WARP_SIZE)) as u32)
    }

    /// The batch's fragments at this lane's pixel in one half, in order. All lanes must call it.
    #[inline(always)]
    pub fn fragments(&self, coverage: u64, half: u32) -> impl Iterator<Item = Key> + use<> {
        let (planes, pixel) = (self.planes, Self::within_tile(half));
        set_bits(Self::covering(coverage, half)).map(move |owner| planes.load(owner).at(pixel))
    }

    #[inline(always)]
    fn within_tile(half: u32) -> UVec2 {
        UVec2::new(Self::index(half) % TILE, Self::index(half) / TILE)
    }

    #[inline(always)]
    fn rows_of(&self, triangle: &Triangle) -> Range<u32> {
        let ([a, b, c], top) = (triangle.corners, self.first_sample().y);
        let first = (a.y.min(b.y).min(c.y) - top + SUBPIXELS - 1) >> SUBPIXEL_BITS;
        let last = (a.y.max(b.y).max(c.y) - top) >> SUBPIXEL_BITS;
        first.max(0) as u32..(last + 1).clamp(0, TILE as i32) as u32
    }

    #[inline(always)]
    fn first_sample(&self) -> IVec2 {
        let strip = &self.queues.strip;
        strip.centre(self.first_pixel) + strip.samples.offset(self.sample)
    }
}

/// The depth of the farthest of a tile's keys, which lanes keep at their [`Walk::index`].
#[inline(always)]
pub fn farthest(keys: Shared<u64>) -> i32 {
    let depth = |half| Key(keys.load(Walk::index(half))).depth();
    warp::reduce(depth(0).min(depth(1)), i32::min)
}

/// Turns a tile's row of bits into full batches of entries.
struct Reader<'a> {
    row: Coherent<'a, u32>,
    /// The range of queue entries in the tile's bin.
    of_bin: Range<u32>,
    /// The index of the next word of `row` to load. The lanes hold the 32 before it, one each in `word`.
    next_word: u32,
    word: u32,
    /// The set bits of those words that are not yet in `entries`.
    unread: Spread,
    entries: WarpQueue<u32>,
}

impl<'a> Reader<'a> {
    #[inline(always)]
    fn new(row: Coherent<'a, u32>, of_bin: Range<u32>, ring: Shared<u32>) -> Self {
        let (next_word, entries) = (of_bin.start / u32::BITS, WarpQueue::new(ring));
        let of_bin = if of_bin.is_empty() { 0..0 } else { of_bin };
        Self { row, of_bin, next_word, word: 0, unread: Spread::default(), entries }
    }

    /// Reads on until there is a full batch or the bin ends, and says whether there are entries.
    #[inline(always)]
    fn fill(&mut self) -> bool {
        while !self.entries.is_full() {
            if !self.unread.is_done() {
                let bit = self.unread.deal();
                let word = warp::shuffle(LaneMask::ALL, self.word, bit.owner);
                let first = (self.next_word - WARP_SIZE + bit.owner) * u32::BITS;
                self.entries.push(bit.is_some.then_some(first + nth_set(word, bit.item)));
            } else if self.next_word * u32::BITS < self.of_bin.end {
                self.load_words();
            } else {
                break;
            }
        }
        !self.entries.is_empty()
    }

    #[inline(always)]
    fn load_words(&mut self) {
        let index = self.next_word + lane::id();
        // The first and the last word are shared with other bins.
        let from = |entry: u32| u32::MAX.unbounded_shl(entry.saturating_sub(index * u32::BITS));
        let own = from(self.of_bin.start) & !from(self.of_bin.end);
        self.word = if own == 0 { 0 } else { self.row.load(index) & own };
        self.unread = Spread::new(self.word.count_ones());
        self.next_word += WARP_SIZE;
    }
}

/// The position of set bit number `n`, by binary search.
#[inline(always)]
fn nth_set(word: u32, n: u32) -> u32 {
    let mut position = 0;
    for halvings in 0..5 {
        let next = position + (16 >> halvings);
        if (word << (u32::BITS - next)).count_ones() <= n {
            position = next;
        }
    }
    position
}
