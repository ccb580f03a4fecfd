//! Each lobe of glTF's material extensions, from a file to a BSDF: in a furnace, and against a closed form.

use std::f64::consts::{PI, TAU};

use glam::{DVec3, Vec2};
use lanepipe_scenes::{Scene, Tables};
use lanepipe_shading::sampling::Sampler;
use lanepipe_shading::{Barycentrics, Bsdf, Surface};
use serde_json::{Value, json};

use crate::fixtures::{Gltf, TRIANGLE, data_uri, png};

/// A triangle that faces +Z, with its tangent along X. Texture 0 is one texel.
fn file(material: Value) -> Gltf {
    let mut gltf = Gltf::new(&TRIANGLE);
    let uvs = gltf.accessor(&[Vec2::Y, Vec2::ONE, Vec2::ZERO], Gltf::F32, "VEC2");
    *gltf.primitive() = json!({"attributes": {"POSITION": 0, "TEXCOORD_0": uvs}, "material": 0});
    gltf.json["materials"] = json!([material]);
    gltf.json["textures"] = json!([{"source": 0}]);
    gltf.json["images"] = json!([{"uri": data_uri(&png(&[[255, 0, 255, 51]]))}]);
    gltf
}

fn surface_of(scene: &Scene) -> Surface {
    let tables = Tables::new(scene).unwrap();
    let at = Barycentrics { at: Vec2::splat(0.3), ddx: Vec2::ZERO, ddy: Vec2::ZERO };
    tables.view().surface(0, &tables.view().point(0, at))
}

/// `extensions` are named without their `KHR_materials_`.
fn surface(grey: f64, metallic: f64, roughness: f64, extensions: Value) -> Surface {
    let mut material = json!({"pbrMetallicRoughness": {
        "baseColorFactor": [grey, grey, grey, 1], "metallicFactor": metallic, "roughnessFactor": roughness,
    }});
    for (name, keys) in extensions.as_object().unwrap() {
        material["extensions"][format!("KHR_materials_{name}")] = keys.clone();
    }
    surface_of(&file(material).load())
}

fn direction(cos: f64, turns: f64) -> DVec3 {
    let (sin, (y, x)) = ((1.0 - cos * cos).sqrt(), (turns * TAU).sin_cos());
    DVec3::new(sin * x, sin * y, cos)
}

fn value(surface: &Surface, out: DVec3, into: DVec3) -> DVec3 {
    Bsdf::new(surface, out.as_vec3()).evaluate(into.as_vec3()).value.as_dvec3()
}

/// What it reflects of an even sky, by its own samples.
fn albedo(surface: &Surface, cos: f64) -> DVec3 {
    const COUNT: u32 = 30_000;
    let bsdf = Bsdf::new(surface, direction(cos, 0.1).as_vec3());
    let samplers = (0..COUNT).map(|sample| Sampler::new(1, sample, 0));
    let drawn = samplers.filter_map(|it| bsdf.sample(it.point(0).x, it.point(1)));
    drawn.map(|(_, it)| (it.value / it.pdf).as_dvec3()).sum::<DVec3>() / f64::from(COUNT)
}

#[track_caller]
fn assert_near(found: DVec3, exact: DVec3, within: f64) {
    assert!(found.abs_diff_eq(exact, within), "{found}, not {exact}");
}

fn lobes() -> [Value; 6] {
    [
        json!({"clearcoat": {"clearcoatFactor": 1, "clearcoatRoughnessFactor": 0.5}}),
        json!({"sheen": {"sheenColorFactor": [1, 1, 1], "sheenRoughnessFactor": 0.3}}),
        json!({"sheen": {"sheenColorFactor": [1, 1, 1], "sheenRoughnessFactor": 0.85}}),
        json!({"anisotropy": {"anisotropyStrength": 0.7, "anisotropyRotation": 1}}),
        json!({"iridescence": {"iridescenceFactor": 1}}),
        json!({"specular": {"specularColorFactor": [9, 1, 0]}}),
    ]
}

#[test]
fn a_white_metal_stays_white_in_a_furnace_under_every_lobe() {
    for lobe in lobes() {
        let surface = surface(1.0, 1.0, 0.4, lobe.clone());
        for cos in [1.0, 0.6, 0.2] {
            let found = albedo(&surface, cos);
            assert!(
                found.abs_diff_eq(
                    DVec3::ONE,
                    if lobe["anisotropy"].is_null() { 0.025 } else { 0.05 }
                ),
                "{found} at cos {cos} for {lobe}"
            );
        }
    }
}

#[test]
fn samples_give_the_integral_of_the_values() {
    const STEPS: u32 = 200;
    for lobe in lobes() {
        let surface = surface(0.5, 0.3, 0.5, lobe);
        let middle = |step: u32| (f64::from(step) + 0.5) / f64::from(STEPS);
        let all = (0..STEPS * STEPS).map(|it| direction(middle(it / STEPS), middle(it % STEPS)));
        let sum: DVec3 = all.map(|into| value(&surface, direction(0.6, 0.1), into)).sum();
        assert_near(albedo(&surface, 0.6), sum * TAU / f64::from(STEPS * STEPS), 4e-3);
    }
}

#[test]
fn a_smooth_clearcoat_reflects_by_schlick_and_passes_the_rest() {
    let coated = |grey| {
        let coat =
            json!({"clearcoat": {"clearcoatFactor": 0.5}, "specular": {"specularFactor": 0}});
        surface(grey, 0.0, 1.0, coat)
    };
    for cos in [1.0_f64, 0.5, 0.1] {
        let coat = 0.5 * (0.04 + 0.96 * (1.0 - cos).powi(5));
        assert_near(albedo(&coated(0.0), cos), DVec3::splat(coat), 2e-3);
        assert_near(albedo(&coated(0.6), cos), DVec3::splat(coat + 0.6 * (1.0 - coat)), 2e-3);
    }
}

#[test]
fn specular_scales_the_head_on_reflectance_and_its_textures_scale_that() {
    let mut keys = json!({"specularFactor": 0.5, "specularColorFactor": [2, 1, 100]});
    let head_on = |keys: &Value| albedo(&surface(0.0, 0.0, 0.0, json!({"specular": keys})), 1.0);
    assert_near(head_on(&keys), DVec3::new(0.04, 0.02, 0.5), 1e-4);
    keys["specularTexture"] = json!({"index": 0});
    keys["specularColorTexture"] = json!({"index": 0});
    assert_near(head_on(&keys), DVec3::new(0.008, 0.0, 0.1), 1e-4);
}

#[test]
fn sheen_has_the_shape_of_the_charlie_distribution() {
    let keys = json!({"sheenColorFactor": [1, 0.5, 0], "sheenRoughnessFactor": 0.5});
    let cloth = surface(0.0, 0.0, 1.0, json!({"sheen": keys, "specular": {"specularFactor": 0}}));
    // At one height, only the half vector differs between two lights.
    let (out, [near, far]) = (direction(0.5, 0.0), [0.0, 0.3].map(|it| direction(0.4, it)));
    let charlie = |into: DVec3| (out + into).normalize().truncate().length().powf(1.0 / 0.25);
    let (at_near, at_far) = (value(&cloth, out, near), value(&cloth, out, far));
    assert!((at_near.x / at_far.x * charlie(far) / charlie(near) - 1.0).abs() < 1e-3);
    assert_near(at_near / at_near.x, DVec3::new(1.0, 0.5, 0.0), 1e-6);
}

#[test]
fn anisotropy_is_the_ggx_of_its_specification() {
    let (across, along) = (0.09, 0.09 + 0.91 * 0.6 * 0.6);
    let keys = json!({"anisotropy": {"anisotropyStrength": 0.6, "anisotropyRotation": 0.5}});
    let (metal, out) = (surface(1.0, 1.0, 0.3, keys), direction(0.8, 0.2));
    let exact = |into: DVec3| {
        let [v, l] = [out, into].map(|it| it.rotate_z(-0.5));
        let (alphas, h) = (DVec3::new(along, across, 1.0), (v + l).normalize());
        let density = 1.0 / (PI * along * across * (h / alphas).length_squared().powi(2));
        density * 0.5 / (l.z * (v * alphas).length() + v.z * (l * alphas).length()) * l.z
    };
    // The bounces among the facets scale the whole lobe.
    let scale = value(&metal, out, DVec3::Z).x / exact(DVec3::Z);
    assert!((1.0..1.25).contains(&scale), "{scale}");
    for into in [direction(0.8, 0.7), direction(0.3, 0.6), direction(0.9, 0.9)] {
        assert!((value(&metal, out, into).x / exact(into) / scale - 1.0).abs() < 1e-3);
    }
}

#[test]
fn a_thin_film_follows_airys_formula() {
    let film = |ior: f64, nanometres: f64| {
        let keys = json!({"iridescenceFactor": 1, "iridescenceIor": ior, "iridescenceThicknessMaximum": nanometres});
        albedo(&surface(0.0, 0.0, 0.0, json!({"iridescence": keys})), 1.0)
    };
    // A quarter wave of the right index is a lens's coating, and half a wave changes nothing.
    let (coating, green) = (1.5_f64.sqrt(), 545.0);
    assert!(film(coating, green / 4.0 / coating).y < 1e-3);
    assert!((film(coating, green / 2.0 / coating).y - 0.04).abs() < 2e-3);
    // A thick film's fringes are too fine to see.
    let (top, bottom) = (1.0 / 9.0, 1.0 / 49.0);
    assert_near(
        film(2.0, 9000.0),
        DVec3::splat((top + bottom - 2.0 * top * bottom) / (1.0 - top * bottom)),
        1e-3,
    );
}

#[test]
fn specular_glossiness_keeps_its_diffuse_and_specular_colours() {
    let converted = |diffuse: [f64; 4], specular: [f64; 3]| {
        let keys =
            json!({"diffuseFactor": diffuse, "specularFactor": specular, "glossinessFactor": 1});
        albedo(&surface(0.3, 1.0, 1.0, json!({"pbrSpecularGlossiness": keys})), 1.0)
    };
    let gold = [1.0, 0.77, 0.34];
    assert_near(converted([0.0, 0.0, 0.0, 1.0], gold), gold.into(), 2e-3);
    assert_near(converted([0.5, 0.2, 0.0, 1.0], [0.0; 3]), DVec3::new(0.5, 0.2, 0.0), 0.012);
}

#[test]
fn all_that_is_left_out_is_one_warning_and_the_rest_is_drawn() {
    let mut gltf = file(json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}));
    gltf.json["textures"] = json!([{"extensions": {"KHR_texture_basisu": {"source": 0}}}]);
    gltf.json["extensionsUsed"] = json!(["KHR_texture_basisu"]);
    gltf.json["extensionsRequired"] =
        json!(["KHR_texture_basisu", "ACME_materials_fur", "KHR_materials_sheen"]);
    gltf.json["meshes"][0]["primitives"]
        .as_array_mut()
        .unwrap()
        .extend([0, 1].map(|mode| json!({"attributes": {"POSITION": 0}, "mode": mode})));
    let scene = gltf.load();
    let warning = "these are left out: \"ACME_materials_fur\", KTX2 textures, points, lines";
    assert!(
        matches!(scene.warnings(), [only] if only.ends_with(warning)),
        "{:?}",
        scene.warnings()
    );
    assert_eq!(scene.triangles().len(), 1);
}
