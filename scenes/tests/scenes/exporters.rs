//! Files as exporters really write them.

use std::io::Cursor;

use glam::{DVec3, Vec3, vec3};
use lanepipe_scenes::{AlphaMode, Scene};
use serde_json::json;

use crate::fixtures::*;
use crate::gltf::morphed_and_skinned;

fn card(files: &Files, statements: &str) -> Scene {
    files.write("a.mtl", format!("newmtl m\n{statements}"));
    files.load("a.obj", "mtllib a.mtl\nusemtl m\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3").unwrap()
}

#[test]
fn tr_1_with_no_d_is_opaque() {
    let scan = card(&Files::new(), "Tr 1");
    assert_eq!(
        (scan.materials()[0].alpha, scan.materials()[0].alpha_mode),
        (1.0, AlphaMode::Opaque)
    );
    assert!(scan.warnings()[0].contains("Tr 1"));
    assert_eq!(card(&Files::new(), "Tr 1\nd 0").materials()[0].alpha, 0.0);
}

#[test]
fn a_colour_maps_own_alpha_cuts_out_unless_it_would_cut_all_or_nothing() {
    let files = Files::new();
    for (alphas, mode) in
        [([0, 255], AlphaMode::Mask), ([0, 0], AlphaMode::Opaque), ([250, 255], AlphaMode::Opaque)]
    {
        files.write("a.png", png(&alphas.map(|alpha| [9, 9, 9, alpha])));
        assert_eq!(card(&files, "map_Kd a.png").materials()[0].alpha_mode, mode, "{alphas:?}");
    }
}

#[test]
fn tiff_textures_of_any_depth_are_read() {
    let files = Files::new();
    let pixels = [[40, 200, 60, 255], [7, 0, 255, 255]];
    let image = image::load_from_memory(&png(&pixels)).unwrap();
    for image in [image.to_rgb8().into(), image.to_rgb16().into(), image.to_rgba32f().into(), image]
    {
        let mut tiff = Cursor::new(Vec::new());
        image.write_to(&mut tiff, image::ImageFormat::Tiff).unwrap();
        files.write("a.tif", tiff.into_inner());
        assert_eq!(card(&files, "map_Kd a.tif").textures()[0].pixels(), pixels);
    }
}

#[test]
fn bytes_after_an_stls_last_facet_are_a_warning() {
    let trailer = "exported by a CAD program, which signs its files at some length";
    let scene = load("a.stl", [crate::stl::binary(2), trailer.into()].concat());
    assert_eq!(scene.triangles().len(), 2);
    assert!(scene.warnings()[0].contains(&format!("{} bytes", trailer.len())));
}

#[test]
fn survey_coordinates_warn_or_are_recentered_in_every_format() {
    let site = DVec3::new(512_345.678, 90.1, 5_400_000.123);
    let exact = TRIANGLE.map(|corner| site + corner.as_dvec3());
    let lines = |start: &str| exact.map(|p| format!("{start}{} {} {}\n", p.x, p.y, p.z)).concat();
    let properties = "property double x\nproperty double y\nproperty double z";
    let face = "element face 1\nproperty list uchar int vertex_indices";
    let mut gltf = Gltf::new(&TRIANGLE);
    gltf.json["nodes"][0]["translation"] = json!(site.to_array());
    let files = Files::new();
    for (name, text) in [
        ("a.obj", lines("v ") + "f 1 2 3"),
        (
            "a.stl",
            format!("solid\nfacet\nouter loop\n{}endloop\nendfacet\nendsolid", lines("vertex ")),
        ),
        (
            "a.ply",
            format!(
                "ply\nformat ascii 1.0\nelement vertex 3\n{properties}\n{face}\nend_header\n{}3 0 1 2",
                lines("")
            ),
        ),
        ("a.gltf", gltf.text()),
    ] {
        let path = files.write(name, text);
        let crushed = Scene::load(&path).unwrap();
        assert!(crushed.origin() == DVec3::ZERO && crushed.warnings()[0].contains("steps of 0.5"));
        let scene = Scene::load_recentered(&path).unwrap();
        for (found, exact) in corners(&scene)[0].into_iter().zip(exact) {
            assert!((found.as_dvec3() + scene.origin()).abs_diff_eq(exact, 1e-6), "{name}");
        }
    }
    let near = files.write("b.obj", "v 20 0 0\nv 21 0 0\nv 20 1 0\nf 1 2 3");
    assert_eq!(Scene::load_recentered(near).unwrap().origin(), DVec3::ZERO);
}

#[test]
fn a_joint_turns_normals_as_a_node_does() {
    let mut gltf = morphed_and_skinned();
    let slanted = vec3(0.6, 0.0, 0.8);
    gltf.primitive()["attributes"]["NORMAL"] =
        gltf.accessor(&[slanted; 3], Gltf::F32, "VEC3").into();
    gltf.json["nodes"] =
        json!([{"mesh": 0, "skin": 0}, {"scale": [4, 1, 1]}, {"scale": [4, 1, 1]}]);
    let exact = (slanted / vec3(4.0, 1.0, 1.0)).normalize();
    assert!(gltf.load().normals()[0].abs_diff_eq(exact, 1e-6));
}

#[test]
fn accessors_with_no_bytes_cannot_ask_for_unbounded_memory() {
    let mut gltf = Gltf::new(&[Vec3::ZERO; 3]);
    let zeros = json!({"count": 3 << 18, "componentType": Gltf::F32, "type": "VEC3"});
    gltf.primitive()["attributes"]["POSITION"] = gltf.push("accessors", zeros).into();
    gltf.json["meshes"][0]["primitives"] = vec![gltf.primitive().clone(); 400].into();
    assert_refused("a.gltf", gltf.text(), "no buffer view");
}
