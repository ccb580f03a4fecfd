//! Scene files. Each format's module turns bytes into a [`Scene`], and trusts no count that it reads.

pub(crate) mod gltf;
mod obj;
mod ply;
mod polygon;
mod side_files;
mod stl;
pub(crate) mod text;

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use glam::{DVec3, Vec2, Vec3};

use self::side_files::Folder;
use crate::error::{ensure, invalid};
use crate::light::srgb_to_linear;
use crate::memory::Grow;
use crate::output::note_input;
use crate::{Error, Material, Result, Scene};

/// Reads a scene, and subtracts `origin` from its positions before they are rounded.
pub(crate) fn load(path: &Path, origin: DVec3) -> Result<Scene> {
    let bytes = read_file(path)?;
    ensure!(!bytes.is_empty(), "the file is empty");
    ensure!(
        !bytes.starts_with(b"version https://git-lfs"),
        "this is a Git LFS pointer, not the model: fetch it with `git lfs pull`"
    );
    let folder = Folder::of(path);
    let mut warnings = Warnings::default();
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let scene = match extension.as_str() {
        "gltf" | "glb" => gltf::load(&bytes, origin, &folder, &mut warnings),
        "obj" => obj::load(bytes, origin, &folder, &mut warnings),
        "ply" => ply::load(&bytes, origin, &folder, &mut warnings),
        "stl" => stl::load(&bytes, origin, &mut warnings),
        _ => Err(invalid!(
            "unknown scene format: the name must end in .gltf, .glb, .obj, .ply or .stl"
        )),
    }?;
    Ok(scene.with_warnings(warnings.into_lines()))
}

/// Reads a regular file. Scene files name other files, and a device or a pipe would never end.
pub(crate) fn read_file(path: &Path) -> Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    ensure!(!metadata.is_dir(), "this is a folder, not a file");
    ensure!(metadata.is_file(), "not a regular file");
    note_input(path);
    let mut bytes = Vec::new();
    bytes.make_room(metadata.len() as usize)?;
    File::open(path)?.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Distinct warnings, few enough to read.
#[derive(Default)]
struct Warnings {
    lines: Vec<String>,
    left_out: usize,
}

impl Warnings {
    const MOST: usize = 20;

    fn add(&mut self, line: String) {
        if self.lines.contains(&line) {
            return;
        }
        if self.lines.len() < Self::MOST {
            self.lines.push(line);
        } else {
            self.left_out += 1;
        }
    }

    /// Warns that a side file is left out, unless the cause is short memory, which is an error.
    fn leave_out(&mut self, what: impl std::fmt::Display, cause: Error) -> Result<()> {
        if cause.is_out_of_memory() {
            return Err(cause.at(what));
        }
        self.add(format!("{what} is left out: {cause}"));
        Ok(())
    }

    fn into_lines(self) -> impl Iterator<Item = String> {
        self.lines
            .into_iter()
            .chain((self.left_out > 0).then(|| format!("and {} more warnings", self.left_out)))
    }
}

/// Why a file that has no triangles is refused.
fn no_triangles(has_points: bool) -> Error {
    if has_points {
        invalid!("the file has points or lines but no faces: a point cloud must be meshed first")
    } else {
        invalid!("the file has no triangles")
    }
}

/// The material of geometry that names none. Vertex colours are shown as they are.
fn stand_in_material(has_colors: bool) -> Material {
    if has_colors { Material::matte(Vec3::ONE) } else { Material::default() }
}

/// Makes linear the sRGB colours of OBJ or PLY, whose white is `white` or, if that is unknown, 1 or 255.
///
/// An alpha of 0 marks a vertex that has no colour: it becomes white.
fn linearize_colors(colors: &mut [[f32; 4]], white: Option<f32>) {
    // Well above 1, so that a scanner's slight overshoot does not turn the model black.
    let bytes = || colors.iter().any(|color| color[..3].iter().any(|&value| value > 2.0));
    let white = white.unwrap_or_else(|| if bytes() { 255.0 } else { 1.0 });
    for [r, g, b, alpha] in colors {
        let srgb = if *alpha == 0.0 { Vec3::ONE } else { Vec3::new(*r, *g, *b) / white };
        [*r, *g, *b] = srgb_to_linear(srgb.clamp(Vec3::ZERO, Vec3::ONE)).to_array();
        *alpha = 1.0;
    }
}

/// OBJ and PLY put v = 0 at the bottom of the image.
fn uv_from_bottom(u: f32, v: f32) -> Vec2 {
    Vec2::new(u, 1.0 - v)
}
