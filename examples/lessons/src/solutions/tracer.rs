//! Project 3: a ray tracer. `docs/lessons/tracer.md` explains each stage.

use glam::{UVec3, Vec3};
use lanepipe_intrinsics::queue::AppendQueue;
use lanepipe_intrinsics::{Atomic, Global, LaneMask, ReadOnly, memory, thread};
use lanepipe_raytrace::{Hit, Ray};

use crate::projects::tracer::{Aabb, LEAVES, Leaf, Path, closer, scatter, sky};

/// Stage 1. The t at which the ray hits the triangle, from either side, if that is above 0.
pub fn intersect(ray: &Ray, [a, b, c]: [Vec3; 3]) -> Option<f32> {
    let normal = (b - a).cross(c - a);
    let t = (a - ray.origin).dot(normal) / ray.direction.dot(normal);
    let side = |from: Vec3, to: Vec3| (from - ray.origin).cross(to - ray.origin).dot(ray.direction);
    let sides = Vec3::new(side(a, b), side(b, c), side(c, a));
    (t > 0.0 && (sides.min_element() >= 0.0 || sides.max_element() <= 0.0)).then_some(t)
}

/// Stage 2. The Morton code of a cell with coordinates below 1024. From the top, its bits are the highest
/// of x, of y and of z, then the next of each, and so on.
pub fn morton(cell: UVec3) -> u32 {
    let spread = |bits: u32| {
        let steps = [(16, 0x0300_00ff), (8, 0x0300_f00f), (4, 0x030c_30c3), (2, 0x0924_9249)];
        steps.into_iter().fold(bits, |bits, (shift, mask)| (bits | bits << shift) & mask)
    };
    spread(cell.x) << 2 | spread(cell.y) << 1 | spread(cell.z)
}

/// Stage 3, with a thread for each leaf. Fills the boxes of nodes 1 to `LEAVES - 1`. The children of node
/// n are 2n and 2n + 1, and the leaves' boxes are there from node `LEAVES` on. `arrivals` has a zero for
/// each node.
pub fn fit(boxes: Global<Aabb>, arrivals: Atomic<u32>) {
    let mut node = LEAVES + thread::global_index();
    while node > 1 {
        node /= 2;
        memory::fence();
        if arrivals.fetch_add(node, 1) == 0 {
            return;
        }
        memory::fence();
        boxes.store(node, boxes.load(2 * node).union(boxes.load(2 * node + 1)));
    }
}

/// Where the ray enters the box, if it does before `tmax`.
fn entry(ray: &Ray, tmax: f32, Aabb { low, high }: Aabb) -> Option<f32> {
    let (to_low, to_high) =
        ((low - ray.origin) / ray.direction, (high - ray.origin) / ray.direction);
    let enter = to_low.min(to_high).max_element().max(0.0);
    (enter <= to_low.max(to_high).min_element().min(tmax)).then_some(enter)
}

/// Stage 4, with a thread for each ray. Returns its closest hit. Node `LEAVES + i` holds `leaves[i]`.
pub fn traverse(ray: &Ray, boxes: ReadOnly<Aabb>, leaves: ReadOnly<Leaf>) -> Hit {
    let mut best = Hit::MISS;
    // The tree has ten levels. Each entry is a node, and where the ray enters it.
    let (mut stack, mut len) = ([(1, 0.0); 11], 1);
    while len > 0 {
        len -= 1;
        let (node, enter) = stack[len];
        if enter > best.t {
            continue;
        }
        if node >= LEAVES {
            best = closer(ray, best, leaves.load(node - LEAVES));
            continue;
        }
        let visit = |child| Some((child, entry(ray, best.t, boxes.load(child))?));
        let children = match [visit(2 * node), visit(2 * node + 1)] {
            [Some(left), Some(right)] if left.1 < right.1 => [Some(right), Some(left)],
            others => others,
        };
        for child in children.into_iter().flatten() {
            (stack[len], len) = (child, len + 1);
        }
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
    let mut scattered = None;
    if index < paths.len() {
        let (path, hit) = (paths.load(index), hits.load(index));
        if hit.is_hit() {
            scattered = Some(scatter(path, hit));
        } else {
            samples.store(path.sample, path.weight * sky(path.ray.direction));
        }
    }
    next.push(LaneMask::ALL, scattered);
}
