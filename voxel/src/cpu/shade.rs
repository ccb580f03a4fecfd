//! Shaded values and the A-buffer.

use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use glam::IVec3;
use lanepipe_device::profile;
use lanepipe_intrinsics::ReadOnly;
use lanepipe_scenes::Result;
use lanepipe_shading::SceneView;
use lanepipe_voxel_kernels::layout::{rank_in_word, rank_of_word};
use lanepipe_voxel_kernels::rules::overlap::Span;
use lanepipe_voxel_kernels::stages::Input;
use lanepipe_voxel_kernels::{Accumulator, Operation};
use rayon::prelude::*;

use super::{HasAtomic, surface};
use crate::results::{check_value_count, make_room, zeros};
use crate::{Fragment, Occupancy, ShadedFragment, Values, VoxelShader};

/// One copy of the scan serves every shader: a call for each span is little beside the shading.
fn for_each_span(input: &Input, visit: &(dyn Fn(u32, Span) + Sync)) {
    surface::for_each_span(input, visit);
}

/// Draws into the empty `occupancy`, then blends each fragment into its voxel's place.
pub fn shade<S: VoxelShader>(
    input: &Input,
    scene: &SceneView,
    shader: &S,
    mut occupancy: Occupancy,
) -> Result<Values<S::Value>> {
    surface::draw(input, &mut occupancy);
    profile::stage("index");
    let (count, starts) = (check_value_count(occupancy.count())?, occupancy.slice_starts()?);
    let (words, slice_starts) =
        (ReadOnly::from_slice(&occupancy.words), ReadOnly::from_slice(&starts));

    profile::stage("shade");
    let accumulator = Accumulator::of::<S>();
    let stride = accumulator.words() as usize;
    let mut sums = zeros(count * stride)?;
    let cells = u64::atomics(&mut sums);
    for_each_span(input, &|triangle, span| {
        let (mut word, mut word_rank) = (u32::MAX, 0);
        for voxel in span {
            if word != input.slab.word_index(voxel) {
                word = input.slab.word_index(voxel);
                word_rank = rank_of_word(words, slice_starts, word);
            }
            let rank = (word_rank + rank_in_word(words.load(word), voxel.z)) as usize;
            let bits = shade_one(input, scene, shader, voxel, triangle);
            for (word, cell) in (0..).zip(&cells[rank * stride..][..stride]) {
                let term = accumulator.term(bits, word);
                match accumulator.operation() {
                    Operation::Or => cell.fetch_or(term, Relaxed),
                    Operation::Max => cell.fetch_max(term, Relaxed),
                    Operation::WrappingAdd => cell.fetch_add(term, Relaxed),
                };
            }
        }
    });
    Ok(Values::new(occupancy, starts, resolve(accumulator, &sums)))
}

fn resolve(accumulator: Accumulator, sums: &[u64]) -> Vec<u32> {
    profile::stage("resolve");
    let voxels = sums.par_chunks(accumulator.words() as usize);
    voxels.map(|sums| accumulator.resolve(|word| sums[word as usize])).collect()
}

pub fn list<S: VoxelShader>(
    input: &Input,
    scene: &SceneView,
    shader: &S,
) -> Result<Vec<ShadedFragment<S::Value>>> {
    let keys = sorted_fragments(input)?;
    profile::stage("shade");
    let mut fragments = Vec::new();
    make_room(&mut fragments, keys.len())?;
    fragments.par_extend(keys.par_iter().map(|&(voxel, triangle)| {
        let voxel = IVec3::from(voxel.map(i32::from));
        ShadedFragment::new(voxel, triangle, shade_one(input, scene, shader, voxel, triangle))
    }));
    Ok(fragments)
}

fn sorted_fragments(input: &Input) -> Result<Vec<([u16; 3], u32)>> {
    profile::stage("list");
    // Counting first turns a list that cannot fit into a refusal.
    let lists: Vec<(AtomicUsize, Mutex<Vec<_>>)> =
        (0..=rayon::current_num_threads()).map(|_| Default::default()).collect();
    let own = || &lists[rayon::current_thread_index().map_or(0, |index| index + 1)];
    for_each_span(input, &|_, span| _ = own().0.fetch_add(span.cell_count() as usize, Relaxed));
    let mut all = Vec::new();
    make_room(&mut all, lists.iter().map(|(count, _)| count.load(Relaxed)).sum())?;

    for_each_span(input, &|triangle, span| {
        let mut list = own().1.lock().expect("no thread panics with the lock");
        list.extend(span.map(|voxel| (voxel.to_array().map(|at| at as u16), triangle)));
    });
    for (_, list) in lists {
        all.extend(list.into_inner().expect("no thread panics with the lock"));
    }
    profile::stage("sort");
    all.par_sort_unstable();
    Ok(all)
}

#[inline(never)]
fn shade_one<S: VoxelShader>(
    input: &Input,
    scene: &SceneView,
    shader: &S,
    voxel: IVec3,
    triangle: u32,
) -> u32 {
    Accumulator::bits(shader.shade(scene, &Fragment::new(&input.lattice, voxel, triangle)))
}
