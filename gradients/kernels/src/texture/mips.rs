//! Where a texture's levels lie, and how each is made from the one before.

use lanepipe_intrinsics::{Global, ReadOnly, kernel};

use crate::pixels::{Gather, Images, PerPixel, Pixel, THREADS, gather, put};

/// The shape of a texture's level. A side of 1 stays 1.
#[inline(always)]
pub fn shrunk(base: Images, level: u32) -> Images {
    Images { height: (base.height >> level).max(1), width: (base.width >> level).max(1), ..base }
}

/// The texels before a level, where levels lie one after another from the base on.
#[inline(always)]
pub fn texels_before(base: Images, level: u32) -> usize {
    (0..level).map(|level| shrunk(base, level).pixels()).sum()
}

/// A step between a level and the next. It goes down to `coarse` in the forward pass, and in the
/// backward pass up to `fine`, whose gradient it adds to.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Step<'a, const BACKWARD: bool> {
    /// The shape of the finer level.
    pub fine: Images,
    pub channels: u32,
    pub from: ReadOnly<'a, f32>,
    pub to: Global<'a, f32>,
}

kernel! { pub fn mips_forward(Step<'a, false>) = gather, threads = THREADS }
kernel! { pub fn mips_backward(Step<'a, true>) = gather, threads = THREADS }

impl PerPixel for Step<'_, false> {
    #[inline(always)]
    fn images(&self) -> Images {
        shrunk(self.fine, 1)
    }
}

impl Gather for Step<'_, false> {
    #[inline(always)]
    fn gather(&self, Pixel { index, image, x, y }: Pixel) {
        let (Images { height, width, .. }, channels) = (self.fine, self.channels);
        let first = ((image * height + 2 * y) * width + 2 * x) * channels;
        let (across, up) =
            (u32::from(width > 1) * channels, u32::from(height > 1) * width * channels);
        for channel in 0..channels {
            let at = |offset: u32| 0.25 * self.from.load(first + channel + offset);
            put(
                self.to,
                index * channels + channel,
                (at(0) + at(across)) + (at(up) + at(up + across)),
            );
        }
    }
}

impl PerPixel for Step<'_, true> {
    #[inline(always)]
    fn images(&self) -> Images {
        self.fine
    }
}

impl Gather for Step<'_, true> {
    #[inline(always)]
    fn gather(&self, Pixel { index, image, x, y }: Pixel) {
        let (coarse, channels) = (shrunk(self.fine, 1), self.channels);
        let parent = (image * coarse.height + y / 2) * coarse.width + x / 2;
        let share = if self.fine.width.min(self.fine.height) > 1 { 0.25 } else { 0.5 };
        for channel in 0..channels {
            let place = index * channels + channel;
            put(
                self.to,
                place,
                self.to.load(place) + share * self.from.load(parent * channels + channel),
            );
        }
    }
}
