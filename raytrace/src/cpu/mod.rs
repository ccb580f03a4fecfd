//! The CPU's ray tracer: an 8-wide tree of full floats, whose leaves are packs of four triangles.

mod layout;
mod packet;
mod simd;
mod traverse;
mod tree;
mod two_level;

use lanepipe_device::{Result, profile};
use lanepipe_scenes::Geometry;
use rayon::prelude::*;

use self::simd::{Processor, Simd};
use self::tree::WideTree;
use self::two_level::Forest;
use crate::build::mesh_of;
use crate::{Answer, Builder, HitFilter, Opaque, Ray, of_scenes};

/// The rays that a thread takes at a time.
const BATCH: usize = 2048;

/// A tree in the host's memory. Get one from [`Bvh::build`](crate::Bvh::build).
#[derive(Debug)]
pub struct CpuBvh {
    trees: Trees,
    builder: Builder,
    triangles: usize,
    processor: Processor,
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
        Ok(Self {
            trees,
            builder,
            triangles: geometry.triangle_count(),
            processor: Processor::detect(),
        })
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

    /// Traces each ray into its place in `answers`, on the calling thread. A few hundred rays at a
    /// time go much faster than one.
    ///
    /// `A` says what is asked: [`Hit`](crate::Hit) for the closest hit, `u32` for whether there is
    /// any, or [`Steps`](crate::Steps). Pass [`Opaque`] as the `filter` if every hit counts.
    ///
    /// # Panics
    /// If the two differ in length, or there are over 2^32 rays.
    pub fn query<A: Answer>(&self, rays: &[Ray], answers: &mut [A], filter: &impl HitFilter) {
        assert_eq!(rays.len(), answers.len(), "each ray needs a place for its answer");
        assert!(u32::try_from(rays.len()).is_ok(), "rays are numbered in 32 bits");
        match &self.trees {
            Trees::Flat(tree) => self.with_simd(tree, rays, answers, filter),
            Trees::Instanced(forest) => self.with_simd(forest, rays, answers, filter),
        }
    }

    /// Each kind of tree gets its own copy, so that neither takes registers from the other.
    #[inline(never)]
    fn with_simd<A: Answer>(
        &self,
        trees: &impl Traversal,
        rays: &[Ray],
        answers: &mut [A],
        filter: &impl HitFilter,
    ) {
        match self.processor {
            #[cfg(target_arch = "x86_64")]
            Processor::Avx2(avx2) => lanepipe_device::cpu::with_avx2(
                avx2,
                #[inline(always)]
                || trees.trace(avx2, rays, answers, filter),
            ),
            Processor::Plain => trees.trace(simd::Plain, rays, answers, filter),
        }
    }

    /// Traces each ray into its place in `answers`, on all threads.
    ///
    /// # Panics
    /// If the two differ in length.
    pub fn answer<A: Answer>(&self, rays: &[Ray], answers: &mut [A]) {
        assert_eq!(rays.len(), answers.len(), "each ray needs a place for its answer");
        profile::stage("trace");
        let batches = answers.par_chunks_mut(BATCH).zip(rays.par_chunks(BATCH));
        batches.for_each(|(answers, rays)| self.query(rays, answers, &Opaque));
    }

    /// Lets checks reach the code for other processors.
    pub(crate) fn use_plain_instructions(&mut self, plain: bool) {
        self.processor = if plain { Processor::Plain } else { Processor::detect() };
    }
}

/// A kind of tree that rays can go through.
trait Traversal {
    fn trace<A: Answer>(
        &self,
        simd: impl Simd,
        rays: &[Ray],
        answers: &mut [A],
        filter: &impl HitFilter,
    );
}

impl Traversal for WideTree {
    #[inline(always)]
    fn trace<A: Answer>(
        &self,
        simd: impl Simd,
        rays: &[Ray],
        answers: &mut [A],
        filter: &impl HitFilter,
    ) {
        let left = packet::trace(simd, self, rays, answers, filter);
        traverse::trace(simd, self, rays, &left, answers, filter);
    }
}
