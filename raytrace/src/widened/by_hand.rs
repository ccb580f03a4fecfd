//! What the widened code gets ready-made. Rare steps go one lane at a time, through the scalar code.

use lanepipe_raytrace_kernels::render::integrator;
use lanepipe_shading::Distortion;

use super::lanes::prelude::*;
use super::lanes::{Vec2, Vec3};
pub use super::lanes::{max, min};
use super::shading::View;
use super::widened::Ray;

/// The integrators' own path to their types.
pub mod render {
    pub use super::super::widened::{Job, Path, Segment};
}

#[derive(Clone, Copy)]
pub struct Lens(lanepipe_shading::Lens);

impl From<lanepipe_shading::Lens> for Lens {
    fn from(lens: lanepipe_shading::Lens) -> Self {
        Self(lens)
    }
}

impl Lens {
    #[inline(always)]
    pub fn centred(&self, view: &View, at: Vec2) -> Vec2 {
        if self.0.distortion == Distortion::None {
            return at - Vec2::from(self.0.shift);
        }
        let (xs, ys) = (at.x.lanes(), at.y.lanes());
        let all: [_; super::lanes::LANES] = std::array::from_fn(|lane| {
            self.0.centred(&view.scalar, glam::vec2(xs[lane], ys[lane]))
        });
        Vec2::new(Float::new(all.map(|it| it.x)), Float::new(all.map(|it| it.y)))
    }
}

#[inline(always)]
pub fn just_past(ray: &Ray, corners: [Vec3; 3]) -> Float {
    let corner = |it: Vec3, lane: usize| {
        glam::vec3(it.x.lanes()[lane], it.y.lanes()[lane], it.z.lanes()[lane])
    };
    let rays = ray.to_rows();
    Float::new(std::array::from_fn(|lane| {
        integrator::just_past(&rays[lane], corners.map(|it| corner(it, lane)))
    }))
}

#[inline(always)]
pub fn select(condition: Mask, yes: u32, no: u32) -> Uint {
    condition.choose(yes.into(), no.into())
}

#[inline(always)]
pub fn swap_if(condition: Mask, a: Float, b: Float) -> (Float, Float) {
    condition.choose((b, a), (a, b))
}
