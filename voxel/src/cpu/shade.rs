//! Shaded values and the A-buffer.

use std::sync::atomic::Ordering::Relaxed;

use glam::IVec3;
use lanepipe_device::profile;
use lanepipe_intrinsics::ReadOnly;
use lanepipe_scenes::Result;
use lanepipe_scenes::memory::{Grow, zeros};
use lanepipe_shading::SceneView;
use lanepipe_voxel_kernels::layout::{rank_in_word, rank_of_word};
use lanepipe_voxel_kernels::rules::overlap::Span;
use lanepipe_voxel_kernels::stages::Input;
use lanepipe_voxel_kernels::{Accumulator, Operation};
use rayon::prelude::*;

use super::{HasAtomic, surface};
use crate::results::check_value_count;
use crate::{Cutouts, Fragment, Occupancy, ShadedFragment, Values, VoxelShader};

/// One copy of the scan serves every shader: a call for each span is little beside the shading.
fn for_each_span(input: &Input, cutouts: Cutouts, visit: &(dyn Fn(u32, Span) + Sync)) {
    surface::for_each_span(input, cutouts, visit);
}

/// Draws into the empty `occupancy`, then blends each fragment into its voxel's place.
pub fn shade<S: VoxelShader>(
    input: &Input,
    scene: &SceneView,
    cutouts: Cutouts,
    shader: &S,
    mut occupancy: Occupancy,
) -> Result<Values<S::Value>> {
    surface::draw(input, cutouts, &mut occupancy);
    profile::stage("index");
    let (count, starts) = (check_value_count(occupancy.count())?, occupancy.slice_starts()?);
    let (words, slice_starts) =
        (ReadOnly::from_slice(&occupancy.words), ReadOnly::from_slice(&starts));

    profile::stage("shade");
    let accumulator = Accumulator::of::<S>();
    let stride = accumulator.words() as usize;
    let mut sums = zeros(count * stride)?;
    let cells = u64::atomics(&mut sums);
    for_each_span(input, cutouts, &|triangle, span| {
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
    cutouts: Cutouts,
    shader: &S,
) -> Result<Vec<ShadedFragment<S::Value>>> {
    let keys = sorted_fragments(input, cutouts)?;
    profile::stage("shade");
    let mut fragments = Vec::new();
    fragments.make_room(keys.len())?;
    fragments.par_extend(keys.par_iter().map(|&[xy, z, triangle]| {
        let voxel = IVec3::new((xy >> 16) as i32, (xy & 0xFFFF) as i32, z as i32);
        ShadedFragment::new(voxel, triangle, shade_one(input, scene, shader, voxel, triangle))
    }));
    Ok(fragments)
}

/// A fragment's x and y, its z, and its triangle.
type Key = [u32; 3];

fn sorted_fragments(input: &Input, cutouts: Cutouts) -> Result<Vec<Key>> {
    profile::stage("list");
    // Counting first turns a list that cannot fit into a refusal.
    let mut ends = zeros::<u64>(input.mesh.triangle_count() as usize)?;
    let cursors = u64::atomics(&mut ends);
    let advance = |triangle: u32, by: u32| cursors[triangle as usize].fetch_add(by.into(), Relaxed);
    for_each_span(input, cutouts, &|triangle, span| _ = advance(triangle, span.cell_count()));
    let count = cursors.iter().fold(0, |sum, cursor| sum + cursor.swap(sum, Relaxed));

    let mut all = zeros::<Key>(count as usize)?;
    let words = u32::atomics(all.as_flattened_mut()).as_chunks::<3>().0;
    for_each_span(input, cutouts, &|triangle, span| {
        let first = advance(triangle, span.cell_count()) as usize;
        for (voxel, key) in span.zip(&words[first..]) {
            let [x, y, z] = voxel.as_uvec3().to_array();
            key.iter().zip([x << 16 | y, z, triangle]).for_each(|(it, to)| it.store(to, Relaxed));
        }
    });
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
