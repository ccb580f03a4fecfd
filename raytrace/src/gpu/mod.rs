//! The host's driver of the kernels, for cuda and the emulator alike.

mod cluster;
mod forest;
mod launch;
mod layout;

use std::sync::Mutex;

use glam::Vec3;
use lanepipe_device::{Array, Buffer, Error, Gpu, Result, profile};
use lanepipe_intrinsics::Global;
use lanepipe_raytrace_kernels::build::Mesh;
use lanepipe_raytrace_kernels::traverse::RayQueue;
use lanepipe_scenes::Geometry;

use self::cluster::Clusterer;
use self::forest::Forest;
pub use self::launch::{Query, Traversal};
use self::layout::Layout;
use crate::build::{Leaves, Tree, mesh_of};
use crate::{Builder, of_scenes};

/// A tree in a GPU's memory.
///
/// One from [`Bvh::build`](crate::Bvh::build) has its own copy of the mesh. To animate that without
/// leaving the device, write [`Self::positions_mut`] from a kernel, and then call [`Self::refit`] or
/// [`Self::rebuild`]. One from [`Bvh::new`](crate::Bvh::new) has none: move its geometry, and call
/// [`Bvh::fit`](crate::Bvh::fit).
#[derive(Debug)]
pub struct GpuBvh {
    gpu: Gpu,
    triangle_count: usize,
    builder: Builder,
    /// It is empty if there is a forest.
    layout: Layout,
    forest: Option<Box<Forest>>,
    own_mesh: Option<OwnMesh>,
    /// The memory of [`Self::rebuild`], once it has been called.
    clusterer: Option<Clusterer>,
    /// The words of the traversals' ray queue. Launches run in order, so they can share it.
    queue: Mutex<Buffer<u32>>,
}

#[derive(Debug)]
struct OwnMesh {
    positions: Buffer<Vec3>,
    triangles: Buffer<[u32; 3]>,
}

impl GpuBvh {
    /// A `geometry` on the host is uploaded, and becomes the tree's own mesh.
    pub(crate) fn new(gpu: &Gpu, geometry: &Geometry, builder: Builder) -> Result<Self> {
        let mut bvh = Self {
            gpu: gpu.clone(),
            triangle_count: geometry.triangle_count(),
            builder,
            layout: Layout::new(gpu)?,
            forest: None,
            own_mesh: None,
            clusterer: None,
            queue: Mutex::new(gpu.zeroed(RayQueue::WORDS)?),
        };
        if let Some(instancing) = geometry.instancing() {
            bvh.forest = Some(Forest::new(gpu, geometry, instancing, builder)?.into());
            return Ok(bvh);
        }
        let mesh = on_device(gpu, geometry, &mut bvh.own_mesh)?;
        match (bvh.triangle_count, builder) {
            (0, _) => {}
            (count @ 2.., Builder::Gpu) => {
                bvh.layout.collapse(mesh, Clusterer::new(gpu, count)?.build(mesh)?)?
            }
            _ => {
                let build = |positions: &_, triangles: &_| {
                    Tree::build(&mesh_of(positions, triangles), builder, Leaves::Single)
                };
                let tree = geometry.with_host_mesh(build).map_err(of_scenes)??;
                profile::stage("upload");
                bvh.layout.collapse(mesh, gpu.upload(tree.inner_nodes())?.view())?;
            }
        }
        Ok(bvh)
    }

    pub(crate) fn fit(&mut self, moved: &Geometry) -> Result<()> {
        match (&mut self.forest, moved.instancing()) {
            (None, None) => self.layout.refit(on_device(&self.gpu, moved, &mut self.own_mesh)?),
            (Some(forest), Some(instancing)) => forest.fit(moved, instancing, self.builder),
            _ => Self::new(&self.gpu, moved, self.builder).map(|bvh| *self = bvh),
        }
    }

    /// The device that holds it.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    #[doc(hidden)]
    pub fn wide_nodes(
        &self,
    ) -> lanepipe_intrinsics::ReadOnly<'_, lanepipe_raytrace_kernels::layout::WideNode> {
        self.layout.view().wide
    }

    pub(crate) fn triangle_count(&self) -> usize {
        self.triangle_count
    }

    /// Frees its own copy of the mesh, since `geometry` is the same, on this device.
    pub(crate) fn share(&mut self, geometry: &Geometry) -> Result<()> {
        (self.own_mesh, self.clusterer) = (None, None);
        match (&self.forest, geometry.instancing()) {
            (None, None) => Ok(()),
            // The kernels for a scene's kind go with the tree of that kind.
            _ => self.fit(geometry),
        }
    }

    /// The vertices of its own mesh, if it has one, for a kernel to move. Rays see the change after
    /// a refit or a rebuild.
    ///
    /// # Panics
    /// It expands instances, and panics if there is no memory for that.
    pub fn positions_mut(&mut self) -> Global<'_, Vec3> {
        if let Some(forest) = &self.forest {
            let flat =
                forest.geometry.on(&lanepipe_device::Device::Cpu).and_then(|it| it.expanded());
            let flat =
                flat.map_err(of_scenes).and_then(|it| Self::new(&self.gpu, &it, self.builder));
            *self = flat.unwrap_or_else(|error| panic!("{error}"));
        }
        self.own_mesh.as_mut().map_or(Global::empty(), |mesh| mesh.positions.view_mut())
    }

    /// Fits the tree's boxes to the vertices of its own mesh as they are now.
    pub fn refit(&mut self) -> Result<()> {
        if self.forest.is_some() {
            return Ok(());
        }
        self.layout.refit(OwnMesh::view(&self.own_mesh)?)
    }

    /// Builds the tree anew with [`Builder::Gpu`], from the vertices of its own mesh as they are now.
    /// It keeps its working memory for the next call.
    pub fn rebuild(&mut self) -> Result<()> {
        if self.triangle_count < 2 || self.forest.is_some() {
            return self.refit();
        }
        let mesh = OwnMesh::view(&self.own_mesh)?;
        let clusterer = match &mut self.clusterer {
            Some(clusterer) => clusterer,
            none => none.insert(Clusterer::new(&self.gpu, self.triangle_count)?),
        };
        self.layout.collapse(mesh, clusterer.build(mesh)?)
    }
}

impl OwnMesh {
    fn view(own: &Option<Self>) -> Result<Mesh<'_>> {
        let refusal = || Error::Invalid("this BVH has no mesh of its own: use `Bvh::fit`".into());
        let Self { positions, triangles } = own.as_ref().ok_or_else(refusal)?;
        Ok(Mesh { positions: positions.view(), triangles: triangles.view() })
    }
}

/// The mesh of a flat `geometry` for kernels to read: its own arrays, or else a copy in `own`.
fn on_device<'a>(
    gpu: &Gpu,
    geometry: &'a Geometry,
    own: &'a mut Option<OwnMesh>,
) -> Result<Mesh<'a>> {
    if geometry.device().gpu().is_some() {
        *own = None;
        return Ok(Mesh {
            positions: geometry.view().positions,
            triangles: geometry.view().triangles,
        });
    }
    profile::stage("upload");
    let copy = match own {
        Some(copy) => copy,
        None => own.insert(OwnMesh { positions: gpu.alloc(0)?, triangles: gpu.alloc(0)? }),
    };
    let upload = |positions: &[Vec3], triangles: &[[u32; 3]]| {
        Array::from(positions).staged(&mut copy.positions)?;
        Array::from(triangles).staged(&mut copy.triangles).map(drop)
    };
    geometry.with_host_mesh(upload).map_err(of_scenes)??;
    OwnMesh::view(own)
}
