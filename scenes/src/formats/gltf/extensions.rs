//! Which extensions are read, and the warning about all that is not.

use gltf_json::mesh::Mode;
use gltf_json::validation::Checked;

use super::document::Document;
use crate::formats::text;

pub(super) const KTX2: &str = "KHR_texture_basisu";

const READ: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_texture_transform",
];

/// Metadata, and choices whose default is what is drawn. Animations have their own warning.
const CHANGE_NOTHING: &[&str] =
    &["KHR_animation_pointer", "KHR_materials_variants", "KHR_xmp", "KHR_xmp_json_ld"];

/// Whether the triangles can be drawn: it is read, or it only changes their look.
pub(super) fn may_be_required(name: &str) -> bool {
    let is_look = ["_materials_", "_texture_", "_lights_"].iter().any(|kind| name.contains(kind));
    READ.contains(&name) || CHANGE_NOTHING.contains(&name) || is_look
}

pub(super) fn left_out(document: &Document) -> Option<String> {
    let root = &document.root;
    let mut names = Vec::from_iter(
        root.extensions_used.iter().chain(&root.extensions_required).map(String::as_str),
    );
    names.retain(|name| !READ.contains(name) && !CHANGE_NOTHING.contains(name));
    names.sort_unstable();
    names.dedup();
    let mut parts = Vec::from_iter(
        names
            .into_iter()
            .map(|name| if name == KTX2 { "KTX2 textures".into() } else { text::quoted(name) }),
    );
    let has = |modes: &[Mode]| {
        root.meshes
            .iter()
            .flat_map(|it| &it.primitives)
            .any(|it| matches!(it.mode, Checked::Valid(mode) if modes.contains(&mode)))
    };
    parts.extend(has(&[Mode::Points]).then(|| "points".into()));
    parts.extend(has(&[Mode::Lines, Mode::LineLoop, Mode::LineStrip]).then(|| "lines".into()));
    (!parts.is_empty()).then(|| format!("these are left out: {}", parts.join(", ")))
}
