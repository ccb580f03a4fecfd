//! The buffers that rays read, and the launches that fill them.

use lanepipe_device::{Buffer, Gpu, Result, profile};
use lanepipe_intrinsics::ReadOnly;
use lanepipe_primitives::Tallies;
use lanepipe_raytrace_kernels::bounds::Aabb;
use lanepipe_raytrace_kernels::build::collapse::{Collapse, collapse_tree};
use lanepipe_raytrace_kernels::build::refit::{Refit, refit_tree};
use lanepipe_raytrace_kernels::build::tree::InnerNode;
use lanepipe_raytrace_kernels::build::{Mesh, Output, Progress, octet};
use lanepipe_raytrace_kernels::layout::{self, BinaryNode, SPLITS, TriangleRow, WideNode};

/// A wide node takes the place of more inner nodes than this in most trees. Others are collapsed twice.
const INNER_NODES_PER_WIDE: u32 = 6;

#[derive(Debug)]
pub(super) struct Layout {
    wide: Buffer<WideNode>,
    boxes: Buffer<Aabb>,
    binary: Buffer<BinaryNode>,
    rows: Buffer<TriangleRow>,
    progress: Tallies,
    /// The wide nodes in use. Until a collapse has ended well there are none, so that a failed one
    /// leaves nothing to trace.
    nodes: u32,
    /// The box of all triangles.
    pub(super) bounds: Aabb,
}

impl Layout {
    /// The tree of no triangles.
    pub(super) fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            wide: gpu.alloc(0)?,
            boxes: gpu.alloc(0)?,
            binary: gpu.alloc(0)?,
            rows: gpu.alloc(0)?,
            progress: Tallies::new(gpu)?,
            nodes: 0,
            bounds: Aabb::EMPTY,
        })
    }

    pub(super) fn view(&self) -> layout::Bvh<'_> {
        layout::Bvh {
            wide: self.wide.view().slice(0, self.nodes),
            binary: self.binary.view(),
            rows: self.rows.view(),
            max_coordinate: self.bounds.max_coordinate().max_element(),
        }
    }

    /// Becomes the tree of `inner_nodes`, whose first is the root.
    pub(super) fn collapse(&mut self, mesh: Mesh, inner_nodes: ReadOnly<InnerNode>) -> Result<()> {
        profile::stage("collapse");
        let gpu = self.wide.gpu().clone();
        let most_threads = gpu.resident_blocks(collapse_tree())? * collapse_tree().threads();
        // Builders leave an inner node for each leaf, and a lone leaf has a twin.
        let leaves = inner_nodes.len().max(2);
        self.nodes = 0;
        self.rows.resize(3 * leaves as usize)?;
        let mut room = (leaves / INNER_NODES_PER_WIDE + octet::LANES).max(self.wide.len() as u32);
        loop {
            self.wide.resize(room as usize)?;
            self.boxes.resize(room as usize)?;
            self.binary.resize(room as usize * SPLITS as usize)?;
            let threads = room.saturating_mul(octet::LANES).min(most_threads);
            let job = Collapse { mesh, inner_nodes, output: self.output(room)? };
            gpu.launch_for(collapse_tree(), threads, &job)?;
            let head = self.progress.finish(Progress::HEAD as usize)?;
            if Progress::nodes(head) <= room {
                (self.nodes, self.bounds) = (Progress::nodes(head), Progress::bounds(head));
                return Ok(());
            }
            room += room / 2;
        }
    }

    pub(super) fn refit(&mut self, mesh: Mesh) -> Result<()> {
        profile::stage("refit");
        let (gpu, nodes) = (self.wide.gpu().clone(), self.nodes);
        if nodes > 0 {
            let job = Refit { mesh, output: self.output(nodes)? };
            gpu.launch_for(refit_tree(), nodes * octet::LANES, &job)?;
            self.bounds = Progress::bounds(self.progress.finish(Progress::HEAD as usize)?);
        }
        Ok(())
    }

    /// The first `nodes` wide nodes and what belongs to them, for a new launch to write.
    fn output(&mut self, nodes: u32) -> Result<Output<'_>> {
        self.progress.begin((Progress::HEAD + nodes) as usize)?;
        Ok(Output {
            wide: self.wide.view_mut().slice(0, nodes),
            bounds: self.boxes.view_mut(),
            binary: self.binary.view_mut(),
            rows: self.rows.view_mut(),
            progress: Progress(self.progress.words()),
        })
    }
}
