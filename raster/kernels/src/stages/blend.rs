//! The fine stage for translucent triangles: a warp keeps one tile's colours in shared memory, and
//! blends fragments over them in the order of submission. They test depth, but do not write it.

use lanepipe_intrinsics::{Global, ReadOnly, WARP_SIZE, shared};

use super::queues::Queues;
use super::walk::{HALVES, RING, WARPS, Walk, farthest};
use crate::rules::{Key, KeyPlane, Painter, Premultiplied, TILE_PIXELS};
use crate::{FragmentShader, VertexShader};

#[repr(C)]
pub struct Job<'a, S> {
    pub queues: Queues<'a>,
    pub keys: ReadOnly<'a, u64>,
    pub colors: Global<'a, Premultiplied>,
    pub painter: Painter<'a, S>,
}

shared! {
    pub struct Scratch {
        planes: [KeyPlane; WARPS * WARP_SIZE],
        colors: [Premultiplied; WARPS * TILE_PIXELS],
        keys: [u64; WARPS * TILE_PIXELS],
        ring: [u32; WARPS * RING],
    }
}

#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub fn run<S: VertexShader + FragmentShader>(job: &Job<S>, scratch: Scratch) {
    let Some(mut walk) = Walk::begin(&job.queues, scratch.ring, scratch.planes) else { return };
    if !walk.has_triangles() {
        return;
    }
    let (colors, keys) = (scratch.colors.of_warp(TILE_PIXELS), scratch.keys.of_warp(TILE_PIXELS));
    for half in HALVES {
        colors.store(Walk::index(half), job.colors.load(walk.slot(half)));
        keys.store(Walk::index(half), job.keys.load(walk.slot(half)));
    }

    let farthest = farthest(keys);
    while walk.has_triangles() {
        let coverage = walk.next_batch(farthest);
        for half in HALVES {
            let (index, pixel) = (Walk::index(half), job.queues.strip.in_image(walk.pixel(half)));
            for key in walk.fragments(coverage, half) {
                if key > Key(keys.load(index)) {
                    let color = job.painter.color(key.id(), pixel);
                    colors.store(index, colors.load(index).under(color));
                }
            }
        }
    }

    for half in HALVES {
        job.colors.store(walk.slot(half), colors.load(Walk::index(half)));
    }
}
