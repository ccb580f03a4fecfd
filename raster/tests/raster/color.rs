//! Multisampling, blending and the alpha test against values worked out by hand.

use glam::Vec3;
use lanepipe_raster::conformance::inputs::separate;
use lanepipe_raster::{Options, Outputs, Rasterizer, Samples, StandardShader};
use lanepipe_scenes::{AlphaMode, Material, Scene, Tables};
use lanepipe_shading::{Rgba, ShadeMode};
use proptest::prelude::*;

use crate::coverage::{covers, in_world, triangle};
use crate::{at, devices, draw, pixel_view, seeded};

/// Direct3D's sample positions, in sixteenths of a pixel from its top left corner.
const PATTERNS: [(Samples, &[(i64, i64)]); 3] = [
    (Samples::Two, &[(12, 12), (4, 4)]),
    (Samples::Four, &[(6, 2), (14, 6), (2, 10), (10, 14)]),
    (Samples::Eight, &[(9, 5), (7, 11), (13, 9), (5, 3), (3, 13), (1, 7), (11, 15), (15, 1)]),
];

proptest! {
    #![proptest_config(seeded(9))]

    #[test]
    fn alpha_is_the_share_of_covered_samples(triangles in prop::collection::vec(triangle(), 1..6), pattern in 0..3usize) {
        const SIDE: u32 = 80;
        let (samples, positions) = PATTERNS[pattern];
        let share = |index: u32| {
            let (x, y) = (i64::from(index % SIDE) * 256, i64::from(index / SIDE) * 256);
            let is_covered = |(dx, dy): &&(i64, i64)| triangles.iter().any(|&corners| covers(corners, (x + dx * 16, y + dy * 16)));
            positions.iter().filter(is_covered).count() as f32 / positions.len() as f32
        };
        let expected: Vec<f32> = (0..SIDE * SIDE).map(share).collect();
        let scene = separate(triangles.iter().flat_map(|&corners| in_world(corners, 1.0)).collect()).unwrap();
        let (tables, shader) = (Tables::new(&scene).unwrap(), StandardShader::new(ShadeMode::Id, Rgba::default()));
        for device in devices() {
            let mut rasterizer = Rasterizer::new(&device, &tables).unwrap();
            let options = Options::default().samples(samples).outputs(Outputs::LINEAR);
            let images = rasterizer.draw_with(&shader, &pixel_view(SIDE, SIDE), &options).unwrap();
            prop_assert!(images.linear.iter().map(|color| color.alpha).eq(expected.iter().copied()), "{}", device);
        }
    }
}

/// Unlit sheets over one pixel, each with its mode, colour, alpha and distance.
fn sheets(sheets: &[(AlphaMode, Vec3, f32, f32)]) -> Scene {
    let corners = sheets.iter().flat_map(|&(.., distance)| {
        [at(-9.0, -9.0, distance), at(0.0, 9.0, distance), at(9.0, -9.0, distance)]
    });
    let materials = sheets.iter().map(|&(mode, color, alpha, _)| {
        let mut material = Material::matte(color);
        (material.alpha_mode, material.alpha, material.unlit) = (mode, alpha, true);
        material
    });
    separate(corners.collect())
        .unwrap()
        .with_materials(materials.collect(), (0..sheets.len() as u32).collect())
        .unwrap()
}

#[track_caller]
fn assert_pixel(scene: &Scene, color: [f32; 3], id: u32) {
    for device in devices() {
        let images = draw(
            &device,
            scene,
            &pixel_view(1, 1),
            Options::default().outputs(Outputs::LINEAR | Outputs::IDS),
        );
        assert_eq!((images.linear[0], images.ids[0]), (Rgba::opaque(color.into()), id), "{device}");
    }
}

const RED: Vec3 = Vec3::new(0.5, 0.0, 0.0);
const GREEN: Vec3 = Vec3::new(0.0, 0.5, 0.0);
const BLUE: Vec3 = Vec3::new(0.0, 0.0, 0.5);

#[test]
fn blending_follows_submission_and_stops_at_what_is_opaque() {
    use AlphaMode::{Blend, Opaque};
    let scene = sheets(&[
        (Blend, RED, 0.5, 1.0),
        (Blend, GREEN, 0.5, 2.0),
        (Blend, RED, 1.0, 9.0),
        (Opaque, BLUE, 0.1, 3.0),
    ]);
    assert_pixel(&scene, [0.125, 0.25, 0.125], 0);
}

#[test]
fn the_alpha_test_cuts_holes_in_colour_and_ids_alike() {
    use AlphaMode::{Mask, Opaque};
    let scene =
        sheets(&[(Mask, RED, 0.49, 1.0), (Mask, GREEN, 0.5, 2.0), (Opaque, BLUE, 1.0, 2.0)]);
    assert_pixel(&scene, [0.0, 0.5, 0.0], 1);
}
