//! Wavefront OBJ.
//!
//! It is parsed here because `tobj` has no continuation lines, no line numbers in its errors,
//! and panics on some material files.

mod maps;
mod mtl;
mod statements;

use std::collections::HashMap;

use glam::{DVec3, Vec2, Vec3};

use self::statements::{each_statement, numbers, numbers_relative, uncommented};
use super::polygon::Faces;
use super::{Folder, Warnings, linearize_colors, no_triangles, text, uv_from_bottom};
use crate::error::{ensure, invalid};
use crate::memory::{self, Grow};
use crate::mesh::{Mesh, check_counts};
use crate::{Result, Scene};

/// The index of a uv or a normal that a corner does not have.
const ABSENT: u32 = u32::MAX;
/// What the three indices of a corner refer to.
const LISTS: [&str; 3] = ["vertex", "texture coordinate", "normal"];
/// The colour of a vertex that has none, among vertices that do.
const UNCOLORED: [f32; 4] = [0.0; 4];

pub(super) fn load(
    bytes: Vec<u8>,
    origin: DVec3,
    folder: &Folder,
    warnings: &mut Warnings,
) -> Result<Scene> {
    let mut obj = Obj { origin, ..Obj::default() };
    let text = text::decode(&bytes);
    ensure!(!text.trim_end_matches('\0').contains('\0'), "not an OBJ model: the file is binary");
    each_statement(&text, |line, keyword, arguments| obj.read(line, keyword, arguments, warnings))?;
    drop(text);
    drop(bytes);

    let (libraries, names) =
        (std::mem::take(&mut obj.libraries), std::mem::take(&mut obj.material_names));
    let mut objects =
        std::mem::take(&mut obj.starts).into_iter().find(|it| !it.is_empty()).unwrap_or_default();
    objects.insert(0, 0);
    objects.dedup();
    let mesh = obj.into_mesh()?;
    let (materials, textures) =
        mtl::load(&libraries, &names, !mesh.colors.is_empty(), folder, warnings)?;
    let mut scene = Scene::from_mesh(mesh, materials, textures)?;
    scene.objects = objects.into();
    Ok(scene)
}

#[derive(Default)]
struct Obj {
    origin: DVec3,
    positions: Vec<Vec3>,
    colors: Vec<[f32; 4]>,
    uvs: Vec<Vec2>,
    normals: Vec<Vec3>,
    /// Each face corner's index in the three lists. `faces` indexes these.
    corners: Vec<[u32; 3]>,
    face: Vec<u32>,
    faces: Faces,
    /// The most of each list that a face needs, and on which line. A face may come before its vertices.
    needed: [(u32, usize); 3],
    /// The line of the last statement, if that was a face with too few corners.
    short_face: Option<usize>,
    libraries: Vec<String>,
    /// The name in the last `usemtl`, until a face uses it.
    pending_material: Option<String>,
    material: Option<u32>,
    material_names: Vec<String>,
    material_numbers: HashMap<String, u32>,
    material_ids: Vec<u32>,
    /// The first triangle of each `o`, and of each `g`.
    starts: [Vec<u32>; 2],
}

impl Obj {
    fn read(
        &mut self,
        line: usize,
        keyword: &str,
        arguments: &str,
        warnings: &mut Warnings,
    ) -> Result<()> {
        if self.short_face.take().is_some() {
            warnings.add("faces with fewer than three corners are skipped".into());
        }
        match keyword {
            "v" => {
                let DVec3 { x, y, z } = self.origin;
                let ([x, y, z, r, g, b], count) =
                    numbers_relative(arguments, [x, y, z, 0.0, 0.0, 0.0])?;
                ensure!(count >= 3, "a vertex needs three numbers, but has {count}");
                if count >= 6 {
                    self.colors.try_resize(self.positions.len(), UNCOLORED)?;
                    self.colors.try_push([r, g, b, 1.0])?;
                }
                self.positions.try_push(Vec3::new(x, y, z))?;
            }
            "vt" => {
                let ([u, v], _) = numbers(arguments)?;
                self.uvs.try_push(uv_from_bottom(u, v))?;
            }
            "vn" => self.normals.try_push(numbers(arguments)?.0.into())?,
            "f" | "fo" => self.read_face(line, arguments)?,
            "mtllib" => self.libraries.push(arguments.to_owned()),
            "usemtl" => self.pending_material = Some(arguments.to_owned()),
            "o" | "g" => self.starts[usize::from(keyword == "g")]
                .try_push(self.faces.triangles.len() as u32)?,
            "l" | "p" => warnings.add("points and lines are left out".into()),
            "s" | "vp" | "mg" | "usemap" | "maplib" => {}
            _ => warnings.add(format!("{} statements are ignored", text::quoted(keyword))),
        }
        Ok(())
    }

    fn read_face(&mut self, line: usize, arguments: &str) -> Result<()> {
        let lengths = [self.positions.len(), self.uvs.len(), self.normals.len()];
        self.face.clear();
        for word in uncommented(arguments).split_ascii_whitespace() {
            let malformed = || invalid!("{} is not a face corner", text::quoted(word));
            let mut corner = [ABSENT; 3];
            for (list, digits) in
                word.split('/').enumerate().filter(|(_, digits)| !digits.is_empty())
            {
                let (number, &length) =
                    digits.parse::<i64>().ok().zip(lengths.get(list)).ok_or_else(malformed)?;
                if number == 0 && list > 0 {
                    continue;
                }
                let index = if number < 0 { length as i64 + number } else { number - 1 };
                ensure!(
                    (0..ABSENT.into()).contains(&index),
                    "index out of range: a face uses {} {number}, with {length} defined and the first numbered 1",
                    LISTS[list]
                );
                corner[list] = index as u32;
                if corner[list] >= self.needed[list].0 {
                    self.needed[list] = (corner[list] + 1, line);
                }
            }
            if corner[0] == ABSENT {
                return Err(malformed());
            }
            self.face.push(self.corners.len() as u32);
            self.corners.try_push(corner)?;
        }
        if self.face.len() < 3 {
            self.short_face = Some(line);
            return Ok(());
        }
        check_counts(self.corners.len() as u64, 0)?;
        self.faces.push(&self.face)?;
        let material = self.current_material();
        self.material_ids.try_resize(self.faces.triangles.len(), material)
    }

    /// Materials are numbered as faces first use them. Before any `usemtl`, the name is empty.
    fn current_material(&mut self) -> u32 {
        if let (Some(material), None) = (self.material, &self.pending_material) {
            return material;
        }
        let name = self.pending_material.take().unwrap_or_default();
        let number = *self.material_numbers.entry(name).or_insert_with_key(|name| {
            self.material_names.push(name.clone());
            self.material_names.len() as u32 - 1
        });
        *self.material.insert(number)
    }

    fn into_mesh(mut self) -> Result<Mesh> {
        if let Some(line) = self.short_face {
            return Err(invalid!(
                "line {line}: the file is truncated: its last face has fewer than three corners"
            ));
        }
        if self.faces.triangles.is_empty() {
            return Err(no_triangles(!self.positions.is_empty()));
        }
        for (list, length) in
            [self.positions.len(), self.uvs.len(), self.normals.len()].into_iter().enumerate()
        {
            let (needed, line) = self.needed[list];
            // Stripping a file of all its normals or uvs often leaves their indices behind.
            let stripped = list > 0 && length == 0;
            ensure!(
                needed as usize <= length || stripped,
                "line {line}: index out of range: a face uses {} {needed}, but there are {length}",
                LISTS[list]
            );
        }
        if !self.colors.is_empty() {
            self.colors.try_resize(self.positions.len(), UNCOLORED)?;
            linearize_colors(&mut self.colors, None);
        }

        let (vertices, vertex_of_corner) = distinct_corners(&self.corners, self.positions.len())?;
        drop(self.corners);
        let mut mesh = Mesh {
            positions: self.positions,
            colors: self.colors,
            material_ids: self.material_ids,
            ..Mesh::default()
        };
        mesh.gather_vertices(&memory::collect(vertices.iter().map(|corner| corner[0]))?)?;
        mesh.uvs[0] = pick(&self.uvs, &vertices, 1)?;
        mesh.normals = pick(&self.normals, &vertices, 2)?;
        self.faces.renumber(&vertex_of_corner);
        self.faces.finish(&mut mesh)?;
        Ok(mesh)
    }
}

/// A vertex for each distinct corner, and each corner's vertex. The file's vertices keep their numbers.
fn distinct_corners(corners: &[[u32; 3]], positions: usize) -> Result<(Vec<[u32; 3]>, Vec<u32>)> {
    let mut vertices =
        memory::collect((0..positions as u32).map(|position| [position, ABSENT, ABSENT]))?;
    let mut vertex_of_corner = memory::collect(corners.iter().map(|corner| corner[0]))?;
    let mut claimed = memory::zeros::<bool>(positions)?;
    // Only corners on a seam or a crease come here.
    let mut copies = HashMap::new();
    for (&corner, vertex) in corners.iter().zip(&mut vertex_of_corner) {
        let position = corner[0] as usize;
        if !std::mem::replace(&mut claimed[position], true) {
            vertices[position] = corner;
        } else if vertices[position] != corner {
            memory::make_room_in_map(&mut copies)?;
            vertices.make_room(1)?;
            *vertex = *copies.entry(corner).or_insert_with(|| {
                vertices.push(corner);
                vertices.len() as u32 - 1
            });
        }
    }
    Ok((vertices, vertex_of_corner))
}

/// Each vertex's entry in one of the lists, or nothing if no vertex has one.
fn pick<T: Copy + Default>(values: &[T], vertices: &[[u32; 3]], list: usize) -> Result<Vec<T>> {
    let entries = vertices.iter().map(|corner| values.get(corner[list] as usize));
    if entries.clone().all(|entry| entry.is_none()) {
        return Ok(Vec::new());
    }
    memory::collect(entries.map(|entry| entry.copied().unwrap_or_default()))
}
