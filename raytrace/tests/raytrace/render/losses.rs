//! Light and shadow that a path tracer easily loses.

use std::f32::consts::PI;

use glam::{Quat, Vec3, vec3};
use lanepipe_raytrace::render::{Cull, Mode, Settings};
use lanepipe_scenes::{Camera, Environment, Light, LightKind, Material, Projection, Size};

use super::studio::{chalk, floor_and, looking_down, mean, quads, render, square};

fn path() -> Settings {
    Settings::new(Mode::Path)
}

/// It gives a level floor of albedo 0.5 a radiance of its cosine.
fn sun(direction: Vec3) -> Vec<Light> {
    vec![Light::new(LightKind::Directional { direction }, Vec3::ONE, 2.0 * PI)]
}

fn even_sky() -> Environment {
    Environment::new(Size::new(2, 1).unwrap(), vec![Vec3::ONE; 2]).unwrap()
}

fn pane(tint: Vec3, roughness: f32) -> Material {
    let mut glass = Material::matte(tint);
    (glass.transmission, glass.roughness) = (1.0, roughness);
    glass
}

fn narrow_view(eye: Vec3, target: Vec3, height: f32) -> Camera {
    Camera::new(eye, target, Vec3::NEG_Z, Projection::Orthographic { height }, 0.0, 9.0).unwrap()
}

#[test]
fn the_sun_shines_through_panes_and_takes_their_tint() {
    let mut direct = path();
    direct.bounces = 1;
    let tint = vec3(1.0, 0.5, 0.1);
    let panes = [1.0, 2.0].map(|height| (square(0.1, height), pane(tint, 0.0)));
    let scene = floor_and(&panes).with_lights(sun(Vec3::NEG_Y));
    let found = mean(&render(&scene, looking_down(0.5), 8, &direct, 512));
    assert!(found.abs_diff_eq(tint * tint * 0.96 * 0.96, 0.01), "{found}");
}

#[test]
fn light_through_a_pane_is_counted_once() {
    for roughness in [0.0, 0.25, 0.6] {
        let parts =
            [(square(1.0, 0.0), chalk(1.0)), (square(2.0, 1.0), pane(Vec3::ONE, roughness))];
        let scene = quads(&parts).with_environment(even_sky());
        for height in [0.5, 3.0] {
            let found = mean(&render(&scene, looking_down(height), 8, &path(), 512)).x;
            assert!((found - 1.0).abs() < 0.015, "roughness {roughness}, from {height}: {found}");
        }
    }
}

#[test]
fn tilted_normals_and_rough_metal_vanish_in_a_furnace() {
    let metal = |roughness| {
        let mut metal = chalk(1.0);
        (metal.metallic, metal.roughness) = (1.0, roughness);
        metal
    };
    for material in [chalk(1.0), metal(0.0), metal(0.5), metal(1.0)] {
        for normal in [Vec3::Y, vec3(0.6, 0.8, 0.0), vec3(-0.6, 0.8, 0.0)] {
            let plate = quads(&[(square(9.0, 0.0), material.clone())]);
            let scene = plate.with_normals(vec![normal; 4]).unwrap().with_environment(even_sky());
            for eye in [Vec3::Y, vec3(1.0, 0.1, 0.0)] {
                let found =
                    mean(&render(&scene, narrow_view(eye, Vec3::ZERO, 0.01), 8, &path(), 256)).x;
                assert!((found - 1.0).abs() < 0.02, "{material:?}, {normal}, from {eye}: {found}");
            }
        }
    }
}

#[test]
fn a_coarse_smooth_mesh_has_no_jagged_shadow_line() {
    // An eight-sided prism about the z axis, with a cylinder's normals.
    let around = |corner: u32| Quat::from_rotation_z(corner as f32 * PI / 4.0) * Vec3::Y;
    let side = |it: u32| {
        [(it, -1.0), (it + 1, -1.0), (it + 1, 1.0), (it, 1.0)]
            .map(|(it, z)| around(it % 8).with_z(z))
    };
    let prism = quads(&Vec::from_iter((0..8).map(|it| (side(it), chalk(0.5)))));
    let normals = prism.positions().iter().map(|position| position.with_z(0.0)).collect();
    // The face from 0 to 45 degrees is turned from this light, but the normals of its top are not.
    let to_light = vec3(1.0, 0.35, 0.0).normalize();
    let scene = prism.with_normals(normals).unwrap().with_lights(sun(-to_light));
    let spot = around(0).lerp(around(1), 0.2);
    let found = mean(&render(&scene, narrow_view(2.0 * spot, spot, 1e-3), 4, &path(), 16)).x;
    let exact = spot.normalize().dot(to_light);
    assert!((found / exact - 1.0).abs() < 0.03, "{found}, not {exact}");
}

#[test]
fn a_coin_on_a_huge_floor_has_a_shadow_and_the_floor_no_acne() {
    for tilt in [Quat::IDENTITY, Quat::from_rotation_x(0.3) * Quat::from_rotation_z(0.2)] {
        let floor = square(5000.0, 0.0).map(|corner| tilt * (corner + Vec3::X * 700.0));
        let coin = square(0.01, 0.005).map(|corner| tilt * corner);
        let to_ground = tilt * vec3(2.0, -1.0, 0.0).normalize();
        let scene = quads(&[(coin, chalk(0.0)), (floor, chalk(0.5))]).with_lights(sun(to_ground));
        for (x, exact) in [(0.015, 0.0), (-0.03, 0.2_f32.sqrt())] {
            let camera = narrow_view(tilt * vec3(x, 1.0, 0.0), tilt * Vec3::X * x, 0.002);
            for pixel in render(&scene, camera, 8, &path(), 4) {
                assert!((pixel.rgb.x - exact).abs() < 1e-3, "at {x}: {pixel:?}");
            }
        }
    }
}

#[test]
fn twins_show_their_fronts_and_do_not_shadow_each_other() {
    // The corners are not in one plane, and each side is cut along another diagonal.
    let [a, b, c, d] = square(1.0, 0.0);
    let (a, c) = (a.with_y(0.01), c.with_y(0.01));
    let (up, down) = (([b, c, d, a], chalk(0.5)), ([a, d, c, b], chalk(0.1)));
    for parts in [[up.clone(), down.clone()], [down, up]] {
        let scene = quads(&parts).with_twins_paired().with_lights(sun(Vec3::NEG_Y));
        for pixel in render(&scene, narrow_view(Vec3::Y, Vec3::ZERO, 1.5), 16, &path(), 2) {
            assert!((pixel.rgb.x - 1.0).abs() < 1e-3, "{pixel:?}");
        }
    }
}

#[test]
fn a_culled_ceiling_is_not_seen_but_casts_its_shadow() {
    let (mut ceiling, mut facing_down) = (chalk(0.25), square(0.5, 1.0));
    ceiling.double_sided = false;
    facing_down.reverse();
    let scene = floor_and(&[(facing_down, ceiling)]);
    let slanted = vec3(0.8, -0.6, 0.0);
    for (cull, light, exact) in [
        (Cull::None, Vec3::NEG_Y, 0.5),
        (Cull::Material, Vec3::NEG_Y, 0.0),
        (Cull::Material, slanted, 0.6),
        (Cull::Back, slanted, 0.6),
    ] {
        let mut settings = path();
        (settings.cull, settings.bounces) = (cull, 1);
        let scene = scene.clone().with_lights(sun(light));
        let found = mean(&render(&scene, looking_down(2.0), 2, &settings, 4)).x;
        assert!((found - exact).abs() < 1e-3, "{cull:?}: {found}");
    }
}
