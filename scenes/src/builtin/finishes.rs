//! A small scene with every kind of finish, for the pipelines' checks.

use glam::{DAffine3, DVec3, Vec3, vec3};
use lanepipe_shading::sampling::{hash, unit_float};

use super::{Stage, shapes};
use crate::{Environment, Light, LightKind, Material, Result, Scene, Size, Texture, TextureRef};

/// Two rows of balls, under a sun and a sky. The back row has every texture.
#[doc(hidden)]
pub fn finished_samples() -> Result<Scene> {
    let mut stage = Stage::default();
    let texels = (0..16).map(|texel| hash(7, texel).to_le_bytes()).collect();
    stage.textures.push(Texture::new(Size::new(4, 4)?, texels)?);
    let mut ball = shapes::sphere(5);
    ball.uvs[0] = ball.positions.iter().map(|it| it.truncate()).collect();
    let edits: [fn(&mut Material); 4] = [
        |it| (it.finish.clearcoat, it.finish.specular_color) = (1.0, vec3(9.0, 1.0, 0.0)),
        |it| {
            (it.finish.sheen_color, it.finish.sheen_roughness, it.transmission) =
                (Vec3::ONE, 0.4, 0.5)
        },
        |it| (it.metallic, it.finish.anisotropy, it.finish.iridescence) = (0.5, 0.8, 1.0),
        |it| {
            (it.transmission, it.solid, it.roughness, it.finish.thickness) = (1.0, true, 0.1, 1.0);
            (it.finish.attenuation_color, it.finish.attenuation_distance) =
                (vec3(0.1, 0.5, 1.0), 1.0);
        },
    ];
    for (column, edit) in (0..).zip(edits) {
        let mut material = Material::matte(vec3(0.9, 0.6, 0.5));
        edit(&mut material);
        for row in [1.0, -1.0] {
            stage.add(
                &ball,
                DAffine3::from_translation(DVec3::new(f64::from(2 * column - 3), 0.0, row)),
                &material,
            );
            material.finish.textures().into_iter().for_each(|it| *it = Some(TextureRef::new(0)));
        }
    }
    let sky = (0..8 * 4).map(|texel| Vec3::splat(unit_float(hash(3, texel)))).collect();
    let sun = LightKind::Directional { direction: vec3(0.0, -0.8, -0.6) };
    Ok(stage
        .seen_from(vec3(0.5, 6.0, 6.0), Vec3::ZERO, 40.0)?
        .with_lights(vec![Light::new(sun, Vec3::ONE, 1.0)])
        .with_environment(Environment::new(Size::new(8, 4)?, sky)?))
}
