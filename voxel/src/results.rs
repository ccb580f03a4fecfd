//! Voxels in the host's memory.

use std::fmt;
use std::marker::PhantomData;

use glam::{IVec3, UVec3};
use lanepipe_intrinsics::ReadOnly;
use lanepipe_intrinsics::bits::set_bits;
use lanepipe_scenes::Result;
use lanepipe_scenes::memory::zeros;
use lanepipe_voxel_kernels::layout::{TILE, TILE_SHIFT, TILE_WORDS};
use rayon::prelude::*;

use crate::{BitView, Grid, Value, ValueView, refuse};

pub(crate) const TILE_LEN: usize = TILE_WORDS as usize;

/// Which voxels of a grid are set. It takes one bit for each, with sides rounded up to 32.
#[derive(Clone)]
pub struct Occupancy {
    grid: Grid,
    pub(crate) words: Vec<u32>,
    /// False for tiles that are known to be empty. Nothing touches those, so their pages cost
    /// neither time nor memory.
    pub(crate) used_tiles: Vec<bool>,
    pub(crate) is_open: bool,
}

impl Occupancy {
    pub(crate) fn empty(grid: &Grid) -> Result<Self> {
        let words = zeros(grid.slab().word_count() as usize)?;
        let used_tiles = vec![false; words.len() / TILE_LEN];
        Ok(Self { grid: *grid, words, used_tiles, is_open: false })
    }

    /// An empty grid, in the memory of `old` if that fits.
    pub(crate) fn reusing(old: Option<Self>, grid: &Grid) -> Result<Self> {
        let Some(mut old) = old.filter(|old| old.grid.slab().tiles == grid.slab().tiles) else {
            return Self::empty(grid);
        };
        let tiles = old.words.par_chunks_mut(TILE_LEN).zip(&mut old.used_tiles);
        tiles.filter(|(_, used)| **used).for_each(|(words, used)| {
            words.fill(0);
            *used = false;
        });
        Ok(Self { grid: *grid, is_open: false, ..old })
    }

    /// Notes which tiles are empty, after all words were overwritten.
    pub(crate) fn find_used_tiles(&mut self) {
        let is_used = |words: &[u32]| words.iter().fold(0, |any, word| any | word) != 0;
        self.used_tiles = self.words.par_chunks(TILE_LEN).map(is_used).collect();
    }

    /// The grid that it fills.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// Whether `voxel` is set. None outside the grid is.
    pub fn get(&self, voxel: impl Into<UVec3>) -> bool {
        self.view().get(voxel.into())
    }

    /// The number of set voxels.
    pub fn count(&self) -> u64 {
        let tiles = self.words.par_chunks(TILE_LEN).zip(&self.used_tiles);
        let count = |words: &[u32]| words.iter().map(|word| word.count_ones()).sum::<u32>();
        tiles.filter(|(_, used)| **used).map(|(words, _)| u64::from(count(words))).sum()
    }

    /// The set voxels, in an order that is the same on every device.
    pub fn iter(&self) -> impl Iterator<Item = UVec3> {
        self.words()
            .flat_map(|(first, word)| set_bits(word).map(move |z| first.as_uvec3() + z * UVec3::Z))
    }

    /// Whether this is the solid of a mesh that turned out not to be closed, so that its inside
    /// was settled by a vote.
    pub fn is_from_open_mesh(&self) -> bool {
        self.is_open
    }

    /// The voxels as a kernel's code reads them.
    pub fn view(&self) -> BitView<'_> {
        BitView::new(ReadOnly::from_slice(&self.words), self.grid.size())
    }

    /// The words that are not 0, each with its first voxel.
    pub(crate) fn words(&self) -> impl Iterator<Item = (IVec3, u32)> {
        let slab = self.grid.slab();
        let tiles = (0..).zip(self.words.chunks(TILE_LEN).zip(&self.used_tiles));
        tiles.filter(|(_, (_, used))| **used).flat_map(move |(tile, (words, _))| {
            let corner = slab.tile_at(tile) << TILE_SHIFT;
            let place =
                move |index: u32| corner + UVec3::new(index / TILE, index % TILE, 0).as_ivec3();
            (0..)
                .zip(words)
                .filter(|(_, word)| **word != 0)
                .map(move |(index, word)| (place(index), *word))
        })
    }

    /// The 32 words that share a tile and an x with `voxel`, unless they are known to be 0.
    pub(crate) fn slice_at(&self, voxel: IVec3) -> Option<&[u32]> {
        if voxel.as_uvec3().cmpge(self.grid.size()).any() {
            return None;
        }
        let word = self.grid.slab().word_index(voxel.with_y(voxel.y & -(TILE as i32))) as usize;
        self.used_tiles[word / TILE_LEN].then(|| &self.words[word..][..TILE as usize])
    }

    /// The word that holds `voxel`. Outside the grid it is 0.
    pub(crate) fn word_at(&self, voxel: IVec3) -> u32 {
        self.slice_at(voxel).map_or(0, |slice| slice[voxel.y as usize % TILE as usize])
    }

    /// The wrapping number of set voxels before each slice, and after the last.
    pub(crate) fn slice_starts(&self) -> Result<Vec<u32>> {
        let mut starts = zeros(self.words.len() / TILE as usize + 1)?;
        let tiles = self.words.par_chunks(TILE_LEN).zip(&self.used_tiles);
        let tiles = tiles.zip(starts.par_chunks_mut(TILE as usize));
        tiles.filter(|((_, used), _)| **used).for_each(|((words, _), counts)| {
            for (slice, count) in words.chunks(TILE as usize).zip(counts) {
                *count = slice.iter().map(|word| word.count_ones()).sum();
            }
        });
        starts.iter_mut().fold(0u32, |sum, start| sum.wrapping_add(std::mem::replace(start, sum)));
        Ok(starts)
    }
}

impl PartialEq for Occupancy {
    fn eq(&self, other: &Self) -> bool {
        self.grid == other.grid && self.words().eq(other.words())
    }
}

impl fmt::Debug for Occupancy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Occupancy").field("grid", &self.grid).field("count", &self.count()).finish()
    }
}

/// A value for each set voxel of a grid. Other voxels take a bit and no more.
#[derive(Clone)]
pub struct Values<T> {
    pub(crate) occupancy: Occupancy,
    pub(crate) starts: Vec<u32>,
    pub(crate) bits: Vec<u32>,
    value: PhantomData<T>,
}

impl<T: Value> Values<T> {
    pub(crate) fn new(occupancy: Occupancy, starts: Vec<u32>, bits: Vec<u32>) -> Self {
        Self { occupancy, starts, bits, value: PhantomData }
    }

    /// Which voxels have a value.
    pub fn occupancy(&self) -> &Occupancy {
        &self.occupancy
    }

    /// The value of `voxel`, if it is set.
    pub fn get(&self, voxel: impl Into<UVec3>) -> Option<T> {
        self.view().get(voxel.into())
    }

    /// The values, in the order of [`Occupancy::iter`].
    pub fn values(&self) -> &[T] {
        bytemuck::cast_slice(&self.bits)
    }

    /// The set voxels with their values.
    pub fn iter(&self) -> impl Iterator<Item = (UVec3, T)> {
        self.occupancy.iter().zip(self.values().iter().copied())
    }

    /// The values as a kernel's code reads them.
    pub fn view(&self) -> ValueView<'_, T> {
        let (starts, bits) = (ReadOnly::from_slice(&self.starts), ReadOnly::from_slice(&self.bits));
        ValueView::new(self.occupancy.view(), starts, bits)
    }
}

impl<T> fmt::Debug for Values<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Values").field(&self.occupancy).finish_non_exhaustive()
    }
}

/// An entry of the A-buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ShadedFragment<T> {
    /// The voxel.
    pub voxel: UVec3,
    /// The id of the triangle that sets it.
    pub triangle: u32,
    /// What the shader made of the two.
    pub value: T,
}

impl<T: Value> ShadedFragment<T> {
    pub(crate) fn new(voxel: IVec3, triangle: u32, bits: u32) -> Self {
        Self { voxel: voxel.as_uvec3(), triangle, value: bytemuck::cast(bits) }
    }
}

/// Refuses more values than a view can index.
pub(crate) fn check_value_count(count: u64) -> Result<usize> {
    match u32::try_from(count) {
        Ok(count) => Ok(count as usize),
        Err(_) => refuse(format!("{count} voxels are set, and fewer than 2^32 can have values")),
    }
}
