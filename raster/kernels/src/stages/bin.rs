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
use crate::rules::{BIN, MAX_BINS, PixelBox};

pub const WARPS: u32 = 2;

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
        let bins = if pixels == PixelBox::NONE { 0 } else { bin_span(pixels).element_product() };

        if warp::all(LaneMask::ALL, bins <= 1) {
            entries += u64::from(warp::ballot(LaneMask::ALL, bins == 1).count());
            append(queues, cursors, (bins == 1).then_some((slot, pixels.first() / BIN)), &place);
            continue;
        }
        // The whole warp shares the bins of the large triangles.
        let spread = Spread::new(bins);
        entries += u64::from(spread.total());
        for share in spread {
            let pixels = warp::shuffle(LaneMask::ALL, pixels, share.owner);
            let entry = share.is_some.then(|| {
                let columns = bin_span(pixels).x.max(1);
                (
                    first_slot + share.owner,
                    pixels.first() / BIN + UVec2::new(share.item % columns, share.item / columns),
                )
            });
            append(queues, cursors, entry, &place);
        }
    }
    entries
}

/// Appends each lane's triangle, if it has one, to its bin. Lower lanes come first.
#[inline(always)]
fn append(
    queues: &Queues,
    cursors: Shared<u32>,
    entry: Option<(u32, UVec2)>,
    place: &impl Fn(u32, Entry),
) {
    let index = entry.map_or(u32::MAX, |(_, bin)| bin.y * queues.strip.bins.x + bin.x);
    let peers = warp::match_any(LaneMask::ALL, index);
    let first = if entry.is_some() { cursors.load(index) } else { 0 };
    warp::sync(LaneMask::ALL);
    if let Some((slot, bin)) = entry {
        place(first.wrapping_add(peers.rank()), Entry { slot, bin: pack_halves(bin.x, bin.y) });
        probe::event("entry", || [slot, bin.x, bin.y + queues.strip.top / BIN, first, peers.0]);
        if lane::id() == peers.last() {
            cursors.store(index, first.wrapping_add(peers.count()));
        }
    }
    warp::sync(LaneMask::ALL);
}

#[inline(always)]
fn bin_span(pixels: PixelBox) -> UVec2 {
    pixels.last() / BIN - pixels.first() / BIN + 1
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
