//! How voxels lie in memory.
//!
//! A word holds 32 voxels along z. A slice is the 32 words of one x, and a tile is 32 slices: a
//! cube of 4 KiB. Tiles follow one another with z fastest and x slowest, so a slab of whole layers
//! of tiles is one run of memory. Bits past the grid's size are 0.

#![allow(missing_docs)]

use core::marker::PhantomData;

use glam::{IVec3, UVec3};
use lanepipe_intrinsics::ReadOnly;

use crate::Value;

pub const TILE_SHIFT: u32 = 5;
/// The voxels along a tile's side: the bits of a word, and the lanes of a warp.
pub const TILE: u32 = 1 << TILE_SHIFT;
pub const TILE_WORDS: u32 = TILE * TILE;

/// A box of voxels or of tiles, with both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Region {
    pub first: IVec3,
    pub last: IVec3,
}

impl Region {
    /// The voxels of `tile`.
    #[inline(always)]
    pub fn of_tile(tile: IVec3) -> Self {
        let first = tile << TILE_SHIFT;
        Self { first, last: first + (TILE - 1) as i32 }
    }

    #[inline(always)]
    pub fn size(self) -> IVec3 {
        self.last - self.first + 1
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.first.cmpgt(self.last).any()
    }

    #[inline(always)]
    pub fn within(self, other: Self) -> Self {
        Self { first: self.first.max(other.first), last: self.last.min(other.last) }
    }

    /// Every cell moved to the nearest one of `other`.
    #[inline(always)]
    pub fn clamped_to(self, other: Self) -> Self {
        let clamp = |cell: IVec3| cell.max(other.first).min(other.last);
        Self { first: clamp(self.first), last: clamp(self.last) }
    }

    /// The tiles that hold these voxels.
    #[inline(always)]
    pub fn tiles(self) -> Self {
        Self { first: self.first >> TILE_SHIFT, last: self.last >> TILE_SHIFT }
    }
}

/// The part of a grid that is in memory: some layers of tiles, or all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Slab {
    pub voxels: Region,
    /// The number of tiles along each axis.
    pub tiles: UVec3,
}

impl Slab {
    /// The whole of a grid of `size`.
    #[inline(always)]
    pub fn whole(size: UVec3) -> Self {
        Self::new(Region { first: IVec3::ZERO, last: size.as_ivec3() - 1 })
    }

    /// `count` of its layers from `first` on, or as many as there are.
    pub fn layers(self, first: u32, count: u32) -> Self {
        let mut voxels = self.voxels;
        voxels.first.x += (first * TILE) as i32;
        voxels.last.x = voxels.last.x.min(voxels.first.x + (count * TILE) as i32 - 1);
        Self::new(voxels)
    }

    #[inline(always)]
    fn new(voxels: Region) -> Self {
        Self { voxels, tiles: voxels.tiles().size().as_uvec3() }
    }

    #[inline(always)]
    pub fn tile_count(&self) -> u32 {
        self.tiles.element_product()
    }

    #[inline(always)]
    pub fn word_count(&self) -> u32 {
        self.tile_count() * TILE_WORDS
    }

    #[inline(always)]
    pub fn first_tile(&self) -> IVec3 {
        IVec3::new(self.voxels.first.x >> TILE_SHIFT, 0, 0)
    }

    #[inline(always)]
    pub fn tile_index(&self, tile: IVec3) -> u32 {
        let tile = (tile - self.first_tile()).as_uvec3();
        (tile.x * self.tiles.y + tile.y) * self.tiles.z + tile.z
    }

    /// The inverse of [`tile_index`](Self::tile_index).
    #[inline(always)]
    pub fn tile_at(&self, index: u32) -> IVec3 {
        let (line, z) = (index / self.tiles.z, index % self.tiles.z);
        UVec3::new(line / self.tiles.y, line % self.tiles.y, z).as_ivec3() + self.first_tile()
    }

    #[inline(always)]
    pub fn word_index(&self, voxel: IVec3) -> u32 {
        // This is the tile's first word plus `word_in_tile`, arranged to need no masks.
        let (at, tile) = (voxel.as_uvec3(), voxel.as_uvec3() >> TILE_SHIFT);
        let per_y = self.tiles.z * TILE_WORDS;
        let per_x = self.tiles.y * per_y;
        let start = (self.first_tile().x as u32 * per_x).wrapping_neg();
        let tiles = tile.x * (per_x - TILE_WORDS) + tile.y * (per_y - TILE) + tile.z * TILE_WORDS;
        (tiles + at.x * TILE + at.y).wrapping_add(start)
    }
}

#[inline(always)]
pub fn word_in_tile(voxel: IVec3) -> u32 {
    voxel.x as u32 % TILE * TILE + voxel.y as u32 % TILE
}

/// The bit that stands for `z` in its word.
#[inline(always)]
pub fn bit(z: i32) -> u32 {
    1 << (z as u32 % TILE)
}

/// The bits from `first` to `last`, which lie in one word. None, if `first` is `last + 1`.
#[inline(always)]
pub fn bit_range(first: i32, last: i32) -> u32 {
    2u32.wrapping_shl(last as u32).wrapping_sub(bit(first))
}

/// One bit for each voxel of a grid, in host or device memory, for a kernel to read.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BitView<'a> {
    words: ReadOnly<'a, u32>,
    slab: Slab,
}

impl<'a> BitView<'a> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn new(words: ReadOnly<'a, u32>, size: UVec3) -> Self {
        Self { words, slab: Slab::whole(size) }
    }

    /// The number of voxels along each axis.
    #[inline(always)]
    pub fn size(&self) -> UVec3 {
        self.slab.voxels.size().as_uvec3()
    }

    /// Whether `voxel` is set. None outside the grid is.
    #[inline(always)]
    pub fn get(&self, voxel: UVec3) -> bool {
        self.has(voxel.as_ivec3())
    }

    #[inline(always)]
    pub(crate) fn has(&self, voxel: IVec3) -> bool {
        voxel.as_uvec3().cmplt(self.size()).all()
            && self.words.load(self.slab.word_index(voxel)) & bit(voxel.z) != 0
    }
}

/// A value for each set voxel of a grid, in host or device memory, for a kernel to read.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ValueView<'a, T> {
    bits: BitView<'a>,
    /// The number of set voxels before each slice.
    starts: ReadOnly<'a, u32>,
    /// In the order of the bits.
    values: ReadOnly<'a, u32>,
    value: PhantomData<T>,
}

impl<'a, T: Value> ValueView<'a, T> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn new(bits: BitView<'a>, starts: ReadOnly<'a, u32>, values: ReadOnly<'a, u32>) -> Self {
        Self { bits, starts, values, value: PhantomData }
    }

    /// Which voxels have a value.
    #[inline(always)]
    pub fn bits(&self) -> BitView<'a> {
        self.bits
    }

    /// The value of `voxel`, if it is set.
    #[inline(always)]
    pub fn get(&self, voxel: UVec3) -> Option<T> {
        if !self.bits.get(voxel) {
            return None;
        }
        let word = self.bits.slab.word_index(voxel.as_ivec3());
        let rank = rank_of_word(self.bits.words, self.starts, word)
            + rank_in_word(self.bits.words.load(word), voxel.z as i32);
        Some(bytemuck::cast(self.values.load(rank)))
    }
}

/// The number of set voxels before `word`.
#[inline(always)]
pub fn rank_of_word(words: ReadOnly<u32>, starts: ReadOnly<u32>, word: u32) -> u32 {
    let earlier = (word - word % TILE..word).map(|index| words.load(index).count_ones());
    starts.load(word / TILE) + earlier.sum::<u32>()
}

/// The number of set voxels below `z` in `word`.
#[inline(always)]
pub fn rank_in_word(word: u32, z: i32) -> u32 {
    (word & (bit(z) - 1)).count_ones()
}
