//! The `gpu` builder: from a mesh to a binary tree, with no wait for the host.

use lanepipe_device::{Buffer, Gpu, Result, profile};
use lanepipe_intrinsics::ReadOnly;
use lanepipe_primitives::Sorter;
use lanepipe_raytrace_kernels::build::Mesh;
use lanepipe_raytrace_kernels::build::cluster::{Cluster, Clustering, cluster_triangles};
use lanepipe_raytrace_kernels::build::morton::{self, Encode, Measure, centre_bounds, morton_keys};
use lanepipe_raytrace_kernels::build::tree::InnerNode;

/// The memory for building trees of one number of triangles, which is at least two.
#[derive(Debug)]
pub(super) struct Clusterer {
    centres: Buffer<u32>,
    keys: Buffer<u64>,
    sorter: Sorter,
    meetings: Buffer<u32>,
    clusters: Buffer<Cluster>,
    inner_nodes: Buffer<InnerNode>,
}

impl Clusterer {
    pub(super) fn new(gpu: &Gpu, triangles: usize) -> Result<Self> {
        Ok(Self {
            centres: gpu.alloc(morton::BOX_WORDS)?,
            keys: gpu.alloc(triangles)?,
            sorter: Sorter::new(gpu)?,
            meetings: gpu.alloc(triangles)?,
            clusters: gpu.alloc(triangles)?,
            inner_nodes: gpu.alloc(triangles)?,
        })
    }

    /// The inner nodes of the mesh's tree, the root first.
    pub(super) fn build(&mut self, mesh: Mesh) -> Result<ReadOnly<'_, InnerNode>> {
        let (gpu, triangles) = (self.keys.gpu().clone(), mesh.triangles.len());

        profile::stage("morton");
        self.centres.clear()?;
        let threads =
            triangles.min(gpu.resident_blocks(centre_bounds())? * centre_bounds().threads());
        gpu.launch_for(
            centre_bounds(),
            threads,
            &Measure { mesh, centres: self.centres.view_mut() },
        )?;
        let encode = Encode { mesh, centres: self.centres.view(), keys: self.keys.view_mut() };
        gpu.launch_for(morton_keys(), triangles, &encode)?;

        profile::stage("sort");
        self.sorter.sort(&mut self.keys, morton::id_bits(triangles)..u64::BITS)?;

        profile::stage("cluster");
        self.meetings.fill_bytes(0xff)?;
        let clustering = Clustering {
            mesh,
            keys: self.keys.view(),
            meetings: self.meetings.view_mut(),
            clusters: self.clusters.view_mut(),
            inner_nodes: self.inner_nodes.view_mut(),
        };
        gpu.launch_for(cluster_triangles(), triangles, &clustering)?;
        Ok(self.inner_nodes.view())
    }
}
