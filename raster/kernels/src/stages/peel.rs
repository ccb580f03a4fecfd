//! Blending in the order of depth, by peeling off a few layers at a time (a k-buffer).
//!
//! In [`gather`], a warp goes through a tile's queue, and keeps for each sample the [`LAYERS`]
//! farthest fragments that are not yet blended. In [`blend`], a thread shades one sample's layers
//! from back to front. The host repeats both until no sample has filled its layers, so a scene with many
//! layers costs time and no more memory.

use lanepipe_intrinsics::{
    Atomic, Global, ReadOnly, Shared, WARP_SIZE, kernel, shared, thread, warp,
};

use super::queues::Queues;
use super::walk::{HALVES, RING, THREADS, WARPS, Walk};
use crate::rules::{Key, KeyPlane, Painter, Premultiplied, Strip, TILE_PIXELS};
use crate::{FragmentShader, VertexShader};

/// More layers take fewer rounds, but each costs 8 bytes for each sample.
pub const LAYERS: u32 = 4;
/// Marks a sample that has nothing left to blend. It lies in front of every fragment.
const FINISHED: Key = Key(i64::MAX as u64);

#[repr(C)]
pub struct GatherJob<'a> {
    pub queues: Queues<'a>,
    /// For each sample, the nearest key that is already in its colour.
    pub blended: ReadOnly<'a, u64>,
    /// For each sample, the complements of its layers' keys, farthest first. Zero is no fragment.
    pub layers: Global<'a, u64>,
}

shared! {
    pub struct Scratch {
        planes: [KeyPlane; WARPS * WARP_SIZE],
        layers: [u64; WARPS * LAYERS * TILE_PIXELS],
        ring: [u32; WARPS * RING],
    }
}

kernel! { pub fn raster_gather_layers(GatherJob<'a>) = gather, threads = THREADS, shared = Scratch }

#[inline(always)]
pub fn gather(job: &GatherJob, scratch: Scratch) {
    let Some(mut walk) = Walk::begin(&job.queues, scratch.ring, scratch.planes) else { return };
    let [upper, lower] = [Key(job.blended.load(walk.slot(0))), Key(job.blended.load(walk.slot(1)))];
    let farthest = warp::reduce(upper.depth().min(lower.depth()), i32::min);
    if farthest == FINISHED.depth() || !walk.has_triangles() {
        return;
    }
    let tile = scratch.layers.of_warp(LAYERS * TILE_PIXELS);
    for half in HALVES {
        for layer in 0..LAYERS {
            tile.store(place(half, layer), job.layers.load(walk.slot(half) * LAYERS + layer));
        }
    }

    while walk.has_triangles() {
        let coverage = walk.next_batch(farthest);
        for half in HALVES {
            for key in walk.fragments(coverage, half) {
                if key > if half == 0 { upper } else { lower } {
                    insert(tile, half, !key.0);
                }
            }
        }
    }

    for half in HALVES {
        for layer in 0..LAYERS {
            job.layers.store(walk.slot(half) * LAYERS + layer, tile.load(place(half, layer)));
        }
    }
}

/// One step of an insertion sort. Of the layers and `carried`, the least, which is the nearest fragment, is
/// dropped.
#[inline(always)]
fn insert(tile: Shared<u64>, half: u32, mut carried: u64) {
    for layer in 0..LAYERS {
        let held = tile.load(place(half, layer));
        tile.store(place(half, layer), held.max(carried));
        carried = held.min(carried);
    }
}

#[inline(always)]
fn place(half: u32, layer: u32) -> u32 {
    layer * TILE_PIXELS + Walk::index(half)
}

#[repr(C)]
pub struct BlendJob<'a, S> {
    pub strip: Strip,
    pub layers: ReadOnly<'a, u64>,
    pub colors: Global<'a, Premultiplied>,
    /// Gets [`GatherJob::blended`] for the next round.
    pub blended: Global<'a, u64>,
    /// One word, which is set if there must be a next round.
    pub goes_on: Atomic<'a, u32>,
    pub painter: Painter<'a, S>,
}

#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub fn blend<S: VertexShader + FragmentShader>(job: &BlendJob<S>) {
    let slot = thread::global_index();
    if slot >= job.colors.len() {
        return;
    }
    let pixel = job.strip.pixel(slot % job.strip.layer_len());
    let mut nearest = FINISHED;
    for layer in 0..if job.strip.contains(pixel) { LAYERS } else { 0 } {
        let key = Key(!job.layers.load(slot * LAYERS + layer));
        if key.0 == u64::MAX {
            break;
        }
        let color = job.painter.color(key.id(), job.strip.in_image(pixel));
        job.colors.store(slot, job.colors.load(slot).under(color));
        if layer == LAYERS - 1 {
            nearest = key;
            job.goes_on.store(0, 1);
        }
    }
    job.blended.store(slot, nearest.0);
}
