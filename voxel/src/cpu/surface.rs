//! Conservative and thin surfaces.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use lanepipe_device::profile;
use lanepipe_voxel_kernels::layout::{TILE, bit_range};
use lanepipe_voxel_kernels::rules::overlap::{Footprint, Span};
use lanepipe_voxel_kernels::stages::Input;

use super::{BATCH, HasAtomic, LARGE_FACE, ROW_BATCH, in_parallel, narrowed};
use crate::results::TILE_LEN;
use crate::{Cutouts, Fragment, Mode, Occupancy};

pub fn draw(input: &Input, cutouts: Cutouts, occupancy: &mut Occupancy) {
    profile::stage("draw");
    let words = u32::atomics(&mut occupancy.words);
    let used_tiles = bool::atomics(&mut occupancy.used_tiles);
    for_each_span(
        input,
        cutouts,
        #[inline(always)]
        |_, Span { mut first, last_z }| {
            while first.z <= last_z {
                let last_in_word = last_z.min(first.z | (TILE - 1) as i32);
                let (word, bits) =
                    (input.slab.word_index(first) as usize, bit_range(first.z, last_in_word));
                // Neighbours set most bits first, and looking is far cheaper than an atomic.
                if !used_tiles[word / TILE_LEN].load(Relaxed) {
                    used_tiles[word / TILE_LEN].store(true, Relaxed);
                    words[word].fetch_or(bits, Relaxed);
                } else if words[word].load(Relaxed) & bits != bits {
                    words[word].fetch_or(bits, Relaxed);
                }
                first.z = last_in_word + 1;
            }
        },
    );
}

/// Calls `visit` with every span of every triangle, and the triangle's id, on all cores.
pub fn for_each_span(input: &Input, cutouts: Cutouts, visit: impl Fn(u32, Span) + Sync) {
    let Some(scene) = cutouts else { return for_each_whole_span(input, visit) };
    let tested: &(dyn Fn(u32, Span) + Sync) = &|id, span| {
        let passes = |voxel: &_| Fragment::new(&input.lattice, *voxel, id).passes_alpha_test(scene);
        span.filter(passes).for_each(|first| visit(id, Span { first, last_z: first.z }));
    };
    for_each_whole_span(input, tested);
}

fn for_each_whole_span(input: &Input, visit: impl Fn(u32, Span) + Sync) {
    in_parallel(
        input.mesh.triangle_count(),
        BATCH,
        #[inline(always)]
        |ids| {
            let input = &narrowed(input, &ids);
            for id in ids {
                scan_triangle(input, id, &visit);
            }
        },
    );
}

#[inline(always)]
fn scan_triangle(input: &Input, id: u32, visit: &(impl Fn(u32, Span) + Sync)) {
    let triangle = input.triangle(id);
    let voxel_bounds = triangle.voxel_bounds(&input.lattice, input.mode);
    let voxels = voxel_bounds.within(input.slab.voxels);
    if voxels.is_empty() || !triangle.is_drawn(&input.lattice) {
        return;
    }
    // A triangle within one column of voxels, or two voxels side by side, touches them all.
    if input.mode == Mode::Conservative && voxel_bounds.size().element_sum() <= 1 + 1 + 2 {
        visit(id, Span { first: voxels.first, last_z: voxels.last.z });
        if voxels.last.truncate() != voxels.first.truncate() {
            visit(id, Span { first: voxels.last, last_z: voxels.last.z });
        }
        return;
    }
    let footprint = Footprint::new(&triangle, &input.lattice, &input.voxel_cells, voxels, voxels);
    if voxels.size().x * voxels.size().y > LARGE_FACE {
        in_parallel(
            footprint.rows,
            ROW_BATCH,
            #[inline(always)]
            move |rows| scan_rows(&footprint, rows, id, visit),
        );
    } else {
        scan_rows(&footprint, 0..footprint.rows, id, visit);
    }
}

#[inline(always)]
fn scan_rows(footprint: &Footprint, rows: Range<u32>, id: u32, visit: &impl Fn(u32, Span)) {
    for row in rows {
        for span in footprint.row(row) {
            visit(id, span);
        }
    }
}
