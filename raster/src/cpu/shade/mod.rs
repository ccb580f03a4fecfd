//! Shades many pixels in one call. The standard shader runs across SIMD lanes, and users' shaders run
//! pixel by pixel.

use std::any::Any;

use bytemuck::{Pod, Zeroable};
use glam::UVec2;
use lanepipe_lanes::{at_width, dispatch};
use lanepipe_raster_kernels::rules::{Painter, Premultiplied};
use lanepipe_shading::Rgba;
use lanepipe_shading::tables::Material;

use crate::{Shader, StandardShader};

// For rustfmt, which does not look into macros.
#[cfg(false)]
mod wide;

lanepipe_lanes::for_each_width! {
    [crate::widened as widened]
    pub mod wide;
}

/// A triangle, or none, at a pixel of the image.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Request {
    pub triangle: u32,
    pub pixel: UVec2,
    /// The pixel's place in its bin.
    pub place: u32,
}

/// The colour of each triangle at its pixel.
pub fn colors<S: Shader>(painter: &Painter<S>, requests: &[Request], colors: &mut [Rgba]) {
    let mut scalar = || {
        each(
            requests,
            colors,
            #[inline(always)]
            |it| painter.color(it.triangle, it.pixel),
        )
    };
    let Some(standard) = standard(painter) else { return scalar() };
    at_width!(wide::colors(&standard, requests, colors), else scalar())
}

/// What lies behind each pixel.
pub fn backgrounds<S: Shader>(
    painter: &Painter<S>,
    requests: &[Request],
    colors: &mut [Premultiplied],
) {
    let mut scalar = || {
        each(
            requests,
            colors,
            #[inline(always)]
            |it| painter.background(it.pixel),
        )
    };
    let Some(standard) = standard(painter) else { return scalar() };
    at_width!(wide::backgrounds(&standard, requests, colors), else scalar())
}

/// The background, if all pixels are known to have the same.
pub fn even_background<S: Shader>(painter: &Painter<S>) -> Option<Premultiplied> {
    let is_even = standard(painter).is_some() && !painter.scene.lights.environment.exists();
    is_even.then(|| painter.background(UVec2::ZERO))
}

/// Whether the alpha test is known to pass all over `triangle`, as it does on plain glass.
pub fn is_always_drawn<S: Shader>(painter: &Painter<S>, triangle: u32) -> bool {
    (&painter.shader as &dyn Any).is::<StandardShader>()
        && !painter.scene.material(triangle).has(Material::MASK | Material::BLEND)
}

/// The bytes of each pixel's mean.
pub fn encode(sums: &[Premultiplied], samples: u32, bytes: &mut [u32]) {
    at_width!(
        wide::encode(sums, samples, bytes),
        else each(sums, bytes, |sum| sum.mean(samples).to_srgba8())
    )
}

fn standard<'a, S: Shader>(painter: &Painter<'a, S>) -> Option<Painter<'a, StandardShader>> {
    let Painter { scene, view, shift, shader } = *painter;
    Some(Painter { scene, view, shift, shader: *(&shader as &dyn Any).downcast_ref()? })
}

#[inline(always)]
fn each<T, R>(inputs: &[T], results: &mut [R], result: impl Fn(&T) -> R) {
    dispatch(
        #[inline(always)]
        || {
            for (place, input) in results.iter_mut().zip(inputs) {
                *place = result(input);
            }
        },
    )
}
