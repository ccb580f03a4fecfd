//! The standard sets of rays that benchmarks trace.

use std::fmt;
use std::str::FromStr;

use glam::Vec2;
use lanepipe_device::{Error, Result};
use lanepipe_scenes::Scene;
use lanepipe_shading::View;
use lanepipe_shading::math::{Frame, length, normalize_or};
use lanepipe_shading::sampling::{Sampler, cosine_hemisphere, unit_float};
use rayon::prelude::*;

use crate::{Bvh, Coherence, Hit, Ray};

/// A warp's pixels.
const TILE: [u32; 2] = [8, 4];
/// The rays that leave each primary hit.
const BOUNCES: u32 = 4;
/// How far from the surface they start, as a share of the scene's diagonal.
const OFFSET: f32 = 1e-4;
/// How long an `ao` ray is, likewise.
const AO_LENGTH: f32 = 0.1;

/// A set of rays. It parses from, and prints as, `primary`, `diffuse` or `ao`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RaySet {
    /// One through each pixel's centre, in tiles; closest hit.
    Primary,
    /// Four cosine-weighted rays from each primary hit, in pixel order; closest hit.
    Diffuse,
    /// The same rays, short; any hit.
    Ao,
}

impl RaySet {
    /// All the sets.
    pub const ALL: [Self; 3] = [Self::Primary, Self::Diffuse, Self::Ao];

    /// Whether it asks only if there is a hit.
    pub fn is_any_hit(self) -> bool {
        self == Self::Ao
    }

    /// How alike its neighbouring rays are.
    pub fn coherence(self) -> Coherence {
        if self == Self::Primary { Coherence::Coherent } else { Coherence::Incoherent }
    }

    /// Its rays, as `view` sees the scene of `bvh`.
    pub fn rays(self, bvh: &Bvh, scene: &Scene, view: &View) -> Result<Vec<Ray>> {
        if self == Self::Primary {
            return Ok(primary(view, TILE));
        }
        let rays = primary(view, [view.width, 1]);
        let hits = bvh.closest(&rays)?;
        let diagonal = length(scene.bounds().max - scene.bounds().min);
        let tmax = if self == Self::Ao { AO_LENGTH * diagonal } else { f32::INFINITY };
        let hit_pixels =
            rays.par_iter().zip(&hits).enumerate().filter(|(_, (_, hit))| hit.is_hit());
        let bounces = hit_pixels.flat_map_iter(|(pixel, (ray, hit))| {
            bounce(scene, pixel as u32, ray, hit, OFFSET * diagonal).map(|ray| Ray { tmax, ..ray })
        });
        Ok(bounces.collect())
    }
}

fn primary(view: &View, [width, height]: [u32; 2]) -> Vec<Ray> {
    let mut rays = Vec::with_capacity(view.width as usize * view.height as usize);
    for top in (0..view.height).step_by(height as usize) {
        for left in (0..view.width).step_by(width as usize) {
            for y in top..view.height.min(top + height) {
                for x in left..view.width.min(left + width) {
                    let (origin, direction) = view.ray(x as f32 + 0.5, y as f32 + 0.5);
                    rays.push(Ray::new(origin, direction));
                }
            }
        }
    }
    rays
}

/// Independent rays about the geometric normal, turned to the viewer.
fn bounce(
    scene: &Scene,
    pixel: u32,
    ray: &Ray,
    hit: &Hit,
    offset: f32,
) -> impl Iterator<Item = Ray> {
    let [a, b, c] = scene.mesh().corners(hit.id);
    let normal = normalize_or((b - a).cross(c - a), glam::Vec3::Y);
    let normal = if normal.dot(ray.direction) > 0.0 { -normal } else { normal };
    let origin = ray.origin + ray.direction * hit.t + normal * offset;
    (0..BOUNCES).map(move |sample| {
        let random = |dimension| unit_float(Sampler::new(0, pixel, sample).bits(dimension));
        Ray::new(
            origin,
            Frame::about(normal).to_world(cosine_hemisphere(Vec2::new(random(0), random(1)))),
        )
    })
}

impl fmt::Display for RaySet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["primary", "diffuse", "ao"][*self as usize])
    }
}

impl FromStr for RaySet {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let named = Self::ALL.into_iter().find(|set| set.to_string() == text);
        named.ok_or_else(|| {
            Error::Invalid(format!("a ray set is primary, diffuse or ao, not {text:?}"))
        })
    }
}
