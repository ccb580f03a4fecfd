//! Buffer views compressed by `EXT_meshopt_compression` or `KHR_meshopt_compression`.

use gltf_json::{Index, buffer};
use meshoptimizer_rs::{Limits, Workspace, codec};
use serde::Deserialize;

use super::document::{Document, extension};
use crate::error::ensure;
use crate::{Error, Result};

/// The vertex codec spends at least two bits on each byte of a block of 256 vertices.
const MAX_EXPANSION: u64 = 1024;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Compression {
    buffer: Index<buffer::Buffer>,
    #[serde(default)]
    byte_offset: u64,
    byte_length: u64,
    byte_stride: u32,
    count: u32,
    mode: Mode,
    #[serde(default)]
    filter: Filter,
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Mode {
    Attributes,
    Triangles,
    Indices,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Filter {
    #[default]
    None,
    Octahedral,
    Quaternion,
    Exponential,
    Color,
}

impl Compression {
    pub fn of(view: &buffer::View) -> Result<Option<Self>> {
        let others = view.extensions.as_ref().map(|extensions| &extensions.others);
        Ok(extension(others, "KHR_meshopt_compression")?
            .or(extension(others, "EXT_meshopt_compression")?))
    }

    pub fn decode(&self, document: &Document) -> Result<Vec<u8>> {
        let source = document.buffer_range(self.buffer, self.byte_offset, self.byte_length)?;
        let size = u64::from(self.count) * u64::from(self.byte_stride);
        ensure!(
            size <= MAX_EXPANSION * self.byte_length,
            "{} bytes of meshopt data cannot hold {} elements",
            self.byte_length,
            self.count
        );
        let (count, stride) = (self.count as usize, self.byte_stride as usize);
        let workspace = &mut Workspace::new(Limits { max_bytes: usize::MAX, max_work: u64::MAX });
        let decoded = match self.mode {
            Mode::Attributes => codec::decode_vertex_buffer(count, stride, source, workspace),
            Mode::Triangles => codec::decode_index_buffer(count, stride, source, workspace),
            Mode::Indices => codec::decode_index_sequence(count, stride, source, workspace),
        };
        let filtered = decoded.and_then(|mut bytes| {
            match self.filter {
                Filter::None => {}
                Filter::Octahedral => {
                    codec::decode_filter_oct(&mut bytes, count, stride, workspace)?
                }
                Filter::Quaternion => {
                    codec::decode_filter_quat(&mut bytes, count, stride, workspace)?
                }
                Filter::Exponential => {
                    codec::decode_filter_exp(&mut bytes, count, stride, workspace)?
                }
                Filter::Color => codec::decode_filter_color(&mut bytes, count, stride, workspace)?,
            }
            Ok(bytes)
        });
        filtered.map_err(|cause| Error::invalid(cause).at("bad meshopt data"))
    }
}
