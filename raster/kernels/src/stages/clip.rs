//! The clip stage: a warp clips one triangle, and fills the slots that setup kept for its pieces.
//!
//! A lane holds one corner of the polygon. At each plane it keeps its corner or not, and may add
//! the point where the edge before it crosses; two ballots rank those into the next polygon. At
//! the end each lane sets up one triangle of the fan.

use lanepipe_intrinsics::{LaneMask, Shared, WARP_SIZE, kernel, lane, shared, thread, warp};

use super::large::Lists;
use super::queues::{Queues, ToClip};
use super::setup::Batch;
use crate::rules::clip::{self, MAX_CORNERS, PLANES, Point};
use crate::rules::{MAX_PIECES, PixelBox};

pub const WARPS: u32 = 2;
const ALL: LaneMask = LaneMask::ALL;

#[repr(C)]
pub struct Job<'a> {
    pub batch: Batch<'a>,
    pub queues: Queues<'a>,
    pub lists: Lists<'a>,
}

shared! {
    struct Scratch {
        corners: [Point; WARPS * MAX_CORNERS],
    }
}

kernel! { pub fn raster_clip(Job<'a>) = run, threads = WARPS * WARP_SIZE, shared = Scratch }

#[inline(always)]
fn run(job: &Job, scratch: Scratch) {
    if job.queues.triangle_count() == 0 {
        return;
    }
    let (queue, warps) = (job.queues.clip_queue(), thread::block_count() * WARPS);
    for index in thread::strided(thread::global_index() / WARP_SIZE, queue.len(), warps) {
        clip_triangle(job, queue.load(index), scratch.corners.of_warp(MAX_CORNERS));
    }
}

#[inline(always)]
fn clip_triangle(
    Job { batch, queues, lists }: &Job,
    ToClip { number, slot }: ToClip,
    corners: Shared<Point>,
) {
    let source = batch.source(number, batch.form());
    let [a, b, c] = batch.clip_vertices(source, batch.form()).map(clip::point);
    let mut polygon = Polygon { corners, len: 3 };
    if lane::id() < 3 {
        corners.store(
            lane::id(),
            if lane::id() == 0 {
                a
            } else if lane::id() == 1 {
                b
            } else {
                c
            },
        );
    }
    for plane in 0..PLANES {
        polygon.cut(plane);
    }
    warp::sync(ALL);

    let corner = polygon.own_corner();
    let is_valid = warp::all(ALL, corner.is_none_or(clip::is_before_the_eye));
    let own = clip::snap(corner.unwrap_or([1.0; 4]));
    let fan = [
        warp::shuffle(ALL, own, 0),
        warp::shuffle_down(ALL, own, 1),
        warp::shuffle_down(ALL, own, 2),
    ];
    let piece =
        batch.selection.choose(source.stored).filter(|_| is_valid && lane::id() + 2 < polygon.len);
    let piece =
        piece.and_then(|cull| clip::piece(source.id, fan, cull, clip::depth_plane([a, b, c])));
    let pixels = piece.and_then(|piece| queues.strip.pixels_around(piece.corners));

    let slot = slot + lane::id();
    if let (Some(piece), Some(pixels)) = (piece, pixels) {
        queues.put(slot, piece, pixels);
    } else if lane::id() < MAX_PIECES {
        queues.boxes.store(slot, PixelBox::NONE);
    }
    if !lists.lengths.is_empty() {
        lists.add(queues, pixels.is_some(), slot, pixels.unwrap_or(PixelBox::NONE));
    }
}

struct Polygon {
    corners: Shared<Point>,
    len: u32,
}

impl Polygon {
    #[inline(always)]
    fn own_corner(&self) -> Option<Point> {
        if lane::id() < self.len { Some(self.corners.load(lane::id())) } else { None }
    }

    /// Keeps the part inside `plane`.
    #[inline(always)]
    fn cut(&mut self, plane: u32) {
        warp::sync(ALL);
        let corner = self.own_corner();
        let kept = corner.filter(|&corner| clip::is_inside(corner, plane));
        let keepers = warp::ballot(ALL, kept.is_some());
        if keepers.count() == self.len {
            return;
        }
        let previous = if lane::id() == 0 { self.len - 1 } else { lane::id() - 1 };
        let crossing =
            corner.and_then(|corner| clip::crossing(self.corners.load(previous), corner, plane));
        let crossers = warp::ballot(ALL, crossing.is_some());
        warp::sync(ALL);
        let place = keepers.rank() + crossers.rank();
        self.put(place, crossing);
        self.put(place + u32::from(crossing.is_some()), kept);
        self.len = (keepers.count() + crossers.count()).min(MAX_CORNERS);
    }

    #[inline(always)]
    fn put(&self, place: u32, corner: Option<Point>) {
        if let Some(corner) = corner.filter(|_| place < MAX_CORNERS) {
            self.corners.store(place, corner);
        }
    }
}
