//! The queues between the stages of one pass.
//!
//! Other blocks wrote them and each word is read once or twice, so they bypass the SM's cache. The
//! host never learns their lengths during a frame. A stage drops what does not fit but counts it, the
//! stages after it do nothing, and at the end of the frame the host makes room and draws again.

use bytemuck::{Pod, Zeroable};
use lanepipe_intrinsics::memory::policy::Cached;
use lanepipe_intrinsics::queue::AppendQueue;
use lanepipe_intrinsics::{Atomic, Coherent, probe};

use crate::events::SetUp;
use crate::rules::{PixelBox, Strip, Triangle};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Queues<'a> {
    pub strip: Strip,
    /// The words of a [`Tally`].
    pub tally: Atomic<'a, u32>,
    /// The triangle queue. Binning reads only the boxes, so those have their own array.
    pub triangles: Coherent<'a, Triangle>,
    pub boxes: Coherent<'a, PixelBox>,
    pub to_clip: Coherent<'a, ToClip>,
    /// The number of warps in the bin stage, which each take a slice of the triangle queue.
    pub slices: u32,
    /// For each bin and slice, where its entries begin; and last, where all end.
    pub starts: Coherent<'a, u32>,
    /// The bins' queues, end to end.
    pub entries: Coherent<'a, Entry>,
    /// For each of a bin's 64 tiles, a row with a bit for every entry: whether it touches the tile.
    pub tile_bits: Coherent<'a, u32>,
}

/// A triangle for the clip stage, and the first of the slots that setup kept for its pieces.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct ToClip {
    pub number: u32,
    pub slot: u32,
}

/// A triangle in a bin.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Entry {
    /// The triangle's index in the triangle queue.
    pub slot: u32,
    /// The bin's column and row, as two half words.
    pub bin: u32,
}

/// How long the queues of a pass would be if they had room.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Tally {
    pub triangles: u32,
    pub to_clip: u32,
    pub entries: u64,
    /// The length of the hybrid pipeline's common list, which cannot overflow.
    pub common: u32,
    /// The time that drawing is expected to take. Only a card with a watchdog counts it.
    pub load: u32,
}

impl Tally {
    pub const WORDS: u32 = 6;
    /// The most load that one launch may take.
    pub const FULL_LOAD: u32 = 1 << 16;
    const TRIANGLES: u32 = 0;
    const TO_CLIP: u32 = 1;
    const ENTRIES_LOW: u32 = 2;
    const ENTRIES_HIGH: u32 = 3;
    const COMMON: u32 = 4;
    pub(super) const LOAD: u32 = 5;
}

impl<'a> Queues<'a> {
    #[inline(always)]
    pub fn triangle_counter(&self) -> Atomic<'a, u32> {
        self.tally.slice(Tally::TRIANGLES, 1)
    }

    #[inline(always)]
    pub fn common_counter(&self) -> Atomic<'a, u32> {
        self.tally.slice(Tally::COMMON, 1)
    }

    #[inline(always)]
    pub fn common_count(&self) -> u32 {
        self.settled(Tally::COMMON)
    }

    /// Loads a triangle through the SM's cache, since the block's other warps will want it too.
    #[inline(always)]
    pub fn cached_triangle(&self, slot: u32) -> Triangle {
        self.triangles.with_policy::<Cached>().load(slot)
    }

    #[inline(always)]
    pub fn clip_queue(&self) -> AppendQueue<'a, ToClip> {
        AppendQueue::new(self.to_clip, self.tally.slice(Tally::TO_CLIP, 1))
    }

    #[inline(always)]
    pub fn put(&self, slot: u32, triangle: Triangle, pixels: PixelBox) {
        if slot < self.triangles.len() {
            self.triangles.store(slot, triangle);
            self.boxes.store(slot, pixels);
            probe::report(|| SetUp {
                slot,
                id: triangle.id,
                first_pixel: self.strip.in_image(pixels.first()),
                last_pixel: self.strip.in_image(pixels.last()),
                corners: triangle.corners,
            });
        }
    }

    #[inline(always)]
    pub fn count_entries(&self, entries: u64) {
        let (_, carry) = self
            .tally
            .fetch_add(Tally::ENTRIES_LOW, entries as u32)
            .overflowing_add(entries as u32);
        let high = (entries >> 32) as u32 + u32::from(carry);
        if high != 0 {
            self.tally.fetch_add(Tally::ENTRIES_HIGH, high);
        }
    }

    /// The length of the triangle queue, or 0 if it or the clip queue overflowed.
    #[inline(always)]
    pub fn triangle_count(&self) -> u32 {
        let (triangles, to_clip) = (self.settled(Tally::TRIANGLES), self.settled(Tally::TO_CLIP));
        if triangles <= self.triangles.len() && to_clip <= self.to_clip.len() {
            triangles
        } else {
            0
        }
    }

    /// The length of all the bins' queues, or 0 if they overflowed or are not to be drawn.
    #[inline(always)]
    pub fn entry_count(&self) -> u32 {
        let (low, high) = (self.settled(Tally::ENTRIES_LOW), self.settled(Tally::ENTRIES_HIGH));
        if (high == 0) & (low <= self.entries.len()) & !self.is_overloaded() { low } else { 0 }
    }

    /// Whether drawing the pass would take longer than a watchdog allows.
    #[inline(always)]
    pub fn is_overloaded(&self) -> bool {
        self.settled(Tally::LOAD) > Tally::FULL_LOAD
    }

    /// The words in a row of `tile_bits`.
    #[inline(always)]
    pub fn row_len(&self) -> u32 {
        self.entries.len().div_ceil(u32::BITS)
    }

    /// A count that an earlier launch finished. Every warp asks, so this one load is cached.
    #[inline(always)]
    fn settled(&self, word: u32) -> u32 {
        self.tally.with_policy::<Cached>().load(word)
    }
}
