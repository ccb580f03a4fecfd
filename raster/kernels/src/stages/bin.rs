//! The bin stage: a stable counting sort of the triangle queue into bins.
//!
//! Each warp takes a slice of the queue and goes through it twice. First it counts its entries for
//! every bin; a prefix sum over all warps' counts then says where each run begins; and the second
//! time it writes them there. `match` finds the lanes that want the same bin, and `%lanemask_lt`
//! ranks them, so order is kept with no atomics. Any number of warps can share the work.

use glam::UVec2;
use lanepipe_intrinsics::bits::pack_halves;
use lanepipe_intrinsics::warp::Spread;
use lanepipe_intrinsics::{LaneMask, Shared, WARP_SIZE, kernel, lane, probe, shared, thread, warp};

use super::queues::{Entry, Queues};
use crate::events::Binned;
use crate::rules::{BIN, MAX_BINS, PixelBox};

pub const WARPS: u32 = 2;
/// If 32 triangles make more entries than this, it is quicker to take them one by one.
const MOST_TO_SHARE: u32 = 8 * WARP_SIZE;

shared! {
    struct Scratch {
        /// Each warp's next position in each bin.
        cursors: [u32; WARPS * MAX_BINS],
    }
}

kernel! { pub fn raster_bin_count(Queues<'a>) = count, threads = WARPS * WARP_SIZE, shared = Scratch }
kernel! { pub fn raster_bin_fill(Queues<'a>) = fill, threads = WARPS * WARP_SIZE, shared = Scratch }

#[inline(always)]
fn count(queues: &Queues, scratch: Scratch) {
    let cursors = scratch.cursors.of_warp(MAX_BINS);
    for bin in bins_of_lane(queues) {
        cursors.store(bin, 0);
    }
    let entries = sort_slice(queues, cursors, |_, _| {});
    for bin in bins_of_lane(queues) {
        queues.starts.store(bin * queues.slices + slice_index(), cursors.load(bin));
    }
    if lane::id() == 0 && entries != 0 {
        queues.count_entries(entries);
    }
}

#[inline(always)]
fn fill(queues: &Queues, scratch: Scratch) {
    if queues.entry_count() == 0 || slice(queues).is_empty() {
        return;
    }
    let cursors = scratch.cursors.of_warp(MAX_BINS);
    for bin in bins_of_lane(queues) {
        cursors.store(bin, queues.starts.load(bin * queues.slices + slice_index()));
    }
    sort_slice(queues, cursors, |position, entry| {
        probe::count("queue:entries", 1);
        queues.entries.store(position, entry);
    });
}

/// Gives every entry of this warp's slice its position, and returns their number.
#[inline(always)]
fn sort_slice(queues: &Queues, cursors: Shared<u32>, place: impl Fn(u32, Entry)) -> u64 {
    warp::sync(LaneMask::ALL);
    let (slice, mut entries) = (slice(queues), 0);
    for first_slot in thread::strided(slice.start, slice.end, WARP_SIZE) {
        let slot = first_slot + lane::id();
        let pixels = if slot < slice.end { queues.boxes.load(slot) } else { PixelBox::NONE };
        let bins = bin_span(pixels).element_product();

        if warp::all(LaneMask::ALL, bins <= 1) {
            entries += u64::from(warp::ballot(LaneMask::ALL, bins == 1).count());
            append(queues, cursors, bins == 1, slot, pixels.first() / BIN, &place);
            continue;
        }
        let spread = Spread::new(bins);
        entries += u64::from(spread.total());
        if spread.total() > MOST_TO_SHARE {
            for owner in warp::ballot(LaneMask::ALL, bins != 0).lanes() {
                let pixels = warp::shuffle(LaneMask::ALL, pixels, owner);
                append_alone(queues, cursors, first_slot + owner, pixels, &place);
            }
            continue;
        }
        // The lanes share the triangles' entries evenly.
        spread.for_each(
            #[inline(always)]
            |share| {
                let pixels = warp::shuffle(LaneMask::ALL, pixels, share.owner);
                let columns = bin_span(pixels).x;
                // Most boxes that overlap several bins are at most two bins wide, and need no division.
                let row =
                    if columns <= 2 { share.item >> (columns / 2) } else { share.item / columns };
                let bin = pixels.first() / BIN + UVec2::new(share.item - row * columns, row);
                append(queues, cursors, share.is_some, first_slot + share.owner, bin, &place);
            },
        );
    }
    entries
}

/// Appends each lane's triangle, if it has one, to its bin. Lower lanes come first.
#[inline(always)]
fn append(
    queues: &Queues,
    cursors: Shared<u32>,
    has_one: bool,
    slot: u32,
    bin: UVec2,
    place: &impl Fn(u32, Entry),
) {
    let index = if has_one { bin.y * queues.strip.bins.x + bin.x } else { u32::MAX };
    let peers = warp::match_any(LaneMask::ALL, index);
    let first = if has_one { cursors.load(index) } else { 0 };
    warp::sync(LaneMask::ALL);
    if has_one {
        place(first.wrapping_add(peers.rank()), Entry { slot, bin: pack_halves(bin.x, bin.y) });
        probe::report(|| Binned {
            slot,
            bin: bin + UVec2::Y * (queues.strip.top / BIN),
            first,
            peers: peers.0,
        });
        if lane::id() == peers.last() {
            cursors.store(index, first.wrapping_add(peers.count()));
        }
    }
    warp::sync(LaneMask::ALL);
}

/// Appends one triangle to all its bins, a lane for each column. No two lanes want the same bin.
#[inline(always)]
fn append_alone(
    queues: &Queues,
    cursors: Shared<u32>,
    slot: u32,
    pixels: PixelBox,
    place: &impl Fn(u32, Entry),
) {
    let (first, end) = (pixels.first() / BIN, pixels.last() / BIN + 1);
    for x in thread::strided(first.x + lane::id(), end.x, WARP_SIZE) {
        for y in first.y..end.y {
            let index = y * queues.strip.bins.x + x;
            let position = cursors.load(index);
            cursors.store(index, position.wrapping_add(1));
            place(position, Entry { slot, bin: pack_halves(x, y) });
            probe::report(|| Binned {
                slot,
                bin: UVec2::new(x, y + queues.strip.top / BIN),
                first: position,
                peers: 1 << lane::id(),
            });
        }
    }
    warp::sync(LaneMask::ALL);
}

/// The columns and rows of bins that a box overlaps: none for [`PixelBox::NONE`].
#[inline(always)]
fn bin_span(pixels: PixelBox) -> UVec2 {
    (pixels.last() / BIN + 1).saturating_sub(pixels.first() / BIN)
}

#[inline(always)]
fn slice_index() -> u32 {
    thread::global_index() / WARP_SIZE
}

#[inline(always)]
fn slice(queues: &Queues) -> core::ops::Range<u32> {
    let triangles = queues.triangle_count();
    let len = triangles.div_ceil(queues.slices.max(1));
    slice_index() * len..triangles.min((slice_index() + 1) * len)
}

#[inline(always)]
fn bins_of_lane(queues: &Queues) -> impl Iterator<Item = u32> {
    thread::strided(lane::id(), queues.strip.bins.element_product(), WARP_SIZE)
}
