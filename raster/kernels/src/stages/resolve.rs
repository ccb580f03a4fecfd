//! The resolve stage: a thread turns one pixel's samples into the images. A warp has 8 x 4 pixels.
//!
//! Shading waits until here, so a hidden fragment costs only its depth test. An output image that is empty
//! is skipped.

use glam::{UVec2, Vec2};
use lanepipe_intrinsics::float::canonical;
use lanepipe_intrinsics::{Global, ReadOnly, kernel, thread};
use lanepipe_shading::{Rgba, View, tables};

use super::target::Visibility;
use crate::rules::{Key, NO_TRIANGLE, Painter, Premultiplied, Strip};
use crate::{FragmentShader, VertexShader};

pub const THREADS: u32 = 128;

#[repr(C)]
pub struct ArraysJob<'a> {
    pub strip: Strip,
    pub keys: ReadOnly<'a, u64>,
    pub images: Visibility<'a>,
    pub mesh: Mesh<'a>,
    pub barycentrics: Global<'a, [f32; 2]>,
}

kernel! { pub fn raster_resolve(ArraysJob<'a>) = arrays, threads = THREADS }

#[inline(always)]
fn arrays(job: &ArraysJob) {
    let Some((slot, pixel)) = own_pixel(&job.strip) else { return };
    let (key, index) = (Key(job.keys.load(slot)), job.strip.image_index(pixel));
    job.images.store(index, key);
    if !job.barycentrics.is_empty() {
        job.barycentrics.store(index, job.mesh.barycentrics(key.id(), job.strip.in_image(pixel)));
    }
}

/// Triangles after the vertex stage, and the camera.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Mesh<'a> {
    pub triangles: tables::Mesh<'a>,
    pub view: View,
    pub shift: Vec2,
}

impl Mesh<'_> {
    #[inline(always)]
    pub fn barycentrics(&self, triangle: u32, pixel: UVec2) -> [f32; 2] {
        if triangle == NO_TRIANGLE {
            return [0.0; 2];
        }
        let corners = self.triangles.corners(triangle);
        let centre = pixel.as_vec2() + 0.5 - self.shift;
        self.view.weights_within(centre.x, centre.y, corners).map(canonical).into()
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Picture<'a> {
    pub srgba8: Global<'a, u32>,
    pub linear: Global<'a, Rgba>,
}

impl Picture<'_> {
    #[inline(always)]
    fn store(&self, strip: &Strip, pixel: UVec2, sum: Premultiplied) {
        let color = sum.mean(strip.samples.count);
        if !self.srgba8.is_empty() {
            self.srgba8.store(strip.image_index(pixel), color.to_srgba8());
        }
        if !self.linear.is_empty() {
            self.linear.store(strip.image_index(pixel), color);
        }
    }
}

#[repr(C)]
pub struct ShadeJob<'a, S> {
    pub strip: Strip,
    pub keys: ReadOnly<'a, u64>,
    /// If there will be blending, this gets the samples, and the picture waits for [`raster_average`].
    pub colors: Global<'a, Premultiplied>,
    pub picture: Picture<'a>,
    pub painter: Painter<'a, S>,
}

#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub fn shade<S: VertexShader + FragmentShader>(job: &ShadeJob<S>) {
    let Some((slot, pixel)) = own_pixel(&job.strip) else { return };
    let (mut shaded, mut color, mut sum) =
        (None, Premultiplied::default(), Premultiplied::default());
    for sample in 0..job.strip.samples.count {
        let slot = sample * job.strip.layer_len() + slot;
        let triangle = Key(job.keys.load(slot)).id();
        if shaded != Some(triangle) {
            (shaded, color) =
                (Some(triangle), job.painter.solid_color(triangle, job.strip.in_image(pixel)));
        }
        if job.colors.is_empty() { sum.add(color) } else { job.colors.store(slot, color) }
    }
    if job.colors.is_empty() {
        job.picture.store(&job.strip, pixel, sum);
    }
}

#[repr(C)]
pub struct AverageJob<'a> {
    pub strip: Strip,
    pub colors: ReadOnly<'a, Premultiplied>,
    pub picture: Picture<'a>,
}

kernel! { pub fn raster_average(AverageJob<'a>) = average, threads = THREADS }

#[inline(always)]
fn average(AverageJob { strip, colors, picture }: &AverageJob) {
    let Some((slot, pixel)) = own_pixel(strip) else { return };
    let mut sum = Premultiplied::default();
    for sample in 0..strip.samples.count {
        sum.add(colors.load(sample * strip.layer_len() + slot));
    }
    picture.store(strip, pixel, sum);
}

#[inline(always)]
fn own_pixel(strip: &Strip) -> Option<(u32, UVec2)> {
    let slot = thread::global_index();
    let pixel = strip.pixel(slot);
    strip.contains(pixel).then_some((slot, pixel))
}
