//! What is to be drawn, and the paths that draw it.

use bytemuck::{Pod, Zeroable};
use glam::{UVec2, Vec2, Vec3};
use lanepipe_shading::math::{Varying, max_component, varying};
use lanepipe_shading::sampling::Sampler;
use lanepipe_shading::{Cull, Lens, Rgba, SceneView, ShadeMode, View};

use super::filter::unblocked;
use crate::Ray;

/// How a picture is made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u32)]
#[non_exhaustive]
pub enum Mode {
    /// What the camera's rays hit, shaded as the rasterizer does: with no shadows or reflections.
    #[default]
    Primary,
    /// Ambient occlusion: white where the surroundings are open, dark in corners.
    AmbientOcclusion,
    /// All light, by path tracing.
    Path,
    /// A heat map of the nodes and triangles that each camera ray tests. Unlike the others, it
    /// depends on the tree and the device.
    Steps,
}

/// Everything that decides a sample's value, besides its pixel and its number.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Job<'a> {
    /// The scene.
    pub scene: SceneView<'a>,
    /// The camera.
    pub view: View,
    /// Its lens.
    pub lens: Lens,
    /// The integrator.
    pub mode: Mode,
    /// What [`Mode::Primary`] shows.
    pub shade: ShadeMode,
    /// Picks the random numbers.
    pub seed: u32,
    /// How often a path may scatter.
    pub max_scatterings: u16,
    /// The length of an occlusion ray.
    pub occlusion_distance: f32,
    /// The most radiance that one bounce of indirect light may add to a sample.
    pub clamp: f32,
    /// The faces that the camera does not see.
    pub cull: Cull,
    /// Whether rays may get past some triangles, so that the traversal needs its filter.
    pub filters_hits: bool,
    /// Whether paths go straight on through translucent layers or thin glass, any number of times.
    pub passes_layers: bool,
    /// Whether the camera sees the environment, and not the backdrop.
    pub shows_environment: bool,
    /// Whether the model casts a shadow on an unseen floor.
    pub has_ground: bool,

    /// The backdrop as light, which glass can tint. A clear one is white.
    pub backdrop: Vec3,
}

/// What a path carries along a ray.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Path {
    /// The share of the light along the ray that reaches the pixel. For a shadow ray, the light
    /// that reaches the pixel if the ray hits nothing.
    pub weight: Vec3,
    /// Its place in its [`Wave`].
    pub slot: Varying<u32>,
    /// The density, per solid angle, with which the ray's direction was drawn.
    pub pdf: f32,
    /// Random bits that decide which translucent triangles stop the ray; or [`Self::NO_DICE`].
    pub dice: Varying<u32>,
    /// A translucent triangle that a camera ray has passed, the twin that another ray has left, or
    /// [`Self::NONE`].
    pub passed: Varying<u32>,
    /// How often the path has changed direction.
    pub scatterings: Varying<u16>,
    /// A combination of the flags of this type.
    pub flags: Varying<u16>,
}

impl Path {
    /// The ray stops at any triangle that is not wholly clear.
    pub const NO_DICE: u32 = 0;
    /// No triangle.
    pub const NONE: u32 = u32::MAX;
    /// In place of the triangle passed: the ray passes every blended one.
    pub const ALL_BLENDED: u32 = u32::MAX - 1;

    /// It has only gone through glass, so if it leaves the scene it sees the backdrop.
    pub const SEES_BACKDROP: u16 = 1;
    /// If this shadow ray gets through, it makes its sample clear again.
    pub const CLEARS: u16 = 2;

    /// What a shadow ray adds to its sample, given the channels that were `blocked`.
    #[inline(always)]
    pub fn arriving(&self, blocked: u32) -> Rgba {
        if self.flags & Self::CLEARS == 0 {
            return Rgba::new(unblocked(self.weight, blocked), 0.0);
        }
        Rgba::new(Vec3::ZERO, -self.weight.x * (1.0 - blocked.count_ones() as f32 / 3.0))
    }
}

/// A stretch of a path. One that carries nothing is dropped.
#[derive(Clone, Copy, Debug)]
pub struct Segment {
    /// Where it runs.
    pub ray: Ray,
    /// What it carries.
    pub path: Path,
}

impl Segment {
    /// It stands for none. The unused part of an `Option` would be kept from one entry of a queue
    /// to the next, in 16 registers.
    pub const NONE: Self = Self {
        ray: Ray { origin: Vec3::ZERO, tmin: 0.0, direction: Vec3::ZERO, tmax: 0.0 },
        path: Path {
            weight: Vec3::ZERO,
            slot: 0,
            pdf: 0.0,
            dice: 0,
            passed: 0,
            scatterings: 0,
            flags: 0,
        },
    };

    /// Whether it is worth tracing.
    #[inline(always)]
    pub fn carries_light(&self) -> Varying<bool> {
        max_component(self.path.weight) > 0.0
    }
}

impl Job<'_> {
    /// The random numbers of one sample of a pixel.
    #[inline(always)]
    pub fn sampler(&self, pixel: UVec2, sample: Varying<u32>) -> Sampler {
        Sampler::new(self.seed, pixel.y * self.view.width + pixel.x, sample)
    }

    /// Where a sample lies on the view's centred image. Without random light, the first is the pixel's centre.
    #[inline(always)]
    pub fn image_position(&self, pixel: UVec2, sample: Varying<u32>) -> Vec2 {
        let centred = sample == 0 && !self.is_random();
        let within = if centred { Vec2::splat(0.5) } else { self.sampler(pixel, sample).point(0) };
        self.lens.centred(&self.view, pixel.as_vec2() + within)
    }

    /// The start of a path. Its ray's `t` is depth along the view axis.
    #[inline(always)]
    pub fn camera_segment(
        &self,
        pixel: UVec2,
        sample: Varying<u32>,
        slot: Varying<u32>,
    ) -> Segment {
        let at = self.image_position(pixel, sample);
        let (origin, direction) = self.view.ray(at.x, at.y);
        // A ray with no direction hits nothing.
        let direction = if at.is_finite() { direction } else { Vec3::ZERO };
        let flags = if self.shows_environment { 0 } else { Path::SEES_BACKDROP };
        let dice = if self.is_random() {
            self.sampler(pixel, sample).bits(0)
        } else {
            varying(Path::NO_DICE)
        };
        let path = Path {
            weight: Vec3::ONE,
            slot,
            pdf: 0.0,
            dice,
            passed: Path::NONE,
            scatterings: 0,
            flags,
        };
        Segment { ray: Ray::new(origin, direction), path }
    }

    /// The number of a path's last ray, where the camera's is 0.
    pub fn last_bounce(&self) -> u32 {
        if self.passes_layers { u32::MAX } else { self.max_scatterings.into() }
    }

    /// Whether shadow rays pass thin glass.
    pub fn tints_shadows(&self) -> bool {
        self.passes_layers && self.mode == Mode::Path
    }

    /// Whether samples are radiance, which needs tone mapping, rather than colours.
    #[inline(always)]
    pub fn measures_light(&self) -> bool {
        self.mode == Mode::Path || (self.mode == Mode::Primary && self.shade == ShadeMode::Lit)
    }

    #[inline(always)]
    fn is_random(&self) -> bool {
        matches!(self.mode, Mode::AmbientOcclusion | Mode::Path)
    }
}

/// The samples that a GPU works on at once: some samples of each of some pixels.
///
/// Pixels are numbered by *place*: tile by tile, so that a warp's camera rays lie close together.
/// A *slot* is a sample within the wave: all places for the first sample, then all for the next.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Wave {
    /// The first of its places.
    pub first_place: u32,
    /// How many places it has.
    pub places: u32,
    /// The number of its first sample.
    pub first_sample: u32,
    /// How many samples each place gets.
    pub samples: u32,
}

impl Wave {
    /// The width and height of a tile: one warp.
    pub const TILE: UVec2 = UVec2::new(8, 4);
    const TILE_PLACES: u32 = Self::TILE.x * Self::TILE.y;

    /// The number of places in an image. Tiles at its edges have places that are not pixels.
    #[inline]
    pub fn places_in(view: &View) -> u32 {
        view.width.div_ceil(Self::TILE.x) * view.height.div_ceil(Self::TILE.y) * Self::TILE_PLACES
    }

    /// The number of slots.
    #[inline(always)]
    pub fn slots(&self) -> u32 {
        self.places * self.samples
    }

    /// The pixel of a slot, which may lie beyond the image's edge, and its sample's number.
    #[inline(always)]
    pub fn sample_in(&self, slot: u32, view: &View) -> (UVec2, u32) {
        let place = self.first_place + slot % self.places;
        let (tile, within) = (place / Self::TILE_PLACES, place % Self::TILE_PLACES);
        let tiles_across = view.width.div_ceil(Self::TILE.x);
        let corner = UVec2::new(tile % tiles_across, tile / tiles_across) * Self::TILE;
        let offset = UVec2::new(within % Self::TILE.x, within / Self::TILE.x);
        (corner + offset, self.first_sample + slot / self.places)
    }

    /// The index, in rows from the top, of a slot's pixel, if that lies in the image.
    #[inline(always)]
    pub fn pixel_index(&self, slot: u32, view: &View) -> Option<u32> {
        let (pixel, _) = self.sample_in(slot, view);
        (pixel.x < view.width && pixel.y < view.height).then_some(pixel.y * view.width + pixel.x)
    }
}
