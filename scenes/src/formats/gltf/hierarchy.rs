//! Where each node, and each of its instances, lies in the world.

use std::collections::BTreeMap;

use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4};
use gltf_json::{Index, Node};
use serde::Deserialize;

use super::accessor::Accessor;
use super::document::{Document, extension};
use crate::Result;
use crate::animation::Property;
use crate::error::{ensure, invalid};

/// A file's nodes, which have been checked to form trees.
pub(super) struct Hierarchy {
    /// Each node with its parent, which comes before it.
    order: Vec<(usize, Option<usize>)>,
    /// Each node's transform, as the file has it.
    pub rest: Vec<NodeTransform>,
    roots: Vec<Index<Node>>,
    /// What is subtracted from every translation.
    pub origin: DVec3,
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

        let mut order: Vec<_> = roots.iter().map(|root| (root.value(), None)).collect();
        let (mut is_reached, mut next) = (vec![false; nodes.len()], 0);
        while let Some(&(node, _)) = order.get(next) {
            order.extend(children(&nodes[node]).iter().map(|child| (child.value(), Some(node))));
            (is_reached[node], next) = (true, next + 1);
        }
        if let Some(node) = is_reached.iter().position(|is_reached| !is_reached) {
            return Err(invalid!("the node hierarchy is cyclic: node {node} has no root"));
        }
        let rest = document
            .transforms
            .iter()
            .map(|it| if origin == DVec3::ZERO { it.rounded() } else { *it })
            .collect();
        Ok(Self { order, rest, roots, origin })
    }

    /// Each node's world transform, given its own.
    pub fn to_world(&self, own: &[NodeTransform]) -> Vec<DAffine3> {
        let mut to_world = vec![DAffine3::IDENTITY; own.len()];
        let world = DAffine3::from_translation(DVec3::ZERO - self.origin);
        for &(node, parent) in &self.order {
            to_world[node] =
                parent.map_or(world, |parent| to_world[parent]) * own[node].to_affine();
        }
        to_world
    }

    /// The nodes of the default scene, else of the first, else all: depth first, in file order.
    pub fn default_scene<'a>(&self, document: &'a Document) -> Result<Vec<(usize, &'a Node)>> {
        let scene = document
            .root
            .scene
            .map(|scene| document.get(scene, "scene"))
            .transpose()?
            .or(document.root.scenes.first());
        let mut pending: Vec<_> =
            scene.map_or(&self.roots, |scene| &scene.nodes).iter().rev().copied().collect();
        let mut seen = vec![false; self.rest.len()];
        let mut placed = Vec::new();
        while let Some(index) = pending.pop() {
            let node = document.get(index, "node")?;
            if !std::mem::replace(&mut seen[index.value()], true) {
                placed.push((index.value(), node));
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
#[derive(Clone, Copy, Default, Deserialize)]
pub(super) struct NodeTransform {
    matrix: Option<[f64; 16]>,
    translation: Option<[f64; 3]>,
    rotation: Option<[f64; 4]>,
    scale: Option<[f64; 3]>,
}

impl NodeTransform {
    /// Near the origin, the numbers are taken as the `f32` that exporters print.
    fn rounded(&self) -> Self {
        let round = |value: f64| f64::from(value as f32);
        Self {
            matrix: self.matrix.map(|values| values.map(round)),
            translation: self.translation.map(|values| values.map(round)),
            rotation: self.rotation.map(|values| values.map(round)),
            scale: self.scale.map(|values| values.map(round)),
        }
    }

    /// Sets the part that an animation moves.
    pub fn set(&mut self, property: Property, value: &[f64]) {
        // The standard lets only parts be animated, but some exporters write a matrix all the same.
        if let Some(matrix) = self.matrix.take() {
            let (scale, rotation, translation) =
                from_columns(matrix).to_scale_rotation_translation();
            (self.scale, self.rotation) = (Some(scale.into()), Some(rotation.into()));
            self.translation = Some(translation.into());
        }
        match property {
            Property::Translation => self.translation = value.try_into().ok(),
            Property::Rotation => self.rotation = value.try_into().ok(),
            Property::Scale => self.scale = value.try_into().ok(),
            Property::Weights => {}
        }
    }

    fn to_affine(self) -> DAffine3 {
        self.matrix
            .map_or_else(|| from_parts(self.translation, self.rotation, self.scale), from_columns)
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

impl<'a> Instances<'a> {
    pub fn of(document: &'a Document, node: &Node) -> Result<Self> {
        #[derive(Default, Deserialize)]
        struct Instancing {
            attributes: BTreeMap<String, Index<gltf_json::Accessor>>,
        }
        let others = node.extensions.as_ref().map(|extensions| &extensions.others);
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
