//! Project 3: a ray tracer. `docs/lessons/tracer.md` explains each stage.

#![allow(unused_imports, unused_variables)] // Until you have written the stages.

use glam::{UVec3, Vec3};
use lanepipe_intrinsics::queue::AppendQueue;
use lanepipe_intrinsics::{Atomic, Global, LaneMask, ReadOnly, memory, thread};
use lanepipe_raytrace::{Hit, Ray};

use crate::projects::tracer::{Aabb, LEAVES, Leaf, Path, closer, scatter, sky};

/// Stage 1. The t at which the ray hits the triangle, from either side, if that is above 0.
pub fn intersect(ray: &Ray, [a, b, c]: [Vec3; 3]) -> Option<f32> {
    let normal = (b - a).cross(c - a);
    let t = (a - ray.origin).dot(normal) / ray.direction.dot(normal);
    // That is where it hits the triangle's plane. Does it pass all three edges on the same side?
    (t > 0.0).then_some(t)
}

/// Stage 2. The Morton code of a cell with coordinates below 1024. From the top, its bits are the highest
/// of x, of y and of z, then the next of each, and so on.
pub fn morton(cell: UVec3) -> u32 {
    // This sorts the triangles into slices along x. Interleave the bits.
    cell.x << 20 | cell.y << 10 | cell.z
}

/// Stage 3, with a thread for each leaf. Fills the boxes of nodes 1 to `LEAVES - 1`. The children of node
/// n are 2n and 2n + 1, and the leaves' boxes are there from node `LEAVES` on. `arrivals` has a zero for
/// each node.
pub fn fit(boxes: Global<Aabb>, arrivals: Atomic<u32>) {
    let mut node = LEAVES + thread::global_index();
    // The left child's thread goes on, and does not know whether the right box is ready: a race. Let the
    // second to arrive go on. Call `memory::fence()` before and after the atomic that tells which that is.
    while node > 1 && node.is_multiple_of(2) {
        node /= 2;
        boxes.store(node, boxes.load(2 * node).union(boxes.load(2 * node + 1)));
    }
}

/// Stage 4, with a thread for each ray. Returns its closest hit. Node `LEAVES + i` holds `leaves[i]`.
pub fn traverse(ray: &Ray, boxes: ReadOnly<Aabb>, leaves: ReadOnly<Leaf>) -> Hit {
    let mut best = Hit::MISS;
    // This tests every triangle. Walk the tree with a stack, and visit the nearer child first.
    for leaf in 0..LEAVES {
        best = closer(ray, best, leaves.load(leaf));
    }
    best
}

/// Stage 5, with a thread for each path and a few to spare. A path that has missed ends: it stores its
/// weight times the [`sky`] at `samples[path.sample]`. The others [`scatter`], and go into the `next` queue.
pub fn shade(
    paths: ReadOnly<Path>,
    hits: ReadOnly<Hit>,
    samples: Global<Vec3>,
    next: AppendQueue<Path>,
) {
    let index = thread::global_index();
    // Only the sky shows. A push is a collective, so the threads to spare must reach it too.
    if index < paths.len() {
        let (path, hit) = (paths.load(index), hits.load(index));
        if !hit.is_hit() {
            samples.store(path.sample, path.weight * sky(path.ray.direction));
        }
    }
}
