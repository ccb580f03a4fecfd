//! The programmable stages, and the shader that the command line uses.

use glam::{UVec2, Vec2};
use lanepipe_shading::math::Varying;
use lanepipe_shading::{
    BACKDROP, Film, Point, Rgba, SceneView, ShadeMode, ToneMap, Vertex, View, background_on,
    shade_on,
};

/// Changes vertices, in world space. By default they pass unchanged.
pub trait VertexShader {
    /// If this is false, positions are read straight from the scene and the vertex stage is skipped.
    const MOVES_VERTICES: bool = true;

    /// What becomes of vertex number `index`. It may be asked more than once.
    #[inline(always)]
    fn vertex(&self, _index: Varying<u32>, vertex: Vertex) -> Vertex {
        vertex
    }
}

/// Colours pixels.
pub trait FragmentShader {
    /// A linear colour, of which the display shows `[0, 1]`. Alpha counts only on blended triangles.
    fn color(&self, fragment: &Fragment) -> Rgba;

    /// The alpha test, for triangles that are not opaque. By default the material decides, at
    /// each sample's own position.
    #[inline(always)]
    fn is_drawn(&self, fragment: &Fragment) -> bool {
        fragment.scene.alpha(fragment.triangle, &fragment.point.with_uv_moved(fragment.sample))
            > 0.0
    }

    /// The colour where there is no triangle. `view.ray` of the pixel is its ray, under any lens shift.
    #[inline(always)]
    fn background(&self, _scene: &SceneView, _view: &View, _pixel: UVec2) -> Rgba {
        BACKDROP
    }

    /// If this is false, triangles that would be blended are alpha-tested instead.
    fn blends(&self) -> bool {
        true
    }

    /// Whether it reads the scene's arrays itself, such as `scene.positions`, or calls `scene.vertex`.
    /// Instances are then expanded for it. Say false if it only calls methods that take a triangle.
    fn reads_arrays(&self) -> bool {
        true
    }
}

/// The part of a triangle in one pixel.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Fragment<'a> {
    /// The scene's materials, textures and lights.
    pub scene: &'a SceneView<'a>,
    /// The camera.
    pub view: &'a View,
    /// The triangle's id.
    pub triangle: Varying<u32>,
    /// The pixel's column and row.
    pub pixel: UVec2,
    /// The vertex shader's outputs at the pixel's centre, with perspective correction.
    pub point: Point,
    /// From there to the sample that is alpha-tested, in pixels.
    pub(crate) sample: Vec2,
}

/// Draws materials under the scene's lights, or one of the other [`ShadeMode`]s.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct StandardShader {
    #[doc(hidden)]
    pub backdrop: Rgba,
    #[doc(hidden)]
    pub mode: ShadeMode,
    #[doc(hidden)]
    pub film: Film,
    #[doc(hidden)]
    pub hides_environment: bool,
}

impl StandardShader {
    /// A shader that shows `mode`, in front of `backdrop` unless the scene has an environment.
    pub fn new(mode: ShadeMode, backdrop: Rgba) -> Self {
        Self { backdrop, mode, film: Film::ToneMapped, hides_environment: false }
    }

    /// Sets how light becomes colours.
    pub fn tone_map(self, tone_map: ToneMap) -> Self {
        Self {
            film: if tone_map == ToneMap::None { Film::Clipped } else { Film::ToneMapped },
            ..self
        }
    }

    /// Gives light with no exposure and no tone mapping, and data with no sRGB curve. It suits the
    /// `linear` image, and not `color`.
    pub fn raw(self) -> Self {
        Self { film: Film::Raw, ..self }
    }

    /// Sets whether the backdrop shows in place of an environment, which still gives its light.
    pub fn hides_environment(self, hides_environment: bool) -> Self {
        Self { hides_environment, ..self }
    }
}

impl Default for StandardShader {
    fn default() -> Self {
        Self::new(ShadeMode::Lit, BACKDROP)
    }
}

impl VertexShader for StandardShader {
    const MOVES_VERTICES: bool = false;
}

impl FragmentShader for StandardShader {
    #[inline(always)]
    fn color(&self, fragment: &Fragment) -> Rgba {
        shade_on(
            self.film,
            self.mode,
            fragment.scene,
            fragment.view,
            fragment.triangle,
            &fragment.point,
        )
    }

    #[inline(always)]
    fn background(&self, scene: &SceneView, view: &View, pixel: UVec2) -> Rgba {
        if self.hides_environment {
            return self.backdrop;
        }
        background_on(
            self.film,
            self.mode,
            scene,
            view,
            (pixel.as_vec2() + 0.5).into(),
            self.backdrop,
        )
    }

    fn blends(&self) -> bool {
        self.mode == ShadeMode::Lit
    }

    fn reads_arrays(&self) -> bool {
        false
    }
}

crate::raster_shader!(StandardShader);
