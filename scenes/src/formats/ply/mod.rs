//! PLY, in every encoding.
//!
//! `ply-rs-bw` parses the header. The rows go straight into the mesh: that crate would hold each
//! as a value of its own first, which takes several times the file's size.

mod elements;
mod values;

use std::collections::HashMap;

use glam::DVec3;
use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::{DefaultElement, Encoding, Header, PropertyType};

use self::elements::Contents;
use self::values::{Ascii, Binary, Values};
use super::{Folder, Warnings, read_file, stand_in_material, text};
use crate::error::{ensure, invalid};
use crate::mesh::Mesh;
use crate::{Error, Material, Result, Scene, Texture, TextureRef};

pub(super) fn load(
    bytes: &[u8],
    origin: DVec3,
    folder: &Folder,
    warnings: &mut Warnings,
) -> Result<Scene> {
    let (header, body) = split_header(bytes)?;
    let mesh = match header.encoding {
        Encoding::Ascii => {
            read_body(&header, origin, Ascii { rest: body, keeps_digits: origin != DVec3::ZERO })
        }
        Encoding::BinaryLittleEndian => read_body(&header, origin, Binary::<false>(body)),
        Encoding::BinaryBigEndian => read_body(&header, origin, Binary::<true>(body)),
    }?;

    // MeshLab names textures in comments, and numbers them in a face property.
    let names = header
        .comments
        .iter()
        .map(|comment| text::first_word(comment))
        .filter(|(word, _)| word.eq_ignore_ascii_case("TextureFile"));
    let (mut materials, mut textures) = (Vec::new(), Vec::new());
    let mut decoded = HashMap::new();
    for (_, name) in names {
        let path = folder.find(name);
        if mesh.uvs[0].is_empty() {
            continue;
        }
        let texture = path.and_then(|path| {
            if !decoded.contains_key(&path) {
                decoded.insert(path.clone(), Texture::decode(&read_file(&path)?, &path)?);
            }
            Ok(decoded[&path].clone())
        });
        materials.push(match texture {
            Ok(texture) => {
                textures.push(texture);
                Material {
                    base_color_texture: Some(TextureRef::new(textures.len() as u32 - 1)),
                    ..stand_in_material(true)
                }
            }
            Err(cause) => {
                warnings.leave_out(format_args!("texture {}", text::quoted(name)), cause)?;
                stand_in_material(!mesh.colors.is_empty())
            }
        });
    }
    let (mut mesh, untextured) = (mesh, materials.len() as u32);
    mesh.material_ids.iter_mut().for_each(|id| *id = untextured.min(*id));
    if materials.is_empty() || mesh.material_ids.contains(&untextured) {
        materials.push(stand_in_material(!mesh.colors.is_empty()));
    }
    Scene::from_mesh(mesh, materials, textures)
}

fn split_header(bytes: &[u8]) -> Result<(Header, &[u8])> {
    let mut rest = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
    ensure!(rest.starts_with(b"ply"), "not a PLY file: it does not start with \"ply\"");
    // Only the first line can tell: after the last, a line feed may be binary data.
    let line_end = if rest.starts_with(b"ply\r") && rest.get(4).is_some_and(u8::is_ascii_alphabetic)
    {
        b'\r'
    } else {
        b'\n'
    };
    let parser = Parser::<DefaultElement>::new();
    let mut tidy = String::new();
    while !tidy.ends_with("\nend_header\n") {
        ensure!(!rest.is_empty(), "the file is truncated: the header has no end_header");
        let (line, after) = rest.split_at(
            rest.iter().position(|&byte| byte == line_end).map_or(rest.len(), |end| end + 1),
        );
        rest = after;
        let line = text::decode(line.trim_ascii());
        match parser.read_header_line(&line) {
            Ok(_) => tidy.extend([&*line, "\n"]),
            // Blank lines, and the remarks that some exporters write without the keyword.
            Err(_) if !matches!(text::first_word(&line).0, "format" | "element" | "property") => {}
            Err(_) if rest.is_empty() => {}
            Err(_) => {
                return Err(invalid!("the header line {} is not valid PLY", text::quoted(&line)));
            }
        }
    }
    let header = parser.read_header(&mut Reader::new(tidy.as_bytes()));
    Ok((header.map_err(|cause| Error::invalid(cause).at("bad PLY header"))?, rest))
}

fn read_body<V: Values>(header: &Header, origin: DVec3, mut values: V) -> Result<Mesh> {
    let has_rows = |name: &str| header.elements.get(name).is_some_and(|element| element.count > 0);
    if !has_rows("face") && !has_rows("tristrips") {
        return Err(super::no_triangles(has_rows("vertex")));
    }
    let mut contents = Contents::default();
    for element in header
        .elements
        .values()
        .filter(|element| element.count > 0 && !element.properties.is_empty())
    {
        let first_values = element.properties.values().map(|property| match &property.data_type {
            PropertyType::Scalar(first) | PropertyType::List(first, _) => first,
        });
        let (row_bytes, left) =
            (first_values.map(V::least_bytes).sum(), values.rest().len() as u64);
        ensure!(
            (element.count as u64).saturating_mul(row_bytes) <= left,
            "the file is truncated: its header declares {} {} rows, but only {left} bytes are left for them",
            element.count,
            element.name
        );
        contents.read(element, origin, &mut values)?;
    }
    ensure!(
        values.rest().iter().all(|byte| byte.is_ascii_whitespace() || matches!(byte, 0 | 0x1a)),
        "the file has {} bytes more than its header declares",
        values.rest().len()
    );
    contents.into_mesh()
}
