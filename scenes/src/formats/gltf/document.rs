//! A parsed file, and the bytes that it refers to.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::path::PathBuf;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use gltf_json::root::Get;
use gltf_json::{Index, Root, buffer};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::hierarchy::NodeTransform;
use super::{extensions, meshopt};
use crate::error::{ensure, invalid};
use crate::formats::{Folder, read_file, text};
use crate::{Error, Result, memory};

/// Buffers are read, and compressed views decoded, when first used: a fallback buffer need not exist.
pub(super) struct Document<'a> {
    pub root: Root,
    /// One for each node.
    pub transforms: Vec<NodeTransform>,
    /// As they stand in the file, so that a broken one does not stop it loading.
    pub animations: Vec<Value>,
    /// The elements so far of accessors that have no bytes, counted at each use.
    pub unbacked: Cell<u64>,
    /// For each accessor, whether its sparse indices are known to ascend.
    pub ascends: Vec<Cell<bool>>,
    folder: &'a Folder,
    binary_chunk: Option<&'a [u8]>,
    buffers: Vec<OnceCell<Cow<'a, [u8]>>>,
    decoded_views: Vec<OnceCell<Vec<u8>>>,
}

impl<'a> Document<'a> {
    pub fn parse(bytes: &'a [u8], folder: &'a Folder) -> Result<Self> {
        let (json, binary_chunk) =
            if bytes.starts_with(b"glTF") { split_glb(bytes)? } else { (bytes, None) };
        let (root, transforms, animations) = parse_root(text::decode(json).trim_end_matches('\0'))?;
        let (buffers, decoded_views) = (
            vec![OnceCell::new(); root.buffers.len()],
            vec![OnceCell::new(); root.buffer_views.len()],
        );
        let (unbacked, ascends) = (Cell::new(0), vec![Cell::new(false); root.accessors.len()]);
        let document = Self {
            root,
            transforms,
            animations,
            unbacked,
            ascends,
            folder,
            binary_chunk,
            buffers,
            decoded_views,
        };
        // Unused files are the model's too, and finding them keeps outputs from replacing them.
        let images = document.root.images.iter().map(|image| &image.uri);
        let uris = document.root.buffers.iter().map(|buffer| &buffer.uri).chain(images).flatten();
        uris.filter(|uri| !uri.starts_with("data:")).for_each(|uri| drop(document.find(uri)));
        Ok(document)
    }

    pub fn get<T>(&self, index: Index<T>, what: &str) -> Result<&T>
    where
        Root: Get<T>,
    {
        self.root
            .get(index)
            .ok_or_else(|| invalid!("index out of range: there is no {what} {index}"))
    }

    /// A buffer view's bytes, decompressed.
    pub fn view(&self, index: Index<buffer::View>) -> Result<&[u8]> {
        let view = self.get(index, "buffer view")?;
        let read = || match meshopt::Compression::of(view)? {
            Some(compression) => {
                cached(&self.decoded_views[index.value()], || compression.decode(self))
                    .map(Vec::as_slice)
            }
            None => self.buffer_range(
                view.buffer,
                view.byte_offset.map_or(0, |offset| offset.0),
                view.byte_length.0,
            ),
        };
        read().map_err(|cause| cause.at(format_args!("buffer view {index}")))
    }

    pub fn buffer_range(
        &self,
        index: Index<buffer::Buffer>,
        offset: u64,
        length: u64,
    ) -> Result<&[u8]> {
        let buffer = self.get(index, "buffer")?;
        let bytes = cached(&self.buffers[index.value()], || {
            let bytes = match (&buffer.uri, self.binary_chunk) {
                (Some(uri), _) => self
                    .read_uri(uri)
                    .map_err(|cause| cause.at(format_args!("buffer {}", describe(uri, index))))?
                    .into(),
                (None, Some(chunk)) if index.value() == 0 => Cow::Borrowed(chunk),
                (None, _) => return Err(invalid!("buffer {index} has no data")),
            };
            let (name, declared) =
                (describe(buffer.uri.as_deref().unwrap_or("data:"), index), buffer.byte_length.0);
            ensure!(
                declared <= bytes.len() as u64,
                "buffer {name} is truncated: it has {} of its {declared} bytes",
                bytes.len()
            );
            Ok(bytes)
        })?;
        let end = offset.saturating_add(length);
        ensure!(
            end <= bytes.len() as u64,
            "it ends at byte {end} of a buffer that has {}",
            bytes.len()
        );
        Ok(&bytes[offset as usize..end as usize])
    }

    /// The content of a `data:` URI, or of a local file.
    pub fn read_uri(&self, uri: &str) -> Result<Vec<u8>> {
        const BASE64: GeneralPurpose = GeneralPurpose::new(
            &base64::alphabet::STANDARD,
            GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
        );
        if uri.starts_with("data:") {
            let (_, encoded) =
                uri.split_once(";base64,").ok_or_else(|| invalid!("its data URI is not base64"))?;
            let mut bytes = memory::zeros(base64::decoded_len_estimate(encoded.len()))?;
            let len = BASE64.decode_slice(encoded, &mut bytes);
            bytes.truncate(len.map_err(|cause| Error::invalid(cause).at("bad base64"))?);
            return Ok(bytes);
        }
        read_file(&self.find(uri)?)
    }

    fn find(&self, uri: &str) -> Result<PathBuf> {
        // Not every exporter escapes a percent sign.
        self.folder
            .find(&percent_encoding::percent_decode_str(uri).decode_utf8_lossy())
            .or_else(|_| self.folder.find(uri))
    }
}

/// What to call a buffer or an image in a message: its file, or else its number.
pub(super) fn describe<T>(uri: &str, index: Index<T>) -> String {
    if uri.starts_with("data:") { index.to_string() } else { text::quoted(uri) }
}

/// Parses an extension that `gltf-json` has no type for.
pub(super) fn extension<T: DeserializeOwned>(
    others: Option<&Map<String, Value>>,
    name: &str,
) -> Result<Option<T>> {
    others
        .and_then(|others| others.get(name))
        .map(T::deserialize)
        .transpose()
        .map_err(|cause| Error::invalid(cause).at(name))
}

fn cached<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

/// The JSON chunk, and the binary chunk if there is one.
fn split_glb(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    let truncated = || invalid!("the file is truncated: a GLB chunk runs past its end");
    let (header, mut rest) = bytes.split_first_chunk::<12>().ok_or_else(truncated)?;
    let [_magic, version, length]: [u32; 3] = bytemuck::cast(*header);
    ensure!(version == 2, "this is GLB version {version}; only glTF 2.0 is read");
    ensure!(
        length as usize <= bytes.len(),
        "the file is truncated: it has {} of the {length} bytes that its header declares",
        bytes.len()
    );
    let mut chunk = |kind: &[u8; 4]| {
        let Some((header, after)) =
            rest.split_first_chunk::<8>().filter(|(header, _)| header.ends_with(kind))
        else {
            return Ok(None);
        };
        let [length, _kind]: [u32; 2] = bytemuck::cast(*header);
        let (data, after) = after.split_at_checked(length as usize).ok_or_else(truncated)?;
        rest = after;
        Ok::<_, Error>(Some(data))
    };
    Ok((
        chunk(b"JSON")?.ok_or_else(|| invalid!("the GLB does not start with a JSON chunk"))?,
        chunk(b"BIN\0")?,
    ))
}

fn parse_root(json: &str) -> Result<(Root, Vec<NodeTransform>, Vec<Value>)> {
    let mut root: Map<String, Value> = serde_json::from_str(json).map_err(|cause| {
        let place = if cause.is_eof() { "the file is truncated" } else { "not a glTF file" };
        Error::invalid(cause).at(place)
    })?;
    // These come before the schema, which an older or extended file would fail with a less useful message.
    let version = root.get("asset").and_then(|asset| asset["version"].as_str());
    let version =
        version.ok_or_else(|| invalid!("not a glTF 2.0 file: it has no asset.version"))?;
    ensure!(
        version.starts_with('2'),
        "this is glTF version {}; only 2.0 is read",
        text::quoted(version)
    );
    let required = root
        .get("extensionsRequired")
        .and_then(Value::as_array)
        .into_iter()
        .flatten()
        .filter_map(Value::as_str);
    let unsupported: Vec<String> =
        required.filter(|name| !extensions::may_be_required(name)).map(text::quoted).collect();
    ensure!(
        unsupported.is_empty(),
        "the file requires an extension that is not supported: {}",
        unsupported.join(", ")
    );

    // The schema is stricter than the standard about empty scenes and about animations.
    let animations = root.remove("animations").and_then(|list| serde_json::from_value(list).ok());
    for scene in root
        .get_mut("scenes")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
        .filter_map(Value::as_object_mut)
    {
        scene.entry("nodes").or_insert(Value::Array(Vec::new()));
    }
    // A node that does not parse here fails the schema too, which says where.
    let nodes = root.get("nodes").and_then(Value::as_array).into_iter().flatten();
    let transforms =
        nodes.map(|node| NodeTransform::deserialize(node).unwrap_or_default()).collect();
    let root = serde_path_to_error::deserialize(Value::Object(root));
    Ok((
        root.map_err(|cause| Error::invalid(cause).at("not valid glTF"))?,
        transforms,
        animations.unwrap_or_default(),
    ))
}
