//! The coarse stage: a thread finds the tiles that one triangle touches in one bin, as 64 bits.
//!
//! Transposing a warp's 32 masks gives each tile a word that says which of the 32 entries touch it.
//! A tile's queue is the row of those words: it is in order by construction, its size is known
//! beforehand, and no warp waits for another.

use glam::UVec2;
use lanepipe_intrinsics::{WARP_SIZE, kernel, lane, probe, thread, warp};

use super::queues::{Entry, Queues};
use super::spans::Spans;
use crate::events::Tiles;
use crate::rules::{BIN, BIN_TILES, Edges, TILE};

kernel! { pub fn raster_coarse(Queues<'a>) = run, threads = 256, min_blocks = 3 }

#[inline(always)]
fn run(queues: &Queues) {
    let entries = queues.entry_count();
    for index in thread::grid_stride(entries.next_multiple_of(WARP_SIZE)) {
        let tiles =
            if index < entries { touched_tiles(queues, queues.entries.load(index)) } else { 0 };
        probe::report(|| Tiles { entry: index, mask: bytemuck::cast(tiles) });
        for half in 0..2 {
            let touching = warp::transpose_bits((tiles >> (half * WARP_SIZE)) as u32);
            let tile = half * WARP_SIZE + lane::id();
            queues.tile_bits.store(tile * queues.row_len() + index / WARP_SIZE, touching);
        }
    }
}

/// Bit `8 * y + x` is set if the triangle may cover a sample in that tile of the bin.
#[inline(always)]
fn touched_tiles(queues: &Queues, Entry { slot, bin }: Entry) -> u64 {
    let corner = UVec2::new(bin & 0xffff, bin >> 16) * BIN;
    let (first, last) = queues.boxes.load(slot).within(corner, BIN);
    let (first, end) = (first / TILE, last / TILE + 1);

    let columns = ((1 << end.x) - (1u32 << first.x)) as u64;

    // A box of at most 2 x 2 tiles is nearly all touched, and not worth fetching the corners for.
    if (end - first).max_element() <= 2 {
        return columns << (first.y * BIN_TILES) | columns << ((end.y - 1) * BIN_TILES);
    }
    let (strip, corners) = (&queues.strip, queues.triangles.load(slot).corners);
    let edges = Edges::widened(corners, strip.centre(corner), strip.samples.max_offset);
    Spans::new(edges.of_tiles()).coverage(first.y..end.y) & (columns * 0x0101_0101_0101_0101)
}
