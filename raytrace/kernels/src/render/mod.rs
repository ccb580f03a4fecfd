//! From rays to pictures.
//!
//! An [`Integrator`] says what a path does at a hit: the light that it picks up, a shadow ray, and
//! the ray that it goes on with. The cpu follows one path to its end. A GPU moves a whole [`Wave`]
//! of paths one bounce at a time, through the stages of [`wavefront`].
//!
//! Both add a path's light in the order of its bounces, and a pixel's samples in the order of their
//! numbers, so the sums have the same bits.

pub mod film;
pub mod filter;
pub mod integrator;
mod job;
pub mod wavefront;

use lanepipe_intrinsics::kernel;
use lanepipe_shading::tables::form::{FLAT, INSTANCED};

use self::filter::{Filter, ShadowFilter};
pub use self::integrator::Integrator;
use self::integrator::{AmbientOcclusion, Ground, PathTracer, Primary};
pub use self::job::{Job, Mode, Path, Segment, Wave};
use self::wavefront::{Accumulate, Connect, Develop, Generate, Heat, Shade, THREADS};
use crate::Hit;
use crate::traverse::two_level::{self, Forest};
use crate::traverse::{Batch, binary, wide};

kernel! {
    /// Starts a wave's paths at the camera.
    pub fn render_generate(Generate<'a>) = wavefront::generate, threads = THREADS
}

kernel! {
    /// The closest hits that pass the filter.
    pub fn render_closest(Batch<'a, Hit, Filter<'a>>) = closest_if_flat,
    threads = wide::THREADS, shared = wide::Stacks
}

kernel! {
    /// Whether rays hit anything that passes the filter.
    pub fn render_any(Batch<'a, u32, ShadowFilter<'a>>) = any_if_flat,
    threads = wide::THREADS, shared = wide::Stacks
}

kernel! {
    /// One bounce of [`Primary`].
    pub fn render_primary(Shade<'a>) = shade::<Primary, FLAT>,
    threads = THREADS, min_blocks = wavefront::SHADE_BLOCKS
}

kernel! {
    /// The one bounce of [`AmbientOcclusion`].
    pub fn render_occlusion(Shade<'a>) = occlusion_if_flat, threads = THREADS
}

kernel! {
    /// One bounce of [`PathTracer`].
    pub fn render_path(Shade<'a>) = shade::<PathTracer, FLAT>,
    threads = THREADS, min_blocks = wavefront::SHADE_BLOCKS
}

kernel! {
    /// Colours the work of each camera ray.
    pub fn render_heat(Heat<'a>) = wavefront::heat, threads = THREADS
}

kernel! {
    /// Adds the light of the shadow rays that got through.
    pub fn render_connect(Connect<'a>) = wavefront::connect, threads = THREADS
}

kernel! {
    /// Adds a wave's samples to the film.
    pub fn render_accumulate(Accumulate<'a>) = wavefront::accumulate, threads = THREADS
}

kernel! {
    /// Turns the film into an RGBA8 picture.
    pub fn render_develop(Develop<'a>) = wavefront::develop, threads = THREADS
}

kernel! {
    /// As [`render_closest`], among instances.
    pub fn render_closest_instanced(Batch<'a, Hit, Filter<'a>, Forest<'a>>) = two_level::trace,
    threads = binary::THREADS, shared = binary::Stacks
}

kernel! {
    /// As [`render_any`], among instances.
    pub fn render_any_instanced(Batch<'a, u32, ShadowFilter<'a>, Forest<'a>>) = two_level::trace,
    threads = binary::THREADS, shared = binary::Stacks
}

kernel! {
    /// As [`render_primary`], among instances.
    pub fn render_primary_instanced(Shade<'a>) = shade::<Primary, INSTANCED>, threads = THREADS
}

kernel! {
    /// As [`render_occlusion`], among instances.
    pub fn render_occlusion_instanced(Shade<'a>) = wavefront::shade::<AmbientOcclusion>, threads = THREADS
}

kernel! {
    /// As [`render_path`], among instances.
    pub fn render_path_instanced(Shade<'a>) = shade::<PathTracer, INSTANCED>, threads = THREADS
}

kernel! {
    /// As [`render_primary`], with clearcoat, sheen and the other finishes.
    pub fn render_primary_finished(Shade<'a>) = wavefront::shade::<Primary>, threads = THREADS
}

kernel! {
    /// As [`render_path`], with those.
    pub fn render_path_finished(Shade<'a>) = wavefront::shade::<PathTracer>, threads = THREADS
}

kernel! {
    /// The shadow on the [`Ground`].
    pub fn render_ground(Shade<'a>) = wavefront::shade::<Ground>, threads = THREADS
}

// The host launches these only for scenes that suit them. Asking lets the compiler drop the other code.

#[inline(always)]
fn closest_if_flat(batch: &Batch<Hit, Filter>, stacks: wide::Stacks) {
    if !batch.filter.scene.has_instances() {
        wide::trace(batch, stacks);
    }
}

#[inline(always)]
fn any_if_flat(batch: &Batch<u32, ShadowFilter>, stacks: wide::Stacks) {
    if !batch.filter.filter.scene.has_instances() {
        wide::trace(batch, stacks);
    }
}

#[inline(always)]
fn occlusion_if_flat(stage: &Shade) {
    if !stage.job.scene.has_instances() {
        wavefront::shade::<AmbientOcclusion>(stage);
    }
}

#[inline(always)]
fn shade<I: Integrator, const FORM: u32>(stage: &Shade) {
    if stage.job.scene.suits(FORM) {
        wavefront::shade::<I>(stage);
    }
}
