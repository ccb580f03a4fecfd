use std::f32::consts::FRAC_1_SQRT_2;

use glam::{Vec3, vec3};
use lanepipe_scenes::{LightKind, Scene, Tables, UpAxis};
use serde_json::{Value, json};

use crate::fixtures::*;

/// Adds an animation of one channel, with keyframes at 0 and 2 seconds.
fn animate(gltf: &mut Gltf, name: &str, node: usize, path: &str, values: &[f32]) {
    let kind = match path {
        "weights" => "SCALAR",
        "rotation" => "VEC4",
        _ => "VEC3",
    };
    let (input, output) =
        (gltf.accessor(&[0_f32, 2.0], Gltf::F32, "SCALAR"), gltf.accessor(values, Gltf::F32, kind));
    gltf.json["accessors"][output]["count"] =
        if path == "weights" { values.len() } else { 2 }.into();
    let channel = json!({"sampler": 0, "target": {"node": node, "path": path}});
    if gltf.json["animations"].is_null() {
        gltf.json["animations"] = json!([]);
    }
    gltf.push("animations", json!({"name": name, "channels": [channel], "samplers": [{"input": input, "output": output}]}));
}

fn at(scene: &Scene, name: &str, seconds: f32) -> Scene {
    scene.posed(&scene.animation(name).unwrap(), seconds).unwrap()
}

#[track_caller]
fn assert_near(found: Vec3, expected: Vec3) {
    assert!(found.abs_diff_eq(expected, 1e-5), "{found} is not {expected}");
}

/// A triangle, a camera and a light under one parent.
fn rig() -> Gltf {
    let mut gltf = Gltf::new(&TRIANGLE);
    gltf.json["cameras"] =
        json!([{"type": "perspective", "perspective": {"yfov": 1, "znear": 0.1}}]);
    gltf.json["extensions"] = json!({"KHR_lights_punctual": {"lights": [{"type": "point"}]}});
    let rider = json!({"translation": [0, 0, 5], "camera": 0, "extensions": {"KHR_lights_punctual": {"light": 0}}});
    gltf.json["nodes"] = json!([{"children": [1, 2]}, {"mesh": 0}, rider]);
    animate(&mut gltf, "slide", 0, "translation", &[0.0, 0.0, 0.0, 8.0, 0.0, 0.0]);
    animate(&mut gltf, "turn", 1, "rotation", &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0]);
    animate(&mut gltf, "flip", 1, "scale", &[1.0, 1.0, 1.0, -3.0, 1.0, 1.0]);
    gltf
}

#[test]
fn nodes_carry_their_meshes_cameras_and_lights() {
    let scene = rig().load();
    assert_eq!(corners(&scene), [TRIANGLE]);
    assert_eq!(
        Vec::from_iter(scene.animations().iter().map(|it| (it.name(), it.duration()))),
        [("slide", 2.0), ("turn", 2.0), ("flip", 2.0)]
    );
    let slid = at(&scene, "slide", 0.5);
    assert_eq!(
        (slid.positions()[0], slid.camera().unwrap().eye()),
        (vec3(2.0, 0.0, 0.0), vec3(2.0, 0.0, 5.0))
    );
    assert_eq!(slid.lights()[0].kind, LightKind::Point { position: vec3(2.0, 0.0, 5.0) });
    assert_near(at(&scene, "1", 0.5).positions()[1], vec3(FRAC_1_SQRT_2, FRAC_1_SQRT_2, 0.0));
    assert_eq!(
        face_normals(&at(&scene, "flip", 9.0)),
        [Vec3::Z * 3.0],
        "a mirrored pose shows its back"
    );
    assert_near(at(&scene, "all", 1.0).positions()[1], vec3(4.0, -1.0, 0.0));
    // A pose starts from the file, whatever the scene's own.
    assert_eq!(at(&slid, "turn", 1.0).positions(), at(&scene, "turn", 1.0).positions());
    assert_eq!(
        at(&scene.clone().upright(UpAxis::Z), "turn", 0.3).positions(),
        at(&scene, "turn", 0.3).upright(UpAxis::Z).positions()
    );
}

#[test]
fn frames_share_an_exposure_and_move_their_lights() {
    let mut gltf = rig();
    animate(&mut gltf, "retreat", 2, "translation", &[0.0, 0.0, 5.0, 0.0, 0.0, 50.0]);
    let scene = gltf.load();
    let tables = Tables::new(&scene).unwrap();
    let later = tables.posed(&at(&scene, "retreat", 2.0)).unwrap();
    assert_eq!(later.view().lights.exposure, tables.view().lights.exposure);
    assert_eq!(later.view().lights.punctual.load(0).position.z, 50.0);
}

#[test]
fn morph_targets_move_positions_normals_and_tangents() {
    let mut gltf = Gltf::new(&TRIANGLE);
    let [x, y, z] = Vec3::AXES.map(|axis| gltf.accessor(&[axis; 3], Gltf::F32, "VEC3"));
    let tangents = gltf.accessor(&[[1_f32, 0.0, 0.0, -1.0]; 3], Gltf::F32, "VEC4");
    gltf.primitive()["attributes"] = json!({"POSITION": 0, "NORMAL": z, "TANGENT": tangents});
    gltf.primitive()["targets"] =
        json!([{"POSITION": z}, {"POSITION": x, "NORMAL": y, "TANGENT": y}]);
    animate(&mut gltf, "morph", 0, "weights", &[0.0, 0.0, 1.0, 2.0]);
    let pose = at(&gltf.load(), "morph", 1.0);
    assert_near(pose.positions()[0], vec3(1.0, 0.0, 0.5));
    assert_near(pose.normals()[0], vec3(0.0, FRAC_1_SQRT_2, FRAC_1_SQRT_2));
    assert_near(Vec3::from_slice(&pose.tangents()[0]), vec3(FRAC_1_SQRT_2, FRAC_1_SQRT_2, 0.0));
}

#[test]
fn joints_stretch_a_skin_and_its_normals_stay_at_right_angles() {
    let slanted = [Vec3::X, Vec3::Y, Vec3::Z];
    let mut gltf = Gltf::new(&slanted);
    let normals = gltf.accessor(&[Vec3::ONE.normalize(); 3], Gltf::F32, "VEC3");
    let joints = gltf.accessor(&[[0_u8; 4]; 3], Gltf::U8, "VEC4");
    let weights = gltf.accessor(&[[1_f32, 0.0, 0.0, 0.0]; 3], Gltf::F32, "VEC4");
    gltf.primitive()["attributes"] =
        json!({"POSITION": 0, "NORMAL": normals, "JOINTS_0": joints, "WEIGHTS_0": weights});
    (gltf.json["nodes"], gltf.json["skins"]) =
        (json!([{"mesh": 0, "skin": 0}, {}]), json!([{"joints": [1]}]));
    animate(&mut gltf, "stretch", 1, "scale", &[1.0, 1.0, 1.0, 7.0, 1.0, 1.0]);
    let pose = at(&gltf.load(), "stretch", 1.0);
    assert_near(pose.positions()[0], 4.0 * Vec3::X);
    assert_near(pose.normals()[0], face_normals(&pose)[0].normalize());
}

#[test]
fn many_copies_stay_instances_and_move_with_their_nodes() {
    const COPIES: usize = 3000;
    let mut gltf = Gltf::new(&TRIANGLE);
    gltf.primitive()["indices"] =
        gltf.accessor(&[0_u8, 1, 2].repeat(1000), Gltf::U8, "SCALAR").into();
    let places = Vec::from_iter((0..COPIES).map(|copy| Vec3::Z * copy as f32));
    let (places, up) = (
        gltf.accessor(&places, Gltf::F32, "VEC3"),
        gltf.accessor(&[Vec3::Y; 3], Gltf::F32, "VEC3"),
    );
    gltf.primitive()["targets"] = json!([{"POSITION": up}]);
    gltf.json["nodes"][0]["extensions"] =
        json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": places}}});
    animate(&mut gltf, "slide", 0, "translation", &[0.0, 0.0, 0.0, 8.0, 0.0, 0.0]);
    let rigid = gltf.load();
    animate(&mut gltf, "morph", 0, "weights", &[0.0, 4.0]);
    for (scene, name, shift) in
        [(&rigid, "slide", 4.0 * Vec3::X), (&gltf.load(), "all", vec3(4.0, 2.0, 0.0))]
    {
        let pose = at(scene, name, 1.0);
        assert_eq!((pose.instance_count(), pose.triangle_count()), (COPIES, COPIES * 1000));
        assert_eq!((pose.bounds().min, pose.bounds().max), (shift, shift + vec3(1.0, 1.0, 2999.0)));
    }
}

#[test]
fn a_broken_animation_is_named_and_the_rest_loads() {
    let breaks: [(&str, Value, &str); 5] = [
        ("/animations/0/samplers/0/interpolation", "SMOOTH".into(), "SMOOTH"),
        ("/animations/0/samplers/0/output", 99.into(), "no accessor 99"),
        ("/animations/0/samplers/0/output", 1.into(), "needs 3 numbers"),
        ("/animations/0/channels/0/target/node", 9.into(), "no node 9"),
        ("/animations/0/channels", "none".into(), "invalid type"),
    ];
    for (pointer, value, cause) in breaks {
        let mut gltf = rig();
        gltf.json["animations"][0]["samplers"][0]["interpolation"] = "STEP".into();
        *gltf.json.pointer_mut(pointer).unwrap() = value;
        let scene = gltf.load();
        assert!(
            matches!(scene.warnings(), [line] if line.contains("animation 0") && line.contains(cause)),
            "{:?}",
            scene.warnings()
        );
        let names = Vec::from_iter(scene.animations().iter().map(|it| it.name()));
        assert_eq!(names, ["", "turn", "flip"]);
    }
    let mut gltf = rig();
    gltf.json["animations"][0]["channels"][0]["target"] = json!({"path": "pointer"});
    assert!(gltf.load().warnings()[0].contains("pointer"));
}

#[test]
fn wrong_requests_say_what_there_is() {
    let scene = rig().load();
    assert_says(scene.animation("walk"), &["walk", "0 \"slide\", 1 \"turn\""]);
    assert_says(Scene::load("builtin:knot").unwrap().animation("0"), &["no animations"]);
    assert_says(scene.posed(&scene.animations()[0], f32::NAN), &["not finite"]);
    assert_says(scene.posed(&rig().load().animations()[0], 0.0), &["another scene"]);
}

#[test]
fn twins_that_part_are_twins_no_longer() {
    let mut gltf = Gltf::new(&TRIANGLE);
    gltf.json["nodes"] = json!([{"mesh": 0, "children": [1]}, {"mesh": 0, "scale": [1, 1, -1]}]);
    animate(&mut gltf, "part", 1, "translation", &[0.0, 0.0, 0.0, 8.0, 0.0, 0.0]);
    let scene = gltf.load();
    assert_eq!(at(&scene, "part", 0.0).twins(), [0, 1]);
    assert!(at(&scene, "part", 1.0).twins().is_empty());
}

#[test]
fn instances_have_the_normals_of_expanded_copies() {
    let normals = |copies: usize| {
        let mut gltf = Gltf::new(&TRIANGLE);
        gltf.primitive()["indices"] =
            gltf.accessor(&[0_u8, 1, 2].repeat(1000), Gltf::U8, "SCALAR").into();
        let long = [vec3(0.3, 0.7, 1.9), vec3(-1.1, 0.2, 0.6), vec3(0.1, -0.9, 2.3)];
        gltf.primitive()["attributes"]["NORMAL"] = gltf.accessor(&long, Gltf::F32, "VEC3").into();
        let scales = Vec::from_iter((0..copies).map(|copy| vec3(1.0, 0.7, 0.1 + copy as f32)));
        let scales = gltf.accessor(&scales, Gltf::F32, "VEC3");
        gltf.json["nodes"][0]["extensions"] =
            json!({"EXT_mesh_gpu_instancing": {"attributes": {"SCALE": scales}}});
        let scene = gltf.load();
        (scene.instance_count(), scene.normals()[..60].to_vec())
    };
    assert_eq!(normals(2100), (2100, normals(20).1));
}
