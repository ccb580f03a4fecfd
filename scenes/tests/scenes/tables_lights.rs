//! Lights, from a scene's description to light samples and lit colour, against closed forms.

use std::f32::consts::PI;

use glam::{DVec3, Vec2, Vec3, vec2, vec3};
use lanepipe_scenes::{
    Camera, Environment, Light, LightKind, Lighting, Material, Scene, Size, Tables,
};
use lanepipe_shading::sampling::{Sampler, cosine_hemisphere};
use lanepipe_shading::{Barycentrics, Bsdf, LightSample, LightSampler, Surface, View, lit};

const SAMPLES: u32 = 1 << 14;

/// A 2 x 2 square one unit above the origin, facing down.
fn ceiling(edit: impl FnOnce(&mut Material)) -> Scene {
    let corners = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)];
    let mut material = Material::default();
    edit(&mut material);
    Scene::new(corners.map(|(x, z)| vec3(x, 1.0, z)).into(), vec![[0, 1, 2], [0, 2, 3]])
        .and_then(|scene| scene.with_materials(vec![material], Vec::new()))
        .unwrap()
}

fn under_sky(width: u32, radiance: impl Fn(u32, u32) -> f32) -> Scene {
    let size = Size::new(width, width / 2).unwrap();
    let pixels = (0..size.pixels() as u32).map(|i| Vec3::splat(radiance(i % width, i / width)));
    ceiling(|_| {}).with_environment(Environment::new(size, pixels.collect()).unwrap())
}

fn view() -> View {
    let camera = Camera::perspective(vec3(0.0, 0.5, 3.0), Vec3::ZERO, 40.0, 0.1, 10.0);
    camera.unwrap().view(Size::new(4, 3).unwrap())
}

fn samples(tables: &Tables, position: Vec3) -> Vec<LightSample> {
    let (scene, view) = (tables.view(), view());
    let lights = LightSampler::new(&scene, &view);
    let samplers = (0..SAMPLES).map(|sample| Sampler::new(0, 0, sample));
    samplers.filter_map(|it| lights.sample(position, it.point(0).x, it.point(1))).collect()
}

fn sampled_irradiance(tables: &Tables, position: Vec3, normal: Vec3) -> f32 {
    let arriving = |it: &LightSample| it.weighted_radiance.x * it.direction.dot(normal).max(0.0);
    let sum: f64 = samples(tables, position).iter().map(arriving).map(f64::from).sum();
    (sum / f64::from(SAMPLES)) as f32
}

/// What the rasterizer shows of a white diffuse surface at the origin, before exposure.
fn rasterized_irradiance(tables: &Tables, normal: Vec3) -> f32 {
    let scene = tables.view();
    lit(&scene, &Surface::diffuse(Vec3::ONE, normal), &view()).x / scene.lights.exposure * PI
}

#[track_caller]
fn assert_within(ours: f32, exact: f32, share: f32) {
    assert!((ours - exact).abs() <= share * exact, "{ours}, not {exact}");
}

#[test]
fn a_square_lamp_gives_its_form_factor_on_the_sides_that_shine() {
    let slant = 0.5_f32.sqrt();
    let exact = 3.0 * 4.0 * slant * slant.atan();
    for double_sided in [true, false] {
        let scene = ceiling(|it| (it.emissive, it.double_sided) = (Vec3::splat(3.0), double_sided));
        let tables = Tables::new(&scene).unwrap();
        assert_within(sampled_irradiance(&tables, Vec3::ZERO, Vec3::Y), exact, 2e-3);
        let above = sampled_irradiance(&tables, 2.0 * Vec3::Y, Vec3::NEG_Y);
        assert_within(above, if double_sided { exact } else { 0.0 }, 2e-3);
    }
}

#[test]
fn a_scattered_ray_is_told_the_density_of_the_light_sample_that_matches_it() {
    let mut scene = under_sky(16, |x, y| (x * y % 7) as f32);
    let mut lamp = Material::default();
    lamp.emissive = Vec3::ONE;
    scene = scene.with_materials(vec![Material::default(), lamp], vec![0, 1]).unwrap();
    for lighting in [Lighting::Scene, Lighting::Studio] {
        let tables = Tables::with_lighting(&scene, lighting).unwrap();
        let (scene, view) = (tables.view(), view());
        let lights = LightSampler::new(&scene, &view);
        let anywhere = |triangle| scene.point(triangle, Barycentrics::at(Vec2::ZERO));
        let disagrees = |it: &&LightSample| {
            let told = match it.end {
                Some(end) => lights.emitter_pdf(1, &anywhere(1), it.direction, end.length()),
                None => lights.distant(it.direction).1,
            };
            it.pdf.is_some_and(|pdf| (told / pdf - 1.0).abs() > 1e-3)
        };
        // A sample on the border of a texel may be looked up in its neighbour.
        assert!(samples(&tables, Vec3::ZERO).iter().filter(disagrees).count() < 5);
        assert_eq!(lights.emitter_pdf(0, &anywhere(0), Vec3::Y, 1.0), 0.0);
    }
}

#[test]
fn punctual_lights_follow_gltf() {
    let (position, direction) = (vec3(0.0, 2.0, 0.0), vec3(0.6, -0.8, 0.0));
    let spot =
        LightKind::Spot { position, direction, inner_angle: 0.0, outer_angle: 0.6_f32.acos() };
    let mut fading = Light::new(LightKind::Point { position }, Vec3::ONE, 8.0);
    fading.range = 4.0;
    let lights = [
        (Light::new(LightKind::Directional { direction }, Vec3::ONE, 5.0), 5.0 * 0.8),
        (Light::new(spot, Vec3::ONE, 16.0), 16.0 / 4.0 * 0.25),
        (fading, 8.0 / 4.0 * (1.0 - 1.0 / 16.0)),
    ];
    for chosen in [0..1, 1..2, 2..3, 0..3] {
        let (lights, parts): (Vec<Light>, Vec<f32>) = lights[chosen].iter().copied().unzip();
        // A black environment keeps the stand-in for bounced light out of the sum.
        let scene = under_sky(2, |_, _| 0.0).with_lights(lights);
        let tables = Tables::new(&scene).unwrap();
        assert_within(rasterized_irradiance(&tables, Vec3::Y), parts.iter().sum(), 1e-5);
        assert_within(sampled_irradiance(&tables, Vec3::ZERO, Vec3::Y), parts.iter().sum(), 5e-3);
    }
}

#[test]
fn the_environment_has_minus_z_in_its_middle_and_plus_y_on_top() {
    let scene = under_sky(8, |x, y| (x + 10 * y) as f32);
    let tables = Tables::new(&scene).unwrap();
    let sky = tables.view().lights.environment;
    assert_within(sky.radiance(Vec3::NEG_Z).x, 3.5 + 15.0, 1e-5);
    assert_within(sky.radiance(Vec3::X).x, 5.5 + 15.0, 1e-5);
    assert_within(sky.radiance(vec3(-0.01, 1.0, 0.0)).x, 1.5, 1e-5);
}

#[test]
fn a_sun_in_a_sky_gives_the_same_irradiance_sampled_blurred_and_integrated() {
    let scene = under_sky(200, |x, y| if (x, y) == (170, 22) { 4000.0 } else { y as f32 / 100.0 });
    let tables = Tables::new(&scene).unwrap();
    let sky = tables.view().lights.environment;
    for normal in [Vec3::Y, vec3(0.6, 0.0, 0.8), Vec3::Z] {
        let frame = lanepipe_shading::math::Frame::about(normal);
        let grid = (0..1_000_000).map(|i| (vec2((i / 1000) as f32, (i % 1000) as f32) + 0.5) / 1e3);
        let sum: DVec3 =
            grid.map(|u| sky.radiance(frame.to_world(cosine_hemisphere(u))).as_dvec3()).sum();
        let integrated = (sum.x / 1e6) as f32 * PI;
        assert_within(sampled_irradiance(&tables, Vec3::ZERO, normal), integrated, 0.01);
        assert_within(rasterized_irradiance(&tables, normal), integrated, 0.05);
    }
}

#[test]
fn a_uniform_environment_stays_uniform_at_every_roughness() {
    let scene = under_sky(6, |_, _| 2.0);
    let tables = Tables::new(&scene).unwrap();
    for roughness in [0.0, 0.1, 0.5, 1.0] {
        for direction in [Vec3::Y, Vec3::Z, vec3(0.6, -0.8, 0.0)] {
            assert_within(
                tables.view().lights.environment.glossy(direction, roughness).x,
                2.0,
                1e-4,
            );
        }
    }
}

#[test]
fn the_studio_lights_only_scenes_that_are_too_dark_to_see() {
    let in_studio = |scene: &Scene, lighting| {
        Tables::with_lighting(scene, lighting).unwrap().is_path_traced_in_studio()
    };
    let glowing = |radiance| ceiling(|it| it.emissive = Vec3::splat(radiance));
    assert!(in_studio(&glowing(0.0), Lighting::Auto) && in_studio(&glowing(0.01), Lighting::Auto));
    assert!(
        !in_studio(&glowing(0.2), Lighting::Auto) && !in_studio(&glowing(0.0), Lighting::Scene)
    );
    let sky = under_sky(2, |_, _| 1.0);
    assert!(!in_studio(&sky, Lighting::Auto) && in_studio(&sky, Lighting::Studio));
}

#[test]
fn exposure_adapts_to_the_unit_of_punctual_lights() {
    let shown = |candela, stops| {
        let bulb =
            Light::new(LightKind::Point { position: vec3(0.0, 5.0, 0.0) }, Vec3::ONE, candela);
        let scene = ceiling(|_| {}).with_lights(vec![bulb]);
        let tables = Tables::new(&scene).unwrap().with_exposure(stops).unwrap();
        lit(&tables.view(), &Surface::diffuse(Vec3::ONE, Vec3::Y), &view()).x
    };
    assert!((0.5..1.0).contains(&shown(1.0, 0.0)));
    assert_within(shown(54_000.0, 0.0), shown(1.0, 0.0), 1e-4);
    assert_within(shown(1.0, 2.0), 4.0 * shown(1.0, 0.0), 1e-4);
}

#[test]
fn the_rasterizer_and_the_path_tracer_reflect_alike() {
    let direction = vec3(0.0, -0.28, 0.96);
    let sun = Light::new(LightKind::Directional { direction }, Vec3::ONE, 1.0);
    let scene = under_sky(2, |_, _| 0.0).with_lights(vec![sun]);
    let tables = Tables::new(&scene).unwrap();
    for case in 0..200 {
        let [material, tilt] = [0, 1].map(|dimension| Sampler::new(3, 0, case).point(dimension));
        let normal = vec3(tilt.x - 0.5, 5.0, tilt.y - 0.5).normalize();
        let mut surface = Surface::diffuse(vec3(0.8, 0.4, 0.1), normal);
        (surface.metallic, surface.roughness) = (material.x, 0.2 + 0.8 * material.y);
        surface.specular = 1.0;
        let traced = Bsdf::new(&surface, view().towards_eye(Vec3::ZERO)).evaluate(-direction).value;
        assert_within(lit(&tables.view(), &surface, &view()).y, traced.y, 5e-3);
    }
}
