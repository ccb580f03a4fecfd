//! Textures and materials, from a scene's description through its tables to a surface.

use glam::{Affine2, Vec2, Vec3, vec2, vec3};
use lanepipe_scenes::{
    AlphaMode, Filter, Material, Scene, Size, Tables, Texture, TextureRef, Wrap,
};
use lanepipe_shading::sampling::Sampler;
use lanepipe_shading::{Barycentrics, Surface};

const CORNERS: [Vec3; 3] = [Vec3::ZERO, Vec3::X, Vec3::Y];

fn image(width: u32, height: u32, texel: impl Fn(u32, u32) -> [u8; 4]) -> Texture {
    let pixels = (0..width * height).map(|i| texel(i % width, i / width)).collect();
    Texture::new(Size::new(width, height).unwrap(), pixels).unwrap()
}

/// A triangle facing +Z, whose texture coordinates are its barycentrics.
fn triangle(texture: Texture, edit: impl FnOnce(&mut Material)) -> Scene {
    let mut material = Material::matte(Vec3::ONE);
    edit(&mut material);
    Scene::new(CORNERS.into(), vec![[0, 1, 2]])
        .and_then(|scene| scene.with_uvs(0, CORNERS.map(Vec3::truncate).into()))
        .and_then(|scene| scene.with_textures(vec![texture]))
        .and_then(|scene| scene.with_materials(vec![material], Vec::new()))
        .unwrap()
}

fn painted(texture: Texture) -> Scene {
    triangle(texture, |material| material.base_color_texture = Some(TextureRef::new(0)))
}

fn surface(scene: &Scene, at: Vec2, pixel_width: f32) -> Surface {
    let tables = Tables::new(scene).unwrap();
    let scene = tables.view();
    let point = scene.point(0, Barycentrics { at, ddx: Vec2::X * pixel_width, ddy: Vec2::ZERO });
    let surface = scene.surface(0, &point);
    assert_eq!(scene.alpha(0, &point), surface.alpha);
    surface
}

fn linear(byte: u8) -> f64 {
    let x = f64::from(byte) / 255.0;
    if x <= 0.04045 { x / 12.92 } else { ((x + 0.055) / 1.055).powf(2.4) }
}

/// OpenGL's rule, which wraps each texel's index.
fn wrapped(index: i64, size: i64, wrap: Wrap) -> u32 {
    let twice = index.rem_euclid(2 * size);
    match wrap {
        Wrap::Repeat => index.rem_euclid(size) as u32,
        Wrap::Clamp => index.clamp(0, size - 1) as u32,
        Wrap::Mirror => twice.min(2 * size - 1 - twice) as u32,
    }
}

#[test]
fn bilinear_filtering_decodes_first_and_wraps_as_opengl_does() {
    let red = |x: u32, y: u32| (x * 57 + y * y * 41) as u8;
    for wrap in
        [[Wrap::Repeat, Wrap::Mirror], [Wrap::Mirror, Wrap::Clamp], [Wrap::Clamp, Wrap::Repeat]]
    {
        let mut texture = image(5, 3, |x, y| [red(x, y), 0, 0, 255]);
        texture.wrap = wrap;
        let scene = painted(texture);
        let random = (0..300).map(|i| Sampler::new(0, 0, i).point(0) * 6.0 - 3.0);
        for at in random.chain([Vec2::ZERO, Vec2::ONE, vec2(-1e-9, 0.5), vec2(0.1, 2.0)]) {
            let [x, y] = [f64::from(at.x) * 5.0 - 0.5, f64::from(at.y) * 3.0 - 0.5];
            let weighted = |(dx, dy): (f64, f64)| {
                let (column, row) = (x.floor() + dx, y.floor() + dy);
                let texel =
                    red(wrapped(column as i64, 5, wrap[0]), wrapped(row as i64, 3, wrap[1]));
                linear(texel) * (1.0 - (x - column).abs()) * (1.0 - (y - row).abs())
            };
            let exact: f64 =
                [(0.0, 0.0), (1.0, 0.0), (0.0, 1.0), (1.0, 1.0)].map(weighted).iter().sum();
            let ours = surface(&scene, at, 0.0).base_color.x;
            assert!(
                (f64::from(ours) - exact).abs() < 1e-5,
                "{wrap:?} at {at}: {ours}, not {exact}"
            );
        }
    }
}

#[test]
fn the_footprint_blends_between_mip_levels_that_are_averaged_in_linear_light() {
    let scene = painted(image(8, 8, |x, y| [if (x + y) % 2 == 0 { 255 } else { 0 }; 4]));
    for (texels, expected) in
        [(0.0, 1.0), (1.0, 1.0), (2.0_f32.sqrt(), 0.75), (2.0, 0.5), (1e9, 0.5)]
    {
        let ours = surface(&scene, Vec2::splat(0.5 / 8.0), texels / 8.0).base_color.x;
        assert!((ours - expected).abs() < 4e-3, "over {texels} texels: {ours}");
    }
}

#[test]
fn the_coarsest_level_of_an_odd_image_is_its_mean() {
    let scene = painted(image(7, 3, |x, y| [if (x, y) == (6, 2) { 255 } else { 0 }; 4]));
    assert!((surface(&scene, Vec2::ZERO, 10.0).base_color.x - 1.0 / 21.0).abs() < 1e-3);
}

#[test]
fn wild_coordinates_stay_inside_the_image() {
    for wild in [f32::NAN, f32::INFINITY, -1e30, 16_777_217.0] {
        let mut used = TextureRef::new(0);
        used.transform = Affine2::from_scale(Vec2::splat(wild));
        let scene = triangle(image(3, 2, |_, _| [255; 4]), |it| it.base_color_texture = Some(used));
        assert_eq!(surface(&scene, Vec2::splat(0.3), 0.1).base_color, Vec3::ONE);
    }
}

#[test]
fn a_texture_takes_its_own_set_transform_and_filter() {
    let mut texture = image(4, 1, |x, _| [0, x as u8 * 85, 255, 255]);
    texture.filter = Filter::Nearest;
    let mut used = TextureRef::new(0);
    (used.uv_set, used.transform) =
        (1, Affine2::from_cols(Vec2::Y, 2.0 * Vec2::X, vec2(0.25, 0.0)));
    let scene =
        triangle(texture, |it| (it.roughness, it.metallic_roughness_texture) = (1.0, Some(used)));
    let scene = scene.with_uvs(1, vec![vec2(0.0, 0.14); 3]).unwrap();
    // u = 2 * 0.14 + 0.25 lies in the third texel, which holds data and is not sRGB.
    assert_eq!(surface(&scene, Vec2::ZERO, 0.0).roughness, 170.0 / 255.0);
}

#[test]
fn alpha_follows_its_mode() {
    for (mode, cutoff, expected) in [
        (AlphaMode::Opaque, 0.5, 1.0),
        (AlphaMode::Blend, 0.5, 0.2),
        (AlphaMode::Mask, 0.21, 0.0),
        (AlphaMode::Mask, 0.19, 1.0),
    ] {
        let scene = triangle(image(1, 1, |_, _| [0, 0, 0, 204]), |it| {
            it.base_color_texture = Some(TextureRef::new(0));
            (it.alpha, it.alpha_mode, it.alpha_cutoff) = (0.5, mode, cutoff);
        });
        let scene = scene.with_colors(vec![[1.0, 1.0, 1.0, 0.5]; 3]).unwrap();
        assert_eq!(surface(&scene, Vec2::ZERO, 0.0).alpha, expected, "{mode:?}");
    }
}

#[test]
fn a_normal_map_tilts_right_and_up_its_image() {
    let tilt = vec3(204.0, 153.0, 255.0) / 127.5 - 1.0;
    let scene = triangle(image(1, 1, |_, _| [204, 153, 255, 255]), |it| {
        it.normal_texture = Some(TextureRef::new(0));
    });
    let with_uvs = |u: Vec2, v: Vec2| scene.clone().with_uvs(0, vec![Vec2::ZERO, u, v]).unwrap();
    for (scene, signs) in [
        (with_uvs(Vec2::X, Vec2::NEG_Y), vec2(1.0, 1.0)),
        (with_uvs(Vec2::X, Vec2::Y), vec2(1.0, -1.0)),
        (with_uvs(Vec2::NEG_X, Vec2::NEG_Y), vec2(-1.0, 1.0)),
        (with_uvs(Vec2::ZERO, Vec2::ZERO), Vec2::ZERO),
        (scene.clone().with_tangents(vec![[-1.0, 0.0, 0.0, 1.0]; 3]).unwrap(), vec2(-1.0, -1.0)),
    ] {
        let normal = surface(&scene, Vec2::ZERO, 0.0).normal;
        assert!(
            normal.abs_diff_eq((tilt * signs.extend(1.0)).normalize(), 1e-5),
            "{signs}: {normal}"
        );
    }
}

#[test]
fn a_callers_slices_are_checked_and_can_be_replaced() {
    let refusal = Tables::from_slices(&CORNERS, &[[0, 1, 3]]).unwrap_err().to_string();
    assert!(refusal.contains("triangle 0 uses vertex 3"), "{refusal}");
    let bare = Tables::from_slices(&CORNERS, &[[0, 1, 2]]).unwrap();
    let more = [Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z];
    let moved = bare.with_geometry(&more, &[[0, 1, 2], [0, 2, 3]]).unwrap();
    assert_eq!(moved.view().point(1, Barycentrics::at(Vec2::ZERO)).normal, Vec3::X);
    assert_eq!(moved.view().bounds, [Vec3::ZERO, Vec3::ONE]);

    let textured = painted(image(1, 1, |_, _| [0; 4]));
    let refusal =
        Tables::new(&textured).unwrap().with_geometry(&more, &[]).unwrap_err().to_string();
    assert!(refusal.contains("4 positions for a scene with attributes for 3"), "{refusal}");
}

#[test]
fn a_sampler_chooses_how_a_minified_texture_is_filtered() {
    // One white texel in four, and a pixel of 2^1.25 texels, centred a quarter into the next.
    let minified = |min_filter, mip_filter| {
        let mut texture = image(4, 1, |x, _| [if x == 0 { 255 } else { 0 }, 0, 0, 255]);
        (texture.min_filter, texture.mip_filter) = (min_filter, mip_filter);
        surface(&painted(texture), vec2(0.3125, 0.5), 1.25_f32.exp2() / 4.0).base_color.x
    };
    let (linear, nearest) = (Filter::Linear, Filter::Nearest);
    for (min_filter, mip_filter, exact) in [
        (nearest, None, 0.0),
        (linear, None, 0.25),
        (nearest, Some(nearest), 0.5),
        (linear, Some(nearest), 0.4375),
        (nearest, Some(linear), 0.75 * 0.5 + 0.25 * 0.25),
    ] {
        let found = minified(min_filter, mip_filter);
        assert!((found - exact).abs() < 5e-3, "{min_filter:?}, {mip_filter:?}: {found}");
    }
}

#[test]
fn the_colour_of_clear_texels_never_shows() {
    let leaf = image(8, 8, |x, _| if x % 2 == 0 { [0, 255, 0, 255] } else { [255, 0, 255, 0] });
    for mode in [AlphaMode::Mask, AlphaMode::Blend] {
        let scene = triangle(leaf.clone(), |material| {
            (material.base_color_texture, material.alpha_mode) = (Some(TextureRef::new(0)), mode);
        });
        for pixel_width in [0.0, 0.2, 1.0] {
            let color = surface(&scene, vec2(0.125, 0.5), pixel_width).base_color;
            assert!(color.abs_diff_eq(Vec3::Y, 1e-3), "{mode:?}, {pixel_width}: {color}");
        }
    }
}
