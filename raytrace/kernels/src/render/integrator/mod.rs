//! What a path does where its ray ends.

mod ground;
mod occlusion;
mod path;
mod primary;
mod spawn;

use glam::{UVec2, Vec2, Vec3};
use lanepipe_shading::math::{Varying, log2, normalize};
use lanepipe_shading::sampling::Sampler;
use lanepipe_shading::{Barycentrics, Point, Rgba, SceneView, heat};

pub use self::ground::Ground;
pub use self::occlusion::AmbientOcclusion;
pub use self::path::PathTracer;
pub use self::primary::Primary;
#[doc(hidden)]
pub use self::spawn::just_past;
use super::{Job, Path, Segment};
use crate::{Hit, Ray, Steps};

/// One way to turn hits into light.
pub trait Integrator {
    /// What follows from a ray's hit or miss.
    fn bounce(job: &Job, arrival: &Arrival) -> Outcome;
}

/// A path at the end of one of its rays.
#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    /// The path's pixel.
    pub pixel: UVec2,
    /// The number of its sample.
    pub sample: Varying<u32>,
    /// How many hits came before.
    pub bounce: u32,
    /// The ray.
    pub ray: Ray,
    /// What the ray carried.
    pub path: Path,
    /// What it hit, if anything.
    pub hit: Hit,
}

/// What follows from an [`Arrival`].
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    /// To be added to the sample.
    pub light: Rgba,
    /// More light, if this ray hits nothing.
    pub shadow: Segment,
    /// How the path goes on.
    pub next: Segment,
}

impl Outcome {
    /// The end of a path, which picks up this light.
    #[inline(always)]
    pub fn end(light: Rgba) -> Self {
        Self { light, shadow: Segment::NONE, next: Segment::NONE }
    }
}

impl Arrival {
    /// The point that was hit. Its textures show their finest level: the samples do the filtering.
    #[inline(always)]
    fn point(&self, scene: &SceneView) -> Point {
        scene.point(self.hit.id, Barycentrics::at(Vec2::new(self.hit.u, self.hit.v)))
    }

    /// What a ray from the camera sees if it misses: the environment, or else the backdrop.
    #[inline(always)]
    fn background(&self, job: &Job) -> Rgba {
        let environment = &job.scene.lights.environment;
        if !job.shows_environment || self.ray.direction == Vec3::ZERO {
            return Rgba::default();
        }
        Rgba::opaque(environment.radiance(normalize(self.ray.direction))) * self.path.weight.x
    }

    #[inline(always)]
    fn randoms(&self, job: &Job) -> Randoms {
        // Dimension 0 placed the sample in its pixel.
        Randoms { sampler: job.sampler(self.pixel, self.sample), first: 1 + 3 * self.bounce }
    }
}

/// The random numbers of one bounce. Each use has its own dimension of the sampler.
struct Randoms {
    sampler: Sampler,
    first: u32,
}

impl Randoms {
    const SHADOW: u32 = 0;
    const NEXT: u32 = 1;
    const CHOICES: u32 = 2;

    #[inline(always)]
    fn point(&self, purpose: u32) -> Vec2 {
        self.sampler.point(self.first + purpose)
    }

    #[inline(always)]
    fn bits(&self, purpose: u32) -> Varying<u32> {
        self.sampler.bits(self.first + purpose)
    }
}

/// The heat map's colour for a ray's work: black up to 4 steps, and palest from 512 on. The scale is
/// fixed, so that pictures of different trees compare.
#[inline(always)]
pub fn heat_of(steps: Steps) -> Rgba {
    const LOG_LEAST: f32 = 2.0;
    const LOG_MOST: f32 = 9.0;
    let log = log2((steps.nodes + steps.triangles) as f32);
    Rgba::opaque(heat((log - LOG_LEAST) / (LOG_MOST - LOG_LEAST)))
}
