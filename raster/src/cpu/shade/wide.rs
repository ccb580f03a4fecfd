//! The loops around the widened shader, for one width.

use lanepipe_raster_kernels::StandardShader;
use lanepipe_raster_kernels::rules::{Painter, Premultiplied};
use lanepipe_shading::Rgba;

use super::lanes::{UVec2, Uint, compiled, compiled_with, map_rows};
use super::widened;
use crate::cpu::shade::Request;

type WidePainter<'a> = widened::Painter<'a, widened::StandardShader>;

impl<'a> From<&Painter<'a, StandardShader>> for WidePainter<'a> {
    #[inline(always)]
    fn from(it: &Painter<'a, StandardShader>) -> Self {
        Self {
            scene: it.scene.into(),
            view: it.view.into(),
            shift: it.shift.into(),
            shader: it.shader.into(),
        }
    }
}

pub fn colors(painter: &Painter<StandardShader>, requests: &[Request], colors: &mut [Rgba]) {
    let shade = if painter.scene.is_plain() { shade::<true> } else { shade::<false> };
    shade(painter, requests, colors)
}

fn shade<const IS_PLAIN: bool>(
    painter: &Painter<StandardShader>,
    requests: &[Request],
    colors: &mut [Rgba],
) {
    compiled_with(
        painter,
        #[inline(always)]
        |painter: &WidePainter| {
            assert!(!IS_PLAIN || painter.scene.is_plain());
            map_rows(
                bytemuck::cast_slice(requests),
                colors,
                #[inline(always)]
                |[triangle, x, y, _]: [Uint; 4]| painter.color(triangle, UVec2::new(x, y)),
            )
        },
    )
}

pub fn backgrounds(
    painter: &Painter<StandardShader>,
    requests: &[Request],
    colors: &mut [Premultiplied],
) {
    compiled_with(
        painter,
        #[inline(always)]
        |painter: &WidePainter| {
            map_rows(
                bytemuck::cast_slice(requests),
                colors,
                #[inline(always)]
                |[_, x, y, _]: [Uint; 4]| painter.background(UVec2::new(x, y)),
            )
        },
    )
}

pub fn encode(sums: &[Premultiplied], samples: u32, bytes: &mut [u32]) {
    compiled(
        #[inline(always)]
        || {
            map_rows(
                sums,
                bytes,
                #[inline(always)]
                |sum: widened::Premultiplied| sum.mean(samples).to_srgba8(),
            )
        },
    )
}
