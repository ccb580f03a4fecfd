//! Solids. Crossings flip bits in tiles that exist only where the surface passes.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use glam::IVec3;
use lanepipe_device::cpu::dispatch;
use lanepipe_device::profile;
use lanepipe_scenes::Result;
use lanepipe_scenes::memory::zeros;
use lanepipe_voxel_kernels::layout::{Region, TILE, TILE_SHIFT, bit, word_in_tile};
use lanepipe_voxel_kernels::rules::crossing::{Axis, Projection, centres, cross_far_row, rays};
use lanepipe_voxel_kernels::rules::lattice::Triangle;
use lanepipe_voxel_kernels::rules::parity::{AxisVotes, Faces, in_grid, running_xor, vote};
use lanepipe_voxel_kernels::stages::Input;
use rayon::prelude::*;

use super::{BATCH, HasAtomic, LARGE_FACE, ROW_BATCH, in_parallel, narrowed};
use crate::results::TILE_LEN;
use crate::{Mode, Occupancy};

const SIDE: usize = TILE as usize;

/// A tile of flips for each axis.
type Flips = [[AtomicU32; TILE_LEN]; 3];

struct Crossings<'a> {
    input: &'a Input<'a>,
    faces: &'a [AtomicU32],
    tiles: &'a [OnceLock<Box<Flips>>],
}

pub fn fill(input: &Input, occupancy: &mut Occupancy) -> Result<()> {
    profile::stage("cross");
    let layout = Faces(input.slab);
    let mut faces = zeros(layout.word_count() as usize)?;
    let flips: Vec<_> = occupancy.used_tiles.iter().map(|_| OnceLock::new()).collect();
    let crossed = u32::atomics(&mut faces);
    in_parallel(
        input.mesh.triangle_count(),
        BATCH,
        #[inline(always)]
        |ids| {
            let crossings =
                Crossings { input: &narrowed(input, &ids), faces: crossed, tiles: &flips };
            for id in ids {
                crossings.add_triangle(id);
            }
        },
    );

    profile::stage("carry");
    carry(layout, u32::atomics(&mut faces));

    profile::stage("fill");
    let tiles = occupancy.words.par_chunks_mut(TILE_LEN).zip(&mut occupancy.used_tiles).zip(flips);
    let disputed = tiles.enumerate().map(|(index, ((words, is_used), flips))| {
        let tile = input.slab.tile_at(index as u32);
        let face = |first: u32| &faces[first as usize..][..SIDE];
        let faces =
            Axis::ALL.map(|axis| [layout.entry(axis, tile), layout.end(axis, tile)].map(face));
        let is_odd = |face: &&[u32]| face.iter().fold(0, |any, word| any | word) != 0;
        *is_used = flips.get().is_some() || faces.as_flattened().iter().any(is_odd);
        let voxels = Region::of_tile(tile).within(input.slab.voxels);
        *is_used
            && dispatch(
                #[inline(always)]
                || fill_tile(voxels, faces, flips.get().map(Box::as_ref), words),
            )
    });
    occupancy.is_open = disputed.reduce(|| false, |a, b| a | b);
    Ok(())
}

impl Crossings<'_> {
    #[inline(always)]
    fn add_triangle(&self, id: u32) {
        let Input { lattice, slab, .. } = self.input;
        let triangle = self.input.triangle(id);
        let centres = centres(triangle.voxel_bounds(lattice, Mode::Solid), slab.voxels);
        for axis in Axis::ALL {
            let (rows, columns) = rays(centres, axis);
            if rows.is_empty() || !triangle.is_drawn(lattice) {
                continue;
            }
            if rows.len() * columns.len() > LARGE_FACE as usize || !triangle.is_near(lattice) {
                self.add_in_parallel(triangle, axis, rows, columns);
            } else {
                self.add_near(&triangle, axis, rows, &columns);
            }
        }
    }

    #[inline(never)]
    fn add_in_parallel(
        &self,
        triangle: Triangle,
        axis: Axis,
        rows: Range<i32>,
        columns: Range<i32>,
    ) {
        let lattice = &self.input.lattice;
        in_parallel(
            rows.len() as u32,
            ROW_BATCH,
            #[inline(always)]
            |batch| {
                let rows = rows.start + batch.start as i32..rows.start + batch.end as i32;
                if triangle.is_near(lattice) {
                    return self.add_near(&triangle, axis, rows, &columns);
                }
                for u in rows {
                    let flip = |v, w| self.flip(axis, [u, v, w]);
                    cross_far_row(&triangle, lattice, axis, (u, columns.clone()), flip);
                }
            },
        );
    }

    #[inline(always)]
    fn add_near(&self, triangle: &Triangle, axis: Axis, rows: Range<i32>, columns: &Range<i32>) {
        let lattice = &self.input.lattice;
        let projection = Projection::new(triangle.near_corners(lattice), axis, lattice);
        for u in rows {
            projection.cross_row(u, columns.clone(), |v, w| self.flip(axis, [u, v, w]));
        }
    }

    #[inline]
    fn flip(&self, axis: Axis, ray: [i32; 3]) {
        let (slab, voxel): (_, IVec3) = (self.input.slab, axis.turn_back(ray));
        self.faces[Faces(slab).crossed_before(axis, voxel) as usize]
            .fetch_xor(bit(ray[1]), Relaxed);
        if voxel.as_uvec3().cmplt(slab.voxels.size().as_uvec3()).all() {
            let flips =
                self.tiles[slab.tile_index(voxel >> TILE_SHIFT) as usize].get_or_init(no_flips);
            flips[axis.0 as usize][word_in_tile(voxel) as usize].fetch_xor(bit(voxel.z), Relaxed);
        }
    }
}

#[cold]
fn no_flips() -> Box<Flips> {
    Box::new([const { [const { AtomicU32::new(0) }; TILE_LEN] }; 3])
}

/// The running XOR along every line of faces. No two lines share a word.
fn carry(layout: Faces, faces: &[AtomicU32]) {
    for axis in Axis::ALL {
        (0..layout.line_count(axis)).into_par_iter().for_each(|line| {
            let mut parities = [0; SIDE];
            for face in 0..layout.per_line(axis) {
                let first = layout.line(axis, line) + face * layout.stride(axis);
                for (parity, word) in parities.iter_mut().zip(&faces[first as usize..]) {
                    *parity ^= word.load(Relaxed);
                    word.store(*parity, Relaxed);
                }
            }
        });
    }
}

/// Writes a tile's words, and says whether any voxel was disputed. `faces` holds, for each axis, the
/// parities on entering the tile and of whole rays.
#[inline(always)]
fn fill_tile(
    voxels: Region,
    faces: [[&[u32]; 2]; 3],
    flips: Option<&Flips>,
    words: &mut [u32],
) -> bool {
    let mut crossed = [[0; SIDE]; 3];
    let mut disputed = 0;
    for (x, slice) in words.chunks_exact_mut(SIDE).enumerate() {
        if let Some(flips) = flips {
            let mut along_y = 0;
            for y in 0..SIDE {
                let flipped = |axis: usize| flips[axis][x * SIDE + y].load(Relaxed);
                crossed[0][y] ^= flipped(0);
                along_y ^= flipped(1);
                (crossed[1][y], crossed[2][y]) = (along_y, flipped(2));
            }
        }
        let face = |axis: usize, u: usize| AxisVotes {
            inside: faces[axis][0][u],
            abstains: faces[axis][1][u],
        };
        for (y, word) in slice.iter_mut().enumerate() {
            let crossed = [crossed[0][y], crossed[1][y], running_xor(crossed[2][y])];
            let verdict =
                vote(AxisVotes::of_word([face(0, y), face(1, x), face(2, x)], y as u32, crossed));
            let in_grid = in_grid(voxels, x as u32, y as u32);
            *word = verdict.inside & in_grid;
            disputed |= verdict.disputed & in_grid;
        }
    }
    disputed != 0
}
