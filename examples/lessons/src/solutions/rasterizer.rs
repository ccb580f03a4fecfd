//! Project 1: a binned rasterizer. `docs/lessons/rasterizer.md` explains each stage.

use glam::{IVec2, ivec2};
use lanepipe_intrinsics::{Atomic, Global, LaneMask, ReadOnly, lane, thread, warp};
use lanepipe_raster_kernels::rules::{Key, ScreenVertex, Triangle};

use crate::projects::rasterizer::{BIN, SIDE, TILE, sample_of, touches};

const ALL: LaneMask = LaneMask::ALL;

/// Stage 1, with a thread for each triangle and a few to spare. Appends those that face the camera to
/// `queue`, in any order. `len[0]` is its length.
pub fn setup(snapped: ReadOnly<[ScreenVertex; 3]>, queue: Global<Triangle>, len: Atomic<u32>) {
    let id = thread::global_index();
    let corners = (id < snapped.len()).then(|| snapped.load(id));
    let front = corners.filter(|[a, b, c]| (b.at - a.at).perp_dot(c.at - a.at) < 0);
    let fronts = warp::ballot(ALL, front.is_some());
    let first = if lane::id() == 0 { len.fetch_add(0, fronts.count()) } else { 0 };
    let first = warp::shuffle(ALL, first, 0);
    if let Some(corners) = front {
        queue.store(first + fronts.rank(), Triangle::unculled(id, corners));
    }
}

/// Stage 2, with a warp for each bin. `corner` is the bin's first pixel. Fills `list` with the indices in
/// `queue` of the triangles for which [`touches`] holds, in ascending order. All lanes return the list's
/// length.
pub fn bin(queue: ReadOnly<Triangle>, corner: IVec2, list: Global<u32>) -> u32 {
    let mut len = 0;
    for first in (0..queue.len()).step_by(32) {
        let slot = first + lane::id();
        let is_in = slot < queue.len() && touches(&queue.load(slot), corner, BIN);
        let members = warp::ballot(ALL, is_in);
        if is_in {
            list.store(len + members.rank(), slot);
        }
        len += members.count();
    }
    len
}

/// A lane's pixel in the tile of 8 x 4 at `corner`.
fn own_pixel(corner: IVec2) -> IVec2 {
    corner + ivec2(lane::id() as i32 % TILE.x, lane::id() as i32 / TILE.x)
}

/// Stage 3, called by a whole warp. The lanes whose pixels the triangle covers, in the tile at `corner`.
pub fn coverage(triangle: &Triangle, corner: IVec2) -> LaneMask {
    let ([a, b, c], sample) = (triangle.corners, sample_of(own_pixel(corner)));
    let is_inside = |from: IVec2, to: IVec2| {
        let (edge, side) = (to - from, (to - from).perp_dot(sample - from));
        let is_top_or_left = edge.y < 0 || edge.y == 0 && edge.x > 0;
        side > 0 || side == 0 && is_top_or_left
    };
    warp::ballot(ALL, is_inside(a, b) && is_inside(b, c) && is_inside(c, a))
}

/// The largest key at a pixel is that of the nearest triangle.
fn key(triangle: &Triangle, pixel: IVec2) -> Key {
    let offset = sample_of(pixel) - triangle.corners[0];
    Key::new(triangle.plane.at(offset.x, offset.y), triangle.id)
}

/// Stage 4, with a warp for each tile. Writes the visible triangles' ids. `list` is what stage 2 made for
/// the tile's bin.
pub fn fine(queue: ReadOnly<Triangle>, list: ReadOnly<u32>, corner: IVec2, ids: Global<u32>) {
    let (pixel, mut visible) = (own_pixel(corner), Key::NONE);
    for first in (0..list.len()).step_by(32) {
        let entry = first + lane::id();
        let is_near = entry < list.len() && touches(&queue.load(list.load(entry)), corner, TILE);
        for other in warp::ballot(ALL, is_near).lanes() {
            let triangle = queue.load(list.load(first + other));
            if coverage(&triangle, corner).contains(lane::id()) {
                visible = visible.max(key(&triangle, pixel));
            }
        }
    }
    ids.store((pixel.y * SIDE + pixel.x) as u32, visible.id());
}
