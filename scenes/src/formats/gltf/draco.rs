//! Primitives compressed by `KHR_draco_mesh_compression`.

use std::collections::BTreeMap;

use draco_core::{DecodeLimits, DecoderBuffer, MeshDecoder};
use gltf_json::mesh::{Primitive, Semantic};
use gltf_json::{Index, buffer};
use serde::Deserialize;

use super::accessor::Accessor;
use super::document::{Document, extension};
use crate::error::invalid;
use crate::{Error, Result};

/// Draco can pack a regular grid almost to nothing, but real meshes take more than a bit for a face.
const MAX_FACES_PER_BYTE: u64 = 1024;
/// Room for every attribute that glTF defines, on vertices that no two faces share.
const MAX_BYTES_PER_FACE: u64 = 3 * 256;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Compression {
    buffer_view: Index<buffer::View>,
    attributes: BTreeMap<String, u32>,
}

pub(super) struct Draco {
    mesh: draco_core::Mesh,
    attributes: BTreeMap<String, u32>,
}

impl Draco {
    /// Decodes the primitive, if it is compressed.
    pub fn of(document: &Document, primitive: &Primitive) -> Result<Option<Self>> {
        let others = primitive.extensions.as_ref().map(|extensions| &extensions.others);
        let Some(Compression { buffer_view, attributes }) =
            extension(others, "KHR_draco_mesh_compression")?
        else {
            return Ok(None);
        };
        let bytes = document.view(buffer_view)?;
        let faces = MAX_FACES_PER_BYTE * bytes.len() as u64;
        let limits = DecodeLimits::default()
            .with_max_faces(faces)
            .with_max_points(3 * faces)
            .with_max_decoded_bytes(MAX_BYTES_PER_FACE * faces);
        let mut mesh = draco_core::Mesh::new();
        MeshDecoder::new()
            .decode(&mut DecoderBuffer::new(bytes).with_limits(limits), &mut mesh)
            .map_err(|cause| Error::invalid(cause).at("bad Draco data"))?;
        Ok(Some(Self { mesh, attributes }))
    }

    pub fn triangles(&self) -> Vec<[u32; 3]> {
        self.mesh.faces().iter().map(|face| face.map(|point| point.0)).collect()
    }

    /// The attribute's values, if it is among the compressed ones. `declared` says how to interpret them.
    pub fn attribute(
        &self,
        semantic: &Semantic,
        declared: &gltf_json::Accessor,
    ) -> Result<Option<Accessor<'static>>> {
        let Some(&id) = self.attributes.get(&semantic.to_string()) else { return Ok(None) };
        let attribute =
            self.mesh.attribute_by_unique_id(id).filter(|attribute| attribute.size() > 0);
        let attribute =
            attribute.ok_or_else(|| invalid!("bad Draco data: it has no attribute {id}"))?;
        let is_float = attribute.data_type() == draco_core::DataType::Float32;
        Accessor::decoded(declared, is_float, |width| {
            attribute.read_f32s(self.mesh.num_points(), width)
        })
        .map(Some)
    }
}
