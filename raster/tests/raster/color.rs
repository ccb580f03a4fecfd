//! Multisampling, blending and the alpha test against values worked out by hand.

use glam::{Vec2, Vec3};
use lanepipe_raster::conformance::inputs::separate;
use lanepipe_raster::{BlendOrder, Options, Outputs, Rasterizer, Samples, StandardShader};
use lanepipe_scenes::{AlphaMode, Filter, Material, Scene, Size, Tables, Texture, TextureRef};
use lanepipe_shading::sampling::hash;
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

#[test]
fn sorted_blending_goes_from_back_to_front_at_any_depth() {
    // Eleven layers in a shuffled order, of which the two farthest lie behind a wall.
    let distance = |layer: u32| (layer * 7 % 11 + 1) as f32;
    let color = |layer: u32| Vec3::new(layer as f32 / 20.0, 0.3, distance(layer) / 20.0);
    let mut layers =
        Vec::from_iter((0..11).map(|it| (AlphaMode::Blend, color(it), 0.3, distance(it))));
    layers.push((AlphaMode::Opaque, Vec3::splat(0.2), 1.0, 9.5));
    let shuffled = sheets(&layers);
    layers.sort_by(|a, b| b.3.total_cmp(&a.3));
    for device in devices() {
        let blend = |scene, order| {
            let options = Options::default().outputs(Outputs::LINEAR).blend(order);
            draw(&device, scene, &pixel_view(1, 1), options).linear[0]
        };
        let in_order = sheets(&layers);
        let exact = blend(&in_order, BlendOrder::Submitted);
        assert_eq!(blend(&shuffled, BlendOrder::Sorted), exact, "{device}");
        assert_ne!(blend(&shuffled, BlendOrder::Submitted), exact, "{device}");
    }
}

#[test]
fn a_distant_cutout_keeps_its_coverage() {
    let is_wire = |texel: u32| hash(0, texel).is_multiple_of(4);
    let texels = (0..1 << 16).map(|texel| [255, 255, 255, if is_wire(texel) { 255 } else { 0 }]);
    let mut texture = Texture::new(Size::new(256, 256).unwrap(), texels.collect()).unwrap();
    texture.filter = Filter::Nearest;
    let mut fence = Material::matte(Vec3::ONE);
    (fence.alpha_mode, fence.base_color_texture) = (AlphaMode::Mask, Some(TextureRef::new(0)));
    let scene = separate(vec![at(0.0, 0.0, 1.0), at(0.0, 32.0, 1.0), at(32.0, 0.0, 1.0)])
        .and_then(|scene| scene.with_uvs(0, vec![Vec2::ZERO, Vec2::Y * 2.1, Vec2::X * 2.1]))
        .and_then(|scene| scene.with_textures(vec![texture]))
        .and_then(|scene| scene.with_materials(vec![fence], Vec::new()))
        .unwrap();
    let (tables, shader) =
        (Tables::new(&scene).unwrap(), StandardShader::new(ShadeMode::Id, Rgba::default()));
    for device in devices() {
        let mut rasterizer = Rasterizer::new(&device, &tables).unwrap();
        let options = Options::default().samples(Samples::Eight).outputs(Outputs::LINEAR);
        let pixels = &rasterizer.draw_with(&shader, &pixel_view(16, 16), &options).unwrap().linear;
        let covered = pixels.iter().map(|pixel| pixel.alpha).sum::<f32>() / 256.0;
        assert!((covered - 0.25).abs() < 0.03, "{device}: {covered}");
        assert!(pixels.iter().all(|pixel| pixel.alpha < 1.0), "each sample is tested by itself");
    }
}
