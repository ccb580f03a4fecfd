//! glTF 2.0 and GLB. `gltf-json` has the schema; these modules follow its indices, checking each.

mod accessor;
mod document;
mod draco;
mod hierarchy;
mod materials;
mod meshopt;
mod primitive;
mod rig;
mod skin;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use glam::{DAffine3, DVec3};

use self::document::Document;
use self::hierarchy::{Hierarchy, Placed};
use self::primitive::Primitive;
use super::{Folder, Warnings, no_triangles};
use crate::mesh::{Mesh, check_counts};
use crate::{Result, Scene, twins};

pub(super) fn load(
    bytes: &[u8],
    origin: DVec3,
    folder: &Folder,
    warnings: &mut Warnings,
) -> Result<Scene> {
    let document = Document::parse(bytes, folder)?;
    let hierarchy = Hierarchy::new(&document, origin)?;
    let nodes = hierarchy.default_scene(&document)?;
    let (mut mesh, used_materials) = expand(&document, &hierarchy, &nodes)?;
    mesh.twins = twins::find(&mesh.positions, &mesh.triangles, &[])?;
    let (materials, textures) =
        materials::load(&document, &used_materials, !mesh.colors.is_empty(), warnings)?;
    let scene = Scene::from_mesh(mesh, materials, textures)?
        .with_twins_paired()
        .with_lights(rig::lights(&document, &nodes)?);
    Ok(match rig::first_camera(&document, &nodes, scene.bounds(), warnings) {
        Some(camera) => scene.with_camera(camera),
        None => scene,
    })
}

/// A material of the file, or `None` for the stand-in.
type MaterialIndex = Option<gltf_json::Index<gltf_json::Material>>;

/// Copies each node's mesh into world space. Also gives the materials that the result's ids refer to.
fn expand(
    document: &Document,
    hierarchy: &Hierarchy,
    nodes: &[Placed],
) -> Result<(Mesh, Vec<MaterialIndex>)> {
    // A mesh is decoded once for each set of morph weights. All copies are counted before any is made.
    let mut decoded: BTreeMap<(usize, Option<&[u32]>), Vec<Primitive>> = BTreeMap::new();
    let mut draws = Vec::new();
    let (mut vertices, mut triangles) = (0_u64, 0_u64);
    for placed in nodes {
        let Some(index) = placed.node.mesh else { continue };
        let mesh = document.get(index, "mesh")?;
        let weights =
            placed.node.weights.as_deref().or(mesh.weights.as_deref()).unwrap_or_default();
        let key = (index.value(), placed.node.weights.as_deref().map(bytemuck::cast_slice));
        if let Entry::Vacant(entry) = decoded.entry(key) {
            let primitives = mesh
                .primitives
                .iter()
                .filter_map(|primitive| Primitive::read(document, primitive, weights).transpose());
            let primitives = primitives
                .collect::<Result<_>>()
                .map_err(|cause| cause.at(format_args!("mesh {index}")))?;
            entry.insert(primitives);
        }
        let instances = placed.instances(document)?;
        for Primitive { mesh, .. } in &decoded[&key] {
            vertices = vertices.saturating_add(
                (mesh.positions.len() as u64).saturating_mul(instances.count() as u64),
            );
            triangles = triangles.saturating_add(
                (mesh.triangles.len() as u64).saturating_mul(instances.count() as u64),
            );
        }
        draws.push((placed, key, instances));
    }
    check_counts(vertices, triangles)?;
    if triangles == 0 {
        return Err(no_triangles(!draws.is_empty()));
    }

    let mut world = Mesh::default();
    let parts = decoded.values().flatten().map(|primitive| &primitive.mesh);
    world
        .make_room(vertices as usize, triangles as usize, parts)
        .map_err(|cause| cause.at(format_args!("the instances expand to {triangles} triangles")))?;
    let (mut used, mut ids, mut skins) = (Vec::new(), BTreeMap::new(), BTreeMap::new());
    for (placed, key, instances) in draws.iter().filter(|(_, key, _)| !decoded[key].is_empty()) {
        if let Some(skin) = placed.node.skin
            && let Entry::Vacant(entry) = skins.entry(skin.value())
        {
            entry.insert(skin::joint_transforms(document, hierarchy, skin)?);
        }
        let joints = placed.node.skin.map(|skin| &skins[&skin.value()]);
        for instance in 0..instances.count() {
            for primitive in &decoded[key] {
                let id = *ids.entry(primitive.material.map(|index| index.value())).or_insert_with(
                    || {
                        used.push(primitive.material);
                        used.len() as u32 - 1
                    },
                );
                match joints.filter(|_| !primitive.influences.is_empty()) {
                    // The joints alone place a skinned mesh.
                    Some(joints) => world.append(
                        &skin::pose(primitive, joints, hierarchy.origin)?,
                        &DAffine3::IDENTITY,
                        id,
                    ),
                    None => world.append(
                        &primitive.mesh,
                        &(placed.to_world * instances.transform(instance)),
                        id,
                    ),
                }
            }
        }
    }
    Ok((world, used))
}
