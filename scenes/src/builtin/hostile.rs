//! A small scene with every kind of instance, for the pipelines' checks against expansion.

use glam::{DAffine3, DMat3, DVec3, Vec3, vec3};
use lanepipe_shading::sampling::{hash, unit_float};

use super::{Stage, shapes};
use crate::mesh::Mesh;
use crate::{AlphaMode, Instance, Material, Result, Scene, Size, Texture, TextureRef};

/// Sheared, mirrored, flattened and coinciding copies of meshes with every attribute, twins and a
/// triangle that is not finite. Only the transforms depend on the `seed`.
#[doc(hidden)]
pub fn hostile_instances(seed: u32, copies: u32) -> Result<Scene> {
    let mut stage = Stage::default();
    let texels = (0..16).map(|texel| hash(7, texel).to_le_bytes()).collect();
    stage.textures.push(Texture::new(Size::new(4, 4)?, texels)?);
    let (plain, texture) = (Material::matte(vec3(0.8, 0.5, 0.3)), Some(TextureRef::new(0)));

    let mut knot = shapes::torus_knot(2.0, 3.0, 0.3, 12, 4);
    knot.uvs[0] = knot.positions.iter().map(|it| it.truncate()).collect();
    knot.tangents = knot.normals.iter().map(|it| [it.y, -it.x, 0.0, 1.0]).collect();
    let mut sheet = shapes::quad(Vec3::ZERO, Vec3::X, Vec3::Y);
    sheet.triangles.extend([[0, 2, 1], [0, 3, 2]]);
    let mut cube = shapes::cube();
    cube.positions.push(Vec3::NAN);
    cube.triangles.push([0, 1, 8]);
    let lone = Mesh { positions: Vec3::AXES.into(), triangles: vec![[0, 1, 2]], ..Mesh::default() };
    let masked = Material {
        alpha_mode: AlphaMode::Mask,
        base_color_texture: texture,
        normal_texture: texture,
        ..plain.clone()
    };
    let meshes = [
        (knot, masked),
        (shapes::sphere(4), Material { double_sided: false, ..plain.clone() }),
        (sheet, Material { alpha_mode: AlphaMode::Blend, alpha: 0.6, ..plain.clone() }),
        (cube, plain.clone()),
        (lone, Material { emissive: Vec3::ONE, emissive_strength: 30.0, ..plain }),
    ]
    .map(|(mesh, material)| {
        let first = stage.mesh.triangles.len() as u32;
        stage.add(&mesh, DAffine3::IDENTITY, &material);
        first..stage.mesh.triangles.len() as u32
    });

    let instance = |number: u32| {
        // Each eleventh is an earlier one again, so that their triangles tie.
        let like = if number % 11 == 10 { number - 5 } else { number };
        let random = |index: u32| f64::from(unit_float(hash(hash(seed, like), index))) * 2.0 - 1.0;
        let vector = |first: u32| DVec3::new(random(first), random(first + 1), random(first + 2));
        let linear = DMat3::from_cols(vector(0), vector(3), vector(6)) * 0.6;
        let linear = match like % 7 {
            1 => DMat3::from_diagonal(vector(0).signum() * 0.25),
            3 => linear * DMat3::from_diagonal(DVec3::new(1.0, 1.0, 0.0)),
            5 if like % 2 == 1 => DMat3::ZERO,
            _ => linear,
        };
        Instance::new(
            meshes[like as usize % meshes.len()].clone(),
            DAffine3::from_mat3_translation(linear, vector(9) * 1.5),
        )
    };
    let instances: Vec<_> = (0..copies).map(instance).collect();
    stage
        .seen_from(vec3(0.3, 0.4, 2.2), Vec3::ZERO, 60.0)?
        .with_twins_paired()
        .with_instances(&instances)
}
