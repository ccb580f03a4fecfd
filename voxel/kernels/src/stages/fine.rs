//! Draws a job's triangles into a tile in shared memory, and merges that into the grid.
//!
//! A thread walks one row of one triangle. Each column of the row is a span along z, and so one
//! atomic on one word. Global memory sees only the words that are not empty, 32 to an instruction.

use bytemuck::{Pod, Zeroable};
use lanepipe_intrinsics::bits::select;
use lanepipe_intrinsics::{Atomic, Shared, lane, shared, thread};

use super::jobs::{Dealer, THREADS};
use super::{Bins, Counter, Input, Job, report_span};
use crate::layout::{Region, TILE, TILE_WORDS, bit_range};
use crate::rules::overlap::{Footprint, Row};

/// The words from one slice to the next in shared memory. With one word of padding, lanes that step along
/// x are in different banks, like lanes that step along y.
pub const PITCH: u32 = TILE + 1;

#[repr(C)]
pub struct Fine<'a> {
    pub input: Input<'a>,
    pub bins: Bins<'a>,
    pub words: Atomic<'a, u32>,
}

/// A triangle, set up for one tile.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Record {
    footprint: Footprint,
    triangle: u32,
    padding: [u32; 2],
}

shared! {
    pub struct Memory {
        job: [Job; 1],
        dealer: [u32; Dealer::WORDS],
        records: [Record; THREADS],
        tile: [u32; TILE * PITCH],
    }
}

near_and_far! {
    /// Draws the jobs. Blocks are persistent.
    pub fn voxel_fine(Fine<'a>) = draw_jobs, threads = THREADS, shared = Memory
}

#[inline(always)]
fn draw_jobs<const NEAR: bool>(Fine { input, bins, words }: &Fine, memory: Memory) {
    let dealer = Dealer::new(memory.job, memory.dealer);
    for x in slices_of_warp() {
        memory.tile.store(x * PITCH + lane::id(), 0);
    }
    while let Some(job) = dealer.take_job(bins, Counter::FirstPass) {
        let corner = Region::of_tile(job.tile.tile()).first;
        for_each_row::<NEAR>(
            input,
            bins,
            job,
            dealer,
            memory.records,
            #[inline(always)]
            |id, row| {
                row.for_each_column(
                    #[inline(always)]
                    |span, is_span| {
                        let word = span.first.x as u32 * PITCH + span.first.y as u32;
                        if is_span {
                            report_span("tiled", id, corner + span.first, span.cell_count());
                        }
                        // Few columns miss, so an OR of nothing costs less than a branch.
                        let bits = select(is_span, bit_range(span.first.z, span.last_z), 0);
                        memory.tile.fetch_or(word, bits);
                    },
                );
            },
        );
        // Small triangles, and other jobs of this tile, write to the same words.
        let tile = words.slice(input.slab.tile_index(job.tile.tile()) * TILE_WORDS, TILE_WORDS);
        for x in slices_of_warp() {
            let bits = memory.tile.load(x * PITCH + lane::id());
            if bits != 0 {
                tile.fetch_or(x * TILE + lane::id(), bits);
                memory.tile.store(x * PITCH + lane::id(), 0);
            }
        }
    }
}

/// This warp's share of a tile's slices.
#[inline(always)]
pub fn slices_of_warp() -> impl Iterator<Item = u32> {
    const SHARE: u32 = TILE_WORDS / THREADS;
    (0..SHARE).map(|slice| thread::warp_index() * SHARE + slice)
}

/// Calls `visit` with each triangle of `job` and each of its rows, in coordinates within the tile.
/// All lanes of a warp call `visit`, and the idle ones get an empty row.
#[inline(always)]
pub(super) fn for_each_row<const NEAR: bool>(
    input: &Input,
    bins: &Bins,
    job: Job,
    dealer: Dealer,
    records: Shared<Record>,
    mut visit: impl FnMut(u32, Row),
) {
    let tile = Region::of_tile(job.tile.tile());
    dealer.deal(
        bins,
        job,
        records,
        #[inline(always)]
        |id| {
            let footprint = footprint_in::<NEAR>(input, id, tile);
            (Record { footprint, triangle: id, padding: [0; 2] }, footprint.rows)
        },
        #[inline(always)]
        |is_some, record, row| visit(record.triangle, record.footprint.row(row).only_if(is_some)),
    );
}

// On the host, one copy serves every shader.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn footprint_in<const NEAR: bool>(input: &Input, id: u32, tile: Region) -> Footprint {
    let triangle = input.triangle_if::<NEAR>(id);
    let whole = input.voxels_of(&triangle);
    input
        .footprint::<NEAR>(&triangle, &input.voxel_cells, whole, whole.within(tile))
        .relative_to(tile.first)
}
