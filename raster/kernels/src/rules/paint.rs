//! From visible triangles to colours: shading, blending and the mean of the samples.

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, UVec2, Vec2};
use lanepipe_intrinsics::float::canonical;
use lanepipe_shading::math::{Varying, saturate};
use lanepipe_shading::sampling::{hash, unit_float};
use lanepipe_shading::{Point, Rgba, SceneView, View};

use super::{NO_TRIANGLE, SUBPIXELS};
use crate::{Fragment, FragmentShader, VertexShader};

/// A linear colour times its opacity: the form in which colours blend and average.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(transparent)]
pub struct Premultiplied(pub Rgba);

impl Premultiplied {
    #[inline(always)]
    fn new(color: Rgba) -> Self {
        let alpha = saturate(color.alpha);
        Self(Rgba::new(color.rgb * alpha, alpha))
    }

    #[inline(always)]
    pub fn opaque(color: Rgba) -> Self {
        Self(Rgba::opaque(color.rgb))
    }

    /// This with `color` blended over it.
    #[inline(always)]
    pub fn under(self, color: Rgba) -> Self {
        let Self(front) = Self::new(color);
        Self(front + self.0 * (1.0 - front.alpha))
    }

    #[inline(always)]
    pub fn add(&mut self, sample: Self) {
        self.0 = self.0 + sample.0;
    }

    /// A pixel's colour, if this is the sum of its `samples` samples.
    #[inline(always)]
    pub fn mean(self, samples: u32) -> Rgba {
        let Rgba { rgb, alpha } = self.0;
        let rgb = rgb * if alpha > 0.0 { 1.0 / alpha } else { 0.0 };
        Rgba::new(rgb.map(canonical), canonical(alpha / samples as f32))
    }
}

/// A shader, with the scene and the view that it reads. Like a hardware rasterizer, it shades at a pixel's
/// centre for all samples.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Painter<'a, S> {
    pub scene: SceneView<'a>,
    pub view: View,
    /// The lens shift, in pixels.
    pub shift: Vec2,
    pub shader: S,
}

impl<S: VertexShader + FragmentShader> Painter<'_, S> {
    /// The alpha test, of the sample that lies `offset` subpixels from the pixel's centre.
    ///
    /// Each of several `samples` stands for its own row and column of the pixel, and is tested at a
    /// random place in those. A regular grid would beat against the pattern of a distant fence.
    #[inline(always)]
    pub fn is_drawn(&self, triangle: u32, pixel: UVec2, offset: IVec2, samples: u32) -> bool {
        let mut sample = offset.as_vec2() / SUBPIXELS as f32;
        if offset != IVec2::ZERO {
            let bits = hash(pixel.x << 16 | pixel.y, offset.x as u32);
            sample += (Vec2::new(unit_float(bits), unit_float(bits << 16)) - 0.5) / samples as f32;
        }
        self.shader.is_drawn(&Fragment { sample, ..self.fragment(triangle, pixel) })
    }

    #[inline(always)]
    pub fn color(&self, triangle: Varying<u32>, pixel: UVec2) -> Rgba {
        self.shader.color(&self.fragment(triangle, pixel))
    }

    /// The colour of a sample that shows an opaque `triangle`, or none.
    #[inline(always)]
    pub fn solid_color(&self, triangle: Varying<u32>, pixel: UVec2) -> Premultiplied {
        if triangle == NO_TRIANGLE {
            self.background(pixel)
        } else {
            Premultiplied::opaque(self.color(triangle, pixel))
        }
    }

    #[inline(always)]
    pub fn background(&self, pixel: UVec2) -> Premultiplied {
        let mut view = self.view;
        if self.shift != Vec2::ZERO {
            view.forward = view
                .ray(
                    0.5 * view.width as f32 - self.shift.x,
                    0.5 * view.height as f32 - self.shift.y,
                )
                .1;
        }
        Premultiplied::new(self.shader.background(&self.scene, &view, pixel))
    }

    /// The vertex shader runs again here: that costs less than keeping its outputs in memory.
    #[inline(always)]
    fn fragment(&self, triangle: Varying<u32>, pixel: UVec2) -> Fragment<'_> {
        let Self { scene, view, shift, shader } = self;
        let (indices, [a, b, c]) = scene.indexed_vertices(triangle);
        let vertices = [
            shader.vertex(indices[0], a),
            shader.vertex(indices[1], b),
            shader.vertex(indices[2], c),
        ];
        let corners = [vertices[0].position, vertices[1].position, vertices[2].position];
        let centre = pixel.as_vec2() + 0.5 - *shift;
        let point = Point::new(&vertices, view.barycentrics(centre.x, centre.y, corners));
        Fragment { scene, view, triangle, pixel, point, sample: Vec2::ZERO }
    }
}
