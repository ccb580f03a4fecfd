//! The built-in ways to colour a point: lit, or showing one of its properties.

use glam::{Vec2, Vec3};

use crate::color::{Rgba, srgb_to_linear, tone_map};
use crate::lit::{coverage, glass_opacity, radiance};
use crate::math::{Varying, floor, min, mix, saturate, sqrt};
use crate::sampling::hash;
use crate::scene::SceneView;
use crate::vertex::{Barycentrics, Point};
use crate::view::View;

/// What a picture shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u32)]
#[non_exhaustive]
pub enum ShadeMode {
    /// Materials under the scene's lights.
    #[default]
    Lit,
    /// The shading normal in world space, stored as `(n + 1) / 2`.
    Normal,
    /// The fractional part of the first texture coordinates, in red and green.
    Uv,
    /// A colour for each triangle.
    Id,
    /// Depth: white at the scene's nearest point and dark at its farthest.
    Depth,
    /// Triangle edges, one pixel wide, over plain grey.
    Wire,
}

/// The colour of a `point` of `triangle`, linear and within the display's range, with the share of
/// the background that it hides. [`Rgba::to_srgba8`] makes a pixel of it.
#[inline(always)]
pub fn shade(
    mode: ShadeMode,
    scene: &SceneView,
    view: &View,
    triangle: Varying<u32>,
    point: &Point,
) -> Rgba {
    shade_on(Film::ToneMapped, mode, scene, view, triangle, point)
}

/// What the colours are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Film {
    /// A display, by [`tone_map`].
    ToneMapped,
    /// A display, with no tone mapping.
    Clipped,
    /// A file of floats: light with no exposure, and data as it is.
    Raw,
}

impl Film {
    #[inline(always)]
    fn exposure(self, scene: &SceneView) -> f32 {
        if self == Self::Raw { 1.0 } else { scene.lights.exposure }
    }

    #[inline(always)]
    fn color(self, exposed: Vec3) -> Vec3 {
        match self {
            Self::ToneMapped => tone_map(exposed),
            Self::Clipped => exposed.map(saturate),
            Self::Raw => exposed,
        }
    }
}

/// [`shade`], for any film.
#[inline(always)]
pub fn shade_on(
    film: Film,
    mode: ShadeMode,
    scene: &SceneView,
    view: &View,
    triangle: Varying<u32>,
    point: &Point,
) -> Rgba {
    // Data is decoded here so that the sRGB bytes of the image hold it linearly.
    let data = |values: Vec3| {
        Rgba::opaque(if film == Film::Raw { values } else { values.map(srgb_to_linear) })
    };
    match mode {
        ShadeMode::Lit | ShadeMode::Normal => {
            let surface = scene.surface(triangle, point);
            if mode == ShadeMode::Normal {
                data(surface.facing(view.towards_eye(point.position)).normal * 0.5 + 0.5)
            } else {
                // Blending will scale the colour by its coverage, but glass reflects in full.
                let radiance = radiance(scene, &surface, view)
                    * film.exposure(scene)
                    * (1.0 / glass_opacity(&surface));
                Rgba::new(film.color(radiance), coverage(&surface))
            }
        }
        ShadeMode::Uv => data(point.uv[0].at.map(|x| x - floor(x)).extend(0.0)),
        ShadeMode::Id => Rgba::opaque(id_color(triangle)),
        ShadeMode::Depth => data(Vec3::splat(1.0 - 0.9 * scene.depth_share(view, point.position))),
        ShadeMode::Wire => {
            let facing = point.face_normal.dot(view.towards_eye(point.position)).abs();
            let on_edge = saturate(1.0 - pixels_to_edge(&point.barycentrics));
            Rgba::opaque(Vec3::splat(mix(0.3 + 0.55 * facing, 0.01, on_edge)))
        }
    }
}

/// What is seen at image position `(x, y)` where there is no triangle: the scene's environment if
/// it has one and the picture is lit, else `backdrop`.
#[inline(always)]
pub fn background(
    mode: ShadeMode,
    scene: &SceneView,
    view: &View,
    (x, y): (f32, f32),
    backdrop: Rgba,
) -> Rgba {
    background_on(Film::ToneMapped, mode, scene, view, (x, y), backdrop)
}

/// [`background`], for any film.
#[inline(always)]
pub fn background_on(
    film: Film,
    mode: ShadeMode,
    scene: &SceneView,
    view: &View,
    (x, y): (f32, f32),
    backdrop: Rgba,
) -> Rgba {
    let lights = &scene.lights;
    if mode != ShadeMode::Lit || !lights.environment.exists() {
        return backdrop;
    }
    Rgba::opaque(film.color(lights.environment.radiance(view.ray(x, y).1) * film.exposure(scene)))
}

/// The shading normal, the position and the base colour of `triangle` at an image position.
#[inline(always)]
pub fn data_at(scene: &SceneView, view: &View, triangle: u32, at: Vec2) -> [Vec3; 3] {
    let (corners, material) = (scene.corners(triangle), scene.material(triangle));
    let barycentrics = Barycentrics {
        at: view.weights_within(at.x, at.y, corners),
        ..view.barycentrics(at.x, at.y, corners)
    };
    let point = scene.point(triangle, barycentrics);
    let normal =
        scene.unfinished_surface(&material, &point).facing(view.towards_eye(point.position)).normal;
    [normal, point.position, scene.base_color(&material, &point).rgb.map(saturate)]
}

/// The default backdrop: a dark slate, against which both pale and dark models stand out.
pub const BACKDROP: Rgba = Rgba::opaque(Vec3::new(0.045, 0.052, 0.068));

/// A linear colour for an id, unlike those of its neighbours and never close to black.
#[inline]
pub fn id_color(id: Varying<u32>) -> Vec3 {
    let byte = |shift: u32| (hash(0, id) >> shift & 0xFF) as f32;
    let encoded = Vec3::new(byte(0), byte(8), byte(16)) * (0.8 / 255.0) + 0.2;
    encoded * encoded
}

/// A linear colour for `t` in `[0, 1]`: black, purple, red, orange, pale yellow. It brightens all
/// the way, so it also reads in grey.
#[inline]
pub fn heat(t: f32) -> Vec3 {
    const STOPS: [Vec3; 5] = [
        Vec3::new(0.0, 0.0, 0.03),
        Vec3::new(0.33, 0.07, 0.45),
        Vec3::new(0.74, 0.21, 0.32),
        Vec3::new(0.98, 0.56, 0.05),
        Vec3::new(0.99, 1.0, 0.66),
    ];
    let place = saturate(t) * (STOPS.len() - 1) as f32;
    let encoded = (1..STOPS.len())
        .fold(STOPS[0], |color, i| mix(color, STOPS[i], saturate(place - (i - 1) as f32)));
    encoded.map(srgb_to_linear)
}

/// The distance on the image to the triangle's nearest edge.
#[inline]
fn pixels_to_edge(&Barycentrics { at, ddx, ddy }: &Barycentrics) -> f32 {
    let distance = |weight: f32, ddx: f32, ddy: f32| weight.abs() / sqrt(ddx * ddx + ddy * ddy);
    let opposite_first = distance(1.0 - at.x - at.y, ddx.x + ddx.y, ddy.x + ddy.y);
    min(min(distance(at.x, ddx.x, ddy.x), distance(at.y, ddx.y, ddy.y)), opposite_first)
}
