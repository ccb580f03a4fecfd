//! What a figure needs: coloured glass, a backdrop that shows through it, and a shadow on the ground.

use glam::{Vec3, vec3};
use lanepipe_raytrace::render::{Mode, Settings};
use lanepipe_scenes::{Camera, Environment, Material, Projection, Scene, Size};
use lanepipe_shading::Rgba;

use super::studio::{chalk, looking_down, mean, quads, render, square};

fn under_even_sky(scene: Scene, radiance: f32) -> Scene {
    scene.with_environment(
        Environment::new(Size::new(2, 1).unwrap(), vec![Vec3::splat(radiance); 2]).unwrap(),
    )
}

/// A level slab of glass, one unit thick, that reflects nothing.
fn slab(edit: impl Fn(&mut Material)) -> Scene {
    let (mut glass, mut bottom) = (chalk(1.0), square(9.0, 0.0));
    (glass.transmission, glass.solid, glass.roughness, glass.ior) = (1.0, true, 0.0, 1.5);
    glass.finish.specular = 0.0;
    edit(&mut glass);
    bottom.reverse();
    quads(&[(square(9.0, 1.0), glass.clone()), (bottom, glass)])
}

#[test]
fn a_volume_absorbs_by_beers_law_and_a_clear_one_not_at_all() {
    for (distance, exact) in
        [(1.0, vec3(0.25, 0.5, 1.0)), (0.5, vec3(0.0625, 0.25, 1.0)), (f32::INFINITY, Vec3::ONE)]
    {
        let scene = slab(|it| {
            (it.finish.attenuation_color, it.finish.attenuation_distance) =
                (vec3(0.25, 0.5, 1.0), distance)
        });
        let found = mean(&render(
            &under_even_sky(scene, 1.0),
            looking_down(2.0),
            2,
            &Settings::new(Mode::Path),
            256,
        ));
        assert!(found.abs_diff_eq(exact, 2e-3), "{found}, not {exact}");
    }
}

#[test]
fn the_backdrop_shows_through_solid_and_thin_glass() {
    for solid in [true, false] {
        let scene = under_even_sky(slab(|it| it.solid = solid), 1e-3);
        let mut settings = Settings::new(Mode::Path);
        settings.hides_environment = true;
        let found = render(&scene, looking_down(2.0), 1, &settings, 64)[0];
        assert!(found.rgb.max_element() < 1e-5 && found.alpha.abs() < 0.02, "{found:?}");
    }
}

#[test]
fn a_path_that_ends_inside_glass_shows_the_backdrop() {
    let mut settings = Settings::new(Mode::Path);
    settings.bounces = 1;
    let found = render(&slab(|_| {}), looking_down(2.0), 1, &settings, 64)[0];
    assert!(found.alpha.abs() < 0.02, "{found:?}");
}

#[test]
fn the_ground_is_as_dark_as_the_share_of_the_sky_that_is_hidden() {
    // A speck at height 0 puts the ground there.
    let speck = square(1e-3, 0.0).map(|it| it + Vec3::X * 0.9);
    let scene = under_even_sky(quads(&[(square(1.0, 1.0), chalk(0.5)), (speck, chalk(0.5))]), 1.0);
    let mut settings = Settings::new(Mode::Path);
    (settings.ground, settings.backdrop, settings.hides_environment) =
        (true, Rgba::default(), true);
    let side = 0.5_f32.sqrt();
    for (x, exact) in [(0.0, 4.0 / std::f32::consts::PI * side * side.atan()), (9.0, 0.0)] {
        let patch = Projection::Orthographic { height: 1e-3 };
        let camera =
            Camera::new(vec3(x, 0.5, 0.0), vec3(x, 0.0, 0.0), Vec3::NEG_Z, patch, 0.0, 9.0);
        let found = render(&scene, camera.unwrap(), 1, &settings, 4096)[0];
        assert!(
            found.rgb == Vec3::ZERO && (found.alpha - exact).abs() < 0.015,
            "{found:?}, not {exact}"
        );
    }
}
