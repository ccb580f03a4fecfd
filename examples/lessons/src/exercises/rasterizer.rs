//! Project 1: a binned rasterizer. `docs/lessons/rasterizer.md` explains each stage.

#![allow(unused_imports, unused_variables)] // Until you have written the stages.

use glam::{IVec2, ivec2};
use lanepipe_intrinsics::{Atomic, Global, LaneMask, ReadOnly, lane, thread, warp};
use lanepipe_raster_kernels::rules::{Key, ScreenVertex, Triangle};

use crate::projects::rasterizer::{BIN, SIDE, TILE, sample_of, touches};

const ALL: LaneMask = LaneMask::ALL;

/// Stage 1, with a thread for each triangle and a few to spare. Appends those that face the camera to
/// `queue`, in any order. `len[0]` is its length.
pub fn setup(snapped: ReadOnly<[ScreenVertex; 3]>, queue: Global<Triangle>, len: Atomic<u32>) {
    let id = thread::global_index();
    // This keeps all, with an atomic for each. With y down, a triangle faces the camera if
    // `(b.at - a.at).perp_dot(c.at - a.at) < 0`.
    if id < snapped.len() {
        queue.store(len.fetch_add(0, 1), Triangle::unculled(id, snapped.load(id)));
    }
}

/// Stage 2, with a warp for each bin. `corner` is the bin's first pixel. Fills `list` with the indices in
/// `queue` of the triangles for which [`touches`] holds, in ascending order. All lanes return the list's
/// length.
pub fn bin(queue: ReadOnly<Triangle>, corner: IVec2, list: Global<u32>) -> u32 {
    let mut len = 0;
    // Every lane tests every triangle. Test 32 at a time, and let a ballot give each its place.
    for slot in 0..queue.len() {
        if touches(&queue.load(slot), corner, BIN) {
            if lane::id() == 0 {
                list.store(len, slot);
            }
            len += 1;
        }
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
    // This gives the triangle's box. Test the sample against the three edges, which run clockwise.
    warp::ballot(ALL, touches(triangle, own_pixel(corner), IVec2::ONE))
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
    // The last triangle wins here, where the nearest should. And most of a bin's triangles miss this
    // tile: test 32 at a time with `touches`, and call `coverage` only for those that pass.
    for entry in 0..list.len() {
        let triangle = queue.load(list.load(entry));
        if coverage(&triangle, corner).contains(lane::id()) {
            visible = key(&triangle, pixel);
        }
    }
    ids.store((pixel.y * SIDE + pixel.x) as u32, visible.id());
}
