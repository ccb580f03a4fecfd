//! STL, binary and ASCII. Stored normals are ignored: the winding gives them.

use std::collections::HashMap;

use glam::{DVec3, Vec3};

use super::polygon::Faces;
use super::{Warnings, no_triangles, text};
use crate::error::{ensure, invalid};
use crate::memory::{self, Grow};
use crate::mesh::{Mesh, check_counts};
use crate::{Material, Result, Scene};

/// A comment, then the number of facets.
const HEADER_BYTES: usize = 80 + 4;
/// A normal, three corners, and two spare bytes.
const FACET_BYTES: usize = 4 * 12 + 2;

pub(super) fn load(bytes: &[u8], origin: DVec3, warnings: &mut Warnings) -> Result<Scene> {
    let mut mesh = Welder::default();
    if is_ascii(bytes) {
        read_ascii(&text::decode(bytes), origin, &mut mesh)?;
    } else {
        read_binary(bytes, origin, &mut mesh, warnings)?;
    }
    if mesh.faces.triangles.is_empty() {
        return Err(no_triangles(false));
    }
    let Welder { positions, faces, .. } = mesh;
    let mut mesh = Mesh { positions, ..Mesh::default() };
    faces.finish(&mut mesh)?;
    Scene::from_mesh(mesh, vec![Material::default()], Vec::new())
}

/// A binary file's comment may start with "solid" too, but its count has a zero byte or matches its length.
fn is_ascii(bytes: &[u8]) -> bool {
    let start = text::decode(&bytes[..bytes.len().min(4 * HEADER_BYTES)]).to_lowercase();
    let fits_binary = declared_facets(bytes)
        .is_some_and(|(count, body)| count * FACET_BYTES as u64 == body.len() as u64);
    start.trim_ascii_start().starts_with("solid") && !start.contains('\0') && !fits_binary
}

fn declared_facets(bytes: &[u8]) -> Option<(u64, &[u8])> {
    let (header, body) = bytes.split_first_chunk::<HEADER_BYTES>()?;
    Some((u32::from_le_bytes(*header.last_chunk()?).into(), body))
}

fn read_binary(
    bytes: &[u8],
    origin: DVec3,
    mesh: &mut Welder,
    warnings: &mut Warnings,
) -> Result<()> {
    let (count, body) = declared_facets(bytes)
        .ok_or_else(|| invalid!("not an STL file, or truncated in its header"))?;
    let facets = body.as_chunks::<FACET_BYTES>().0;
    let held = facets.len() as u64;
    ensure!(
        count <= held,
        "the file is truncated or not an STL: its header declares {count} triangles, but it holds {held}"
    );
    let (facets, extra) = facets.split_at(count as usize);
    ensure!(
        !extra.first().is_some_and(is_plausible),
        "the header declares {count} triangles, but the file holds {held}"
    );
    let trailer = &body[size_of_val(facets)..];
    if trailer.iter().any(|&byte| byte != 0 && !byte.is_ascii_whitespace()) {
        warnings.add(format!("the {} bytes after the last facet are ignored", trailer.len()));
    }
    check_counts(0, count)?;
    for facet in facets {
        let [_normal, corners @ ..] = vectors(facet);
        let [a, b, c] = corners.map(|corner| mesh.index((corner.as_dvec3() - origin).as_vec3()));
        mesh.faces.push(&[a?, b?, c?])?;
    }
    Ok(())
}

fn vectors(facet: &[u8; FACET_BYTES]) -> [Vec3; 4] {
    bytemuck::pod_read_unaligned(&facet[..FACET_BYTES - 2])
}

/// Tells a facet that the header failed to count from the text or padding that some exporters append.
fn is_plausible(facet: &[u8; FACET_BYTES]) -> bool {
    let [normal, a, b, c] = vectors(facet);
    let Some(winding) = (b - a).as_dvec3().cross((c - a).as_dvec3()).try_normalize() else {
        return false;
    };
    // A stored normal is zero, NaN, or at right angles to the facet.
    normal.as_dvec3().try_normalize().is_none_or(|normal| normal.dot(winding).abs() > 0.99)
        && [a, b, c].iter().all(|corner| corner.abs().max_element() < 1e12)
        && !facet.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace())
}

fn read_ascii(text: &str, origin: DVec3, mesh: &mut Welder) -> Result<()> {
    let mut face = Vec::new();
    let mut closed = false;
    for (index, line) in text::lines(text).enumerate() {
        let mut read_line = || {
            let (keyword, rest) = text::first_word(line);
            let is = |expected: &str| keyword.eq_ignore_ascii_case(expected);
            if is("vertex") {
                let mut words = rest.split_ascii_whitespace();
                let [x, y, z] = origin.to_array().map(|origin| {
                    let word = words.next().ok_or_else(|| invalid!("a vertex needs three numbers"));
                    text::coordinate(word?, origin)
                });
                face.push(mesh.index(Vec3::new(x?, y?, z?))?);
            } else if is("endloop") {
                ensure!(face.len() >= 3, "a facet has {} vertices, not three", face.len());
                mesh.faces.push(&face)?;
                face.clear();
            } else if is("solid")
                || is("facet")
                || is("outer")
                || is("endfacet")
                || is("endsolid")
                || is("end")
            {
                ensure!(face.is_empty(), "a facet has no endloop");
                closed = is("endsolid") || is("end");
            } else {
                ensure!(
                    keyword.is_empty() || is("color") || closed,
                    "{} is not an STL keyword",
                    text::quoted(keyword)
                );
            }
            Ok(())
        };
        read_line().map_err(|cause| cause.at(format_args!("line {}", index + 1)))?;
    }
    ensure!(closed && face.is_empty(), "the file is truncated: it does not end with endsolid");
    Ok(())
}

/// STL repeats a vertex in each of its facets. Sharing them leaves a sixth as many to transform.
#[derive(Default)]
struct Welder {
    positions: Vec<Vec3>,
    known: HashMap<[u32; 3], u32>,
    faces: Faces,
}

impl Welder {
    fn index(&mut self, position: Vec3) -> Result<u32> {
        memory::make_room_in_map(&mut self.known)?;
        self.positions.make_room(1)?;
        Ok(*self.known.entry(bytemuck::cast(position)).or_insert_with(|| {
            self.positions.push(position);
            (self.positions.len() - 1) as u32
        }))
    }
}
