//! The paths that one thread follows together.

use std::hint::select_unpredictable;

use bytemuck::{Pod, Zeroable};
use glam::UVec2;
use lanepipe_intrinsics::ReadOnly;
use lanepipe_raytrace_kernels::render::filter::Filter;
use lanepipe_raytrace_kernels::render::{Job, Path, Segment};
use lanepipe_shading::Rgba;

use crate::{Hit, Ray};

/// One sample of one pixel. A path's `slot` is its place among these.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Slot {
    pub pixel: UVec2,
    pub sample: u32,
    pub number: u32,
}

/// Rays that are traced together, with what they carry.
#[derive(Default)]
pub struct Segments {
    rays: Vec<Ray>,
    paths: Vec<Path>,
    len: usize,
}

impl Segments {
    /// Empties it, and makes room for `most`.
    pub fn reset(&mut self, most: usize) {
        /// The most that `extend` writes.
        const SPARE: usize = 16;
        let room = self.rays.len().max(most + SPARE);
        self.rays.resize(room, Segment::NONE.ray);
        self.paths.resize(room, Segment::NONE.path);
        self.len = 0;
    }

    pub fn rays(&self) -> &[Ray] {
        &self.rays[..self.len]
    }

    pub fn paths(&self) -> &[Path] {
        &self.paths[..self.len]
    }

    #[inline(always)]
    pub fn push(&mut self, segment: Segment) {
        self.extend(segment.carries_light().into(), [segment.ray], [segment.path]);
    }

    /// Adds those whose bits are set. It writes them all, since a branch here could not be predicted.
    #[inline(always)]
    pub fn extend<const N: usize>(&mut self, kept: u32, rays: [Ray; N], paths: [Path; N]) {
        let (new_rays, new_paths, mut count) =
            (&mut self.rays[self.len..][..N], &mut self.paths[self.len..][..N], 0);
        for lane in 0..N {
            (new_rays[count % N], new_paths[count % N]) = (rays[lane], paths[lane]);
            count += (kept >> lane & 1) as usize;
        }
        self.len += count;
    }

    pub fn filter<'a>(&'a self, job: &Job<'a>) -> Filter<'a> {
        let (rays, paths) = (ReadOnly::from_slice(self.rays()), ReadOnly::from_slice(self.paths()));
        Filter { scene: job.scene, rays, paths, cull: job.cull }
    }
}

/// A bounce takes `current` and its `hits`, and adds to `lights`, `shadows` and `next`.
#[derive(Default)]
pub struct Wave {
    pub slots: Vec<Slot>,
    /// Each slot's light so far.
    pub lights: Vec<Rgba>,
    pub current: Segments,
    pub hits: Vec<Hit>,
    /// Places in `current`, with those that hit one material side by side.
    pub order: Vec<u32>,
    /// Room for sorting them.
    pub bins: Vec<u32>,
    pub shadows: Segments,
    pub next: Segments,
}

impl Wave {
    /// Lanes that share a material and a fate take the same branches. A camera's rays mostly do.
    pub fn sort(&mut self, job: &Job, bounce: u32) {
        /// Materials that share a bin cost only time. The last is for misses.
        const BINS: usize = 16;
        self.order.clear();
        if bounce == 0 {
            return self.order.extend(0..self.hits.len() as u32);
        }
        let (ids, instances) = (job.scene.material_ids.on_host(), job.scene.textures.instances);
        let (len, mut counts) = (self.hits.len(), [0; BINS]);
        self.bins.resize(self.bins.len().max(BINS * len), 0);
        let last = instances.triangle_count.saturating_sub(1);
        for (place, hit) in (0..).zip(&self.hits) {
            let material = ids
                .get(instances.stored(hit.id.min(last)) as usize)
                .map_or(0, |&id| id as usize % (BINS - 1));
            let bin = select_unpredictable(hit.is_hit(), material, BINS - 1);
            self.bins[bin * len + counts[bin]] = place;
            counts[bin] += 1;
        }
        for (bin, count) in counts.into_iter().enumerate() {
            self.order.extend_from_slice(&self.bins[bin * len..][..count]);
        }
    }
}
