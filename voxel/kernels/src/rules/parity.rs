//! From crossings to a solid: a centre is inside if a ray to it has crossed an odd number of
//! triangles.
//!
//! An open mesh has no true inside, and one axis alone would draw a streak from every hole. So the
//! three rays through a centre vote, and one that crosses the whole mesh an odd number of times
//! abstains (Nooruddin and Turk, 2003).

use glam::{IVec3, UVec3};

use super::crossing::Axis;
use crate::layout::{Region, Slab, TILE, TILE_SHIFT, bit_range};

/// Where the parities of rays at the faces of tiles are kept, so that tiles can be filled apart.
///
/// A face is 32 words, one for each `u`, with a bit for each `v`. A line of `n` tiles has `n + 2`
/// faces. At first they hold the crossings before the slab, in each tile and after the slab. A
/// running XOR then turns face `i` into the parity on entering tile `i`, and the last into the
/// parity of the whole ray.
#[derive(Clone, Copy, Debug)]
pub struct Faces(pub Slab);

impl Faces {
    #[inline(always)]
    fn padded(&self) -> UVec3 {
        self.0.tiles + 2
    }

    pub fn word_count(&self) -> u32 {
        3 * self.padded().element_product() * TILE
    }

    /// The number of faces in a line along `axis`.
    #[inline(always)]
    pub fn per_line(&self, axis: Axis) -> u32 {
        axis.turn(self.padded().to_array())[2]
    }

    /// The words from one face of a line to the next.
    #[inline(always)]
    pub fn stride(&self, axis: Axis) -> u32 {
        let padded = self.padded();
        axis.turn([padded.y * padded.z, padded.z, 1])[2] * TILE
    }

    /// The first word of the face through which rays along `axis` enter `tile`.
    #[inline(always)]
    pub fn entry(&self, axis: Axis, tile: IVec3) -> u32 {
        let (padded, tile) = (self.padded(), (tile - self.0.first_tile()).as_uvec3());
        (((axis.0 * padded.x + tile.x) * padded.y + tile.y) * padded.z + tile.z) * TILE
    }

    /// The first word of the last face of the line through `tile`.
    #[inline(always)]
    pub fn end(&self, axis: Axis, tile: IVec3) -> u32 {
        let place = axis.turn((tile - self.0.first_tile()).to_array())[2] as u32;
        self.entry(axis, tile) + (self.per_line(axis) - 1 - place) * self.stride(axis)
    }

    /// The number of lines along `axis`.
    #[inline(always)]
    pub fn line_count(&self, axis: Axis) -> u32 {
        let [along_u, along_v, _] = axis.turn(self.0.tiles.to_array());
        along_u * along_v
    }

    /// The first word of line number `line`.
    #[inline(always)]
    pub fn line(&self, axis: Axis, line: u32) -> u32 {
        let along_v = axis.turn(self.0.tiles.to_array())[1];
        let tile = axis.turn_back([(line / along_v) as i32, (line % along_v) as i32, 0]);
        self.entry(axis, tile + self.0.first_tile())
    }

    /// The word that counts a crossing just before `voxel`, which may be outside the slab along
    /// `axis`. Its bit is that of the voxel's `v`.
    #[inline(always)]
    pub fn crossed_before(&self, axis: Axis, voxel: IVec3) -> u32 {
        let first = self.0.first_tile();
        let tile = (voxel >> TILE_SHIFT) + axis.turn_back([0, 0, 1]);
        let tile = tile.max(first).min(first + self.0.tiles.as_ivec3() + 1);
        self.entry(axis, tile) + axis.turn(voxel.to_array())[0] as u32 % TILE
    }
}

/// The parity of each bit of `flips` and all bits below it.
#[inline(always)]
pub fn running_xor(mut flips: u32) -> u32 {
    for step in 0..TILE_SHIFT {
        flips ^= flips << (1 << step);
    }
    flips
}

/// The bits of the word at `(x, y)` of a tile that lie within `voxels`, its part of the grid.
#[inline(always)]
pub fn in_grid(voxels: Region, x: u32, y: u32) -> u32 {
    let size = voxels.size().as_uvec3();
    if x < size.x && y < size.y { bit_range(0, size.z as i32 - 1) } else { 0 }
}

/// What the rays along one axis say of a word of voxels.
#[derive(Clone, Copy, Debug)]
pub struct AxisVotes {
    /// The parity of the crossings before each centre.
    pub inside: u32,
    /// The parity of all the crossings of each centre's ray.
    pub abstains: u32,
}

impl AxisVotes {
    /// The three axes' votes for the word at `(x, y)` of a tile. `faces` are words `y`, `x` and `x` of
    /// the tile's faces, and `crossed` the parities of the crossings within the tile.
    #[inline(always)]
    pub fn of_word([along_x, along_y, along_z]: [Self; 3], y: u32, crossed: [u32; 3]) -> [Self; 3] {
        // A word's voxels share one ray along z.
        let spread = |face: u32| ((face << (31 - y)) as i32 >> 31) as u32;
        [
            Self { inside: along_x.inside ^ crossed[0], ..along_x },
            Self { inside: along_y.inside ^ crossed[1], ..along_y },
            Self {
                inside: spread(along_z.inside) ^ crossed[2],
                abstains: spread(along_z.abstains),
            },
        ]
    }
}

/// The outcome for a word of voxels.
#[derive(Clone, Copy, Debug)]
pub struct Verdict {
    pub inside: u32,
    /// The voxels on which the three rays disagreed. On a closed mesh that is nowhere.
    pub disputed: u32,
}

/// A voxel is inside if more rays say so than deny it.
#[inline(always)]
pub fn vote([x, y, z]: [AxisVotes; 3]) -> Verdict {
    let yes = |votes: AxisVotes| votes.inside & !votes.abstains;
    let no = |votes: AxisVotes| !votes.inside & !votes.abstains;
    let two_say_yes = yes(x) & yes(y) | yes(z) & (yes(x) | yes(y));
    let unopposed = (yes(x) | yes(y) | yes(z)) & !(no(x) | no(y) | no(z));
    let differ = x.inside ^ y.inside | x.inside ^ z.inside;
    Verdict {
        inside: two_say_yes | unopposed,
        disputed: differ | x.abstains | y.abstains | z.abstains,
    }
}
