//! The host's driver of the kernels, for cuda and the emulator alike.

mod cluster;
mod launch;
mod layout;

use std::sync::Mutex;

use glam::Vec3;
use lanepipe_device::{Buffer, Gpu, Result, profile};
use lanepipe_raytrace_kernels::build::Mesh;
use lanepipe_raytrace_kernels::traverse::RayQueue;
use lanepipe_scenes::Scene;

use self::cluster::Clusterer;
pub use self::launch::{Query, Traversal};
use self::layout::Layout;
use crate::Builder;
use crate::build::{Leaves, Tree};

/// A tree in a GPU's memory, with its own copy of the mesh. Get one from
/// [`Bvh::build`](crate::Bvh::build).
///
/// To animate a mesh without leaving the device, write [`Self::positions_mut`] from a kernel, and
/// then call [`Self::refit`] or [`Self::rebuild`].
#[derive(Debug)]
pub struct GpuBvh {
    gpu: Gpu,
    positions: Buffer<Vec3>,
    triangles: Buffer<[u32; 3]>,
    layout: Layout,
    /// The memory of [`Self::rebuild`], once it has been called.
    clusterer: Option<Clusterer>,
    /// The words of the traversals' ray queue. Launches run in order, so they can share it.
    queue: Mutex<Buffer<u32>>,
}

impl GpuBvh {
    pub(crate) fn build(gpu: &Gpu, scene: &Scene, builder: Builder) -> Result<Self> {
        let mut bvh = Self {
            gpu: gpu.clone(),
            positions: gpu.alloc(0)?,
            triangles: gpu.alloc(0)?,
            layout: Layout::new(gpu)?,
            clusterer: None,
            queue: Mutex::new(gpu.zeroed(RayQueue::WORDS)?),
        };
        bvh.write_mesh(scene)?;
        match (scene.triangles().len(), builder) {
            (0, _) => {}
            (2.., Builder::Gpu) => {
                bvh.rebuild()?;
                bvh.clusterer = None;
            }
            _ => {
                let tree = Tree::build(scene, builder, Leaves::Single)?;
                profile::stage("upload");
                let forks = gpu.upload(tree.forks())?;
                let mesh =
                    Mesh { positions: bvh.positions.view(), triangles: bvh.triangles.view() };
                bvh.layout.collapse(mesh, forks.view())?;
            }
        }
        Ok(bvh)
    }

    /// The device that holds it.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    pub(crate) fn triangle_count(&self) -> usize {
        self.triangles.len()
    }

    pub(crate) fn write_mesh(&mut self, scene: &Scene) -> Result<()> {
        profile::stage("upload");
        self.positions.resize(scene.positions().len())?;
        self.triangles.resize(scene.triangles().len())?;
        self.positions.write(scene.positions())?;
        self.triangles.write(scene.triangles())
    }

    /// The vertices, for a kernel to move. Rays see the change after a refit or a rebuild.
    pub fn positions_mut(&mut self) -> lanepipe_intrinsics::Global<'_, Vec3> {
        self.positions.view_mut()
    }

    /// Fits the tree's boxes to the vertices as they are now.
    pub fn refit(&mut self) -> Result<()> {
        self.layout
            .refit(Mesh { positions: self.positions.view(), triangles: self.triangles.view() })
    }

    /// Builds the tree anew with [`Builder::Gpu`], from the vertices as they are now. It keeps its
    /// working memory for the next call.
    pub fn rebuild(&mut self) -> Result<()> {
        if self.triangles.len() < 2 {
            return self.refit();
        }
        let mesh = Mesh { positions: self.positions.view(), triangles: self.triangles.view() };
        let clusterer = match &mut self.clusterer {
            Some(clusterer) => clusterer,
            none => none.insert(Clusterer::new(&self.gpu, self.triangles.len())?),
        };
        self.layout.collapse(mesh, clusterer.build(mesh)?)
    }
}
