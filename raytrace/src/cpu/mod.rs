//! The CPU's ray tracer: an 8-wide tree of full floats, whose leaves are packs of four triangles.

mod batch;
mod layout;
mod list;
mod query;
mod simd;
mod tree;
mod turns;
mod two_level;
// For rustfmt, which does not look into macros.
#[cfg(false)]
mod boxes;
#[cfg(false)]
mod few;
#[cfg(false)]
mod packet;
#[cfg(false)]
mod seekers;
#[cfg(false)]
mod stream;

use lanepipe_device::{Result, profile};
use lanepipe_lanes::Width;
use lanepipe_scenes::Geometry;
use rayon::prelude::*;

use self::tree::WideTree;
use self::two_level::Forest;
use crate::build::mesh_of;
use crate::{Answer, Builder, Hit, HitFilter, Opaque, Ray, of_scenes};

lanepipe_lanes::for_each_width! {
    [crate::widened as widened]
    mod boxes;
    pub mod few;
    pub mod packet;
    pub mod seekers;
    pub mod stream;
}

/// A tree in the host's memory. Get one from [`Bvh::build`](crate::Bvh::build).
#[derive(Debug)]
pub struct CpuBvh {
    trees: Trees,
    builder: Builder,
    triangles: usize,
    width: Width,
}

#[derive(Debug)]
enum Trees {
    Flat(WideTree),
    Instanced(Forest),
}

impl CpuBvh {
    pub(crate) fn new(geometry: &Geometry, builder: Builder) -> Result<Self> {
        let trees = match geometry.instancing() {
            Some(instancing) => Trees::Instanced(Forest::new(geometry, instancing, builder, None)?),
            None => {
                let build = |positions: &_, triangles: &_| {
                    WideTree::build(&mesh_of(positions, triangles), builder)
                };
                Trees::Flat(geometry.with_host_mesh(build).map_err(of_scenes)??)
            }
        };
        Ok(Self { trees, builder, triangles: geometry.triangle_count(), width: Width::chosen() })
    }

    pub(crate) fn triangle_count(&self) -> usize {
        self.triangles
    }

    pub(crate) fn fit(&mut self, moved: &Geometry) -> Result<()> {
        match (&mut self.trees, moved.instancing()) {
            (Trees::Flat(tree), None) => moved
                .with_host_mesh(|positions, triangles| tree.refit(&mesh_of(positions, triangles)))
                .map_err(of_scenes)?,
            (Trees::Instanced(old), Some(instancing)) => {
                *old = Forest::new(moved, instancing, self.builder, Some(old))?
            }
            _ => *self = Self::new(moved, self.builder)?,
        }
        Ok(())
    }

    /// Traces each ray into its place in `answers`, on the calling thread. A few thousand rays at a
    /// time go much faster than one, above all if neighbours in the array start near one another.
    ///
    /// `A` says what is asked: [`Hit`](crate::Hit) for the closest hit, `u32` for whether there is
    /// any, or [`Steps`](crate::Steps). Pass [`Opaque`] as the `filter` if every hit counts.
    ///
    /// # Panics
    /// If the two differ in length, or there are over 2^32 rays.
    pub fn query<A: Answer>(&self, rays: &[Ray], answers: &mut [A], filter: &impl HitFilter) {
        assert_eq!(rays.len(), answers.len(), "each ray needs a place for its answer");
        assert!(u32::try_from(rays.len()).is_ok(), "rays are numbered in 32 bits");
        match (&self.trees, self.width.eight()) {
            (Trees::Flat(tree), _) if tree.nodes.is_empty() || tree.packs.is_empty() => {
                answers.fill(A::new(Hit::MISS, Default::default()))
            }
            (Trees::Flat(tree), None) => {
                query::one_by_one(simd::Plain, tree, rays, answers, filter)
            }
            (Trees::Flat(tree), Some(isa)) if A::USES_STEPS => lanepipe_lanes::x8::compiled(
                #[inline(always)]
                || query::one_by_one(isa, tree, rays, answers, filter),
            ),
            (Trees::Flat(tree), Some(isa)) => query::together(isa, tree, rays, answers, filter),
            (Trees::Instanced(forest), None) => forest.trace(simd::Plain, rays, answers, filter),
            (Trees::Instanced(forest), Some(isa)) => lanepipe_lanes::x8::compiled(
                #[inline(always)]
                || forest.trace(isa, rays, answers, filter),
            ),
        }
    }

    /// Traces each ray into its place in `answers`, on all threads.
    ///
    /// # Panics
    /// If the two differ in length.
    pub fn answer<A: Answer>(&self, rays: &[Ray], answers: &mut [A]) {
        assert_eq!(rays.len(), answers.len(), "each ray needs a place for its answer");
        profile::stage("trace");
        let batches = answers.par_chunks_mut(batch::RAYS).zip(rays.par_chunks(batch::RAYS));
        batches.for_each(|(answers, rays)| self.query(rays, answers, &Opaque));
    }

    /// Lets checks reach the code for other processors.
    pub(crate) fn use_plain_instructions(&mut self, plain: bool) {
        self.width = if plain { Width::One } else { Width::chosen() };
    }
}
