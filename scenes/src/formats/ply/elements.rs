//! What the rows of a PLY file's elements mean.

use glam::{DVec3, Vec2, Vec3};
use ply_rs_bw::ply::{ElementDef, PropertyType, ScalarType};

use super::values::Values;
use crate::Result;
use crate::error::{ensure, invalid};
use crate::formats::polygon::{Faces, strip};
use crate::formats::{linearize_colors, no_triangles, uv_from_bottom};
use crate::memory::Grow;
use crate::mesh::{Mesh, check_counts};

const POSITION: &[[&str; 3]] = &[["x", "y", "z"]];
const NORMAL: &[[&str; 3]] = &[["nx", "ny", "nz"], ["normal_x", "normal_y", "normal_z"]];
const COLOR: &[[&str; 3]] =
    &[["red", "green", "blue"], ["r", "g", "b"], ["diffuse_red", "diffuse_green", "diffuse_blue"]];
const UV: &[[&str; 2]] =
    &[["s", "t"], ["u", "v"], ["texture_u", "texture_v"], ["texture_s", "texture_t"]];
const INDICES: &[[&str; 1]] = &[["vertex_indices"], ["vertex_index"]];

/// The elements read so far. They may come in any order.
#[derive(Default)]
pub(super) struct Contents {
    mesh: Mesh,
    faces: Faces,
    /// If faces carry colours or uvs, each corner is a vertex of its own, and `faces` indexes these.
    corners: Corners,
}

#[derive(Default)]
struct Corners {
    vertices: Vec<u32>,
    colors: Vec<[f32; 4]>,
    uvs: Vec<Vec2>,
}

impl Contents {
    pub fn read(
        &mut self,
        element: &ElementDef,
        origin: DVec3,
        values: &mut impl Values,
    ) -> Result<()> {
        match element.name.as_str() {
            "vertex" => self.read_vertices(element, origin, values),
            "face" => self.read_faces(element, values),
            "tristrips" => self.read_strips(element, values),
            _ => each_row(element, values, None, None, |_| Ok(())),
        }
    }

    fn read_vertices(
        &mut self,
        element: &ElementDef,
        origin: DVec3,
        values: &mut impl Values,
    ) -> Result<()> {
        check_counts(element.count as u64, 0)?;
        let position = columns(element, POSITION)
            .ok_or_else(|| invalid!("the vertices have no x, y and z"))?;
        let (normal, color, uv) =
            (columns(element, NORMAL), columns(element, COLOR), columns(element, UV));
        let mesh = &mut self.mesh;
        let room = |is_present: bool| if is_present { element.count } else { 0 };
        mesh.positions.make_room(element.count)?;
        mesh.normals.make_room(room(normal.is_some()))?;
        mesh.colors.make_room(room(color.is_some()))?;
        mesh.uvs[0].make_room(room(uv.is_some()))?;
        each_row(element, values, None, None, |row| {
            mesh.positions.push((row.vector(position) - origin).as_vec3());
            mesh.normals.extend(normal.map(|normal| row.vector(normal).as_vec3()));
            mesh.colors.extend(color.map(|color| row.color(color)));
            mesh.uvs[0].extend(
                uv.map(|[u, v]| uv_from_bottom(row.scalars[u] as f32, row.scalars[v] as f32)),
            );
            Ok(())
        })?;
        linearize_colors(&mut mesh.colors, white(element, color));
        Ok(())
    }

    fn read_faces(&mut self, element: &ElementDef, values: &mut impl Values) -> Result<()> {
        let indices = index_column(element)?;
        let color = columns(element, COLOR);
        let [uvs, texture] = ["texcoord", "texnumber"]
            .map(|name| columns(element, &[[name]]).map(|[column]| column));
        let Self { mesh, faces, corners } = self;
        let own_corners = color.is_some() || uvs.is_some();
        ensure!(
            !own_corners || faces.triangles.is_empty(),
            "strips cannot be mixed with faces that have colours or uvs"
        );
        faces.triangles.make_room(element.count)?;
        each_row(element, values, Some(indices), uvs, |row| {
            ensure!(!row.indices.contains(&RESTART), "index out of range: -1");
            if own_corners {
                for (corner, index) in row.indices.iter_mut().enumerate() {
                    corners
                        .vertices
                        .try_push(std::mem::replace(index, corners.vertices.len() as u32))?;
                    let pair = row.uvs.as_chunks().0.get(corner).unwrap_or(&[0.0; 2]);
                    corners.uvs.try_extend(uvs.map(|_| uv_from_bottom(pair[0], pair[1])))?;
                }
                if let Some(color) = color {
                    corners.colors.try_resize(corners.vertices.len(), row.color(color))?;
                }
            }
            faces.push(&row.indices)?;
            if let Some(texture) = texture {
                mesh.material_ids
                    .try_resize(faces.triangles.len(), row.scalars[texture] as i32 as u32)?;
            }
            Ok(())
        })?;
        linearize_colors(&mut corners.colors, white(element, color));
        Ok(())
    }

    fn read_strips(&mut self, element: &ElementDef, values: &mut impl Values) -> Result<()> {
        ensure!(
            self.corners.vertices.is_empty(),
            "strips cannot be mixed with faces that have colours or uvs"
        );
        each_row(element, values, Some(index_column(element)?), None, |row| {
            self.faces.triangles.make_room(row.indices.len())?;
            self.faces
                .triangles
                .extend(row.indices.split(|&index| index == RESTART).flat_map(strip));
            Ok(())
        })
    }

    pub fn into_mesh(self) -> Result<Mesh> {
        let Self { mut mesh, faces, corners } = self;
        let vertices = mesh.positions.len();
        if faces.triangles.is_empty() {
            return Err(no_triangles(vertices > 0));
        }
        if let Some(&highest) = corners.vertices.iter().max() {
            ensure!(
                (highest as usize) < vertices,
                "index out of range: a face uses vertex {highest}, but there are {vertices} vertices"
            );
            mesh.gather_vertices(&corners.vertices)?;
            if mesh.colors.is_empty() {
                mesh.colors = corners.colors;
            }
            if !corners.uvs.is_empty() {
                mesh.uvs[0] = corners.uvs;
            }
        }
        faces.finish(&mut mesh)?;
        if !mesh.material_ids.is_empty() {
            mesh.material_ids.resize(mesh.triangles.len(), 0);
        }
        Ok(mesh)
    }
}

/// The index -1, which starts a new strip.
const RESTART: u32 = u32::MAX;

/// One row: every scalar by its column, and the two lists that matter.
struct Row {
    scalars: Vec<f64>,
    indices: Vec<u32>,
    uvs: Vec<f32>,
}

impl Row {
    fn vector(&self, columns: [usize; 3]) -> DVec3 {
        DVec3::from(columns.map(|column| self.scalars[column]))
    }

    fn color(&self, columns: [usize; 3]) -> [f32; 4] {
        let Vec3 { x, y, z } = self.vector(columns).as_vec3();
        [x, y, z, 1.0]
    }
}

fn each_row(
    element: &ElementDef,
    values: &mut impl Values,
    index_column: Option<usize>,
    uv_column: Option<usize>,
    mut take: impl FnMut(&mut Row) -> Result<()>,
) -> Result<()> {
    let properties: Vec<&PropertyType> =
        element.properties.values().map(|property| &property.data_type).collect();
    let mut row =
        Row { scalars: vec![0.0; properties.len()], indices: Vec::new(), uvs: Vec::new() };
    let mut read_row = || {
        row.indices.clear();
        row.uvs.clear();
        for (column, property) in properties.iter().enumerate() {
            if Some(column) == index_column {
                values.each(property, |value| {
                    let index = if value == -1.0 { RESTART } else { value as u32 };
                    ensure!(
                        f64::from(index) == value || value == -1.0,
                        "index out of range: {value}"
                    );
                    row.indices.try_push(index)
                })?;
            } else {
                values.each(property, |value| {
                    row.scalars[column] = value;
                    row.uvs.extend((Some(column) == uv_column).then_some(value as f32));
                    Ok(())
                })?;
            }
        }
        values.end_row()?;
        take(&mut row)
    };
    (0..element.count).try_for_each(|number| {
        read_row().map_err(|cause| cause.at(format_args!("{} {number}", element.name)))
    })
}

/// The columns of the first of these spellings that the element has.
fn columns<const N: usize>(element: &ElementDef, spellings: &[[&str; N]]) -> Option<[usize; N]> {
    let column =
        |name: &&str| element.properties.keys().position(|key| key.eq_ignore_ascii_case(name));
    spellings
        .iter()
        .find_map(|names| names.iter().map(column).collect::<Option<Vec<_>>>()?.try_into().ok())
}

fn index_column(element: &ElementDef) -> Result<usize> {
    let is_list =
        |&column: &usize| matches!(element.properties[column].data_type, PropertyType::List(..));
    let column = columns(element, INDICES).map(|[column]| column).filter(is_list);
    column.ok_or_else(|| invalid!("the {} element has no vertex_indices list", element.name))
}

/// The value of full brightness, if the colour's type tells it.
fn white(element: &ElementDef, color: Option<[usize; 3]>) -> Option<f32> {
    match element.properties[color?[0]].data_type {
        PropertyType::Scalar(ScalarType::Float | ScalarType::Double) => None,
        PropertyType::Scalar(ScalarType::UShort) => Some(u16::MAX.into()),
        _ => Some(u8::MAX.into()),
    }
}
