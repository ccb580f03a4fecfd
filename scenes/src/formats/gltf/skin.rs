//! Skinned meshes.

use glam::{DAffine3, DMat3, DVec3, Vec3};
use gltf_json::{Index, Skin};
use lanepipe_shading::tables::Transform;

use super::accessor::Accessor;
use super::document::Document;
use super::hierarchy::from_columns;
use super::primitive::Primitive;
use crate::Result;
use crate::error::invalid;
use crate::mesh::Mesh;

/// For each joint, its node and the transform from the mesh's space to that node's.
pub(super) fn joints(document: &Document, skin: Index<Skin>) -> Result<Vec<(usize, DAffine3)>> {
    let Skin { joints, inverse_bind_matrices, .. } = document.get(skin, "skin")?;
    let inverse_binds = inverse_bind_matrices
        .map(|index| {
            Accessor::alongside(document, index)?.covering(joints.len(), 16, "inverseBindMatrices")
        })
        .transpose()?;
    let transform = |(joint, &node): (usize, &Index<gltf_json::Node>)| {
        let inverse_bind = inverse_binds
            .as_ref()
            .map_or(DAffine3::IDENTITY, |matrices| from_columns(matrices.get(joint)));
        document.get(node, "node").map(|_| (node.value(), inverse_bind))
    };
    joints.iter().enumerate().map(transform).collect()
}

/// A primitive's `mesh` in world space, by linear blend skinning.
pub(super) fn pose(
    primitive: &Primitive,
    mut mesh: Mesh,
    joints: &[DAffine3],
    origin: DVec3,
) -> Result<Mesh> {
    for (vertex, position) in mesh.positions.iter_mut().enumerate() {
        let (mut linear, mut shift, mut total) = (DMat3::ZERO, DVec3::ZERO, 0.0);
        let influences = primitive
            .influences
            .iter()
            .flat_map(|set| set[vertex].0.into_iter().zip(set[vertex].1.map(f64::from)));
        for (joint, weight) in influences.filter(|&(_, weight)| weight > 0.0) {
            let joint = joints
                .get(joint as usize)
                .ok_or_else(|| invalid!("index out of range: a skin has no joint {joint}"))?;
            linear += joint.matrix3 * weight;
            shift += joint.translation * weight;
            total += weight;
        }
        if total == 0.0 {
            *position = (position.as_dvec3() - origin).as_vec3();
            continue;
        }
        // Quantized weights do not quite add up to 1.
        *position = ((linear * position.as_dvec3() + shift) / total).as_vec3();
        let turn = Transform(DAffine3::from_mat3(linear));
        if let Some(normal) = mesh.normals.get_mut(vertex) {
            *normal = turn.normal(*normal);
        }
        if let Some([x, y, z, _]) = mesh.tangents.get_mut(vertex) {
            [*x, *y, *z] = turn.tangent(Vec3::new(*x, *y, *z)).to_array();
        }
    }
    Ok(mesh)
}
