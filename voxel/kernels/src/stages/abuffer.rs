//! The A-buffer: every fragment, unblended.
//!
//! The first kernel lists each fragment's voxel and triangle, in any order. The host then launches a sort
//! by voxel and triangle, so the result does not depend on scheduling. The second kernel shades the list
//! with a thread for each fragment.

use glam::IVec3;
use lanepipe_intrinsics::{
    Atomic, LaneMask, ReadOnly, Streaming, WARP_SIZE, kernel, lane, shared, thread, warp,
};
use lanepipe_shading::SceneView;

use super::fine::{Record, for_each_row};
use super::jobs::{Dealer, THREADS};
use super::{Bins, Counter, Input, Job};
use crate::layout::{Slab, TILE_SHIFT};
use crate::rules::lattice::Lattice;
use crate::shader::suits;
use crate::{Accumulator, Fragment, VoxelShader};

/// Packs a fragment of a slab as `x, y, z, triangle`, each in the bits that it needs and no more,
/// since the sort takes a pass for every eight.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Keys {
    first_x: i32,
    widths: [u32; 4],
}

impl Keys {
    pub fn new(slab: &Slab, triangles: u32) -> Self {
        let [x, y, z] = slab.voxels.size().as_uvec3().to_array();
        let widths = [x, y, z, triangles].map(|count| count.next_power_of_two().ilog2());
        Self { first_x: slab.voxels.first.x, widths }
    }

    /// The width of a key. If it is over 64, the slab is too thick.
    pub fn bits(&self) -> u32 {
        self.widths.iter().sum()
    }

    #[inline(always)]
    fn pack(&self, voxel: IVec3, triangle: u32) -> u64 {
        let fields = [(voxel.x - self.first_x) as u32, voxel.y as u32, voxel.z as u32, triangle];
        (0..4).fold(0, |key, i| key << self.widths[i] | u64::from(fields[i]))
    }

    #[inline(always)]
    pub fn unpack(&self, mut key: u64) -> (IVec3, u32) {
        let mut take = |field: usize| {
            let value = key as u32 & ((1 << self.widths[field]) - 1);
            key >>= self.widths[field];
            value
        };
        let (triangle, z, y, x) = (take(3), take(2), take(1), take(0));
        (IVec3::new(x as i32 + self.first_x, y as i32, z as i32), triangle)
    }
}

#[repr(C)]
pub struct List<'a> {
    pub input: Input<'a>,
    pub bins: Bins<'a>,
    pub layout: Keys,
    pub keys: Streaming<'a, u64>,
    /// The kernel adds the number of fragments to this, including those that did not fit.
    pub total: Atomic<'a, u64>,
}

shared! {
    pub struct Memory {
        job: [Job; 1],
        dealer: [u32; Dealer::WORDS],
        records: [Record; THREADS],
    }
}

kernel! {
    /// Lists the fragments of the jobs. Blocks are persistent.
    pub fn voxel_list(List<'a>) = list, threads = THREADS, min_blocks = 3, shared = Memory
}

#[inline(always)]
fn list(List { input, bins, layout, keys, total }: &List, memory: Memory) {
    const LAST_LANE: u32 = WARP_SIZE - 1;
    let dealer = Dealer::new(memory.job, memory.dealer);
    while let Some(job) = dealer.take_job(bins, Counter::FirstPass) {
        let corner = job.tile.tile() << TILE_SHIFT;
        for_each_row::<false>(input, bins, job, dealer, memory.records, |triangle, row| {
            let count = row.map(|span| span.cell_count()).sum();
            let end = warp::inclusive_sum(count);
            let first = if lane::id() == LAST_LANE { total.fetch_add(0, end.into()) } else { 0 };
            let end = warp::shuffle(LaneMask::ALL, first, LAST_LANE) + u64::from(end);
            if end <= keys.len().into() {
                let mut place = end as u32 - count;
                row.for_each_cell(|voxel| {
                    keys.store(place, layout.pack(corner + voxel, triangle));
                    place += 1;
                });
            }
        });
    }
}

#[repr(C)]
pub struct ShadeList<'a, S> {
    pub scene: SceneView<'a>,
    pub lattice: Lattice,
    pub layout: Keys,
    pub keys: ReadOnly<'a, u64>,
    pub values: Streaming<'a, u32>,
    pub shader: S,
}

#[inline(always)]
pub fn shade<S: VoxelShader, const INSTANCED: bool>(params: &ShadeList<S>) {
    let index = thread::global_index();
    if index < params.values.len() && suits::<INSTANCED>(&params.shader, &params.scene) {
        let (voxel, triangle) = params.layout.unpack(params.keys.load(index));
        let fragment = Fragment::new(&params.lattice, voxel, triangle);
        params
            .values
            .store(index, Accumulator::bits(params.shader.shade(&params.scene, &fragment)));
    }
}
