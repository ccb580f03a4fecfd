//! The pipeline, after Pantaleoni's VoxelPipe (2011).
//!
//! | stage | work |
//! | --- | --- |
//! | [`setup`] | sorts triangles by size, and draws the small ones at once |
//! | [`coarse`] | groups the others by tile |
//! | [`jobs`] | hands tiles to blocks, and rows of triangles to threads |
//! | [`fine`] | draws a tile in shared memory |
//! | [`index`], [`shade`] | number the set voxels, and blend a shader's values into them |
//! | [`abuffer`] | lists every fragment instead |
//! | [`alpha`] | leaves out the fragments in the holes of cut-outs |
//! | [`solid`] | fills the inside instead |

#![allow(missing_docs)]

/// Declares two kernels for a function that is generic over `NEAR`, and picks one for an [`Input`].
/// A triangle is *near* if it lies within a voxel of the grid, and else *far*. The 128-bit arithmetic of
/// far triangles needs too many registers for 24 warps on an SM. So do the `f64` transforms of instances,
/// which take the far kernel too.
macro_rules! near_and_far {
    (
        $(#[$meta:meta])* pub fn $name:ident($params:ty) = $run:ident, threads = $threads:expr
        $(, shared = $shared:ty)?
    ) => {
        $(#[$meta])*
        pub fn $name<'a>(input: &Input) -> lanepipe_intrinsics::Kernel<$params> {
            lanepipe_intrinsics::kernel! {
                fn near($params) = $run::<true>, name = stringify!($name),
                threads = $threads, min_blocks = 24 * 32 / $threads $(, shared = $shared)?
            }
            lanepipe_intrinsics::kernel! {
                fn far($params) = $run::<false>, name = concat!(stringify!($name), "_far"),
                threads = $threads $(, shared = $shared)?
            }
            if input.is_all_near && input.mesh.instances.is_empty() { near() } else { far() }
        }
    };
}

pub mod abuffer;
pub mod alpha;
pub mod coarse;
pub mod fine;
pub mod index;
pub mod jobs;
pub mod setup;
pub mod shade;
pub mod solid;

use bytemuck::{Pod, Zeroable};
use glam::IVec3;
use lanepipe_intrinsics::bits::{pack_bytes, prmt};
use lanepipe_intrinsics::queue::AppendQueue;
use lanepipe_intrinsics::{Atomic, Coherent, probe};
use lanepipe_shading::SceneView;
use lanepipe_shading::tables::Mesh;

use crate::Mode;
use crate::layout::{Region, Slab};
use crate::rules::lattice::{Lattice, Triangle};
use crate::rules::overlap::{Cells, Footprint};

/// What is to be voxelized, and into what.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Input<'a> {
    pub mesh: Mesh<'a>,
    pub lattice: Lattice,
    pub slab: Slab,
    pub mode: Mode,
    pub voxel_cells: Cells,
    pub tile_cells: Cells,
    /// Whether the whole scene lies within a voxel of the grid, as it does in the default grid.
    pub is_all_near: bool,
}

impl<'a> Input<'a> {
    pub fn new(scene: &SceneView<'a>, lattice: Lattice, slab: Slab, mode: Mode) -> Self {
        let (voxel_cells, tile_cells) = (Cells::voxels(&lattice, mode), Cells::tiles(&lattice));

        let [low, high] = scene.bounds;
        let is_all_near = lattice.snap([low, high, high]).is_near(&lattice);
        Self { mesh: scene.mesh(), lattice, slab, mode, voxel_cells, tile_cells, is_all_near }
    }

    #[inline(always)]
    pub fn triangle(&self, id: u32) -> Triangle {
        self.lattice.snap(self.mesh.corners(id))
    }

    /// Like `triangle`. `FLAT` says that the scene has no instances, and leaves out their code.
    #[inline(always)]
    fn triangle_if<const FLAT: bool>(&self, id: u32) -> Triangle {
        if FLAT { self.triangle_of(self.mesh.triangles.load(id)) } else { self.triangle(id) }
    }

    #[inline(always)]
    fn triangle_of(&self, indices: [u32; 3]) -> Triangle {
        self.lattice.snap(self.mesh.positions_of(indices))
    }

    /// As [`Footprint::new`], with no code for far triangles if all are `NEAR`.
    #[inline(always)]
    fn footprint<const NEAR: bool>(
        &self,
        triangle: &Triangle,
        cells: &Cells,
        whole: Region,
        window: Region,
    ) -> Footprint {
        if NEAR {
            Footprint::of_near(triangle, &self.lattice, cells, whole, window)
        } else {
            Footprint::new(triangle, &self.lattice, cells, whole, window)
        }
    }

    /// The box of a triangle's voxels in the whole grid, for a surface.
    #[inline(always)]
    pub fn voxels_of(&self, triangle: &Triangle) -> Region {
        triangle.voxel_bounds(&self.lattice, self.mode).within(self.lattice.voxels())
    }
}

/// The words at the start of [`Bins::counters`].
#[derive(Clone, Copy)]
pub enum Counter {
    LargeTriangles,
    Pairs,
    /// Not 0 if there are 2^32 pairs or more.
    PairsWrapped,
    Jobs,
    /// The next job of the first pass over the jobs, and of the second.
    FirstPass,
    SecondPass,
    /// Not 0 if the rays of a solid disagreed.
    Disputed,
}

impl Counter {
    pub const COUNT: u32 = Self::Disputed as u32 + 1;
}

/// The medium triangles have this many queues. An atomic counter serves one warp each cycle, and
/// with a single one, setup would wait for it.
pub const MEDIUM_QUEUES: u32 = 8;
/// The distance in words between those queues' lengths, which gives each its own memory sector.
pub const LENGTH_PITCH: u32 = 8;
/// The words of [`Bins::counters`] before those of the tiles.
pub const HEADER_WORDS: u32 = (1 + MEDIUM_QUEUES) * LENGTH_PITCH;
const _: () = assert!(Counter::COUNT <= LENGTH_PITCH);

/// The queues between the stages. Other blocks fill them, so they are read past the SM's cache.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Bins<'a> {
    /// The [`Counter`]s and the medium queues' lengths. Then a word for each tile: first the number of its
    /// pairs, and later the index at which its next pair goes. All start at 0.
    pub counters: Atomic<'a, u32>,
    /// The medium queues, end to end. Each run of 32 triangles goes to the next one, in rotation.
    pub medium: Coherent<'a, Medium>,
    pub large: Coherent<'a, u32>,
    /// The triangles of triangle/tile pairs, grouped by tile.
    pub pairs: Coherent<'a, u32>,
    pub jobs: Coherent<'a, Job>,
    /// The most pairs in one job.
    pub job_size: u32,
    pub window: JobWindow,
}

/// The jobs that one launch takes, where a watchdog limits its time.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct JobWindow {
    pub end: u32,
    /// The blocks of the pass's earlier launches. Each moved its counter once without taking a job.
    pub earlier_blocks: u32,
}

impl<'a> Bins<'a> {
    #[inline(always)]
    fn counter(&self, counter: Counter) -> Atomic<'a, u32> {
        self.counters.slice(counter as u32, 1)
    }

    #[inline(always)]
    fn cursors(&self) -> Atomic<'a, u32> {
        self.counters.slice(HEADER_WORDS, self.counters.len() - HEADER_WORDS)
    }

    #[inline(always)]
    fn medium_queue(&self, number: u32) -> AppendQueue<'a, Medium> {
        let (number, room) = (number % MEDIUM_QUEUES, self.medium.len() / MEDIUM_QUEUES);
        let length = self.counters.slice((1 + number) * LENGTH_PITCH, 1);
        AppendQueue::new(self.medium.slice(number * room, room), length)
    }

    #[inline(always)]
    fn large_queue(&self) -> AppendQueue<'a, u32> {
        AppendQueue::new(self.large, self.counter(Counter::LargeTriangles))
    }
}

/// A tile's three coordinates, a byte each, and a byte to spare.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
struct PackedTile(u32);

impl PackedTile {
    #[inline(always)]
    fn new(tile: IVec3, spare: u32) -> Self {
        Self(pack_bytes([tile.x as u32, tile.y as u32, tile.z as u32, spare]))
    }

    #[inline(always)]
    fn tile(self) -> IVec3 {
        let byte = |index: u32| prmt(self.0, 0, 0x4440 + index) as i32;
        IVec3::new(byte(0), byte(1), byte(2))
    }

    #[inline(always)]
    fn spare(self) -> u32 {
        self.0 >> 24
    }
}

/// A triangle whose box holds so few tiles that it is paired with them all, untested.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Medium {
    triangle: u32,
    /// The box's first tile. The spare byte holds its three sides less one, in two bits each.
    tiles: PackedTile,
}

impl Medium {
    const MAX_SIDE: i32 = 4;
    /// Testing a triangle against its tiles takes a warp as long as drawing about this many pairs.
    const MAX_TILES: i32 = 12;

    #[inline(always)]
    fn fits(tiles: Region) -> bool {
        let size = tiles.size();
        (size.max_element() <= Self::MAX_SIDE) & (size.element_product() <= Self::MAX_TILES)
    }

    #[inline(always)]
    fn new(triangle: u32, tiles: Region) -> Self {
        let more = (tiles.size() - 1).as_uvec3();
        Self { triangle, tiles: PackedTile::new(tiles.first, more.x | more.y << 2 | more.z << 4) }
    }

    #[inline(always)]
    fn side(self, axis: u32) -> u32 {
        (self.tiles.spare() >> (2 * axis) & 3) + 1
    }

    #[inline(always)]
    fn tile_count(self) -> u32 {
        self.side(0) * self.side(1) * self.side(2)
    }

    /// Tile number `index` of its box.
    #[inline(always)]
    fn tile(self, index: u32) -> IVec3 {
        // `prmt` looks up 128 / side, rounded up. That divides numbers this small exactly.
        let divide = |n: u32, side: u32| (n * prmt(0x2b40_8000, 0x20, 0x5550 + side)) >> 7;
        let line = divide(index, self.side(2));
        let x = divide(line, self.side(1));
        let (y, z) = (line - x * self.side(1), index - line * self.side(2));
        self.tiles.tile() + IVec3::new(x as i32, y as i32, z as i32)
    }
}

/// Some pairs of one tile: what a block takes from the queue.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Job {
    tile: PackedTile,
    /// Where the tile's pairs begin, and how many they are.
    first_pair: u32,
    pairs: u32,
    /// How many of those pairs belong to the tile's earlier jobs.
    skipped: u32,
}

/// Tells the emulator that a triangle sets `len` voxels along z, and by which route.
#[inline(always)]
#[track_caller]
fn report_span(route: &'static str, triangle: u32, first: IVec3, len: u32) {
    probe::count("fragments", len);
    probe::event(route, || {
        bytemuck::cast::<_, [u32; 5]>(crate::events::Span {
            triangle,
            first: first.as_uvec3(),
            len,
        })
    });
}
