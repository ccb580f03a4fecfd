//! STL, binary and ASCII. Stored normals are ignored: the winding gives them.

use std::collections::HashMap;

use glam::Vec3;

use super::polygon::Faces;
use super::{no_triangles, text};
use crate::error::{ensure, invalid};
use crate::mesh::check_counts;
use crate::{Result, Scene};

/// A comment, then the number of facets.
const HEADER_BYTES: usize = 80 + 4;
/// A normal, three corners, and two spare bytes.
const FACET_BYTES: usize = 4 * 12 + 2;

pub(super) fn load(bytes: &[u8]) -> Result<Scene> {
    let mut mesh = Welder::default();
    if is_ascii(bytes) {
        read_ascii(&text::decode(bytes), &mut mesh)?;
    } else {
        read_binary(bytes, &mut mesh)?;
    }
    if mesh.faces.triangles.is_empty() {
        return Err(no_triangles(false));
    }
    let triangles = mesh.faces.into_triangles(&mesh.positions);
    Scene::new(mesh.positions, triangles)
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

fn read_binary(bytes: &[u8], mesh: &mut Welder) -> Result<()> {
    let (count, body) = declared_facets(bytes)
        .ok_or_else(|| invalid!("not an STL file, or truncated in its header"))?;
    let facets = body.as_chunks::<FACET_BYTES>().0;
    let held = facets.len() as u64;
    ensure!(
        count <= held,
        "the file is truncated or not an STL: its header declares {count} triangles, but it holds {held}"
    );
    let is_padding = |facet: &[u8; FACET_BYTES]| facet.iter().all(|&byte| byte == 0);
    let (facets, extra) = facets.split_at(count as usize);
    ensure!(
        extra.iter().all(is_padding),
        "the header declares {count} triangles, but the file holds {held}"
    );
    check_counts(0, count)?;
    for facet in facets {
        let [_normal, corners @ ..]: [Vec3; 4] =
            bytemuck::pod_read_unaligned(&facet[..FACET_BYTES - 2]);
        let face = corners.map(|corner| mesh.index(corner));
        mesh.faces.push(&face);
    }
    Ok(())
}

fn read_ascii(text: &str, mesh: &mut Welder) -> Result<()> {
    let mut face = Vec::new();
    let mut closed = false;
    for (index, line) in text::lines(text).enumerate() {
        let mut read_line = || {
            let (keyword, rest) = text::first_word(line);
            let is = |expected: &str| keyword.eq_ignore_ascii_case(expected);
            if is("vertex") {
                let mut words = rest.split_ascii_whitespace();
                let mut next = || {
                    text::number(
                        words.next().ok_or_else(|| invalid!("a vertex needs three numbers"))?,
                    )
                };
                face.push(mesh.index(Vec3::new(next()?, next()?, next()?)));
            } else if is("endloop") {
                ensure!(face.len() >= 3, "a facet has {} vertices, not three", face.len());
                mesh.faces.push(&face);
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
    fn index(&mut self, position: Vec3) -> u32 {
        *self.known.entry(bytemuck::cast(position)).or_insert_with(|| {
            self.positions.push(position);
            (self.positions.len() - 1) as u32
        })
    }
}
