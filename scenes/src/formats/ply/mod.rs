//! PLY, in every encoding.
//!
//! `ply-rs-bw` parses the header. The rows go straight into the mesh: that crate would hold each
//! as a value of its own first, which takes several times the file's size.

mod values;

use glam::Vec3;
use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::{DefaultElement, ElementDef, Encoding, Header, PropertyType};

use self::values::{Ascii, Binary, Values};
use super::polygon::{Triangulator, strip};
use super::{stand_in_material, text};
use crate::error::{ensure, invalid};
use crate::mesh::{Mesh, check_counts};
use crate::{Result, Scene};

pub(super) fn load(bytes: &[u8]) -> Result<Scene> {
    let (header, body) = split_header(bytes)?;
    let mesh = match header.encoding {
        Encoding::Ascii => read_elements(&header, Ascii(body)),
        Encoding::BinaryLittleEndian => read_elements(&header, Binary::<false>(body)),
        Encoding::BinaryBigEndian => read_elements(&header, Binary::<true>(body)),
    }?;
    let material = stand_in_material(&mesh);
    Scene::from_mesh(mesh, vec![material], Vec::new())
}

fn split_header(bytes: &[u8]) -> Result<(Header, &[u8])> {
    let mut rest = text::without_bom(bytes).trim_ascii_start();
    ensure!(rest.starts_with(b"ply"), "not a PLY file: it does not start with \"ply\"");
    let mut tidy = String::new();
    while !tidy.ends_with("\nend_header\n") {
        ensure!(!rest.is_empty(), "the file is truncated: the header has no end_header");
        let (line, after) = rest.split_at(
            rest.iter().position(|&byte| byte == b'\n').map_or(rest.len(), |end| end + 1),
        );
        rest = after;
        let line = text::decode(line.trim_ascii());
        if !line.is_empty() && !line.starts_with("comment") {
            tidy.extend([&*line, "\n"]);
        }
    }
    let header = Parser::<DefaultElement>::new().read_header(&mut Reader::new(tidy.as_bytes()));
    Ok((header.map_err(|cause| invalid!("bad PLY header: {cause}"))?, rest))
}

fn read_elements<V: Values>(header: &Header, mut values: V) -> Result<Mesh> {
    let mut mesh = Mesh::default();
    for element in header.elements.values() {
        let row_bytes: u64 = element
            .properties
            .values()
            .map(|property| match &property.data_type {
                PropertyType::Scalar(first) | PropertyType::List(first, _) => V::least_bytes(first),
            })
            .sum();
        ensure!(
            (element.count as u64).saturating_mul(row_bytes) <= values.remaining(),
            "the file is truncated: the header declares {} {} rows, but only {} bytes are left",
            element.count,
            element.name,
            values.remaining()
        );
        match element.name.as_str() {
            "vertex" => read_vertices(element, &mut values, &mut mesh)?,
            "face" | "tristrips" => read_faces(element, &mut values, &mut mesh)?,
            _ => {}
        }
    }
    Ok(mesh)
}

fn read_vertices(element: &ElementDef, values: &mut impl Values, mesh: &mut Mesh) -> Result<()> {
    check_counts(element.count as u64, 0)?;
    let column =
        |name: &str| element.properties.get_index_of(name).ok_or_else(|| invalid!("no {name}"));
    let [x, y, z] = [column("x")?, column("y")?, column("z")?];
    let kinds: Vec<_> = element.properties.values().map(|p| p.data_type.clone()).collect();
    let mut row = vec![0.0; kinds.len()];
    mesh.positions.reserve_exact(element.count);
    for _ in 0..element.count {
        for (value, kind) in row.iter_mut().zip(&kinds) {
            if let PropertyType::Scalar(kind) = kind {
                *value = values.next(kind)? as f32;
            }
        }
        values.end_row()?;
        mesh.positions.push(Vec3::new(row[x], row[y], row[z]));
    }
    Ok(())
}

fn read_faces(element: &ElementDef, values: &mut impl Values, mesh: &mut Mesh) -> Result<()> {
    let mut triangulator = Triangulator::default();
    let mut face = Vec::new();
    let Some(PropertyType::List(length, index)) =
        element.properties.values().next().map(|p| p.data_type.clone())
    else {
        return Err(invalid!("faces have no vertex list"));
    };
    mesh.triangles.reserve_exact(element.count);
    for _ in 0..element.count {
        face.clear();
        for _ in 0..values.next(&length)? as u32 {
            face.push(values.next(&index)? as u32);
        }
        ensure!(face.iter().all(|&i| (i as usize) < mesh.positions.len()), "index out of range");
        if element.name == "face" {
            triangulator.triangulate(&face, &mesh.positions, &mut mesh.triangles);
        } else {
            mesh.triangles.extend(strip(&face));
        }
    }
    Ok(())
}
