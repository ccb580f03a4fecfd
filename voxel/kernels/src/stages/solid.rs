//! Fills a solid: one flip for each crossing, and a running XOR along each axis.
//!
//! Three grids of flips would take three times the memory, and most of the time. So the crossings
//! are found twice. The first pass keeps only the parity with which rays leave each tile, and a
//! running XOR over those [`Faces`] tells each tile how rays enter it. The second pass flips voxels
//! in shared memory, lets the axes vote and writes the tile, once. The grid is never cleared.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::IVec3;
use lanepipe_intrinsics::memory::fence;
use lanepipe_intrinsics::{
    Atomic, Global, LaneMask, ReadOnly, Shared, Streaming, WARP_SIZE, block, kernel, lane, shared,
    thread, warp,
};

use super::fine::{PITCH, slices_of_warp};
use super::jobs::{Dealer, THREADS};
use super::{Bins, Counter, Input, Job};
use crate::Mode;
use crate::layout::{Region, Slab, TILE, TILE_WORDS, bit};
use crate::rules::crossing::{Axis, Projection, centres, cross_far_row, rays};
use crate::rules::parity::{AxisVotes, Faces, in_grid, running_xor, vote};

/// A triangle, set up for one tile.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Record {
    /// Valid if the triangle is near.
    corners: [[i32; 3]; 3],
    centres: [IVec3; 2],
    /// Rows of rays are numbered along x first, then y, then z. These are where those of x and of y end.
    ends: [u32; 2],
    triangle: u32,
    is_near: u32,
    padding: u32,
}

/// One row of rays against one triangle.
struct Rays {
    record: Record,
    axis: Axis,
    u: i32,
    columns: Range<i32>,
}

impl Rays {
    /// Calls `flip(v, w)` for each crossing.
    #[inline(always)]
    fn cross<const NEAR: bool>(self, input: &Input, flip: impl FnMut(i32, i32)) {
        let Self { record, axis, u, columns } = self;
        if NEAR || record.is_near != 0 {
            Projection::new(record.corners, axis, &input.lattice).cross_row(u, columns, flip);
        } else {
            let triangle = input.triangle(record.triangle);
            cross_far_row(&triangle, &input.lattice, axis, (u, columns), flip);
        }
    }
}

#[inline(always)]
fn for_each_row<const NEAR: bool>(
    input: &Input,
    bins: &Bins,
    job: Job,
    dealer: Dealer,
    records: Shared<Record>,
    mut visit: impl FnMut(Rays),
) {
    let window = Region::of_tile(job.tile.tile()).within(input.slab.voxels);
    let set_up = |id: u32| {
        let triangle = input.triangle_if::<NEAR>(id);
        let centres = centres(triangle.voxel_bounds(&input.lattice, Mode::Solid), window);
        let rows = |axis: u32| rays(centres, Axis(axis)).0.len() as u32;
        let record = Record {
            corners: triangle.near_corners(&input.lattice),
            centres: [centres.first, centres.last],
            ends: [rows(0), rows(0) + rows(1)],
            triangle: id,
            is_near: triangle.is_near(&input.lattice).into(),
            padding: 0,
        };
        (record, record.ends[1] + rows(2))
    };
    dealer.deal(
        bins,
        job,
        records,
        set_up,
        #[inline(always)]
        |is_some, record, row| {
            if !is_some {
                return;
            }
            let Record { centres: [first, last], ends, .. } = record;
            let axis = Axis(u32::from(row >= ends[0]) + u32::from(row >= ends[1]));
            let (rows, columns) = rays(Region { first, last }, axis);
            let u = rows.start + (row - axis.turn([0, ends[0], ends[1]])[2]) as i32;
            visit(Rays { record, axis, u, columns });
        },
    );
}

#[repr(C)]
pub struct CrossFaces<'a> {
    pub input: Input<'a>,
    pub bins: Bins<'a>,
    /// The words of the [`Faces`], all zero before the launch.
    pub faces: Atomic<'a, u32>,
}

shared! {
    pub struct CrossMemory {
        job: [Job; 1],
        dealer: [u32; Dealer::WORDS],
        records: [Record; THREADS],
    }
}

near_and_far! {
    /// The first pass over the jobs. Blocks are persistent.
    pub fn voxel_cross_faces(CrossFaces<'a>) = cross_faces, threads = THREADS, shared = CrossMemory
}

#[inline(always)]
fn cross_faces<const NEAR: bool>(
    CrossFaces { input, bins, faces }: &CrossFaces,
    memory: CrossMemory,
) {
    let (dealer, layout) = (Dealer::new(memory.job, memory.dealer), Faces(input.slab));
    while let Some(job) = dealer.take_job(bins, Counter::FirstPass) {
        for_each_row::<NEAR>(input, bins, job, dealer, memory.records, |rays| {
            // Read anew for each row, which saves the registers that would hold it.
            let (tile, axis) = (memory.job.load(0).tile.tile(), rays.axis);
            let along = |cell: IVec3| axis.turn(cell.to_array())[2];
            let (face, stride) =
                (layout.entry(axis, tile) + rays.u as u32 % TILE, layout.stride(axis));
            // Crossings beyond the tile belong to other tiles, unless the slab ends here.
            let (start, tiles) = (along(Region::of_tile(tile).first), input.slab.voxels.tiles());
            let (is_first, is_last) =
                (along(tile) == along(tiles.first), along(tile) == along(tiles.last));
            let (mut not_after, mut not_before) = (0, 0);
            rays.cross::<NEAR>(input, |v, w| {
                not_after |= if w - start < TILE as i32 { bit(v) } else { 0 };
                not_before |= if w >= start { bit(v) } else { 0 };
            });
            let flip = |faces_on: u32, bits: u32| {
                if bits != 0 {
                    faces.fetch_xor(face + faces_on * stride, bits);
                }
            };
            flip(0, if is_first { not_after & !not_before } else { 0 });
            flip(1, not_after & not_before);
            flip(2, if is_last { not_before & !not_after } else { 0 });
        });
    }
}

#[repr(C)]
pub struct CarryFaces<'a> {
    pub slab: Slab,
    pub faces: Global<'a, u32>,
}

impl CarryFaces<'_> {
    /// The launch's threads: a warp for each line of tiles along each axis.
    pub fn threads(slab: Slab) -> u32 {
        let lines = Axis::ALL.map(|axis| Faces(slab).line_count(axis));
        3 * lines[0].max(lines[1]).max(lines[2]) * WARP_SIZE
    }
}

kernel! {
    /// The running XOR over the faces.
    pub fn voxel_carry_faces(CarryFaces<'a>) = carry_faces, threads = THREADS
}

#[inline(always)]
fn carry_faces(CarryFaces { slab, faces }: &CarryFaces) {
    let (layout, warp) = (Faces(*slab), thread::global_index() / WARP_SIZE);
    let (axis, line) = (Axis(warp % 3), warp / 3);
    if line < layout.line_count(axis) {
        let (first, mut parity) = (layout.line(axis, line) + lane::id(), 0);
        for face in 0..layout.per_line(axis) {
            let word = first + face * layout.stride(axis);
            parity ^= faces.load(word);
            faces.store(word, parity);
        }
    }
}

#[repr(C)]
pub struct Fill<'a> {
    pub input: Input<'a>,
    pub bins: Bins<'a>,
    /// Zeros: [`Fill::MERGED_WORDS`] for every `job_size` pairs.
    pub merged: Atomic<'a, u32>,
    pub faces: ReadOnly<'a, u32>,
    pub words: Streaming<'a, u32>,
}

impl Fill<'_> {
    /// The flips of a tile that has several jobs, and a count of the pairs that are in them.
    pub const MERGED_WORDS: u32 = 3 * TILE_WORDS + 1;
}

shared! {
    pub struct FillMemory {
        job: [Job; 1],
        dealer: [u32; Dealer::WORDS],
        records: [Record; THREADS],
        /// A tile for each axis.
        flips: [u32; 3 * TILE * PITCH],
        is_last: [u32; 1],
    }
}

near_and_far! {
    /// The second pass over the jobs. Blocks are persistent.
    pub fn voxel_fill_crossed(Fill<'a>) = fill_crossed, threads = THREADS, shared = FillMemory
}

kernel! {
    /// Writes the tiles that have no job, a warp for each.
    pub fn voxel_fill_plain(Fill<'a>) = fill_plain, threads = THREADS
}

#[inline(always)]
fn fill_crossed<const NEAR: bool>(params: &Fill, memory: FillMemory) {
    let Fill { input, bins, .. } = params;
    let (dealer, flips) = (Dealer::new(memory.job, memory.dealer), memory.flips);
    while let Some(job) = dealer.take_job(bins, Counter::SecondPass) {
        for x in slices_of_warp() {
            (0..3).for_each(|axis| flips.store(word(axis, x, lane::id()), 0));
        }
        let corner = Region::of_tile(job.tile.tile()).first;
        for_each_row::<NEAR>(input, bins, job, dealer, memory.records, |rays| {
            let (axis, u) = (rays.axis, rays.u);
            rays.cross::<NEAR>(input, |v, w| {
                let voxel = (axis.turn_back([u, v, w]) - corner).as_uvec3();
                if voxel.x | voxel.y | voxel.z < TILE {
                    flips.fetch_xor(word(axis.0, voxel.x, voxel.y), 1 << voxel.z);
                }
            });
        });

        if job.pairs > bins.job_size && !merge_flips(params, job, memory) {
            continue;
        }

        // Warp 0 runs the XOR along x and warp 1 along y. Along z it stays within a word.
        let axis = thread::warp_index();
        if axis < 2 {
            let mut parity = 0;
            for step in 0..TILE {
                let (x, y) = if axis == 0 { (step, lane::id()) } else { (lane::id(), step) };
                parity ^= flips.load(word(axis, x, y));
                flips.store(word(axis, x, y), parity);
            }
        }
        block::sync();
        write_slices(params, job.tile.tile(), slices_of_warp(), |x| {
            let along = |axis: u32| flips.load(word(axis, x, lane::id()));
            [along(0), along(1), running_xor(along(2))]
        });
    }
}

#[inline(always)]
fn word(axis: u32, x: u32, y: u32) -> u32 {
    (axis * TILE + x) * PITCH + y
}

/// The jobs of a crowded tile XOR their flips together in global memory. The last to finish reads
/// them back and returns true, to go on and write the tile.
#[inline(always)]
fn merge_flips(Fill { bins, merged, .. }: &Fill, job: Job, memory: FillMemory) -> bool {
    let first = job.first_pair / bins.job_size * Fill::MERGED_WORDS;
    let own_words = || thread::strided(thread::index(), 3 * TILE_WORDS, THREADS);
    let in_shared = |index: u32| index / TILE * PITCH + index % TILE;
    for index in own_words() {
        let flips = memory.flips.load(in_shared(index));
        if flips != 0 {
            merged.fetch_xor(first + index, flips);
        }
    }
    fence();
    block::sync();
    let is_last = block::broadcast(memory.is_last, || {
        let own = (job.pairs - job.skipped).min(bins.job_size);
        let before = merged.fetch_add(first + 3 * TILE_WORDS, own);
        fence();
        u32::from(before + own == job.pairs)
    });
    if is_last != 0 {
        own_words()
            .for_each(|index| memory.flips.store(in_shared(index), merged.load(first + index)));
        block::sync();
    }
    is_last != 0
}

#[inline(always)]
fn fill_plain(params: &Fill) {
    let (slab, index) = (params.input.slab, thread::global_index() / WARP_SIZE);
    if index >= slab.tile_count() || params.bins.cursors().load(index) != 0 {
        return;
    }
    let (layout, tile) = (Faces(slab), slab.tile_at(index));
    let face = |first: u32| params.faces.load(first + lane::id());
    let odd = |axis: Axis| face(layout.entry(axis, tile)) | face(layout.end(axis, tile));
    if warp::any(LaneMask::ALL, odd(Axis(0)) | odd(Axis(1)) | odd(Axis(2)) != 0) {
        write_slices(params, tile, 0..TILE, |_| [0; 3]);
    } else {
        let words = params.words.slice(index * TILE_WORDS, TILE_WORDS);
        (0..TILE).for_each(|x| words.store(x * TILE + lane::id(), 0));
    }
}

/// Votes on some slices of a tile and writes them, a lane for each y. `crossed` gives, for each
/// axis, the parity of the crossings within the tile.
#[inline(always)]
fn write_slices(
    Fill { input, bins, faces, words, .. }: &Fill,
    tile: IVec3,
    slices: impl Iterator<Item = u32>,
    crossed: impl Fn(u32) -> [u32; 3],
) {
    let (layout, y) = (Faces(input.slab), lane::id());
    let voxels = Region::of_tile(tile).within(input.slab.voxels);
    let words = words.slice(input.slab.tile_index(tile) * TILE_WORDS, TILE_WORDS);
    let face = |axis: u32, u: u32| AxisVotes {
        inside: faces.load(layout.entry(Axis(axis), tile) + u),
        abstains: faces.load(layout.end(Axis(axis), tile) + u),
    };
    let mut disputed = 0;
    for x in slices {
        let verdict = vote(AxisVotes::of_word([face(0, y), face(1, x), face(2, x)], y, crossed(x)));
        words.store(x * TILE + y, verdict.inside & in_grid(voxels, x, y));
        disputed |= verdict.disputed & in_grid(voxels, x, y);
    }
    if warp::any(LaneMask::ALL, disputed != 0) && y == 0 {
        bins.counter(Counter::Disputed).store(0, 1);
    }
}
