//! Scene files. Each format's module turns bytes into a [`Scene`], and trusts no count that it reads.

mod ply;
mod polygon;
pub(crate) mod text;

use std::fs;
use std::path::Path;

use glam::Vec3;

use crate::error::{ensure, invalid};
use crate::mesh::Mesh;
use crate::{Material, Result, Scene};

pub(crate) fn load(path: &Path) -> Result<Scene> {
    let bytes = read_file(path)?;
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match extension.as_str() {
        "ply" => ply::load(&bytes),
        _ => Err(invalid!("not a scene format that lanepipe reads")),
    }
}

/// Reads a regular file. Scene files name other files, and a device or a pipe would never end.
pub(crate) fn read_file(path: &Path) -> Result<Vec<u8>> {
    ensure!(fs::metadata(path)?.is_file(), "not a regular file");
    Ok(fs::read(path)?)
}

/// The material of geometry that names none. Vertex colours are shown as they are.
fn stand_in_material(mesh: &Mesh) -> Material {
    if mesh.colors.is_empty() { Material::default() } else { Material::matte(Vec3::ONE) }
}
