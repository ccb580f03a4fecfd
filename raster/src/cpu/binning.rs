//! Sorts triangles into bins. Each task takes a run of them and has its own lists, so order is kept.
//!
//! A list holds only ids: setting a triangle up again in its bin costs less than storing it.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, UVec2};
use lanepipe_device::cpu::dispatch;
use lanepipe_intrinsics::bits::set_bits;
use lanepipe_raster_kernels::rules::{
    BIN, ClipVertex, Cull, PixelBox, ScreenVertex, Strip, Triangle,
};
use rayon::prelude::*;

use super::block::{BLOCK, Block};
use super::clip::clip;
use super::source::Source;

/// More runs than threads even out the work.
const RUNS_PER_THREAD: usize = 4;
const LEAST_RUN: usize = 1024;
/// Triangles whose vertices are loaded in one go, so that their cache misses overlap.
const FETCHED_TOGETHER: usize = 32;
/// Marks an index into a run's pieces. Ids leave this bit free.
const PIECE: u32 = 1 << 31;

#[derive(Default)]
pub struct Bins(Vec<Run>);

#[derive(Default)]
struct Run {
    lists: Vec<Vec<u32>>,
    /// What clipping left of its triangles.
    pieces: Vec<Triangle>,
    /// The vertices of the instance that it is at.
    snapped: Vec<ScreenVertex>,
}

/// Triangles in their bins.
#[derive(Clone, Copy)]
pub struct Sorted<'a> {
    source: &'a Source<'a>,
    runs: &'a [Run],
}

impl Bins {
    pub fn sort<'a>(&'a mut self, source: &'a Source<'a>, strip: &Strip) -> Sorted<'a> {
        let run_len =
            source.count.div_ceil(rayon::current_num_threads() * RUNS_PER_THREAD).max(LEAST_RUN);
        self.0.resize_with(source.count.div_ceil(run_len), Run::default);
        self.0.par_iter_mut().enumerate().for_each(|(number, run)| {
            let numbers = number * run_len..source.count.min((number + 1) * run_len);
            dispatch(
                #[inline(always)]
                || run.fill(source, *strip, numbers),
            );
        });
        Sorted { source, runs: &self.0 }
    }
}

impl Run {
    #[inline(always)]
    fn list(&self, strip: &Strip, bin: UVec2) -> &[u32] {
        &self.lists[(bin.y * strip.bins.x + bin.x) as usize]
    }

    #[inline(always)]
    fn fill(&mut self, source: &Source, strip: Strip, numbers: Range<usize>) {
        self.lists.resize_with(strip.bins.element_product() as usize, Vec::new);
        self.lists.iter_mut().for_each(Vec::clear);
        self.pieces.clear();
        let (mut snapped, mut block) = (std::mem::take(&mut self.snapped), Block::zeroed());
        let mut len = 0;
        source.for_each(
            numbers,
            &mut snapped,
            #[inline(always)]
            |id, stored, corners| {
                block.put(len, [id, stored], corners);
                len += 1;
                if len == BLOCK {
                    self.add_block(source, &strip, &block, std::mem::take(&mut len));
                }
            },
        );
        self.add_block(source, &strip, &block, len);
        self.snapped = snapped;
    }

    #[inline(always)]
    fn add_block(&mut self, source: &Source, strip: &Strip, block: &Block, len: usize) {
        let (survivors, bins) = block.survivors(strip);
        for lane in set_bits(survivors & !u32::MAX.unbounded_shl(len as u32)) {
            let ([id, stored], [a, b, c]) = block.get(lane as usize);
            if a.depth | b.depth | c.depth < 0 {
                if let Some(cull) = source.selection.choose(stored) {
                    self.add_pieces(source, strip, id, cull);
                }
            } else if source.selection.by_material(stored).is_some() {
                if let Some(list) = self.lists.get_mut(bins[lane as usize % BLOCK] as usize) {
                    list.push(id);
                } else {
                    let (first, last) = strip.pixel_range([a.at, b.at, c.at]);
                    self.add(id, PixelBox::new(first.as_uvec2(), last.as_uvec2()), strip);
                }
            }
        }
    }

    #[inline(always)]
    fn add(&mut self, item: u32, pixels: PixelBox, strip: &Strip) {
        let (first, end) = (pixels.first() / BIN, pixels.last() / BIN + 1);
        for y in first.y..end.y {
            for x in first.x..end.x {
                self.lists[(y * strip.bins.x + x) as usize].push(item);
            }
        }
    }

    #[inline(never)]
    fn add_pieces(&mut self, source: &Source, strip: &Strip, id: u32, cull: Cull) {
        let vertices = source.projected(id);
        if !ClipVertex::may_be_seen(vertices) {
            return;
        }
        clip(id, vertices, cull, |piece| {
            if let Some(pixels) = strip.pixels_around(piece.corners) {
                self.add(PIECE | self.pieces.len() as u32, pixels, strip);
                self.pieces.push(piece);
            }
        });
    }
}

impl Sorted<'_> {
    pub fn is_empty(&self, strip: &Strip, bin: UVec2) -> bool {
        self.runs.iter().all(|run| run.list(strip, bin).is_empty())
    }

    /// Visits the triangles of one bin, in the order of submission.
    #[inline(always)]
    pub fn for_each(&self, strip: &Strip, bin: UVec2, mut visit: impl FnMut(&Triangle)) {
        self.for_each_batch(
            strip,
            bin,
            #[inline(always)]
            |batch| {
                for place in 0..batch.items.len() {
                    if let Some(triangle) = batch.triangle(place) {
                        visit(&triangle);
                    }
                }
            },
        );
    }

    /// The same, before they are set up.
    #[inline(always)]
    pub fn for_each_batch(&self, strip: &Strip, bin: UVec2, mut visit: impl FnMut(Batch)) {
        let (source, mut fetched) = (self.source, [Fetched::zeroed(); FETCHED_TOGETHER]);
        for run in self.runs {
            let mut waiting = run.list(strip, bin).chunks(FETCHED_TOGETHER);
            while let Some(items) = waiting.next() {
                for (fetched, &item) in fetched.iter_mut().zip(items) {
                    fetched.item = item;
                    if item & PIECE == 0 {
                        let cull = source.cull(item);
                        fetched.corners = source.snapped(item);
                        fetched.is_culled = [cull.removes(false).into(), cull.removes(true).into()];
                    }
                }
                source.fetch_indices(waiting.clone().next().unwrap_or_default());
                visit(Batch { items, fetched: &fetched, pieces: &run.pieces });
            }
        }
    }
}

/// An entry of a bin's list, with what its setup needs, in a row that SIMD lanes can read.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Fetched {
    /// These mean nothing for a piece.
    corners: [ScreenVertex; 3],
    /// If it shows its back, and if it shows its front.
    is_culled: [u32; 2],
    /// It is negative, as an `i32`, for a piece. Else it is an id.
    item: u32,
}

pub struct Batch<'a> {
    pub items: &'a [u32],
    /// One for each item, and then any.
    pub fetched: &'a [Fetched; FETCHED_TOGETHER],
    pieces: &'a [Triangle],
}

impl Batch<'_> {
    #[inline(always)]
    pub fn triangle(&self, place: usize) -> Option<Triangle> {
        let Fetched { corners, is_culled, item } = self.fetched[place];
        match is_culled {
            _ if item & PIECE != 0 => Some(self.pieces[(item ^ PIECE) as usize]),
            [0, 0] => Triangle::new(item, corners, Cull::None),
            [_, front] => {
                Triangle::new(item, corners, if front != 0 { Cull::Front } else { Cull::Back })
            }
        }
    }
}

/// One sample of every pixel of a bin.
#[derive(Clone, Copy)]
pub struct Window {
    pub bin: UVec2,
    /// The first pixel's sample, in subpixels.
    pub origin: IVec2,
    /// In pixels: less than a whole bin at the image's edges.
    pub size: UVec2,
}

impl Window {
    pub fn new(strip: &Strip, bin: UVec2, sample: u32) -> Self {
        let origin = strip.centre(bin * BIN) + strip.samples.offset(sample);
        Self { bin, origin, size: (strip.size - bin * BIN).min(UVec2::splat(BIN)) }
    }
}
