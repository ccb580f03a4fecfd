use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2};

use glam::{Vec2, Vec3, vec2, vec3};
use lanepipe_scenes::{AlphaMode, Filter, LightKind, Projection, Wrap};
use serde_json::{Value, json};

use crate::fixtures::*;

const QUARTER_TURN_ABOUT_Y: [f32; 4] = [0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2];

#[track_caller]
fn assert_near(found: Vec3, expected: Vec3) {
    assert!(found.abs_diff_eq(expected, 1e-3), "{found} is not {expected}");
}

pub fn nested_and_mirrored() -> Gltf {
    let mut gltf = Gltf::new(&TRIANGLE);
    gltf.primitive()["attributes"]["NORMAL"] =
        gltf.accessor(&[vec3(0.6, 0.0, 0.8); 3], Gltf::F32, "VEC3").into();
    gltf.json["nodes"] = json!([
        {"translation": [10, 0, 0], "children": [2, 1], "mesh": 0},
        {"matrix": [1,0,0,0, 0,1,0,0, 0,0,1,0, 0,0,5,1], "mesh": 0},
        {"scale": [-3, 1, 1], "mesh": 0},
        {"mesh": 0, "name": "in no scene"},
    ]);
    gltf
}

#[test]
fn nodes_expand_depth_first_and_mirrors_keep_their_fronts() {
    let scene = nested_and_mirrored().load();
    let origin = vec3(10.0, 0.0, 0.0);
    let mirrored = [origin, origin + Vec3::Y, origin - 3.0 * Vec3::X];
    assert_eq!(
        corners(&scene),
        [TRIANGLE.map(|p| p + origin), mirrored, TRIANGLE.map(|p| p + origin + 5.0 * Vec3::Z)]
    );
    assert_near(scene.normals()[3], vec3(-0.2, 0.0, 0.8).normalize());
}

#[test]
fn every_container_gives_the_same_scene() {
    let (gltf, files) = (nested_and_mirrored(), Files::new());
    let expected = corners(&gltf.load());
    files.write("my data.bin", &gltf.buffer);
    assert_eq!(
        corners(&files.load("a.GLTF", gltf.text_with_buffer("my%20data.bin")).unwrap()),
        expected
    );
    for text in resavings(&gltf.text().replace("in no scene", ""), None) {
        assert_eq!(corners(&load("a.gltf", text)), expected);
    }
}

#[test]
fn strips_and_fans_keep_their_winding_and_lines_are_skipped() {
    let mut gltf = Gltf::new(&[Vec3::ZERO, Vec3::X, Vec3::Y, vec3(1.0, 1.0, 0.0)]);
    let fan = gltf.accessor(&[0_u8, 1, 3, 2], Gltf::U8, "SCALAR");
    let attributes = json!({"POSITION": 0});
    gltf.json["meshes"][0]["primitives"] = json!([
        {"attributes": attributes, "mode": 5}, {"attributes": attributes, "mode": 1}, {"attributes": attributes, "mode": 6, "indices": fan},
    ]);
    assert_eq!(face_normals(&gltf.load()), [Vec3::Z; 4]);
}

pub fn sparse_quantized() -> Gltf {
    let mut gltf = Gltf::new(&[]);
    let padded =
        gltf.accessor(&[[0_i16, 0, 0, 7], [32767, 0, 0, 7], [5, 5, 5, 7]], Gltf::I16, "VEC3");
    let (indices, values) = (gltf.view(&[2]), gltf.view(bytemuck::cast_slice(&[0_i16, -32768, 0])));
    gltf.json["bufferViews"][padded]["byteStride"] = 8.into();
    gltf.json["accessors"][padded]["normalized"] = true.into();
    gltf.json["accessors"][padded]["sparse"] = json!({"count": 1, "indices": {"bufferView": indices, "componentType": Gltf::U8}, "values": {"bufferView": values}});
    gltf.primitive()["attributes"]["POSITION"] = padded.into();
    gltf
}

#[test]
fn accessors_may_be_strided_quantized_and_sparse() {
    let mut gltf = sparse_quantized();
    assert_eq!(corners(&gltf.load()), [[Vec3::ZERO, Vec3::X, Vec3::NEG_Y]]);
    gltf.json["accessors"][1].as_object_mut().unwrap().remove("bufferView");
    assert_eq!(corners(&gltf.load()), [[Vec3::ZERO, Vec3::ZERO, Vec3::NEG_Y]]);
}

#[test]
fn primitives_that_share_a_long_accessor_keep_only_their_own_vertices() {
    let mut gltf = Gltf::new(&(0..1000).map(|i| Vec3::splat(i as f32)).collect::<Vec<_>>());
    gltf.primitive()["indices"] = gltf.accessor(&[900_u16, 3, 70], Gltf::U16, "SCALAR").into();
    let scene = gltf.load();
    assert_eq!(scene.positions().len(), 3);
    assert_eq!(corners(&scene), [[900.0, 3.0, 70.0].map(Vec3::splat)]);
}

pub fn instanced() -> Gltf {
    let mut gltf = Gltf::new(&TRIANGLE);
    let moves = gltf.accessor(&[Vec3::ZERO, Vec3::Y], Gltf::F32, "VEC3");
    let turns = gltf.accessor(&[[0.0, 0.0, 0.0, 1.0], QUARTER_TURN_ABOUT_Y], Gltf::F32, "VEC4");
    let instancing = json!({"attributes": {"TRANSLATION": moves, "ROTATION": turns}});
    gltf.json["nodes"][0] = json!({"mesh": 0, "scale": [2, 2, 2], "extensions": {"EXT_mesh_gpu_instancing": instancing}});
    gltf
}

#[test]
fn instances_are_placed_inside_their_node() {
    let corners = corners(&instanced().load());
    assert_eq!(corners.len(), 2);
    assert_near(corners[1][1], vec3(0.0, 2.0, -2.0));
}

pub fn morphed_and_skinned() -> Gltf {
    let mut gltf = Gltf::new(&TRIANGLE);
    gltf.primitive()["targets"] =
        json!([{"POSITION": gltf.accessor(&[Vec3::Z; 3], Gltf::F32, "VEC3")}]);
    gltf.primitive()["attributes"]["JOINTS_0"] =
        gltf.accessor(&[[0_u8, 1, 0, 0]; 3], Gltf::U8, "VEC4").into();
    gltf.primitive()["attributes"]["WEIGHTS_0"] =
        gltf.accessor(&[[0.75_f32, 0.25, 0.0, 0.0]; 3], Gltf::F32, "VEC4").into();
    let binds = gltf.accessor(
        &[glam::Mat4::IDENTITY, glam::Mat4::from_translation(-4.0 * Vec3::Y)],
        Gltf::F32,
        "MAT4",
    );
    gltf.json["meshes"][0]["weights"] = json!([0.5]);
    gltf.json["skins"] = json!([{"joints": [1, 2], "inverseBindMatrices": binds}]);
    gltf.json["nodes"] =
        json!([{"mesh": 0, "skin": 0, "scale": [9, 9, 9]}, {}, {"translation": [8, 0, 0]}]);
    gltf
}

#[test]
fn morph_weights_and_joints_give_the_pose() {
    assert_eq!(
        corners(&morphed_and_skinned().load()),
        [TRIANGLE.map(|p| p + vec3(2.0, -1.0, 0.5))]
    );
}

#[test]
fn draco_geometry_and_colours_decode() {
    let scene = Gltf::draco_octahedron().load();
    assert_eq!(scene.triangles().len(), 8);
    assert!((scene.area() - 48_f64.sqrt()).abs() < 0.01);
    for (position, color) in scene.positions().iter().zip(scene.colors()) {
        assert_near(Vec3::from_slice(color), position.max(Vec3::ZERO));
    }
    assert_eq!(scene.colors().len(), scene.positions().len());
}

#[test]
fn both_meshopt_extensions_decode() {
    for (extension, codec) in [("EXT_meshopt_compression", 0), ("KHR_meshopt_compression", 1)] {
        assert_eq!(
            face_normals(&Gltf::meshopt_rectangle(extension, codec).load()),
            [6.0 * Vec3::Z; 2]
        );
    }
}

pub fn dressed() -> Gltf {
    let mut gltf = Gltf::new(&TRIANGLE);
    gltf.primitive()["material"] = 1.into();
    gltf.primitive()["attributes"]["TEXCOORD_1"] =
        gltf.accessor(&[Vec2::ONE; 3], Gltf::F32, "VEC2").into();
    gltf.json["images"] = json!([{"uri": "unused.png"}, {"bufferView": gltf.view(&png(&[[1, 2, 3, 4]])), "mimeType": "image/png"}]);
    gltf.json["samplers"] = json!([{"wrapS": 33071, "wrapT": 33648, "magFilter": 9728}]);
    gltf.json["textures"] = json!([{"source": 0}, {"source": 1, "sampler": 0}]);
    let transform =
        json!({"offset": [0.5, 0], "rotation": FRAC_PI_2, "scale": [2, 3], "texCoord": 1});
    gltf.json["materials"] = json!([{"emissiveTexture": {"index": 0}}, {
        "pbrMetallicRoughness": {"baseColorFactor": [0.1, 0.2, 0.3, 0.4], "roughnessFactor": 7, "baseColorTexture": {"index": 1}},
        "normalTexture": {"index": 1, "scale": 2, "extensions": {"KHR_texture_transform": transform}},
        "emissiveFactor": [1, 0, 0], "alphaMode": "MASK", "alphaCutoff": 0.25, "extras": "anything",
        "extensions": {
            "KHR_materials_emissive_strength": {"emissiveStrength": 5}, "KHR_materials_transmission": {"transmissionFactor": 0.5},
            "KHR_materials_ior": {"ior": 1.25}, "KHR_materials_volume": {"thicknessFactor": 1}, "KHR_materials_unlit": {}, "ACME_sparkle": 3,
        },
    }]);
    gltf.json["cameras"] =
        json!([{"type": "perspective", "perspective": {"yfov": FRAC_PI_2, "znear": 0.5}}]);
    gltf.json["extensions"] = json!({"KHR_lights_punctual": {"lights": [{"type": "spot", "intensity": 3, "spot": {"outerConeAngle": 0.5}}]}});
    gltf.json["nodes"][0]["children"] = json!([1]);
    let light = json!({"KHR_lights_punctual": {"light": 0}});
    gltf.push("nodes", json!({"camera": 0, "translation": [4, 0, 0], "rotation": QUARTER_TURN_ABOUT_Y, "extensions": light}));
    gltf.push("scenes", json!({"name": "empty"}));
    gltf
}

#[test]
fn materials_keep_their_factors_and_textures() {
    let scene = dressed().load();
    assert_eq!(scene.warnings(), [""; 0]);
    let ([material], [texture]) = (scene.materials(), scene.textures()) else {
        panic!("only what is used is kept")
    };
    assert_eq!(
        (material.base_color, material.alpha, material.metallic, material.roughness),
        (vec3(0.1, 0.2, 0.3), 0.4, 1.0, 1.0)
    );
    assert_eq!(
        (material.emissive * material.emissive_strength, material.transmission, material.ior),
        (5.0 * Vec3::X, 0.5, 1.25)
    );
    assert_eq!(
        (material.alpha_mode, material.alpha_cutoff, material.normal_scale),
        (AlphaMode::Mask, 0.25, 2.0)
    );
    assert!(material.solid && material.unlit && !material.double_sided);
    assert_eq!(
        (texture.pixels(), texture.wrap, texture.filter),
        (&[[1, 2, 3, 4]][..], [Wrap::Clamp, Wrap::Mirror], Filter::Nearest)
    );
    let normal = material.normal_texture.unwrap();
    assert_eq!(
        (normal.texture, normal.uv_set, scene.uvs(0).len(), scene.uvs(1).len()),
        (0, 1, 0, 3)
    );
    assert!(normal.transform.transform_point2(Vec2::ONE).abs_diff_eq(vec2(3.5, -2.0), 1e-5));
}

#[test]
fn cameras_and_lights_look_along_their_nodes() {
    let mut gltf = dressed();
    let scene = gltf.load();
    let camera = scene.camera().unwrap();
    assert_eq!(
        (camera.eye(), camera.projection(), camera.near()),
        (4.0 * Vec3::X, Projection::Perspective { yfov_deg: 90.0 }, 0.5)
    );
    assert!(camera.far() > 4.0);
    assert_near(camera.axes()[2].as_vec3(), Vec3::NEG_X);
    let LightKind::Spot { position, direction, outer_angle: 0.5, .. } = scene.lights()[0].kind
    else {
        panic!("{:?}", scene.lights())
    };
    assert_near(position + direction, 3.0 * Vec3::X);

    gltf.json["cameras"][0] = json!({"type": "orthographic", "orthographic": {"xmag": 1, "ymag": 2, "znear": 0, "zfar": 9}});
    assert_eq!(
        gltf.load().camera().unwrap().projection(),
        Projection::Orthographic { height: 4.0 }
    );
    gltf.json["cameras"][0]["orthographic"]["ymag"] = 0.into();
    assert!(gltf.load().warnings()[0].starts_with("camera 0 is ignored"));
}

#[test]
fn what_is_missing_from_a_material_is_a_warning() {
    let mut gltf = dressed();
    gltf.primitive()["material"] = 0.into();
    gltf.json["materials"][0]["emissiveFactor"] = json!([1, 1, 1]);
    for (uri, cause) in [
        ("gone.png", "no such file"),
        ("https://example.invalid/a.png", "network"),
        (&data_uri(b"junk"), "format"),
    ] {
        gltf.json["images"][0]["uri"] = uri.into();
        let scene = gltf.load();
        assert!(
            matches!(scene.warnings(), [warning] if warning.contains(cause)),
            "{:?}",
            scene.warnings()
        );
        assert_eq!(
            (scene.materials()[0].emissive_texture, scene.materials()[0].emissive),
            (None, Vec3::ZERO)
        );
    }
    gltf.primitive()["material"] = 9.into();
    assert!(gltf.load().warnings()[0].contains("material 9 is not defined"));
}

#[test]
fn broken_files_are_refused_with_their_cause() {
    let edits: [(&str, Value, &str); 11] = [
        ("/asset/version", json!("1.0"), "only 2.0"),
        ("/extensionsRequired", json!(["ACME_mesh_packing"]), "ACME_mesh_packing"),
        ("/nodes", json!([{"mesh": 0, "children": [0]}]), "cyclic"),
        (
            "/nodes",
            json!([{"children": [1]}, {"children": [2]}, {"mesh": 0, "children": [1]}]),
            "cyclic",
        ),
        ("/nodes/0/mesh", json!(4), "no mesh 4"),
        ("/accessors/0/count", json!(4_000_000_000_u32), "4000000000 elements end at"),
        ("/accessors/0/count", json!("three"), "accessors[0].count"),
        (
            "/accessors/0",
            json!({"count": 4_000_000_000_u32, "componentType": 5126, "type": "VEC3"}),
            "no buffer view",
        ),
        ("/bufferViews/0/byteOffset", json!(u64::MAX), "of a buffer that has"),
        (
            "/meshes/0/primitives/0",
            json!({"attributes": {"POSITION": 0}, "mode": 0}),
            "point cloud",
        ),
        (
            "/meshes/0/primitives/0",
            json!({"attributes": {"POSITION": 0}, "indices": 1}),
            "uses vertex 3",
        ),
    ];
    let mut sound = Gltf::new(&TRIANGLE);
    sound.accessor(&[0_u8, 1, 3], Gltf::U8, "SCALAR");
    sound.json["extensionsRequired"] = json!([]);
    for (pointer, value, cause) in edits {
        let mut gltf = sound.clone();
        *gltf.json.pointer_mut(pointer).unwrap() = value;
        assert_refused("model.glb", gltf.glb(), cause);
    }
    assert_refused("cut.glb", &sound.glb()[..300], "truncated");
    assert_refused("cut.gltf", &sound.text()[..300], "truncated");
    assert_refused("cut.gltf", sound.text_with_buffer(&data_uri(&sound.buffer[..20])), "truncated");
    assert_refused("alone.gltf", sound.text_with_buffer("gone.bin"), "\"gone.bin\": no such file");
    assert_refused(
        "remote.gltf",
        sound.text_with_buffer("http://example.invalid/a.bin"),
        "network",
    );
}

#[test]
fn instances_past_the_limit_are_refused_before_any_is_made() {
    let mut gltf = Gltf::new(&vec![Vec3::ZERO; 3 << 12]);
    let many = gltf
        .push("accessors", json!({"count": 1 << 20, "componentType": Gltf::F32, "type": "VEC3"}));
    gltf.json["nodes"][0]["extensions"] =
        json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": many}}});
    assert_refused("model.glb", gltf.glb(), "past the limit of 2^31");
}

#[test]
fn a_very_deep_hierarchy_needs_no_stack() {
    const DEPTH: usize = 20_000;
    let mut gltf = Gltf::new(&TRIANGLE);
    let links = (1..=DEPTH).map(|child| json!({"children": [child], "translation": [0, 0, 1]}));
    gltf.json["nodes"] = links.chain([json!({"mesh": 0})]).collect();
    assert_eq!(gltf.load().bounds().min.z, DEPTH as f32);
}

#[test]
fn a_samplers_minification_filter_is_kept() {
    use lanepipe_scenes::Filter::{Linear, Nearest};
    for (sampler, expected) in [
        (json!({}), (Linear, Some(Linear))),
        (json!({"minFilter": 9728}), (Nearest, None)),
        (json!({"minFilter": 9729}), (Linear, None)),
        (json!({"minFilter": 9984}), (Nearest, Some(Nearest))),
        (json!({"minFilter": 9985}), (Linear, Some(Nearest))),
        (json!({"minFilter": 9986}), (Nearest, Some(Linear))),
        (json!({"minFilter": 9987}), (Linear, Some(Linear))),
    ] {
        let mut gltf = Gltf::new(&TRIANGLE);
        gltf.primitive()["material"] = 0.into();
        gltf.json["materials"] = json!([{"emissiveTexture": {"index": 0}}]);
        gltf.json["textures"] = json!([{"source": 0, "sampler": 0}]);
        gltf.json["images"] = json!([{"uri": data_uri(&png(&[[9; 4]]))}]);
        gltf.json["samplers"] = json!([sampler]);
        let texture = gltf.load().textures()[0].clone();
        assert_eq!((texture.filter, (texture.min_filter, texture.mip_filter)), (Linear, expected));
    }
}
