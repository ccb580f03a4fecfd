//! Setup for opaque triangles, whose order does not matter.
//!
//! A thread draws a small triangle on the spot, with a 64-bit atomic maximum of [`Key`]s. Larger
//! ones join the triangle queue, with one atomic for the warp, and go through the other stages.

use glam::UVec2;
use lanepipe_intrinsics::{Atomic, LaneMask, kernel, probe, queue, thread, warp};

use super::queues::Queues;
use super::setup::{Batch, Claims, Fate, THREADS};
use crate::rules::{BIN, Edges, Key, PixelBox, Strip, Triangle};

/// A box of this many pixels is drawn at once, even if the other lanes must wait for it.
const SMALL: u32 = 64;
/// So is one of this many, if [`COMPANY`] lanes have such a box and share the wait.
const MEDIUM: u32 = 512;
const COMPANY: u32 = 8;

#[repr(C)]
pub struct Job<'a> {
    pub batch: Batch<'a>,
    pub queues: Queues<'a>,
    pub keys: Atomic<'a, u64>,
}

kernel! { pub fn raster_hybrid(Job<'a>) = run, threads = THREADS, min_blocks = 3 }

#[inline(always)]
fn run(Job { batch, queues, keys }: &Job) {
    let id = batch.first + thread::global_index();
    let fate = batch.set_up(id, &queues.strip);

    let cost = cost_to_draw(&fate);
    let medium = warp::ballot(LaneMask::ALL, cost > SMALL / 4 && cost <= MEDIUM);
    let is_direct = cost <= if medium.count() >= COMPANY { MEDIUM } else { SMALL };

    let queued = if is_direct { Fate::Dropped } else { fate };
    let claims = Claims::gather(&queued);
    if claims.slots() != 0 {
        let first_slot = queue::reserve(LaneMask::ALL, queues.triangle_counter(), claims.slots());
        claims.enqueue(queues, first_slot, id, queued);
    }
    if is_direct && let Fate::Whole(triangle, pixels) = fate {
        for sample in 0..queues.strip.samples.count {
            draw(&triangle, pixels, &queues.strip, sample, *keys);
        }
    }
}

/// The pixels that a thread would test, if it can draw the triangle at all.
#[inline(always)]
fn cost_to_draw(fate: &Fate) -> u32 {
    let Fate::Whole(_, pixels) = fate else { return u32::MAX };
    let size = pixels.last() - pixels.first() + 1;
    if size.max_element() <= BIN { size.element_product() } else { u32::MAX }
}

#[inline(always)]
fn draw(triangle: &Triangle, pixels: PixelBox, strip: &Strip, sample: u32, keys: Atomic<u64>) {
    let (first, end) = (pixels.first(), pixels.last() + 1);
    let offset = strip.samples.offset(sample);
    let edges = Edges::new(triangle.corners, strip.centre(first) + offset);
    let mut row_values = edges.at_origin;
    for y in first.y..end.y {
        let mut values = row_values;
        for x in first.x..end.x {
            if Edges::is_inside(values) {
                let pixel = UVec2::new(x, y);
                let at = strip.centre(pixel) + offset - triangle.corners[0];
                let key = Key::new(triangle.plane.at(at.x, at.y), triangle.id);
                probe::count("fragments", 1);
                keys.fetch_max(sample * strip.layer_len() + strip.slot(pixel), key.0);
            }
            values += edges.step_x;
        }
        row_values += edges.step_y;
    }
}
