//! The two-level tree of a scene with instances. The host builds it, and a GPU reads it.

use std::sync::Arc;

use lanepipe_device::{Buffer, Gpu, Result, profile};
use lanepipe_raytrace_kernels::build::tree::LEAF;
use lanepipe_raytrace_kernels::layout::BinaryNode;
use lanepipe_raytrace_kernels::placement::Placement;
use lanepipe_raytrace_kernels::traverse::two_level;
use lanepipe_scenes::{Geometry, Instancing};

use crate::build::instances::{for_each_mesh, have_same_meshes, top_level};
use crate::build::{Leaves, Tree};
use crate::{Builder, of_scenes};

#[derive(Debug)]
pub(super) struct Forest {
    /// Rays read its triangles where they are.
    pub geometry: Geometry<'static>,
    instancing: Arc<Instancing>,
    /// Room for the instances' tree, and then each mesh's.
    nodes: Buffer<BinaryNode>,
    roots: Vec<u32>,
    placements: Buffer<Placement>,
    max_coordinate: f32,
}

impl Forest {
    pub fn new(
        gpu: &Gpu,
        geometry: &Geometry,
        instancing: &Arc<Instancing>,
        builder: Builder,
    ) -> Result<Self> {
        let mut nodes = vec![bytemuck::Zeroable::zeroed(); instancing.spans.len()];
        let roots = for_each_mesh(geometry, instancing, |mesh| {
            let root = nodes.len() as u32;
            nodes.extend(binary_nodes(&Tree::build(mesh, builder, Leaves::Single)?, root));
            Ok(root)
        })?;
        profile::stage("upload");
        let (nodes, placements) = (gpu.upload(&nodes)?, gpu.alloc(instancing.spans.len())?);
        let (geometry, instancing) = (held(gpu, geometry)?, instancing.clone());
        let mut forest =
            Self { geometry, instancing, nodes, roots, placements, max_coordinate: 0.0 };
        forest.build_top_level().map(|()| forest)
    }

    /// If only the transforms have changed, it builds only the instances' tree.
    pub fn fit(
        &mut self,
        moved: &Geometry,
        instancing: &Arc<Instancing>,
        builder: Builder,
    ) -> Result<()> {
        let gpu = self.nodes.gpu().clone();
        if !have_same_meshes(&self.instancing, instancing) {
            return Self::new(&gpu, moved, instancing, builder).map(|forest| *self = forest);
        }
        self.geometry = held(&gpu, moved)?;
        let old = std::mem::replace(&mut self.instancing, instancing.clone());
        if Arc::ptr_eq(&old, instancing) { Ok(()) } else { self.build_top_level() }
    }

    fn build_top_level(&mut self) -> Result<()> {
        let (tree, placements) = top_level(&self.instancing, |mesh| self.roots[mesh as usize])?;
        self.max_coordinate = tree.bounds.max_coordinate().max_element();
        profile::stage("upload");
        self.nodes.write(&binary_nodes(&tree, 0).collect::<Vec<_>>())?;
        self.placements.write(&placements)
    }

    pub fn view(&self) -> two_level::Forest<'_> {
        let (nodes, placements) = (self.nodes.view(), self.placements.view());
        two_level::Forest {
            nodes,
            placements,
            mesh: self.geometry.view().mesh(),
            max_coordinate: self.max_coordinate,
        }
    }
}

fn held(gpu: &Gpu, geometry: &Geometry) -> Result<Geometry<'static>> {
    geometry.on(&gpu.clone().into()).and_then(Geometry::into_owned).map_err(of_scenes)
}

/// The nodes of a tree whose root is to be stored at `root`.
fn binary_nodes(tree: &Tree, root: u32) -> impl Iterator<Item = BinaryNode> {
    let link = move |link: u32| if link & LEAF == 0 { root + link } else { link };
    tree.inner_nodes()
        .iter()
        .map(move |inner| BinaryNode::new(inner.boxes, [0; 2], inner.links.map(link)))
}
