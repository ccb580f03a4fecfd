//! Where each node, and each of its instances, lies in the world.

use std::collections::BTreeMap;

use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4};
use gltf_json::{Index, Node};
use serde::Deserialize;

use super::accessor::Accessor;
use super::document::{Document, extension};
use crate::Result;
use crate::error::{ensure, invalid};

/// The world transform of every node, in a file whose nodes have been checked to form trees.
pub(super) struct Hierarchy {
    to_world: Vec<DAffine3>,
    roots: Vec<Index<Node>>,
    /// What has been subtracted from every translation.
    pub origin: DVec3,
}

pub(super) struct Placed<'a> {
    pub node: &'a Node,
    pub to_world: DAffine3,
}

impl Hierarchy {
    pub fn new(document: &Document, origin: DVec3) -> Result<Self> {
        let nodes = &document.root.nodes;
        let mut has_parent = vec![false; nodes.len()];
        for &child in nodes.iter().flat_map(children) {
            document.get(child, "node")?;
            let again = std::mem::replace(&mut has_parent[child.value()], true);
            ensure!(!again, "the node hierarchy is cyclic or shared: node {child} has two parents");
        }
        let roots: Vec<_> = (0..nodes.len())
            .filter(|&node| !has_parent[node])
            .map(|node| Index::new(node as u32))
            .collect();

        let mut to_world = vec![None; nodes.len()];
        let world = DAffine3::from_translation(DVec3::ZERO - origin);
        let mut pending: Vec<_> = roots.iter().map(|&root| (root, world)).collect();
        while let Some((index, parent)) = pending.pop() {
            let node = &nodes[index.value()];
            let transform =
                parent * document.transforms[index.value()].to_affine(origin != DVec3::ZERO);
            to_world[index.value()] = Some(transform);
            pending.extend(children(node).iter().map(|&child| (child, transform)));
        }
        let reached = |(node, transform): (usize, Option<_>)| {
            transform
                .ok_or_else(|| invalid!("the node hierarchy is cyclic: node {node} has no root"))
        };
        Ok(Self {
            to_world: to_world.into_iter().enumerate().map(reached).collect::<Result<_>>()?,
            roots,
            origin,
        })
    }

    pub fn to_world(&self, node: Index<Node>) -> Result<DAffine3> {
        self.to_world
            .get(node.value())
            .copied()
            .ok_or_else(|| invalid!("index out of range: there is no node {node}"))
    }

    /// The nodes of the default scene, else of the first, else all: depth first, in file order.
    pub fn default_scene<'a>(&self, document: &'a Document) -> Result<Vec<Placed<'a>>> {
        let scene = document
            .root
            .scene
            .map(|scene| document.get(scene, "scene"))
            .transpose()?
            .or(document.root.scenes.first());
        let mut pending: Vec<_> =
            scene.map_or(&self.roots, |scene| &scene.nodes).iter().rev().copied().collect();
        let mut seen = vec![false; self.to_world.len()];
        let mut placed = Vec::new();
        while let Some(index) = pending.pop() {
            let node = document.get(index, "node")?;
            if !std::mem::replace(&mut seen[index.value()], true) {
                placed.push(Placed { node, to_world: self.to_world[index.value()] });
                pending.extend(children(node).iter().rev());
            }
        }
        Ok(placed)
    }
}

fn children(node: &Node) -> &[Index<Node>] {
    node.children.as_deref().unwrap_or_default()
}

/// A node's transform with all the file's digits, which `gltf-json` rounds to `f32`.
#[derive(Default, Deserialize)]
pub(super) struct NodeTransform {
    matrix: Option<[f64; 16]>,
    translation: Option<[f64; 3]>,
    rotation: Option<[f64; 4]>,
    scale: Option<[f64; 3]>,
}

impl NodeTransform {
    /// Near the origin, the numbers are taken as the `f32` that exporters print.
    fn to_affine(&self, keeps_digits: bool) -> DAffine3 {
        let read = |value: f64| if keeps_digits { value } else { f64::from(value as f32) };
        match self.matrix {
            Some(matrix) => from_columns(matrix.map(read)),
            None => from_parts(
                self.translation.map(|translation| translation.map(read)),
                self.rotation.map(|rotation| rotation.map(read)),
                self.scale.map(|scale| scale.map(read)),
            ),
        }
    }
}

pub(super) fn from_columns(matrix: [f64; 16]) -> DAffine3 {
    DAffine3::from_mat4(DMat4::from_cols_array(&matrix))
}

fn from_parts(
    translation: Option<[f64; 3]>,
    rotation: Option<[f64; 4]>,
    scale: Option<[f64; 3]>,
) -> DAffine3 {
    let rotation = rotation
        .and_then(|rotation| DVec4::from(rotation).try_normalize())
        .map_or(DQuat::IDENTITY, DQuat::from_vec4);
    DAffine3::from_scale_rotation_translation(
        scale.map_or(DVec3::ONE, DVec3::from),
        rotation,
        translation.map_or(DVec3::ZERO, DVec3::from),
    )
}

/// A node's copies under `EXT_mesh_gpu_instancing`. Without it there is one.
pub(super) struct Instances<'a> {
    count: usize,
    translations: Option<Accessor<'a>>,
    rotations: Option<Accessor<'a>>,
    scales: Option<Accessor<'a>>,
}

impl Placed<'_> {
    pub fn instances<'a>(&self, document: &'a Document) -> Result<Instances<'a>> {
        #[derive(Default, Deserialize)]
        struct Instancing {
            attributes: BTreeMap<String, Index<gltf_json::Accessor>>,
        }
        let others = self.node.extensions.as_ref().map(|extensions| &extensions.others);
        let Instancing { attributes } =
            extension(others, "EXT_mesh_gpu_instancing")?.unwrap_or_default();
        let count = attributes
            .values()
            .next()
            .map_or(Ok(1), |&any| Accessor::new(document, any).map(|any| any.count()))?;
        let attribute = |name: &str, width| {
            attributes
                .get(name)
                .map(|&index| Accessor::alongside(document, index)?.covering(count, width, name))
                .transpose()
        };
        Ok(Instances {
            count,
            translations: attribute("TRANSLATION", 3)?,
            rotations: attribute("ROTATION", 4)?,
            scales: attribute("SCALE", 3)?,
        })
    }
}

impl Instances<'_> {
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn transform(&self, instance: usize) -> DAffine3 {
        from_parts(
            self.translations.as_ref().map(|values| values.get(instance)),
            self.rotations.as_ref().map(|values| values.get(instance)),
            self.scales.as_ref().map(|values| values.get(instance)),
        )
    }
}
