//! A fine stage that draws nothing, and counts the triangles that cover each pixel and each tile.

use lanepipe_intrinsics::{Global, LaneMask, WARP_SIZE, kernel, shared, warp};

use super::queues::Queues;
use super::walk::{HALVES, RING, THREADS, WARPS, Walk};
use crate::rules::KeyPlane;

/// Both images have one count per pixel, to which the kernel adds. It skips an image that is empty.
#[repr(C)]
pub struct Job<'a> {
    pub queues: Queues<'a>,
    pub overdraw: Global<'a, u32>,
    pub tile_load: Global<'a, u32>,
}

shared! {
    struct Scratch {
        planes: [KeyPlane; WARPS * WARP_SIZE],
        ring: [u32; WARPS * RING],
    }
}

kernel! { pub fn raster_overdraw(Job<'a>) = run, threads = THREADS, shared = Scratch }

#[inline(always)]
fn run(Job { queues, overdraw, tile_load }: &Job, scratch: Scratch) {
    let Some(mut walk) = Walk::begin(queues, scratch.ring, scratch.planes) else { return };
    let strip = &queues.strip;
    let in_strip =
        |half| u64::from(warp::ballot(LaneMask::ALL, strip.contains(walk.pixel(half))).0);
    let real_pixels = in_strip(0) | in_strip(1) << WARP_SIZE;

    let (mut at_pixel, mut in_tile) = ([0; 2], 0);
    while walk.has_triangles() {
        let coverage = walk.next_batch(0);
        in_tile += warp::ballot(LaneMask::ALL, coverage & real_pixels != 0).count();
        for half in HALVES {
            at_pixel[half as usize] += Walk::covering(coverage, half).count_ones();
        }
    }

    let add = |image: &Global<u32>, pixel, count| {
        if !image.is_empty() && count != 0 && strip.contains(pixel) {
            let index = strip.image_index(pixel);
            image.store(index, image.load(index) + count);
        }
    };
    for half in HALVES {
        add(overdraw, walk.pixel(half), at_pixel[half as usize]);
        add(tile_load, walk.pixel(half), in_tile);
    }
}
