//! The clip stage: a thread cuts one triangle, and fills the slots that setup kept for its pieces.

use lanepipe_intrinsics::{kernel, thread};

use super::queues::{Queues, ToClip};
use super::setup::Batch;
use crate::rules::{MAX_PIECES, PixelBox, clip};

#[repr(C)]
pub struct Job<'a> {
    pub batch: Batch<'a>,
    pub queues: Queues<'a>,
}

// Small blocks spread the few triangles over many SMs.
kernel! { pub fn raster_clip(Job<'a>) = run, threads = 32 }

#[inline(always)]
fn run(Job { batch, queues }: &Job) {
    if queues.triangle_count() == 0 {
        return;
    }
    for index in thread::grid_stride(queues.clip_queue().len()) {
        let ToClip { id, slot } = queues.clip_queue().load(index);
        let mut free_slot = slot;
        if let Some(cull) = batch.selection.choose(id) {
            clip(id, batch.project(id), cull, |piece| {
                if let Some(pixels) = queues.strip.pixels_around(piece.corners) {
                    queues.put(free_slot, piece, pixels);
                    free_slot += 1;
                }
            });
        }
        for unused in free_slot..slot + MAX_PIECES {
            queues.boxes.store(unused, PixelBox::NONE);
        }
    }
}
