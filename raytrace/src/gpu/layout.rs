//! The buffers that rays read, and the launches that fill them.

use std::ops::Range;

use lanepipe_device::{Buffer, Gpu, Result, profile};
use lanepipe_intrinsics::ReadOnly;
use lanepipe_raytrace_kernels::bounds::Aabb;
use lanepipe_raytrace_kernels::build::collapse::{COUNTS, Collapse, collapse_level};
use lanepipe_raytrace_kernels::build::refit::{Refit, refit_level};
use lanepipe_raytrace_kernels::build::tree::Fork;
use lanepipe_raytrace_kernels::build::{Mesh, Output};
use lanepipe_raytrace_kernels::layout::{
    self, BinaryNode, MAX_DEPTH, SPLITS, TriangleRow, WIDTH, WideNode,
};

/// A wide node takes the place of more forks than this in most trees. Others are collapsed twice.
const FORKS_PER_NODE: usize = 6;
/// The levels that are launched before the host looks whether any are left. Few trees have more.
const LEVELS_PER_WAIT: u32 = 16;

#[derive(Debug)]
pub(super) struct Layout {
    arrays: Arrays,
    sources: Buffer<u32>,
    counts: Buffer<u32>,
    /// The wide nodes of each level, from the root.
    levels: Vec<Range<u32>>,
    /// The box of all triangles.
    pub(super) bounds: Aabb,
}

#[derive(Debug)]
struct Arrays {
    wide: Buffer<WideNode>,
    bounds: Buffer<Aabb>,
    binary: Buffer<BinaryNode>,
    rows: Buffer<TriangleRow>,
}

impl Arrays {
    fn output(&mut self) -> Output<'_> {
        Output {
            wide: self.wide.view_mut(),
            bounds: self.bounds.view_mut(),
            binary: self.binary.view_mut(),
            rows: self.rows.view_mut(),
        }
    }
}

impl Layout {
    /// The tree of no triangles.
    pub(super) fn new(gpu: &Gpu) -> Result<Self> {
        let arrays = Arrays {
            wide: gpu.alloc(0)?,
            bounds: gpu.alloc(0)?,
            binary: gpu.alloc(0)?,
            rows: gpu.alloc(0)?,
        };
        let (sources, counts) = (gpu.alloc(0)?, gpu.alloc(COUNTS)?);
        Ok(Self { arrays, sources, counts, levels: Vec::new(), bounds: Aabb::EMPTY })
    }

    /// Until a collapse has ended well it has no nodes, so that a failed one leaves nothing to trace.
    pub(super) fn view(&self) -> layout::Bvh<'_> {
        layout::Bvh {
            wide: self.arrays.wide.view().slice(0, self.levels.last().map_or(0, |level| level.end)),
            binary: self.arrays.binary.view(),
            rows: self.arrays.rows.view(),
            reach: self.bounds.reach().max_element(),
        }
    }

    /// Becomes the tree of `forks`, whose first is the root.
    pub(super) fn collapse(&mut self, mesh: Mesh, forks: ReadOnly<Fork>) -> Result<()> {
        profile::stage("collapse");
        self.levels.clear();
        let most = forks.len() as usize;
        self.arrays.rows.reserve(3 * (most + 1))?;
        let mut room = (most / FORKS_PER_NODE + WIDTH).max(self.sources.len());
        loop {
            self.arrays.wide.reserve(room)?;
            self.arrays.bounds.reserve(room)?;
            self.arrays.binary.reserve(room * SPLITS as usize)?;
            self.sources.reserve(room)?;
            let levels = self.collapse_levels(mesh, forks)?;
            if levels.iter().all(|level| level.end as usize <= room) {
                self.bounds = self.arrays.bounds.get(0)?;
                self.levels = levels;
                return Ok(());
            }
            room += room / 2;
        }
    }

    fn collapse_levels(&mut self, mesh: Mesh, forks: ReadOnly<Fork>) -> Result<Vec<Range<u32>>> {
        let gpu = self.counts.gpu().clone();
        let most_threads = gpu.resident_blocks(collapse_level())? * collapse_level().threads();
        let most_threads = most_threads.min(self.sources.len() as u32);
        self.counts.clear()?;
        let mut counts = [0; COUNTS];
        for level in 0..MAX_DEPTH {
            let (sources, output) = (self.sources.view_mut(), self.arrays.output());
            let job =
                Collapse { mesh, forks, sources, counts: self.counts.view_mut(), output, level };
            let threads = (WIDTH as u32).saturating_pow(level).min(most_threads);
            gpu.launch_for(collapse_level(), threads, &job)?;
            let next = level + 1;
            if next % LEVELS_PER_WAIT == 0 || next == MAX_DEPTH {
                self.counts.read_into(0, &mut counts)?;
                if counts[next as usize] == 0 {
                    break;
                }
            }
        }
        let sizes = [1].into_iter().chain(counts[1..].iter().copied()).take_while(|&size| size > 0);
        let mut end = 0;
        Ok(sizes
            .map(|size| {
                end += size;
                end - size..end
            })
            .collect())
    }

    pub(super) fn refit(&mut self, mesh: Mesh) -> Result<()> {
        profile::stage("refit");
        let gpu = self.counts.gpu();
        for &Range { start, end } in self.levels.iter().rev() {
            gpu.launch_for(
                refit_level(),
                end - start,
                &Refit { mesh, output: self.arrays.output(), start, end },
            )?;
        }
        if !self.levels.is_empty() {
            self.bounds = self.arrays.bounds.get(0)?;
        }
        Ok(())
    }
}
