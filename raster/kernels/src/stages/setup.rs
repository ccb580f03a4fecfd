//! Triangle setup: a thread fetches one triangle with `ldg`, projects, culls and snaps it.
//!
//! Survivors enter the triangle queue in the order of submission: ballots rank them within a warp,
//! and a chain of partial sums across the blocks. The few that need clipping only reserve slots,
//! so that the clipper's many registers do not slow all the others.

use glam::Vec3;
use lanepipe_intrinsics::queue::Chain;
use lanepipe_intrinsics::{
    LaneMask, ReadOnly, WARP_SIZE, block, kernel, probe, shared, thread, warp,
};

use super::queues::{Queues, ToClip};
use crate::rules::{ClipVertex, MAX_PIECES, PixelBox, Projection, Selection, Strip, Triangle};

pub const THREADS: u32 = 256;

/// The triangles of one pass.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Batch<'a> {
    pub positions: ReadOnly<'a, Vec3>,
    pub triangles: ReadOnly<'a, [u32; 3]>,
    pub selection: Selection<'a>,
    pub projection: Projection,
    /// The ids from `first` up to, but without, `end`.
    pub first: u32,
    pub end: u32,
}

/// What becomes of a triangle.
#[derive(Clone, Copy)]
pub enum Fate {
    Dropped,
    Whole(Triangle, PixelBox),
    Clipped,
}

impl Batch<'_> {
    #[inline(always)]
    pub fn project(&self, id: u32) -> [ClipVertex; 3] {
        let [a, b, c] = self.triangles.load(id);
        let (a, b, c) = (self.positions.load(a), self.positions.load(b), self.positions.load(c));
        [self.projection.apply(a), self.projection.apply(b), self.projection.apply(c)]
    }

    /// The cheapest tests come first: in a dense mesh, most triangles fall between the samples.
    #[inline(always)]
    pub fn set_up(&self, id: u32, strip: &Strip) -> Fate {
        if id >= self.end {
            return Fate::Dropped;
        }
        let Some(cull) = self.selection.choose(id) else { return Fate::Dropped };
        let [a, b, c] = self.project(id);
        if !(a.is_inside() & b.is_inside() & c.is_inside()) {
            return if ClipVertex::may_be_seen([a, b, c]) { Fate::Clipped } else { Fate::Dropped };
        }
        let [a, b, c] = [a.snap(), b.snap(), c.snap()];
        let Some(pixels) = strip.pixels_around([a.at, b.at, c.at]) else { return Fate::Dropped };
        match Triangle::new(id, [a, b, c], cull) {
            Some(triangle) => Fate::Whole(triangle, pixels),
            None => Fate::Dropped,
        }
    }
}

/// The slots that a warp needs in the triangle queue.
pub struct Claims {
    whole: LaneMask,
    clipped: LaneMask,
}

impl Claims {
    #[inline(always)]
    pub fn gather(fate: &Fate) -> Self {
        Self {
            whole: warp::ballot(LaneMask::ALL, matches!(fate, Fate::Whole(..))),
            clipped: warp::ballot(LaneMask::ALL, matches!(fate, Fate::Clipped)),
        }
    }

    #[inline(always)]
    pub fn slots(&self) -> u32 {
        self.whole.count() + self.clipped.count() * MAX_PIECES
    }

    /// Queues the warp's triangles from `first_slot` on, in the order of their lanes.
    #[inline(always)]
    pub fn enqueue(&self, queues: &Queues, first_slot: u32, id: u32, fate: Fate) {
        let slot = first_slot + self.whole.rank() + self.clipped.rank() * MAX_PIECES;
        if let Fate::Whole(triangle, pixels) = fate {
            queues.put(slot, triangle, pixels);
            probe::event("slot", || [slot, first_slot, self.whole.0, self.clipped.0]);
        }
        if !self.clipped.is_empty() {
            queues
                .clip_queue()
                .push(LaneMask::ALL, matches!(fate, Fate::Clipped).then_some(ToClip { id, slot }));
        }
    }
}

#[repr(C)]
pub struct Job<'a> {
    pub batch: Batch<'a>,
    pub queues: Queues<'a>,
    pub chain: Chain<'a>,
}

shared! {
    struct Scratch {
        warp_slots: [u32; THREADS / WARP_SIZE],
        word: [u32; 1],
    }
}

kernel! { pub fn raster_setup(Job<'a>) = run, threads = THREADS, min_blocks = 4, shared = Scratch }

#[inline(always)]
fn run(Job { batch, queues, chain }: &Job, scratch: Scratch) {
    let ticket = chain.take_ticket(scratch.word);
    let id = batch.first + ticket * THREADS + thread::index();
    let fate = batch.set_up(id, &queues.strip);

    let claims = Claims::gather(&fate);
    let warps = block::sum_of_warps(scratch.warp_slots, claims.slots());
    let earlier_blocks = chain.sum_before(scratch.word, ticket, warps.total);
    claims.enqueue(queues, earlier_blocks + warps.before, id, fate);

    if ticket == thread::block_count() - 1 && thread::index() == 0 {
        queues.triangle_counter().store(0, earlier_blocks + warps.total);
    }
}
