//! Where the generalized winding number (Jacobson, Kavan and Sorkine-Hornung, 2013) is over 1/2.
//!
//! For a closed mesh it is a whole number, which the signs of a ray's crossings give exactly. For an
//! open one it is smooth away from the surface, so blocks of voxels are settled by their corners.

use std::hash::{DefaultHasher, Hash, Hasher};

use glam::{BVec3, DVec3, IVec3, Vec3};
use lanepipe_scenes::Result;
use lanepipe_voxel_kernels::layout::{Region, bit_range, word_in_tile};
use lanepipe_voxel_kernels::rules::crossing::Axis;
use lanepipe_voxel_kernels::rules::overlap::Cells;
use lanepipe_voxel_kernels::stages::Input;
use rayon::prelude::*;

use super::columns::Columns;
use super::from_runs;
use super::solid_angle::Hierarchy;
use crate::results::TILE_LEN;
use crate::{Grid, Mode, Occupancy, cpu};

/// A block is settled if all its corners are this far to one side of 1/2.
const MARGIN: f64 = 0.1;
/// In voxels. It takes a centre off a face, to the side that the exact crossings choose.
const NUDGE: DVec3 = DVec3::new(1e-4, 1e-6, 1e-8);

pub fn fill(input: &Input, grid: &Grid) -> Result<Occupancy> {
    let drawn = (0..input.mesh.triangle_count())
        .into_par_iter()
        .filter(|&id| input.triangle(id).is_drawn(&input.lattice))
        .map(|id| input.mesh.corners(id));
    if drawn.clone().map(boundary).reduce(|| 0, u64::wrapping_add) == 0 {
        let columns = Columns::new(input, Axis(2))?;
        return from_runs(grid, |x, y| {
            let runs = columns.runs(x, y, input.lattice.size.z);
            runs.filter(|&(_, winding)| winding != 0).map(|(run, _)| run)
        });
    }

    let mut surface = Occupancy::empty(grid)?;
    let voxel_cells = Cells::voxels(&input.lattice, Mode::Conservative);
    cpu::draw(&Input { mode: Mode::Conservative, voxel_cells, ..*input }, None, &mut surface)?;
    let field = Field { hierarchy: Hierarchy::new(drawn.collect()), surface };
    let mut voxels = Occupancy::empty(grid)?;
    voxels.words.par_chunks_mut(TILE_LEN).enumerate().with_max_len(1).for_each(|(tile, words)| {
        let tile = Region::of_tile(input.slab.tile_at(tile as u32));
        field.fill(tile.within(input.slab.voxels), words);
    });
    voxels.find_used_tiles();
    Ok(voxels)
}

/// A hash of a triangle's directed edges. In a sum, each edge cancels against its reverse.
fn boundary(corners: [Vec3; 3]) -> u64 {
    // Adding zero turns -0 into +0.
    let [a, b, c] = corners.map(|corner| (corner + 0.0).to_array().map(f32::to_bits));
    let hash = |edge: [[u32; 3]; 2]| {
        let mut hasher = DefaultHasher::new();
        edge.hash(&mut hasher);
        hasher.finish()
    };
    let signed = |[from, to]: [[u32; 3]; 2]| {
        if from < to { hash([from, to]) } else { hash([to, from]).wrapping_neg() }
    };
    [[a, b], [b, c], [c, a]].map(signed).into_iter().fold(0, u64::wrapping_add)
}

/// The winding number of an open mesh.
struct Field {
    hierarchy: Hierarchy,
    surface: Occupancy,
}

impl Field {
    /// Sets the inner voxels of a `block` in the `words` of its tile.
    fn fill(&self, block: Region, words: &mut [u32]) {
        match self.verdict(block) {
            Some(true) => {
                let bits = bit_range(block.first.z, block.last.z);
                words_of(block).for_each(|voxel| words[word_in_tile(voxel) as usize] |= bits);
            }
            Some(false) => {}
            None => {
                let middle = (block.first + block.last) >> 1;
                let octant = |is_upper| Region {
                    first: IVec3::select(is_upper, middle + 1, block.first),
                    last: IVec3::select(is_upper, block.last, middle),
                };
                let octants = corners().map(octant).filter(|octant| !octant.is_empty());
                octants.for_each(|octant| self.fill(octant, words));
            }
        }
    }

    /// Whether the block is inside, if that is the same for all its voxels.
    fn verdict(&self, block: Region) -> Option<bool> {
        if block.first == block.last {
            return Some(self.excess(block.first) > 0.0);
        }
        let bits = bit_range(block.first.z, block.last.z);
        if words_of(block).any(|voxel| self.surface.word_at(voxel) & bits != 0) {
            return None;
        }
        let mut excesses =
            corners().map(|is_last| self.excess(IVec3::select(is_last, block.last, block.first)));
        let first = excesses.next().filter(|first| first.abs() > MARGIN)?;
        excesses.all(|excess| excess * first.signum() > MARGIN).then_some(first > 0.0)
    }

    /// By how much the winding number's magnitude at a voxel's centre is over 1/2.
    fn excess(&self, voxel: IVec3) -> f64 {
        let grid = self.surface.grid();
        let centre = grid.center_of(voxel.as_uvec3()) + NUDGE * grid.voxel_size();
        self.hierarchy.winding_number(centre).abs() - 0.5
    }
}

fn corners() -> impl Iterator<Item = BVec3> {
    (0..8).map(|corner| BVec3::new(corner & 4 != 0, corner & 2 != 0, corner & 1 != 0))
}

/// The first voxel of each column of a block.
fn words_of(Region { first, last }: Region) -> impl Iterator<Item = IVec3> {
    (first.x..=last.x).flat_map(move |x| (first.y..=last.y).map(move |y| IVec3::new(x, y, first.z)))
}
