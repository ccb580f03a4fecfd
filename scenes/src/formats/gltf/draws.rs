//! What a file's nodes draw: its meshes, decoded once, and where their copies stand.

use std::borrow::Cow;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use glam::{DAffine3, DVec3};
use gltf_json::Node;

use super::document::Document;
use super::hierarchy::Instances;
use super::primitive::Primitive;
use super::{MaterialIndex, skin};
use crate::formats::{Warnings, no_triangles};
use crate::geometry::instances::{Instancing, StoredMesh, span};
use crate::memory::{self, Grow};
use crate::mesh::{Mesh, check_counts};
use crate::{Result, twins};

/// Copies of meshes are expanded if they add no more triangles than this: a pipeline is faster on
/// flat arrays than on instances, and these take little memory.
const MOST_EXPANDED: u64 = 1 << 21;

/// A node that has triangles.
struct Draw {
    node: usize,
    mesh: usize,
    skin: Option<usize>,
    /// The morph weights at rest.
    weights: Vec<f32>,
    /// Where its copies stand in its own space.
    copies: Vec<DAffine3>,
}

pub(super) struct Draws {
    draws: Vec<Draw>,
    /// Each primitive with the id of its material.
    meshes: BTreeMap<usize, Vec<(Primitive, u32)>>,
    skins: BTreeMap<usize, Vec<(usize, DAffine3)>>,
    /// The nodes whose morph weights are animated.
    morphing: BTreeSet<usize>,
    origin: DVec3,
    /// The materials that the ids refer to.
    pub materials: Vec<MaterialIndex>,
}

/// Where each node stands, and the morph weights of those that are not at rest.
pub(super) struct Pose {
    pub to_world: Vec<DAffine3>,
    pub weights: BTreeMap<usize, Vec<f32>>,
}

impl Draws {
    pub fn read(
        document: &Document,
        nodes: &[(usize, &Node)],
        morphing: BTreeSet<usize>,
        origin: DVec3,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let (mut draws, mut users) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for &(number, node) in nodes {
            let Some(index) = node.mesh else { continue };
            let weights =
                node.weights.as_deref().or(document.get(index, "mesh")?.weights.as_deref());
            let (mesh, skin) = (index.value(), node.skin.map(|skin| skin.value()));
            users.entry(mesh).or_default().push((number, weights.unwrap_or_default()));
            let weights = weights.unwrap_or_default().to_vec();
            draws.push((
                Draw { node: number, mesh, skin, weights, copies: Vec::new() },
                node,
                Instances::of(document, node)?,
            ));
        }
        let (meshes, skins) = (BTreeMap::new(), BTreeMap::new());
        let mut all =
            Self { draws: Vec::new(), meshes, skins, morphing, origin, materials: Vec::new() };
        for (mesh, users) in users {
            let primitives = all.read_mesh(document, mesh, &users, warnings);
            all.meshes
                .insert(mesh, primitives.map_err(|cause| cause.at(format_args!("mesh {mesh}")))?);
        }

        // All copies are counted before any is made.
        let [vertices, triangles] =
            all.count(draws.iter().map(|(draw, _, copies)| (draw.mesh, copies.count())));
        check_counts(vertices, triangles)?;
        if triangles == 0 {
            return Err(no_triangles(!draws.is_empty()));
        }
        let mut material_ids = BTreeMap::new();
        for (draw, node, copies) in draws {
            let primitives = all.meshes.entry(draw.mesh).or_default();
            if primitives.is_empty() || copies.count() == 0 {
                continue;
            }
            for (Primitive { material, .. }, id) in primitives {
                *id =
                    *material_ids.entry(material.map(|index| index.value())).or_insert_with(|| {
                        all.materials.push(*material);
                        all.materials.len() as u32 - 1
                    });
            }
            if let Some(skin) = node.skin
                && let Entry::Vacant(entry) = all.skins.entry(skin.value())
            {
                entry.insert(skin::joints(document, skin)?);
            }
            let copies = memory::collect((0..copies.count()).map(|copy| copies.transform(copy)))?;
            all.draws.push(Draw { copies, ..draw });
        }
        Ok(all)
    }

    /// `users` are the nodes that draw it, with their weights.
    fn read_mesh(
        &self,
        document: &Document,
        mesh: usize,
        users: &[(usize, &[f32])],
        warnings: &mut Warnings,
    ) -> Result<Vec<(Primitive, u32)>> {
        let primitives = &document
            .get(gltf_json::Index::<gltf_json::Mesh>::new(mesh as u32), "mesh")?
            .primitives;
        let weighted = users.iter().flat_map(|(_, weights)| weights.iter().enumerate());
        let weighted: BTreeSet<_> =
            weighted.filter(|(_, weight)| **weight != 0.0).map(|(target, _)| target).collect();
        let read = |all_targets: bool| -> Result<Vec<_>> {
            let read = |it| {
                Primitive::read(document, it, |target| all_targets || weighted.contains(&target))
            };
            primitives.iter().filter_map(|it| read(it).transpose()).map(|it| Ok((it?, 0))).collect()
        };
        let morphs = users.iter().any(|(node, _)| self.morphing.contains(node));
        match read(morphs) {
            Err(cause) if morphs => {
                let primitives = read(false)?;
                warnings
                    .leave_out(format_args!("the morphing of mesh {mesh}"), cause)
                    .map(|()| primitives)
            }
            primitives => primitives,
        }
    }

    /// The vertices and the triangles in so many copies of each mesh.
    fn count(&self, copies: impl Iterator<Item = (usize, usize)>) -> [u64; 2] {
        let mut totals = [0_u64; 2];
        for (mesh, copies) in copies {
            for (Primitive { mesh, .. }, _) in &self.meshes[&mesh] {
                for (total, len) in
                    totals.iter_mut().zip([mesh.positions.len(), mesh.triangles.len()])
                {
                    *total = total.saturating_add((len as u64).saturating_mul(copies as u64));
                }
            }
        }
        totals
    }

    /// The id of each copy's first triangle.
    pub fn first_ids(&self) -> Result<Vec<u32>> {
        let (mut firsts, mut next) = (Vec::new(), 0);
        for draw in &self.draws {
            let ([_, each], copies) =
                (self.count([(draw.mesh, 1)].into_iter()), draw.copies.len() as u32);
            firsts.try_extend((0..copies).map(|copy| next + copy * each as u32))?;
            next += copies * each as u32;
        }
        Ok(firsts)
    }

    /// Whether no vertex moves within its mesh, so that a pose changes only the transforms.
    pub fn is_rigid(&self) -> bool {
        self.skins.is_empty() && self.morphing.is_empty()
    }

    /// Whether the copies add so many triangles that they stay instances.
    pub fn has_many_copies(&self) -> bool {
        let [_, all] = self.count(self.draws.iter().map(|draw| (draw.mesh, draw.copies.len())));
        let [_, stored] = self.count(self.distinct().0.into_iter().map(|draw| (draw.mesh, 1)));
        all - stored > MOST_EXPANDED
    }

    /// The first of the draws that have each shape, and for each draw the place of its own among them.
    fn distinct(&self) -> (Vec<&Draw>, Vec<u32>) {
        let (mut firsts, mut known) = (Vec::new(), BTreeMap::new());
        let places = self.draws.iter().map(|draw| {
            let deforms = draw.skin.is_some() || self.morphing.contains(&draw.node);
            let key = (
                draw.mesh,
                deforms.then_some(draw.node),
                bytemuck::cast_slice::<_, u32>(&draw.weights),
            );
            *known.entry(key).or_insert_with(|| {
                firsts.push(draw);
                firsts.len() as u32 - 1
            })
        });
        let places = places.collect();
        (firsts, places)
    }

    /// Every copy, in world space.
    pub fn expand(&self, pose: &Pose) -> Result<Mesh> {
        let mut world =
            self.room_for(self.draws.iter().map(|draw| (draw.mesh, draw.copies.len())))?;
        let joints = self.joints(pose);
        for draw in &self.draws {
            let placements = draw.copies.iter().map(|copy| Some(pose.to_world[draw.node] * copy));
            self.append(&mut world, draw, pose, &joints, placements)?;
        }
        Ok(world)
    }

    /// Each shape once, and the instances of those. Only twins within a mesh are found.
    pub fn store(&self, pose: &Pose) -> Result<(Mesh, Instancing)> {
        let ((firsts, places), joints) = (self.distinct(), self.joints(pose));
        let mut stored = self.room_for(firsts.iter().map(|draw| (draw.mesh, 1)))?;
        let (mut meshes, mut mesh_ids) = (Vec::new(), Vec::new());
        for draw in firsts {
            let (vertex, triangle) = (stored.positions.len() as u32, stored.triangles.len() as u32);
            let placement = draw.skin.map(|_| pose.to_world[draw.node]);
            self.append(&mut stored, draw, pose, &joints, [placement].into_iter())?;
            let (vertices, triangles) =
                (vertex..stored.positions.len() as u32, triangle..stored.triangles.len() as u32);
            let twins = twins::find(&stored.positions, &stored.triangles[span(&triangles)], &[])?;
            stored.twins.extend(twins.iter().map(|twin| twin + triangle));
            meshes.push(StoredMesh::new(
                &stored.positions,
                &stored.triangles,
                triangles,
                vertices,
            )?);
        }
        for (draw, place) in self.draws.iter().zip(places) {
            mesh_ids.try_resize(mesh_ids.len() + draw.copies.len(), place)?;
        }
        Ok((
            stored,
            Instancing::new(meshes.into(), mesh_ids.into(), self.transforms(pose)?.into_iter())?,
        ))
    }

    /// The transform of each instance. A skinned mesh is stored in world space.
    pub fn transforms(&self, pose: &Pose) -> Result<Vec<DAffine3>> {
        let mut all = Vec::new();
        for draw in &self.draws {
            let place = |copy| {
                if draw.skin.is_some() {
                    DAffine3::IDENTITY
                } else {
                    pose.to_world[draw.node] * copy
                }
            };
            all.try_extend(draw.copies.iter().map(place))?;
        }
        Ok(all)
    }

    fn room_for(&self, copies: impl Iterator<Item = (usize, usize)>) -> Result<Mesh> {
        let ([vertices, triangles], mut mesh) = (self.count(copies), Mesh::default());
        let parts = self.meshes.values().flatten().map(|(primitive, _)| &primitive.mesh);
        mesh.make_room(vertices as usize, triangles as usize, parts).map_err(|cause| {
            cause.at(format_args!("the instances expand to {triangles} triangles"))
        })?;
        Ok(mesh)
    }

    /// For each joint of each skin, the transform from a mesh's space to the world.
    fn joints(&self, pose: &Pose) -> BTreeMap<usize, Vec<DAffine3>> {
        let place = |&(node, inverse_bind): &(usize, DAffine3)| pose.to_world[node] * inverse_bind;
        self.skins
            .iter()
            .map(|(&skin, joints)| (skin, joints.iter().map(place).collect()))
            .collect()
    }

    fn append(
        &self,
        all: &mut Mesh,
        draw: &Draw,
        pose: &Pose,
        joints: &BTreeMap<usize, Vec<DAffine3>>,
        placements: impl Iterator<Item = Option<DAffine3>>,
    ) -> Result<()> {
        let (weights, mut parts) =
            (pose.weights.get(&draw.node).unwrap_or(&draw.weights), Vec::new());
        for (primitive, material) in &self.meshes[&draw.mesh] {
            let (mut mesh, skin) = (
                primitive.morphed(weights),
                draw.skin.filter(|_| !primitive.influences.is_empty()),
            );
            if let Some(skin) = skin {
                mesh = Cow::Owned(skin::pose(
                    primitive,
                    mesh.into_owned(),
                    &joints[&skin],
                    self.origin,
                )?);
            }
            parts.push((mesh, skin.is_some(), *material));
        }
        for placement in placements {
            for (mesh, is_skinned, material) in &parts {
                // The joints alone place a skinned mesh.
                let placement = if *is_skinned { Some(DAffine3::IDENTITY) } else { placement };
                all.append(mesh, placement.as_ref(), *material);
            }
        }
        Ok(())
    }
}
