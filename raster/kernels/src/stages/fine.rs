//! The fine stage: a warp keeps one tile's [`Key`]s (depth and id) in shared memory, and depth-tests its
//! fragments.

use glam::UVec2;
use lanepipe_intrinsics::bits::select;
use lanepipe_intrinsics::{LaneMask, ReadOnly, Shared, WARP_SIZE, kernel, probe, shared, warp};

use super::queues::Queues;
use super::target::Target;
use super::walk::{HALVES, RING, THREADS, WARPS, Walk, farthest};
use crate::events::DepthTest;
use crate::rules::{Key, KeyPlane, Painter, SamplePattern, Strip, TILE_PIXELS};
use crate::{FragmentShader, VertexShader};

/// Decides on fragments that have passed the depth test.
pub trait AlphaTest {
    fn passes(&self, key: Key, pixel: UVec2, samples: &SamplePattern, sample: u32) -> bool;
}

#[repr(C)]
pub struct Opaque;

impl AlphaTest for Opaque {
    #[inline(always)]
    fn passes(&self, _: Key, _: UVec2, _: &SamplePattern, _: u32) -> bool {
        true
    }
}

impl<S: VertexShader + FragmentShader> AlphaTest for Painter<'_, S> {
    #[inline(always)]
    fn passes(&self, key: Key, pixel: UVec2, samples: &SamplePattern, sample: u32) -> bool {
        self.is_drawn(key.id(), pixel, samples.offset(sample), samples.count)
    }
}

/// Depth peeling: only what lies behind the last layer passes.
#[repr(C)]
pub struct Behind<'a> {
    /// That layer's distances, row by row.
    pub last: ReadOnly<'a, f32>,
    pub size: UVec2,
}

impl AlphaTest for Behind<'_> {
    #[inline(always)]
    fn passes(&self, key: Key, pixel: UVec2, _: &SamplePattern, _: u32) -> bool {
        // A tile may reach beyond the image.
        pixel.cmplt(self.size).all()
            && key.is_behind(self.last.load(pixel.y * self.size.x + pixel.x))
    }
}

#[repr(C)]
pub struct Job<'a, T> {
    pub queues: Queues<'a>,
    pub target: Target<'a>,
    pub alpha_test: T,
}

shared! {
    pub struct Scratch {
        planes: [KeyPlane; WARPS * WARP_SIZE],
        keys: [u64; WARPS * TILE_PIXELS],
        ring: [u32; WARPS * RING],
    }
}

kernel! { pub fn raster_fine(Job<'a, Opaque>) = run, threads = THREADS, min_blocks = 12, shared = Scratch }

kernel! { pub fn raster_fine_behind(Job<'a, Behind<'a>>) = run, threads = THREADS, shared = Scratch }

#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub fn run<T: AlphaTest>(Job { queues, target, alpha_test }: &Job<T>, scratch: Scratch) {
    let Some(mut walk) = Walk::begin(queues, scratch.ring, scratch.planes) else { return };
    let (strip, top) = (&queues.strip, walk.pixel(0));
    let loaded: [Key; 2] = target.load(strip, walk.sample, top);
    let mut keys = loaded;
    if walk.has_triangles() {
        let tile = scratch.keys.of_warp(TILE_PIXELS);
        for half in HALVES {
            tile.store(Walk::index(half), loaded[half as usize].0);
        }
        draw(&mut walk, strip, tile, alpha_test);
        keys = [Key(tile.load(Walk::index(0))), Key(tile.load(Walk::index(1)))];
    }
    target.store(strip, walk.sample, top, loaded, keys);
}

#[inline(always)]
fn draw(walk: &mut Walk, strip: &Strip, tile: Shared<u64>, alpha_test: &impl AlphaTest) {
    while walk.has_triangles() {
        let coverage = walk.next_batch(farthest(tile));
        if !warp::any(LaneMask::ALL, coverage != 0) {
            continue;
        }
        for half in HALVES {
            let pixel = strip.in_image(walk.pixel(half));
            let mut visible = Key(tile.load(Walk::index(half)));
            for key in walk.fragments(coverage, half) {
                let wins =
                    key > visible && alpha_test.passes(key, pixel, &strip.samples, walk.sample);
                probe::count("fragments", 1);
                probe::report(|| DepthTest {
                    pixel,
                    id: key.id(),
                    depth: key.depth() as u32,
                    other: visible.id(),
                    other_depth: visible.depth() as u32,
                    wins: wins.into(),
                });
                visible = select(wins, key, visible);
            }
            tile.store(Walk::index(half), visible.0);
        }
    }
}
