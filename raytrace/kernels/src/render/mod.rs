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

use self::filter::{Filter, ShadowFilter};
pub use self::integrator::Integrator;
use self::integrator::{AmbientOcclusion, PathTracer, Primary};
pub use self::job::{Job, Mode, Path, Segment, Wave};
use self::wavefront::{Accumulate, Connect, Develop, Generate, Heat, Shade, THREADS};
use crate::Hit;
use crate::traverse::{Batch, wide};

kernel! {
    /// Starts a wave's paths at the camera.
    pub fn render_generate(Generate<'a>) = wavefront::generate, threads = THREADS
}

kernel! {
    /// The closest hits that pass the filter.
    pub fn render_closest(Batch<'a, Hit, Filter<'a>>) = wide::trace,
    threads = wide::THREADS, shared = wide::Stacks
}

kernel! {
    /// Whether rays hit anything that passes the filter.
    pub fn render_any(Batch<'a, u32, ShadowFilter<'a>>) = wide::trace,
    threads = wide::THREADS, shared = wide::Stacks
}

kernel! {
    /// One bounce of [`Primary`].
    pub fn render_primary(Shade<'a>) = wavefront::shade::<Primary>,
    threads = THREADS, min_blocks = wavefront::SHADE_BLOCKS
}

kernel! {
    /// The one bounce of [`AmbientOcclusion`].
    pub fn render_occlusion(Shade<'a>) = wavefront::shade::<AmbientOcclusion>, threads = THREADS
}

kernel! {
    /// One bounce of [`PathTracer`].
    pub fn render_path(Shade<'a>) = wavefront::shade::<PathTracer>,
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
