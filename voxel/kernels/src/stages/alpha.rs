//! The alpha test, which leaves the holes of cut-outs empty.
//!
//! It looks at every fragment, so [`voxel_draw_tested`] takes the place of the fine stage, which
//! draws whole spans.

use lanepipe_intrinsics::{Atomic, ReadOnly, Streaming, kernel, shared, thread};
use lanepipe_shading::SceneView;

use super::abuffer::Keys;
use super::fine::{Record, for_each_row};
use super::jobs::{Dealer, THREADS};
use super::{Bins, Counter, Input, Job};
use crate::Fragment;
use crate::layout::{TILE_SHIFT, bit};
use crate::rules::lattice::Lattice;

#[repr(C)]
pub struct DrawTested<'a> {
    pub input: Input<'a>,
    pub bins: Bins<'a>,
    pub scene: SceneView<'a>,
    pub words: Atomic<'a, u32>,
}

shared! {
    pub struct Memory {
        job: [Job; 1],
        dealer: [u32; Dealer::WORDS],
        records: [Record; THREADS],
    }
}

kernel! {
    /// Sets the voxels of the jobs' fragments that pass. Blocks are persistent.
    pub fn voxel_draw_tested(DrawTested<'a>) = draw, threads = THREADS, shared = Memory
}

#[inline(always)]
fn draw(DrawTested { input, bins, scene, words }: &DrawTested, memory: Memory) {
    let dealer = Dealer::new(memory.job, memory.dealer);
    while let Some(job) = dealer.take_job(bins, Counter::FirstPass) {
        let corner = job.tile.tile() << TILE_SHIFT;
        for_each_row::<false>(input, bins, job, dealer, memory.records, |triangle, row| {
            row.for_each_cell(|cell| {
                let voxel = corner + cell;
                if Fragment::new(&input.lattice, voxel, triangle).passes_alpha_test(scene) {
                    words.fetch_or(input.slab.word_index(voxel), bit(voxel.z));
                }
            });
        });
    }
}

#[repr(C)]
pub struct TestList<'a> {
    pub scene: SceneView<'a>,
    pub lattice: Lattice,
    pub layout: Keys,
    pub keys: ReadOnly<'a, u64>,
    pub passes: Streaming<'a, u32>,
}

kernel! {
    /// Writes 1 for each fragment of an A-buffer that passes, and else 0.
    pub fn voxel_test_list(TestList<'a>) = test_list, threads = 128
}

#[inline(always)]
fn test_list(TestList { scene, lattice, layout, keys, passes }: &TestList) {
    let index = thread::global_index();
    if index < keys.len() {
        let (voxel, triangle) = layout.unpack(keys.load(index));
        passes
            .store(index, Fragment::new(lattice, voxel, triangle).passes_alpha_test(scene).into());
    }
}
