//! Where a pass finds a pixel's key, and where it leaves it.

use glam::UVec2;
use lanepipe_intrinsics::Global;

use crate::rules::{Key, NO_TRIANGLE, Projection, Strip, TILE};

/// The images that follow from a key alone. One that is empty is skipped.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Visibility<'a> {
    pub ids: Global<'a, u32>,
    pub depth: Global<'a, f32>,
    pub projection: Projection,
}

impl Visibility<'_> {
    #[inline(always)]
    pub fn store(&self, index: u32, key: Key) {
        if !self.ids.is_empty() {
            self.ids.store(index, key.id());
        }
        if !self.depth.is_empty() {
            let is_miss = key.id() == NO_TRIANGLE;
            let distance =
                if is_miss { f32::INFINITY } else { self.projection.distance(key.depth()) };
            self.depth.store(index, distance);
        }
    }
}

/// A pass leaves its keys in the visibility buffer. But if the frame wants only ids and depth, its
/// last pass writes those itself and leaves the buffer empty, which saves the resolve stage and the
/// next frame's clear.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Target<'a> {
    /// The visibility buffer. It has no elements if no other launch draws.
    pub keys: Global<'a, u64>,
    /// They are empty unless this pass writes them.
    pub images: Visibility<'a>,
}

/// A lane has `N` pixels, evenly spaced down one column of a tile from `top`. Any of them may lie
/// beyond the strip.
impl Target<'_> {
    /// The keys that earlier launches left at this lane's pixels.
    #[inline(always)]
    pub fn load<const N: usize>(&self, strip: &Strip, sample: u32, top: UVec2) -> [Key; N] {
        let mut keys = [Key::NONE; N];
        if !self.keys.is_empty() && strip.contains(top) {
            let column = self.column(strip, sample, top);
            for (index, key) in keys.iter_mut().enumerate() {
                *key = Key(column.load(row::<N>(index) * TILE));
            }
        }
        keys
    }

    /// Replaces the keys that were `loaded`.
    #[inline(always)]
    pub fn store<const N: usize>(
        &self,
        strip: &Strip,
        sample: u32,
        top: UVec2,
        loaded: [Key; N],
        mut keys: [Key; N],
    ) {
        if !strip.contains(top) {
            return;
        }
        if !(self.images.ids.is_empty() & self.images.depth.is_empty()) {
            for (index, &key) in keys.iter().enumerate() {
                if top.y + row::<N>(index) < strip.size.y {
                    self.images.store(strip.image_index(top) + row::<N>(index) * strip.size.x, key);
                }
            }
            keys = [Key::NONE; N];
        }
        if (0..N).fold(false, |differ, index| differ | (keys[index] != loaded[index])) {
            let column = self.column(strip, sample, top);
            for (index, key) in keys.iter().enumerate() {
                column.store(row::<N>(index) * TILE, key.0);
            }
        }
    }

    /// The rest of the visibility buffer, from a sample of `top` on.
    #[inline(always)]
    fn column(&self, strip: &Strip, sample: u32, top: UVec2) -> Global<'_, u64> {
        let slot = sample * strip.layer_len() + strip.slot(top);
        self.keys.slice(slot, self.keys.len() - slot)
    }
}

#[inline(always)]
fn row<const N: usize>(index: usize) -> u32 {
    index as u32 * (TILE / N as u32)
}
