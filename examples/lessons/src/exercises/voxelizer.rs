//! Project 2: a voxelizer. `docs/lessons/voxelizer.md` explains each stage.

#![allow(unused_imports, unused_variables)] // Until you have written the stages.

use glam::{UVec3, Vec3};
use lanepipe_intrinsics::{Atomic, Global, ReadOnly, Shared, block, thread};

use crate::projects::voxelizer::{SIDE, TILE, number_of, voxels_near};

/// Stage 1. Whether the triangle touches the voxel, which is a cube of side 1.
pub fn conservative(triangle: [Vec3; 3], voxel: UVec3) -> bool {
    let centred = triangle.map(|corner| corner - (voxel.as_vec3() + 0.5));
    // This sets the triangle's whole box. Look for a separating axis among the 13.
    true
}

/// Stage 2. The same test, for the octahedron between the centres of the voxel's faces.
pub fn thin(triangle: [Vec3; 3], voxel: UVec3) -> bool {
    // How far does an octahedron extend along an axis?
    conservative(triangle, voxel)
}

/// Stage 3, with a block of 64 threads for each tile: the 8 x 8 columns from `corner` on. Sets the
/// conservative voxels of the triangles in the tile's `queue`. Voxel (x, y, z) is bit z of word
/// `x * SIDE + y` in `grid`, which starts at zero. `tile` is 64 words of shared memory.
pub fn tile(queue: ReadOnly<[Vec3; 3]>, corner: UVec3, grid: Atomic<u32>, tile: Shared<u32>) {
    // This takes a global atomic for each voxel. Draw into `tile`, and then store each word once.
    for entry in (thread::index()..queue.len()).step_by(64) {
        let triangle = queue.load(entry);
        for voxel in voxels_near(triangle) {
            let [x, y, z] = voxel.wrapping_sub(corner).to_array();
            if x < TILE && y < TILE && conservative(triangle, voxel) {
                grid.fetch_or(voxel.x * SIDE + voxel.y, 1 << z);
            }
        }
    }
}

/// Stage 4 has three launches. The first has a thread for each triangle, and counts each voxel's fragments.
pub fn count(triangle: [Vec3; 3], counts: Atomic<u32>) {
    for voxel in voxels_near(triangle).filter(|&voxel| conservative(triangle, voxel)) {
        counts.fetch_add(number_of(voxel), 1);
    }
}

/// The second is one block of 256 threads. It replaces each count by the sum of those before it, which is
/// where that voxel's list starts. `scratch` is for `block::exclusive_sum`.
pub fn scan(counts: Global<u32>, scratch: Shared<u32>) {
    let mut sum = 0;
    // One thread does it all. Take 256 counts at a time, and carry their total to the next round.
    for index in (0..counts.len()).filter(|_| thread::index() == 0) {
        let count = counts.load(index);
        counts.store(index, sum);
        sum += count;
    }
}

/// The third is like the first. It writes `id` into each voxel's list in `fragments`, and leaves each of
/// `starts` at the end of its list.
pub fn fill(id: u32, triangle: [Vec3; 3], starts: Atomic<u32>, fragments: Global<u32>) {
    // Loop as `count` does. `fetch_add` returns the old value, which is the fragment's place.
}
