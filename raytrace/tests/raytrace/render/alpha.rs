//! Holes, translucent layers and their shadows.

use std::f32::consts::PI;

use glam::{Vec3, vec3};
use lanepipe_device::Device;
use lanepipe_raytrace::render::{Mode, Settings};
use lanepipe_scenes::{AlphaMode, Light, LightKind, Material, Scene, Tables};

use super::studio::{chalk, floor_and, looking_down, mean, quads, render, renderer, square, view};

fn glowing(color: Vec3, alpha_mode: AlphaMode, alpha: f32) -> Material {
    let mut material = chalk(0.0);
    (material.emissive, material.alpha_mode, material.alpha) = (color, alpha_mode, alpha);
    material
}

/// The quadrilateral that each pixel of a small picture sees.
fn seen_parts(scene: &Scene) -> Vec<u32> {
    let tables = Tables::new(scene).unwrap();
    let mut renderer = renderer(&Device::Cpu, scene, &tables);
    renderer.start(&view(looking_down(5.0), 3), &Settings::new(Mode::Path)).unwrap();
    renderer.primary_hits().unwrap().iter().map(|hit| hit.id / 2).collect()
}

#[test]
fn a_failed_alpha_test_is_a_hole_even_in_a_decal() {
    for height in [1.0, 0.0] {
        for (alpha, seen) in [(0.4, 1), (0.6, 0)] {
            let decal = (square(9.0, height), glowing(Vec3::X, AlphaMode::Mask, alpha));
            assert_eq!(seen_parts(&floor_and(&[decal])), [seen; 9], "{height}, {alpha}");
        }
    }
}

#[test]
fn layers_blend_exactly_for_primary_rays_and_on_average_for_paths() {
    // Pixels' centres lie on the squares' diagonals, and the last layer lies in the opaque one.
    let scene = quads(&[
        (square(1.0, 1.0), glowing(Vec3::X, AlphaMode::Blend, 0.5)),
        (square(1.0, 0.0), glowing(Vec3::Y, AlphaMode::Blend, 0.25)),
        (square(1.0, 0.0), glowing(Vec3::Z, AlphaMode::Opaque, 0.0)),
    ]);
    let exact = vec3(0.5, 0.125, 0.375);
    let traced = mean(&render(&scene, looking_down(2.0), 8, &Settings::new(Mode::Path), 512));
    assert!(traced.abs_diff_eq(exact, 0.01), "{traced}");
    for pixel in render(&scene, looking_down(2.0), 3, &Settings::new(Mode::Primary), 1) {
        assert_eq!((pixel.rgb, pixel.alpha), (exact, 1.0));
    }
}

#[test]
fn a_veil_casts_its_share_of_a_shadow() {
    let sun = Light::new(LightKind::Directional { direction: Vec3::NEG_Y }, Vec3::ONE, 2.0 * PI);
    for (mode, alpha, lit) in
        [(AlphaMode::Opaque, 0.3, 0.0), (AlphaMode::Mask, 0.3, 1.0), (AlphaMode::Blend, 0.3, 0.7)]
    {
        let veil = (square(1.0, 1.0), glowing(Vec3::ZERO, mode, alpha));
        let scene = floor_and(&[veil]).with_lights(vec![sun]);
        let found = mean(&render(&scene, looking_down(0.5), 8, &Settings::new(Mode::Path), 512));
        assert!((found.x - lit).abs() < 0.01, "{mode:?}: {found}");
    }
}

#[test]
fn a_wall_shows_through_any_number_of_layers() {
    let layer =
        |at: u32| (square(1.0, at as f32 / 100.0), glowing(Vec3::ZERO, AlphaMode::Blend, 0.01));
    let wall = (square(1.0, 0.0), glowing(Vec3::Y, AlphaMode::Opaque, 1.0));
    let scene = quads(&Vec::from_iter((1..=100).map(layer).chain([wall])));
    let tables = Tables::with_lighting(&scene, lanepipe_scenes::Lighting::Scene).unwrap();
    for device in crate::devices() {
        let mut renderer = renderer(&device, &scene, &tables);
        renderer.start(&view(looking_down(2.0), 1), &Settings::new(Mode::Primary)).unwrap();
        renderer.add_samples(1).unwrap();
        let pixel = renderer.read_linear().unwrap()[0];
        assert!(
            (pixel.rgb.y - 0.99_f32.powi(100)).abs() < 1e-4 && pixel.alpha > 0.9999,
            "{pixel:?}"
        );
    }
}
