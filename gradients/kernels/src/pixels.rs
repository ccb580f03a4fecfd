//! Batches of images, and passes that give a thread to each pixel.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec4};
use lanepipe_intrinsics::float::canonical;
use lanepipe_intrinsics::{Global, ReadOnly, thread};
use lanepipe_shading::math::Varying;

pub const THREADS: u32 = 256;

/// The shape of a batch of images. They lie one after another, each row by row from the bottom.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Images {
    /// How many there are.
    pub count: u32,
    /// The rows of each.
    pub height: u32,
    /// The pixels of each row.
    pub width: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Pixel {
    /// Its place in the whole batch.
    pub index: Varying<u32>,
    pub image: Varying<u32>,
    pub x: Varying<u32>,
    pub y: Varying<u32>,
}

impl Images {
    /// The pixels of the whole batch.
    #[inline(always)]
    pub fn pixels(self) -> usize {
        (self.count as usize * self.height as usize).saturating_mul(self.width as usize)
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn pixel(self, index: u32) -> Pixel {
        let row = index / self.width.max(1);
        let image = row / self.height.max(1);
        Pixel { index, image, x: index - row * self.width, y: row - image * self.height }
    }

    /// A pixel's width and height, where an image spans -1 to 1.
    #[inline(always)]
    pub(crate) fn step(self) -> Vec2 {
        2.0 / Vec2::new(self.width as f32, self.height as f32)
    }

    /// The `x / w` and `y / w` of a pixel's centre.
    #[inline(always)]
    pub(crate) fn centre(self, x: Varying<u32>, y: Varying<u32>) -> Vec2 {
        let twice = |at: Varying<u32>, len: u32| (2 * at + 1).wrapping_sub(len) as i32 as f32;
        Vec2::new(twice(x, self.width), twice(y, self.height)) * (0.5 * self.step())
    }
}

/// A pass that gives a thread to each pixel of these images.
pub trait PerPixel: Sync + Copy {
    fn images(&self) -> Images;
}

/// A pass in which each pixel writes only its own results.
pub trait Gather: PerPixel {
    fn gather(&self, pixel: Pixel);
}

#[inline(always)]
pub(crate) fn own_pixel(images: Images) -> Option<Pixel> {
    let index = thread::global_index();
    ((index as usize) < images.pixels()).then(|| images.pixel(index))
}

#[inline(always)]
pub(crate) fn gather(job: &impl Gather) {
    if let Some(pixel) = own_pixel(job.images()) {
        job.gather(pixel);
    }
}

/// Stores a result with the one NaN and the one zero that all devices agree on.
#[inline(always)]
pub(crate) fn put(to: Global<f32>, index: u32, value: f32) {
    if !to.is_empty() {
        to.store(index, canonical(value));
    }
}

#[inline(always)]
pub(crate) fn put4(to: Global<Vec4>, index: u32, [x, y, z, w]: [f32; 4]) {
    if !to.is_empty() {
        to.store(index, Vec4::new(canonical(x), canonical(y), canonical(z), canonical(w)));
    }
}

#[inline(always)]
pub(crate) fn get(from: ReadOnly<f32>, index: u32) -> f32 {
    if from.is_empty() { 0.0 } else { from.load(index) }
}

/// Four numbers as two pairs.
#[inline(always)]
pub(crate) fn get_pairs(from: ReadOnly<Vec4>, index: Varying<u32>) -> [Vec2; 2] {
    let [x, y, z, w] = if from.is_empty() { [0.0; 4] } else { from.load(index).into() };
    [Vec2::new(x, y), Vec2::new(z, w)]
}
