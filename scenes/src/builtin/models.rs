//! The built-in scenes that are there to be looked at.

use glam::{DAffine3, DVec3, Vec2, Vec3, dvec3, vec3};

use super::Stage;
use super::shapes::{self, place, quad};
use crate::memory::Grow;
use crate::{Camera, Instance, Material, Result, Scene, Size, Texture, TextureRef};

fn paint(name: &str, color: Vec3, roughness: f32) -> Material {
    Material { name: name.into(), roughness, ..Material::matte(color) }
}

fn metal(name: &str, color: Vec3, roughness: f32) -> Material {
    Material { metallic: 1.0, ..paint(name, color, roughness) }
}

pub(super) fn cornell() -> Result<Scene> {
    // An index of 1 has no gloss, so any renderer's diffuse material compares with these.
    let chalk = |name, color| Material { ior: 1.0, ..paint(name, color, 1.0) };
    let white = chalk("white", Vec3::splat(0.73));
    let red = chalk("red", vec3(0.65, 0.06, 0.05));
    let green = chalk("green", vec3(0.12, 0.45, 0.12));
    let lamp = Material {
        emissive: vec3(1.0, 0.82, 0.58),
        emissive_strength: 18.0,
        // Shining up into the gap below the ceiling would only add noise.
        double_sided: false,
        ..chalk("lamp", Vec3::ZERO)
    };
    let [x, y, z] = Vec3::AXES;
    let mut stage = Stage::default();
    for (wall, material) in [
        (quad(Vec3::ZERO, z, x), &white),
        (quad(2.0 * y, x, z), &white),
        (quad(y - z, x, y), &white),
        (quad(y - x, y, z), &red),
        (quad(y + x, z, y), &green),
        (quad(1.99 * y, 0.25 * x, 0.2 * z), &lamp),
    ] {
        stage.add(&wall, DAffine3::IDENTITY, material);
    }
    let cube = shapes::cube();
    stage.add(&cube, place(dvec3(0.3, 0.6, 0.3), 18.0, dvec3(-0.34, 0.6, -0.3)), &white);
    stage.add(&cube, place(DVec3::splat(0.3), -17.0, dvec3(0.34, 0.3, 0.36)), &white);
    stage.seen_from(vec3(0.0, 1.0, 3.8), y, 39.0)
}

pub(super) fn sphere() -> Result<Scene> {
    let mut stage = Stage::default();
    stage.add(&shapes::sphere(32), DAffine3::IDENTITY, &paint("blue", vec3(0.1, 0.28, 0.65), 0.35));
    stage.seen_from(vec3(1.6, 1.2, 3.3), Vec3::ZERO, 35.0)
}

pub(super) fn knot() -> Result<Scene> {
    let mut stage = Stage::default();
    let knot = shapes::torus_knot(2.0, 3.0, 0.26, 256, 24);
    stage.add(&knot, DAffine3::IDENTITY, &paint("orange", vec3(0.8, 0.26, 0.05), 0.35));
    stage.seen_from(vec3(1.6, 1.4, 6.0), vec3(0.0, 0.15, 0.0), 35.0)
}

pub(super) fn showcase() -> Result<Scene> {
    let mut stage = Stage::default();
    stage.textures.push(floor_tiles()?);
    const FLOOR: DVec3 = dvec3(3.9, 0.15, 3.9);
    let mut floor = shapes::disc(192);
    floor.uvs[0] = floor.positions.iter().map(|p| Vec2::new(p.x + p.z, p.z - p.x) * 2.0).collect();
    let tiles =
        Material { base_color_texture: Some(TextureRef::new(0)), ..paint("tiles", Vec3::ONE, 0.3) };
    stage.add(&floor, DAffine3::from_scale(FLOOR), &tiles);

    let plinth = place(dvec3(0.95, 0.09, 0.6), 12.0, dvec3(0.0, 0.09, -0.4));
    stage.add(&shapes::cube(), plinth, &paint("slate", vec3(0.03, 0.035, 0.045), 0.5));
    let knot = shapes::torus_knot(2.0, 5.0, 0.2, 600, 32);
    let gold = metal("gold", vec3(1.0, 0.72, 0.3), 0.25);
    stage.add(&knot, place(DVec3::splat(0.72), 12.0, dvec3(0.0, 1.19, -0.4)), &gold);

    let glass =
        Material { transmission: 1.0, solid: true, ..paint("glass", vec3(0.94, 0.98, 1.0), 0.0) };
    let ball = shapes::sphere(40);
    for (x, z, radius, material) in [
        (1.75, 0.85, 0.58, glass),
        (-2.05, 0.0, 0.68, metal("steel", vec3(0.9, 0.92, 0.95), 0.06)),
        (-0.95, 1.35, 0.32, paint("red lacquer", vec3(0.62, 0.03, 0.03), 0.15)),
        (2.55, -1.2, 0.5, paint("teal clay", vec3(0.02, 0.32, 0.36), 0.85)),
        (0.45, 1.55, 0.2, metal("copper", vec3(0.95, 0.52, 0.38), 0.42)),
    ] {
        stage.add(&ball, place(DVec3::splat(radius), 0.0, dvec3(x, radius, z)), &material);
    }
    stage.seen_from(vec3(0.6, 2.6, 7.2), vec3(0.05, 0.9, 0.0), 28.0)
}

/// Knots, balls and blocks in a sunflower's spiral, which fills a disc evenly at any count.
pub(super) fn crowd(count: u32) -> Result<Scene> {
    const GOLDEN_ANGLE_DEG: f64 = 137.507_764;
    let mut stage = Stage::default();
    let mut store = |mesh, material| {
        let first = stage.mesh.triangles.len() as u32;
        stage.add(&mesh, DAffine3::IDENTITY, &material);
        first..stage.mesh.triangles.len() as u32
    };
    let floor = store(quad(Vec3::ZERO, Vec3::Z, Vec3::X), paint("floor", Vec3::splat(0.45), 0.9));
    let kinds = [
        (
            store(
                shapes::torus_knot(2.0, 3.0, 0.26, 128, 16),
                metal("gold", vec3(1.0, 0.72, 0.3), 0.3),
            ),
            0.55,
        ),
        (store(shapes::sphere(16), paint("red", vec3(0.62, 0.05, 0.04), 0.25)), 0.6),
        (store(shapes::cube(), paint("teal", vec3(0.02, 0.32, 0.36), 0.7)), 0.45),
    ];

    let distance = |number: usize| 1.3 * (number as f64).sqrt();
    let mut instances = vec![Instance::new(floor, DAffine3::IDENTITY)];
    let mut left = count.saturating_sub(2) as usize;
    let mut kinds = kinds.iter().cycle();
    while let Some((mesh, size)) = kinds.by_ref().take(3).find(|(mesh, _)| mesh.len() <= left) {
        let number = instances.len() - 1;
        let turn = GOLDEN_ANGLE_DEG * number as f64;
        let (mirror, stretch) = ([1.0, -1.0][number % 2], 0.8 + 0.1 * (number % 5) as f64);
        let spot = place(DVec3::ONE, turn, DVec3::ZERO).transform_point3(dvec3(
            distance(number),
            stretch,
            0.0,
        ));
        instances.try_push(Instance::new(
            mesh.clone(),
            place(dvec3(mirror, stretch, 1.0) * size, 7.0 * turn, spot),
        ))?;
        left -= mesh.len();
    }
    let radius = distance(instances.len()) + 1.0;
    instances[0].transform = DAffine3::from_scale(DVec3::splat(radius));
    let scene = stage.seen_from(Vec3::Z, Vec3::ZERO, 35.0)?.with_instances(&instances)?;
    let (eye, target) = (
        vec3(0.0, 3.0, 3.0) + vec3(0.0, 0.1, 0.8) * radius as f32,
        vec3(0.0, 0.0, 0.5) * radius as f32,
    );
    Ok(scene.with_camera(Camera::perspective(eye, target, 40.0, 0.01, 4.0 * radius as f32 + 10.0)?))
}

/// Four tiles, two pale and two darker, with grout between them.
fn floor_tiles() -> Result<Texture> {
    const TILE: u32 = 128;
    const GROUT: u32 = 1;
    let texel = |x: u32, y: u32| {
        if [x, y].iter().any(|along| (along + GROUT) % TILE < 2 * GROUT) {
            [92, 92, 96, 255]
        } else if (x / TILE + y / TILE).is_multiple_of(2) {
            [214, 210, 202, 255]
        } else {
            [150, 156, 166, 255]
        }
    };
    let side = 2 * TILE;
    Texture::new(
        Size::new(side, side)?,
        (0..side * side).map(|i| texel(i % side, i / side)).collect(),
    )
}
