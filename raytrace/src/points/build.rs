//! Collapses SAH trees to four children a node. The result depends on the geometry alone.

use bytemuck::Zeroable;
use glam::Vec3;
use lanepipe_device::Result;
use lanepipe_raytrace_kernels::bounds::Aabb;
use lanepipe_raytrace_kernels::build::Mesh;
use lanepipe_raytrace_kernels::build::tree::LEAF;
use lanepipe_raytrace_kernels::points::tree::{Clusters, Instance, LANES, NONE, Node, Pack, Root};
use lanepipe_scenes::{Geometry, Instancing};

use super::cluster::{Cluster, stretch};
use crate::build::instances::{for_each_mesh, top_level};
use crate::build::{Leaves, Tree, mesh_of};
use crate::{Builder, of_scenes};

#[derive(Debug, Default)]
pub(super) struct Arrays {
    pub nodes: Vec<Node>,
    pub clusters: Vec<Clusters>,
    pub packs: Vec<Pack>,
    pub instances: Vec<Instance>,
}

/// A finished subtree.
#[derive(Clone, Copy)]
struct Child {
    link: u32,
    bounds: Aabb,
    cluster: Cluster,
}

pub(super) fn build(geometry: &Geometry) -> Result<(Arrays, Root)> {
    let mut arrays = Arrays::default();
    let top = match geometry.instancing() {
        Some(instancing) => arrays.add_instances(geometry, instancing)?,
        None => geometry
            .with_host_mesh(|positions, triangles| arrays.add_mesh(&mesh_of(positions, triangles)))
            .map_err(of_scenes)??,
    };
    let (link, bounds) =
        top.map_or((NONE, Aabb::of_point(Vec3::ZERO)), |top| (top.link, top.bounds));
    let size = (bounds.high - bounds.low).max_element().max(f32::MIN_POSITIVE);
    let exponent_alone = f32::from_bits(size.to_bits() & f32::INFINITY.to_bits());
    Ok((arrays, Root { link, centre: bounds.centre(), scale: 1.0 / exponent_alone }))
}

impl Arrays {
    fn add_instances(
        &mut self,
        geometry: &Geometry,
        instancing: &Instancing,
    ) -> Result<Option<Child>> {
        let meshes = for_each_mesh(geometry, instancing, |mesh| self.add_mesh(mesh))?;
        let (top, placements) =
            top_level(instancing, |mesh| meshes[mesh as usize].map_or(NONE, |it| it.link))?;
        let parts = placements.into_iter().zip(&*instancing.transforms).zip(&*instancing.spans);
        self.instances.extend(parts.map(|((placement, &transform), &span)| Instance {
            transform,
            placement,
            span,
            stretch: stretch(transform.0.matrix3),
            padding: [0; 3],
        }));
        Ok(self.add_node(&top, 0, &|arrays, instance, bounds| {
            let mesh = meshes[instancing.mesh_ids[instance as usize] as usize]?;
            let placed = mesh.cluster.placed(&arrays.instances[instance as usize]);
            Some(Child {
                link: instance | LEAF,
                bounds,
                cluster: Cluster::of_parts(&[placed], bounds, None),
            })
        }))
    }

    fn add_mesh(&mut self, mesh: &Mesh) -> Result<Option<Child>> {
        if mesh.triangles.is_empty() {
            return Ok(None);
        }
        // An SBVH would count a split triangle twice.
        let tree = Tree::build(mesh, Builder::Sah, Leaves::Packs)?;
        Ok(self.add_node(&tree, 0, &|arrays, leaf, bounds| {
            arrays.add_pack(mesh, tree.packs()[leaf as usize], bounds)
        }))
    }

    fn add_pack(&mut self, mesh: &Mesh, ids: [u32; LANES], bounds: Aabb) -> Option<Child> {
        let (mut pack, mut all) =
            (Pack { ids: [NONE; LANES], ..Pack::zeroed() }, Vec::with_capacity(LANES));
        for (id, corners) in
            ids.into_iter().filter(|&id| id != NONE).filter_map(|id| Some((id, mesh.corners(id)?)))
        {
            pack.set(all.len(), id, corners);
            all.push(corners);
        }
        let parts = Vec::from_iter(all.iter().copied().map(Cluster::of_triangle));
        let cluster = Cluster::of_parts(&parts, bounds, Some(all.as_flattened()));
        self.packs.push(pack);
        Some(Child { link: (self.packs.len() as u32 - 1) | LEAF, bounds, cluster })
    }

    /// The node of an inner node's grandchildren. There is none if it holds nothing that can be hit.
    fn add_node(
        &mut self,
        tree: &Tree,
        inner: u32,
        add_leaf: &impl Fn(&mut Self, u32, Aabb) -> Option<Child>,
    ) -> Option<Child> {
        let open = |inner: u32| {
            let inner = &tree.inner_nodes()[inner as usize];
            [0, 1].map(|side| {
                Some((inner.links[side], inner.boxes[side])).filter(|(_, it)| it.low.x <= it.high.x)
            })
        };
        let children = open(inner).into_iter().flatten();
        let below = children.flat_map(|child| {
            if child.0 & LEAF == 0 { open(child.0) } else { [Some(child), None] }
        });

        let mut node = Node { links: [NONE; LANES], ..Node::zeroed() };
        let (mut clusters, mut parts, mut all) =
            (Clusters::zeroed(), Vec::with_capacity(LANES), Aabb::EMPTY);
        for (link, bounds) in below.flatten() {
            let child = match link & LEAF {
                0 => self.add_node(tree, link, add_leaf),
                _ => add_leaf(self, link & !LEAF, bounds),
            };
            let (Some(Child { link, bounds, cluster }), lane) = (child, parts.len()) else {
                continue;
            };
            node.low.set(lane, bounds.low);
            node.high.set(lane, bounds.high);
            (node.links[lane], all) = (link, all.union(bounds));
            cluster.store(&mut clusters, lane);
            parts.push(cluster);
        }
        (!parts.is_empty()).then(|| {
            self.nodes.push(node);
            self.clusters.push(Clusters { links: node.links, ..clusters });
            Child {
                link: self.nodes.len() as u32 - 1,
                bounds: all,
                cluster: Cluster::of_parts(&parts, all, None),
            }
        })
    }
}
