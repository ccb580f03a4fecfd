//! The path tracer's light against outside measures: closed forms, and Mitsuba 3.

use std::f32::consts::PI;

use glam::{Vec3, vec3};
use lanepipe_raytrace::render::{Mode, Settings};
use lanepipe_scenes::{Camera, Environment, Light, LightKind, Material, Scene, Size};

use super::studio::{chalk, floor_and, looking_down, mean, render, square};

#[track_caller]
fn assert_within(found: Vec3, exact: Vec3, share: f32) {
    assert!((found - exact).abs().cmple(exact * share).all(), "{found}, not {exact}");
}

fn path(bounces: u32) -> Settings {
    let mut settings = Settings::new(Mode::Path);
    settings.bounces = bounces;
    settings
}

fn made_of(scene: Scene, material: Material) -> Scene {
    scene.with_materials(vec![material], Vec::new()).unwrap()
}

/// The mean radiance of a picture of `shapes` under an even sky of radiance 1.
fn in_furnace(shapes: Scene, material: Material) -> Vec3 {
    let sky = Environment::new(Size::new(2, 1).unwrap(), vec![Vec3::ONE; 2]).unwrap();
    let camera = shapes.camera().unwrap();
    let scene = made_of(shapes, material).with_environment(sky);
    mean(&render(&scene, camera, 16, &path(200), 256))
}

#[test]
fn what_absorbs_nothing_vanishes_in_a_white_furnace() {
    let shapes = |name| Scene::load(name).unwrap();
    assert_within(in_furnace(shapes("builtin:cornell"), chalk(1.0)), Vec3::ONE, 0.01);

    let mut mirror = chalk(1.0);
    (mirror.metallic, mirror.roughness) = (1.0, 0.0);
    assert_within(in_furnace(shapes("builtin:cornell"), mirror), Vec3::ONE, 0.002);

    let mut glass = chalk(1.0);
    (glass.transmission, glass.solid, glass.roughness, glass.ior) = (1.0, true, 0.0, 1.5);
    assert_within(in_furnace(shapes("builtin:sphere"), glass), Vec3::ONE, 0.005);
}

#[test]
fn a_glowing_cavity_sums_its_bounces() {
    let mut wall = chalk(0.5);
    wall.emissive = Vec3::ONE;
    let sphere =
        made_of(Scene::load("builtin:sphere").unwrap(), wall).with_normals(Vec::new()).unwrap();
    let camera = Camera::perspective(vec3(0.2, 0.1, 0.3), Vec3::ZERO, 90.0, 0.1, 9.0).unwrap();
    for (bounces, exact) in [(0, 1.0), (1, 1.5), (2, 1.75), (40, 2.0)] {
        let found = mean(&render(&sphere, camera, 16, &path(bounces), 64));
        assert_within(found, Vec3::splat(exact), 0.005);
    }
}

/// The share of a floor's sky that a square hides whose half side is its height.
fn form_factor() -> f32 {
    let side = 0.5_f32.sqrt();
    4.0 / PI * side * side.atan()
}

#[test]
fn a_square_lamp_gives_its_form_factor_at_any_scale_and_place() {
    let mut lamp = chalk(0.0);
    lamp.emissive = vec3(1.0, 2.0, 3.0);
    let scene = floor_and(&[(square(1.0, 1.0), lamp)]);
    for (scale, offset) in [(1.0, 0.0), (1e-4, 0.0), (1e4, 0.0), (1.0, 300.0)] {
        let place = |point: Vec3| point * scale + offset;
        let moved = scene.positions().iter().copied().map(place).collect();
        let moved = Scene::new(moved, scene.triangles().to_vec()).unwrap();
        let moved = moved.with_materials(scene.materials().to_vec(), scene.material_ids().to_vec());
        let camera =
            Camera::perspective(place(vec3(0.0, 0.5, 0.1)), place(Vec3::ZERO), 1.0, 1.0, 2.0);
        let found = mean(&render(&moved.unwrap(), camera.unwrap(), 4, &path(4), 1024));
        assert_within(found, vec3(1.0, 2.0, 3.0) * 0.5 * form_factor(), 0.003);
    }
}

#[test]
fn a_point_light_falls_off_with_the_square_and_the_cosine() {
    let position = vec3(3.0, 4.0, 0.0);
    let light = Light::new(LightKind::Point { position }, Vec3::ONE, 700.0);
    let scene = floor_and(&[]).with_lights(vec![light]);
    let exact = 0.5 / PI * 700.0 / 25.0 * 0.8;
    for settings in [path(4), Settings::new(Mode::Primary)] {
        let found = mean(&render(&scene, looking_down(0.5), 4, &settings, 4));
        // The rasterizer's model adds a little light in place of bounces.
        let share = if settings.mode == Mode::Path { 1e-4 } else { 0.15 };
        assert_within(found, Vec3::splat(exact), share);
    }
}

#[test]
fn occlusion_is_the_form_factor_of_what_is_in_reach() {
    let scene = floor_and(&[(square(1.0, 1.0), chalk(0.5))]);
    // Within 1.25 lies a disc of the square, which hides sin^2 = 0.36 of the sky.
    for (distance, exact) in [(0.9, 1.0), (1.25, 0.64), (9.0, 1.0 - form_factor())] {
        let mut settings = Settings::new(Mode::AmbientOcclusion);
        settings.occlusion_distance = Some(distance);
        let found = mean(&render(&scene, looking_down(0.5), 4, &settings, 1024));
        assert_within(found, Vec3::splat(exact), 0.003);
    }
}

#[test]
fn the_clamp_dims_only_indirect_light() {
    let scene = Scene::load("builtin:cornell").unwrap();
    let picture = |bounces, clamp| {
        let mut settings = path(bounces);
        settings.clamp = clamp;
        mean(&render(&scene, scene.camera().unwrap(), 16, &settings, 16))
    };
    assert_within(picture(8, Some(1e-9)), picture(1, None), 1e-5);
    assert!(picture(8, None).x > 1.1 * picture(1, None).x);
}

/// Compares the mean of each region with a row of the table that `reference/cornell.py` prints.
fn assert_as_mitsuba(name: &str, scene: &Scene, samples: u32, share: f32) {
    const SIDE: usize = 48;
    const REGION: usize = 8;
    let camera = Scene::load("builtin:cornell").unwrap().camera().unwrap();
    let picture = render(scene, camera, SIDE as u32, &path(16), samples);
    let rows =
        include_str!("reference/cornell.tsv").lines().filter_map(|row| row.strip_prefix(name));
    let errors: Vec<f32> = rows
        .map(|row| {
            let cells: Vec<f32> =
                row.split_whitespace().map(|cell| cell.parse().unwrap()).collect();
            let corner = (cells[1] as usize * SIDE + cells[0] as usize) * REGION;
            let region = (0..REGION).flat_map(|y| &picture[corner + y * SIDE..][..REGION]);
            let found = mean(&region.copied().collect::<Vec<_>>());
            (found / Vec3::from_slice(&cells[2..]) - 1.0).abs().max_element()
        })
        .collect();
    println!("{name}: largest error {}", errors.iter().copied().fold(0.0, f32::max));
    assert_eq!(errors.len(), (SIDE / REGION).pow(2));
    assert!(errors.iter().all(|&error| error < share), "{errors:.4?}");
}

#[test]
fn the_cornell_box_is_within_one_percent_of_mitsuba() {
    // With a quarter of the samples, noise alone reaches 1% in the darkest corner.
    assert_as_mitsuba("diffuse", &Scene::load("builtin:cornell").unwrap(), 4096, 0.01);
}

/// Caustics are noisy, in the reference too.
#[test]
fn a_mirror_and_glass_are_as_in_mitsuba() {
    let cornell = Scene::load("builtin:cornell").unwrap();
    let (mut mirror, mut glass) = (chalk(1.0), chalk(1.0));
    (mirror.metallic, mirror.roughness) = (1.0, 0.0);
    (glass.transmission, glass.solid, glass.roughness, glass.ior) = (1.0, true, 0.0, 1.5);
    // The blocks come last, with 8 vertices and 12 triangles each. They are lifted off the floor.
    let mut positions = cornell.positions().to_vec();
    positions.iter_mut().rev().take(16).for_each(|position| position.y += 0.1);
    let (mut ids, first) = (cornell.material_ids().to_vec(), cornell.materials().len() as u32);
    ids[12..24].fill(first);
    ids[24..].fill(first + 1);
    let materials = [cornell.materials(), &[mirror, glass]].concat();
    let scene = Scene::new(positions, cornell.triangles().to_vec()).unwrap();
    assert_as_mitsuba("shiny", &scene.with_materials(materials, ids).unwrap(), 1024, 0.05);
}
