//! Solids by other rules than parity. They are worked out on the host's threads for every device,
//! from the same exact crossings.

mod columns;
mod enclosed;
mod solid_angle;
mod winding;

use std::ops::Range;

use glam::IVec3;
use lanepipe_device::profile;
use lanepipe_scenes::{Geometry, Result, Tables};
use lanepipe_voxel_kernels::layout::{TILE, bit_range};
use lanepipe_voxel_kernels::rules::crossing::Axis;
use lanepipe_voxel_kernels::stages::Input;
use rayon::prelude::*;

use self::columns::Columns;
use crate::{Grid, Mode, Occupancy};

/// What it means for a voxel's centre to be inside a solid. On a closed mesh whose parts neither
/// overlap nor have cavities, all three agree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Inside {
    /// A ray to it crosses an odd number of faces. Overlapping parts and doubled faces cancel.
    #[default]
    Parity,
    /// The generalized winding number is over 1/2 in magnitude. This is right for overlaps, cavities
    /// and holes, if the faces all point outwards or all inwards.
    Winding,
    /// No path from centre to neighbouring centre leads to it from outside. Facing does not matter,
    /// cavities are filled, and a hole that a path fits through lets the outside in.
    Enclosed,
}

pub(crate) fn fill(inside: Inside, geometry: &Geometry, grid: &Grid) -> Result<Occupancy> {
    profile::stage("inside");
    let input = input(geometry, grid)?;
    match inside {
        Inside::Enclosed => enclosed::fill(&input, grid),
        _ => winding::fill(&input, grid),
    }
}

/// Whether some centre lies inside two closed parts, where [`Inside::Parity`] leaves it empty.
#[doc(hidden)]
pub fn parts_overlap(tables: &Tables, grid: &Grid) -> Result<bool> {
    let columns = Columns::new(&input(tables.geometry(), grid)?, Axis(2))?;
    let size = grid.size().as_ivec3();
    let overlaps = |x, y| {
        let runs = || columns.runs(x, y, size.z);
        let is_closed = runs().last().is_some_and(|(_, winding)| winding == 0);
        is_closed && runs().any(|(run, winding)| winding.abs() > 1 && !run.is_empty())
    };
    Ok((0..size.x).into_par_iter().any(|x| (0..size.y).any(|y| overlaps(x, y))))
}

fn input<'a>(geometry: &'a Geometry, grid: &Grid) -> Result<Input<'a>> {
    grid.check_reach(geometry.view().bounds)?;
    Ok(Input::new(&geometry.view(), grid.lattice(), grid.slab(), Mode::Solid))
}

/// The grid in which each column `(x, y)` has the runs along z that `runs` gives.
fn from_runs<R: Iterator<Item = Range<i32>>>(
    grid: &Grid,
    runs: impl Fn(i32, i32) -> R + Sync,
) -> Result<Occupancy> {
    let (mut voxels, slab, size) = (Occupancy::empty(grid)?, grid.slab(), grid.size().as_ivec3());
    let layers = voxels.words.par_chunks_mut((slab.word_count() / slab.tiles.x) as usize);
    layers.enumerate().for_each(|(layer, words)| {
        let layer = slab.layers(layer as u32, 1);
        for x in layer.voxels.first.x..=layer.voxels.last.x {
            for (y, mut run) in (0..size.y).flat_map(|y| runs(x, y).map(move |run| (y, run))) {
                while !run.is_empty() {
                    let last = (run.end - 1).min(run.start | (TILE - 1) as i32);
                    let word = layer.word_index(IVec3::new(x, y, run.start));
                    words[word as usize] |= bit_range(run.start, last);
                    run.start = last + 1;
                }
            }
        }
    });
    voxels.find_used_tiles();
    Ok(voxels)
}
