//! Runs a shader on every fragment, and blends the values of each voxel.
//!
//! A dense tile of sums would not fit in shared memory. So the fine stage first finds the set
//! voxels, and this second pass over the same jobs keeps only their ranks in shared memory: each one's
//! index among all set voxels. Values go to the compact array with atomics, which also lets several blocks
//! share a crowded tile.

use lanepipe_intrinsics::{Atomic, Global, ReadOnly, block, kernel, shared, thread};
use lanepipe_shading::SceneView;

use super::fine::{Record, for_each_row};
use super::jobs::{Dealer, THREADS};
use super::{Bins, Counter, Input, Job};
use crate::layout::{TILE, TILE_SHIFT, TILE_WORDS, rank_in_word, rank_of_word, word_in_tile};
use crate::shader::suits;
use crate::{Accumulator, Fragment, Operation, VoxelShader};

#[repr(C)]
pub struct Shade<'a, S> {
    pub input: Input<'a>,
    pub bins: Bins<'a>,
    pub scene: SceneView<'a>,
    pub words: ReadOnly<'a, u32>,
    /// The number of set voxels before each slice.
    pub starts: ReadOnly<'a, u32>,
    /// The [`Accumulator`] words of each set voxel, cleared.
    pub sums: Atomic<'a, u64>,
    pub tests_alpha: bool,
    pub shader: S,
}

shared! {
    pub struct Memory {
        job: [Job; 1],
        dealer: [u32; Dealer::WORDS],
        records: [Record; THREADS],
        words: [u32; TILE_WORDS],
        /// The number of set voxels before each word.
        ranks: [u32; TILE_WORDS],
    }
}

#[inline(always)]
pub fn run<S: VoxelShader, const INSTANCED: bool>(params: &Shade<S>, memory: Memory) {
    if suits::<INSTANCED>(&params.shader, &params.scene)
        && (INSTANCED || params.input.mesh.instances.is_empty())
    {
        shade_jobs(params, memory);
    }
}

#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn shade_jobs<S: VoxelShader>(params: &Shade<S>, memory: Memory) {
    let Shade { input, bins, scene, shader, .. } = params;
    let dealer = Dealer::new(memory.job, memory.dealer);
    while let Some(job) = dealer.take_job(bins, Counter::SecondPass) {
        rank_tile(params, job, memory);
        let corner = job.tile.tile() << TILE_SHIFT;
        for_each_row::<false>(
            input,
            bins,
            job,
            dealer,
            memory.records,
            #[inline(always)]
            |triangle, row| {
                row.for_each_cell(
                    #[inline(always)]
                    |voxel| {
                        let fragment = Fragment::new(&input.lattice, corner + voxel, triangle);
                        if params.tests_alpha && !fragment.passes_alpha_test(scene) {
                            return;
                        }
                        let word = word_in_tile(voxel);
                        let rank = memory.ranks.load(word)
                            + rank_in_word(memory.words.load(word), voxel.z);
                        blend::<S>(params.sums, rank, shader.shade(scene, &fragment));
                    },
                );
            },
        );
    }
}

#[inline(always)]
fn rank_tile<S>(params: &Shade<S>, job: Job, memory: Memory) {
    const SHARE: u32 = TILE_WORDS / THREADS;
    const { assert!(TILE.is_multiple_of(SHARE)) };
    let (tile, first) =
        (params.input.slab.tile_index(job.tile.tile()) * TILE_WORDS, thread::index() * SHARE);
    let mut rank = rank_of_word(params.words, params.starts, tile + first);
    for word in first..first + SHARE {
        let bits = params.words.load(tile + word);
        memory.words.store(word, bits);
        memory.ranks.store(word, rank);
        rank += bits.count_ones();
    }
    block::sync();
}

#[inline(always)]
fn blend<S: VoxelShader>(sums: Atomic<u64>, rank: u32, value: S::Value) {
    let (accumulator, bits) = (Accumulator::of::<S>(), Accumulator::bits(value));
    for word in 0..accumulator.words() {
        let (index, term) = (rank * accumulator.words() + word, accumulator.term(bits, word));
        match accumulator.operation() {
            Operation::Or => sums.fetch_or(index, term),
            Operation::Max => sums.fetch_max(index, term),
            Operation::WrappingAdd => sums.fetch_add(index, term),
        };
    }
}

#[repr(C)]
pub struct Resolve<'a> {
    pub sums: ReadOnly<'a, u64>,
    pub values: Global<'a, u32>,
    pub accumulator: Accumulator,
}

kernel! {
    /// Turns sums into values, a thread for each.
    pub fn voxel_resolve(Resolve<'a>) = resolve, threads = 128
}

#[inline(always)]
fn resolve(Resolve { sums, values, accumulator }: &Resolve) {
    let rank = thread::global_index();
    if rank < values.len() {
        let first = rank * accumulator.words();
        values.store(rank, accumulator.resolve(|word| sums.load(first + word)));
    }
}
