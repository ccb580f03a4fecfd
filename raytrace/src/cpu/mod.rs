//! The CPU's ray tracer: an 8-wide tree of full floats, whose leaves are packs of four triangles.

mod layout;
mod simd;
mod traverse;

use std::ops::Range;

use lanepipe_device::{Result, profile};
use lanepipe_raytrace_kernels::bounds::Aabb;
use lanepipe_raytrace_kernels::build::tree::{Fork, LEAF};
use lanepipe_raytrace_kernels::layout::WIDTH;
use lanepipe_scenes::Scene;
use rayon::prelude::*;

use self::layout::{NO_CHILD, Node, Pack};
use self::simd::Processor;
use crate::build::{Leaves, Tree, mesh_of};
use crate::pages::Pages;
use crate::{Answer, Builder, HitFilter, Opaque, Ray};

/// The nodes or packs that a thread takes at a time.
const CHUNK: usize = 512;
/// The rays that a thread takes at a time.
const BATCH: usize = 2048;

/// A tree in the host's memory. Get one from [`Bvh::build`](crate::Bvh::build).
#[derive(Debug)]
pub struct CpuBvh {
    /// Level by level, from the root.
    nodes: Pages<Node>,
    levels: Vec<Range<usize>>,
    packs: Pages<Pack>,
    /// No coordinate is larger than this.
    reach: f32,
    triangles: usize,
    processor: Processor,
}

impl CpuBvh {
    pub(crate) fn build(scene: &Scene, builder: Builder) -> Result<Self> {
        let triangles = scene.triangles().len();
        let tree =
            (triangles > 0).then(|| Tree::build(scene, builder, Leaves::Packs)).transpose()?;
        let (forks, ids) =
            tree.as_ref().map(|tree| (tree.forks(), tree.packs())).unwrap_or_default();

        profile::stage("collapse");
        let mut nodes = Pages::zeroed(forks.len())?;
        let levels = collapse(forks, &mut nodes);
        let (mesh, mut packs) = (mesh_of(scene), Pages::zeroed(ids.len())?);
        let pairs = packs.par_iter_mut().zip(ids).with_min_len(CHUNK);
        pairs.for_each(|(pack, &ids)| *pack = Pack::new(&mesh, ids));
        let reach = tree.map_or(0.0, |tree| tree.bounds.reach().max_element());
        Ok(Self { nodes, levels, packs, reach, triangles, processor: Processor::detect() })
    }

    pub(crate) fn triangle_count(&self) -> usize {
        self.triangles
    }

    pub(crate) fn refit(&mut self, moved: &Scene) {
        profile::stage("refit");
        let mesh = mesh_of(moved);
        self.packs
            .par_iter_mut()
            .with_min_len(CHUNK)
            .for_each(|pack| *pack = Pack::new(&mesh, pack.ids));
        for level in self.levels.iter().rev() {
            let (upper, below) = self.nodes.split_at_mut(level.end);
            let bounds = |link: u32| match link {
                NO_CHILD => Aabb::EMPTY,
                LEAF.. => self.packs[(link - LEAF) as usize].bounds(),
                _ => below[link as usize - level.end].bounds,
            };
            let nodes = upper[level.start..].par_iter_mut().with_min_len(CHUNK);
            nodes.for_each(|node| *node = Node::new(node.links.map(bounds), node.links));
        }
        self.reach = self.nodes.first().map_or(0.0, |root| root.bounds.reach().max_element());
    }

    /// Traces each ray into its place in `answers`, on the calling thread. A few hundred rays at a
    /// time go much faster than one.
    ///
    /// `A` says what is asked: [`Hit`](crate::Hit) for the closest hit, `u32` for whether there is
    /// any, or [`Steps`](crate::Steps). Pass [`Opaque`] as the `filter` if every hit counts.
    ///
    /// # Panics
    /// If the two differ in length, or there are over 2^32 rays.
    #[inline(never)]
    pub fn query<A: Answer>(&self, rays: &[Ray], answers: &mut [A], filter: &impl HitFilter) {
        assert_eq!(rays.len(), answers.len(), "each ray needs a place for its answer");
        assert!(u32::try_from(rays.len()).is_ok(), "rays are numbered in 32 bits");
        match self.processor {
            #[cfg(target_arch = "x86_64")]
            Processor::Avx2(avx2) => lanepipe_device::cpu::with_avx2(
                avx2,
                #[inline(always)]
                || traverse::trace(avx2, self, rays, answers, filter),
            ),
            Processor::Plain => traverse::trace(simd::Plain, self, rays, answers, filter),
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

/// Makes the nodes of a binary tree, and says where each level of them lies.
fn collapse(forks: &[Fork], nodes: &mut [Node]) -> Vec<Range<usize>> {
    let mut levels = Vec::new();
    let mut sources = vec![0; forks.len().min(1)];
    let mut level = 0..sources.len();
    while !level.is_empty() {
        let made = &mut nodes[level.clone()];
        let work = made.par_iter_mut().zip(&sources).with_min_len(CHUNK);
        work.for_each_init(Vec::new, |children, (node, &source)| {
            let (mut boxes, mut links) = ([Aabb::EMPTY; WIDTH], [NO_CHILD; WIDTH]);
            open(forks, (Aabb::EMPTY, source), WIDTH as u32, children);
            // A search for any hit takes the last slot first, and a large child is the best bet.
            children.sort_by_key(|(bounds, _)| bounds.half_area().to_bits());
            for (slot, child) in children.drain(..).enumerate() {
                (boxes[slot], links[slot]) = child;
            }
            *node = Node::new(boxes, links);
        });
        // The links to forks become links to the next level, which is made from those forks.
        sources.clear();
        for link in made.iter_mut().flat_map(|node| &mut node.links) {
            if *link != NO_CHILD && *link & LEAF == 0 {
                sources.push(std::mem::replace(link, (level.end + sources.len()) as u32));
            }
        }
        levels.push(level.clone());
        level = level.end..level.end + sources.len();
    }
    levels
}

/// Lists the boxes and links that a subtree puts into `share` slots of a wide node.
fn open(forks: &[Fork], subtree: (Aabb, u32), share: u32, children: &mut Vec<(Aabb, u32)>) {
    let fork = (subtree.1 & LEAF == 0).then(|| &forks[subtree.1 as usize]);
    match fork.map(|fork| (fork, fork.left_share(share))) {
        Some((fork, left_share @ 1..)) => {
            open(forks, (fork.boxes[0], fork.links[0]), left_share, children);
            open(forks, (fork.boxes[1], fork.links[1]), share - left_share, children);
        }
        _ => children.push(subtree),
    }
}
