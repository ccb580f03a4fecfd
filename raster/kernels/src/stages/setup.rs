//! Triangle setup: a thread fetches one triangle with `ldg`, projects, culls and snaps it.
//!
//! Survivors enter the triangle queue in the order of submission: ballots rank them within a warp,
//! and a chained prefix sum adds the counts of all earlier blocks. The few that need clipping only reserve
//! slots, so that the clipper's many registers do not slow all the others.

use bytemuck::Zeroable;
use glam::{IVec2, Vec3};
use lanepipe_intrinsics::queue::{self, Chain};
use lanepipe_intrinsics::{
    LaneMask, ReadOnly, WARP_SIZE, block, kernel, lane, probe, shared, thread, warp,
};

use super::instances::{Group, Source};
use super::queues::{Queues, ToClip};
use crate::events::Ranked;
use crate::rules::{
    ClipMesh, ClipVertex, Cull, MAX_PIECES, PixelBox, Projection, ScreenVertex, Selection, Strip,
    Triangle,
};

pub const THREADS: u32 = 256;

/// The forms of a batch's triangles: a plain mesh, instances, or vertices in clip space. Each form has its
/// own kernels, which lack the code of the others.
pub const FLAT: u32 = 0;
pub const INSTANCED: u32 = 1;
pub const CLIP_SPACE: u32 = 2;

/// The triangles of one pass.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Batch<'a> {
    pub positions: ReadOnly<'a, Vec3>,
    pub triangles: ReadOnly<'a, [u32; 3]>,
    pub group: Group<'a>,
    pub selection: Selection<'a>,
    pub projection: Projection,
    /// If it has triangles, it takes the place of the scene and the camera.
    pub clip_space: ClipMesh<'a>,
    /// The numbers from `first` up to, but without, `end`. With no instances, they are the ids.
    pub first: u32,
    pub end: u32,
}

/// What becomes of a triangle.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum Fate {
    Dropped,
    Whole,
    Clipped,
}

/// A triangle after the cheap first half of setup. Its other fields are valid only if its `fate` is
/// `Whole`. As an enum's payload they would occupy registers throughout a kernel's loop.
#[derive(Clone, Copy)]
pub struct Projected {
    pub fate: Fate,
    pub pixels: PixelBox,
    id: u32,
    stored: u32,
    corners: [ScreenVertex; 3],
    cull: Cull,
}

impl Batch<'_> {
    #[inline(always)]
    pub fn form(&self) -> u32 {
        if !self.clip_space.triangles.is_empty() {
            CLIP_SPACE
        } else if self.group.visible.is_empty() {
            FLAT
        } else {
            INSTANCED
        }
    }

    #[inline(always)]
    pub fn source(&self, number: u32, form: u32) -> Source {
        if form == INSTANCED { self.group.source(number) } else { Source::flat(number) }
    }

    #[inline(always)]
    pub fn clip_vertices(&self, source: Source, form: u32) -> [ClipVertex; 3] {
        if form == CLIP_SPACE {
            return self.clip_space.corners(source.id);
        }
        let [a, b, c] = source.indices(self.triangles);
        let (a, b, c) = (self.positions.load(a), self.positions.load(b), self.positions.load(c));
        [self.projection.apply(a), self.projection.apply(b), self.projection.apply(c)]
    }

    /// The first half of setup: projects and snaps. In a dense mesh it drops most triangles, which fall
    /// between the samples.
    #[inline(always)]
    pub fn project<const FORM: u32>(&self, number: u32, strip: &Strip) -> Projected {
        let source @ Source { id, stored, .. } = self.source(number, FORM);
        let chosen = if number < self.end { self.selection.by_material(stored) } else { None };
        let (corners, cull) = (Zeroable::zeroed(), chosen.unwrap_or(Cull::None));
        let mut it =
            Projected { fate: Fate::Dropped, pixels: PixelBox::NONE, id, stored, corners, cull };
        if chosen.is_some() {
            let [a, b, c] = self.clip_vertices(source, FORM);
            if a.is_inside() & b.is_inside() & c.is_inside() {
                let [a, b, c] = [a.snap(), b.snap(), c.snap()];
                it.corners = [a, b, c];
                let (first, last) = strip.pixel_range([a.at, b.at, c.at]);
                it.pixels = PixelBox::new(first.as_uvec2(), last.as_uvec2());
                let is_speck = (first == last) & (strip.samples.count == 1);
                let is_missed =
                    is_speck & misses([a.at, b.at, c.at], strip.centre(first.as_uvec2()));
                if (first.x <= last.x) & (first.y <= last.y) & !is_missed {
                    it.fate = Fate::Whole;
                }
            } else if ClipVertex::may_be_seen([a, b, c]) {
                it.fate = Fate::Clipped;
            }
        }
        it
    }
}

impl Projected {
    /// The second half, which drops a triangle that has no area or is culled.
    #[inline(always)]
    pub fn set_up(&mut self, batch: &Batch) -> Triangle {
        if self.fate == Fate::Whole {
            let cull = self.cull.with_flags(batch.selection.twins.flags(self.stored));
            if !Triangle::is_drawn(self.corners, cull) {
                self.fate = Fate::Dropped;
            }
        }
        Triangle::unculled(self.id, self.corners)
    }
}

/// True only if `sample` lies outside the triangle, whichever way that winds. Rounding the
/// products can make an edge function zero, but never turns its sign.
#[inline(always)]
fn misses([a, b, c]: [IVec2; 3], sample: IVec2) -> bool {
    let [a, b, c] = [(a - sample).as_vec2(), (b - sample).as_vec2(), (c - sample).as_vec2()];
    let (u, v, w) = (a.perp_dot(b), b.perp_dot(c), c.perp_dot(a));
    (u.min(v).min(w) < 0.0) & (u.max(v).max(w) > 0.0)
}

/// The slots that a warp needs in the triangle queue.
pub struct Claims {
    whole: LaneMask,
    clipped: LaneMask,
}

impl Claims {
    #[inline(always)]
    pub fn gather(fate: Fate) -> Self {
        Self {
            whole: warp::ballot(LaneMask::ALL, fate == Fate::Whole),
            clipped: warp::ballot(LaneMask::ALL, fate == Fate::Clipped),
        }
    }

    #[inline(always)]
    pub fn slots(&self) -> u32 {
        self.whole.count() + self.clipped.count() * MAX_PIECES
    }

    /// Reserves the slots at the queue's current end with one atomic, and returns the first.
    #[inline(always)]
    pub fn reserve(&self, queues: &Queues) -> u32 {
        let counter = queues.triangle_counter();
        if queue::is_ablated() {
            let has = |lanes: LaneMask| u32::from(lanes.contains(lane::id()));
            let own = has(self.whole) + has(self.clipped) * MAX_PIECES;
            return if own == 0 { 0 } else { counter.fetch_add(0, own).wrapping_sub(self.rank()) };
        }
        queue::reserve(LaneMask::ALL, counter, self.slots())
    }

    /// The number of slots that the lower lanes need.
    #[inline(always)]
    fn rank(&self) -> u32 {
        self.whole.rank() + self.clipped.rank() * MAX_PIECES
    }

    /// Queues the warp's triangles from `first_slot` on, in the order of their lanes. Gives this
    /// lane's slot.
    #[inline(always)]
    pub fn enqueue(
        &self,
        queues: &Queues,
        first_slot: u32,
        number: u32,
        triangle: Triangle,
        pixels: PixelBox,
    ) -> u32 {
        let slot = first_slot + self.rank();
        if self.whole.contains(lane::id()) {
            queues.put(slot, triangle, pixels);
            probe::report(|| Ranked {
                slot,
                first_slot,
                whole: self.whole.0,
                clipped: self.clipped.0,
            });
        }
        if !self.clipped.is_empty() {
            let to_clip = self.clipped.contains(lane::id()).then_some(ToClip { number, slot });
            queues.clip_queue().push(LaneMask::ALL, to_clip);
        }
        slot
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

kernel! { pub fn raster_setup(Job<'a>) = run::<FLAT>, threads = THREADS, min_blocks = 4, shared = Scratch }

kernel! {
    pub fn raster_setup_instanced(Job<'a>) = run::<INSTANCED>, threads = THREADS, min_blocks = 4, shared = Scratch
}

kernel! {
    pub fn raster_setup_clip_space(Job<'a>) = run::<CLIP_SPACE>, threads = THREADS, min_blocks = 4, shared = Scratch
}

#[inline(always)]
fn run<const FORM: u32>(Job { batch, queues, chain }: &Job, scratch: Scratch) {
    let ticket = chain.take_ticket(scratch.word);
    let number = batch.first + ticket * THREADS + thread::index();
    let mut projected = batch.project::<FORM>(number, &queues.strip);
    let triangle = projected.set_up(batch);

    let claims = Claims::gather(projected.fate);
    let warps = block::sum_of_warps(scratch.warp_slots, claims.slots());
    let earlier_blocks = chain.sum_before(scratch.word, ticket, warps.total);
    claims.enqueue(queues, earlier_blocks + warps.before, number, triangle, projected.pixels);

    if ticket == thread::block_count() - 1 && thread::index() == 0 {
        queues.triangle_counter().store(0, earlier_blocks + warps.total);
    }
}
