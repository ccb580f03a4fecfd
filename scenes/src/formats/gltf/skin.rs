//! Skinned meshes, in the pose that their joints have in the file.

use glam::{DAffine3, DMat3, DVec3, Vec3};
use gltf_json::{Index, Skin};

use super::accessor::Accessor;
use super::document::Document;
use super::hierarchy::{Hierarchy, from_columns};
use super::primitive::Primitive;
use crate::Result;
use crate::error::invalid;
use crate::mesh::{Mesh, normal_matrix};

/// For each joint, the transform from the mesh's space to the world.
pub(super) fn joint_transforms(
    document: &Document,
    hierarchy: &Hierarchy,
    skin: Index<Skin>,
) -> Result<Vec<DAffine3>> {
    let Skin { joints, inverse_bind_matrices, .. } = document.get(skin, "skin")?;
    let inverse_binds = inverse_bind_matrices
        .map(|index| {
            Accessor::alongside(document, index)?.covering(joints.len(), 16, "inverseBindMatrices")
        })
        .transpose()?;
    let transform = |(joint, &node)| {
        let inverse_bind = inverse_binds
            .as_ref()
            .map_or(DAffine3::IDENTITY, |matrices| from_columns(matrices.get(joint)));
        Ok(hierarchy.to_world(node)? * inverse_bind)
    };
    joints.iter().enumerate().map(transform).collect()
}

/// The primitive in world space, by linear blend skinning.
pub(super) fn pose(primitive: &Primitive, joints: &[DAffine3], origin: DVec3) -> Result<Mesh> {
    let mut mesh = primitive.mesh.clone();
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
        let turn =
            |by: DMat3, direction: Vec3| (by * direction.as_dvec3()).normalize_or_zero().as_vec3();
        if let Some(normal) = mesh.normals.get_mut(vertex) {
            *normal = turn(normal_matrix(linear), *normal);
        }
        if let Some([x, y, z, _]) = mesh.tangents.get_mut(vertex) {
            [*x, *y, *z] = turn(linear, Vec3::new(*x, *y, *z)).to_array();
        }
    }
    Ok(mesh)
}
