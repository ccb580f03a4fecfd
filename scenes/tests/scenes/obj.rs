use glam::{Vec2, Vec3, vec2, vec3};
use lanepipe_scenes::{AlphaMode, Wrap};
use proptest::prelude::*;

use crate::fixtures::*;

pub const SQUARE: &str = "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 1 1 0 # a remark\nv 0 1 0\nvt 0.25 0\nvt 1 1\nvn 0 0 2\n\
    usemtl red\nf 1/1/1 2/1/1 \\\n 3/1/1\ng other\nusemtl blue\nf -4/2 -2//-1 -1\n";
pub const SQUARE_MTL: &str =
    "newmtl blue\nKd 0 0 1\nd 0.5\nmap_Kd -s 2 2 a.png\nnewmtl red\nKd 1 0 0\nNs 30\nKe 3 2 1\n";

#[test]
fn corners_may_mix_their_forms_and_count_from_the_end() {
    let scene = load("a.obj", SQUARE);
    assert_eq!(face_normals(&scene), [Vec3::Z; 2]);
    let of_corners = |id: usize| {
        scene.triangles()[id]
            .map(|index| (scene.uvs(0)[index as usize], scene.normals()[index as usize]))
    };
    assert_eq!(of_corners(0), [(vec2(0.25, 1.0), Vec3::Z); 3]);
    assert_eq!(
        of_corners(1),
        [(Vec2::X, Vec3::ZERO), (Vec2::ZERO, Vec3::Z), (Vec2::ZERO, Vec3::ZERO)]
    );
}

#[test]
fn how_the_text_was_saved_changes_nothing() {
    let files = Files::new();
    files.write("a.png", png(&[[9; 4]]));
    files.write("a.mtl", SQUARE_MTL);
    let clean = files.load("a.obj", SQUARE).unwrap();
    for (obj, mtl) in resavings(SQUARE, Some("#")).into_iter().zip(resavings(SQUARE_MTL, Some("#")))
    {
        files.write("a.mtl", mtl);
        let scene = files.load("b.OBJ", obj).unwrap();
        assert_eq!(
            (corners(&scene), scene.materials(), scene.warnings()),
            (corners(&clean), clean.materials(), &[][..])
        );
    }
}

#[test]
fn vertex_colours_are_srgb_of_either_scale() {
    for (full, half) in [("1", "0.5"), ("255", "127.5")] {
        let scene = load("a.obj", format!("f 1 2 3\nv 0 0 0\nv 1 0 0 {full} {half} 0\nv 0 1 0\n"));
        assert_eq!([scene.colors()[0], scene.colors()[2]], [[1.0; 4]; 2]);
        assert!(Vec3::from_slice(&scene.colors()[1]).abs_diff_eq(vec3(1.0, 0.214, 0.0), 1e-3));
        assert_eq!(scene.materials()[0].base_color, Vec3::ONE);
    }
}

#[test]
fn flawed_vertices_and_faces_are_warnings() {
    let scene = load(
        "a.obj",
        "v 0 0 1.#QNAN\nv 0 0 -nan(ind)\nv 0 0 1.# one\nvn -1.#IND 0 0\nf 1 2\nf 1 1 1\nf 2 2 2\nf 3 3 3\n",
    );
    assert_eq!((scene.triangles().len(), scene.bounds().min), (3, Vec3::Z));
    assert!(
        matches!(scene.warnings(), [first, second] if first.ends_with("2 of 3") && second.contains("three corners"))
    );
}

fn polygon(outline: &[Vec3]) -> String {
    let vertices: String = outline.iter().map(|p| format!("v {} {} {}\n", p.x, p.y, p.z)).collect();
    let face: String = (1..=outline.len()).map(|index| format!(" {index}")).collect();
    format!("{vertices}f{face}\n")
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn concave_faces_keep_their_count_area_and_winding(radii in prop::collection::vec(0.1_f32..1.0, 4..40), axis in 0..3_usize, flip: bool) {
        let (u, v) = (Vec3::AXES[(axis + 1) % 3], Vec3::AXES[(axis + 2) % 3] * if flip { -1.0 } else { 1.0 });
        let step = std::f32::consts::TAU / radii.len() as f32;
        let outline: Vec<Vec3> = radii.iter().zip(0..).map(|(r, i)| (u * (step * i as f32).cos() + v * (step * i as f32).sin()) * r).collect();
        let area: f32 = (0..radii.len()).map(|i| radii[i] * radii[(i + 1) % radii.len()] * step.sin() / 2.0).sum();
        let scene = load("star.obj", polygon(&outline));
        prop_assert_eq!(scene.triangles().len(), radii.len() - 2);
        prop_assert!((scene.area() as f32 - area).abs() < 1e-4);
        prop_assert!(face_normals(&scene).iter().all(|normal| normal.dot(u.cross(v)) >= -1e-6));
    }
}

#[test]
fn a_hole_joined_by_a_bridge_stays_open() {
    let outline = [[0, 0], [3, 0], [3, 3], [0, 3], [0, 0], [1, 1], [1, 2], [2, 2], [2, 1], [1, 1]];
    let scene = load("frame.obj", polygon(&outline.map(|[x, y]| vec3(x as f32, y as f32, 0.0))));
    assert_eq!((scene.triangles().len(), scene.area()), (8, 8.0));
}

#[test]
fn side_files_are_found_as_exporters_name_them() {
    let files = Files::new();
    files.write("Maps/Old Wood.PNG", png(&[[10, 20, 30, 255]]));
    files.write("mask.png", png(&[[0, 0, 0, 255], [255; 4]]));
    files.write(
        "first one.mtl",
        "newmtl Material #1\nKd 0.5\nmap_Kd -clamp on -o 0.5 0.25 .\\maps\\old wood.png\n",
    );
    files.write("sub/second.mtl", "newmtl Material #2\nmap_Kd C:\\Users\\me\\Maps\\Old Wood.png\nmap_d mask.png # holes\nbump mask.png\n");
    let obj = "mtllib first one.mtl sub\\second.mtl\nv 0 0 0\nusemtl Material #2\nf 1 1 1\nusemtl Material #1\nf 1 1 1\n";
    let scene = files.load("my model.obj", obj).unwrap();
    assert_eq!((scene.warnings(), scene.material_ids()), (&[][..], &[0, 1][..]));
    let [masked, wood] = scene.materials() else { panic!() };
    let texture = |material: &lanepipe_scenes::Material| {
        &scene.textures()[material.base_color_texture.unwrap().texture as usize]
    };
    assert_eq!(
        (texture(masked).pixels(), masked.alpha_mode),
        (&[[10, 20, 30, 0], [10, 20, 30, 255]][..], AlphaMode::Mask)
    );
    assert_eq!((masked.base_color, masked.normal_texture), (Vec3::ONE, None));
    assert_eq!((wood.base_color, texture(wood).wrap), (Vec3::splat(0.5), [Wrap::Clamp; 2]));
    assert_eq!(wood.base_color_texture.unwrap().transform.translation, vec2(0.5, -0.25));
}

#[test]
fn phong_materials_become_lamps_veils_mirrors_and_glass() {
    let material = |statements: &str| {
        let files = Files::new();
        files.write("a.mtl", format!("newmtl m\n{statements}"));
        files.load("a.obj", "mtllib a.mtl\nusemtl m\nv 0 0 0\nf 1 1 1").unwrap().materials()[0]
            .clone()
    };
    assert_eq!(material("Ke 17 12 4").emissive, vec3(17.0, 12.0, 4.0));
    assert_eq!(material("Ks 1 1 1\nNs 30").roughness, 0.5);
    for veil in [material("d 0.25\nTr 0"), material("Tr 0.75")] {
        assert_eq!((veil.alpha, veil.alpha_mode), (0.25, AlphaMode::Blend));
    }
    assert_eq!(material("illum 5\nKd 0 0 0\nKs 0.9 0.9 0.9").metallic, 1.0);
    assert_eq!(material("illum 7\nKd 0 0 0\nNi 1.5").transmission, 1.0);
    assert_eq!(material("illum 7\nKd 0.8 0 0\nNi 1.5").transmission, 0.0);
}

#[test]
fn missing_materials_and_textures_are_warnings() {
    let files = Files::new();
    assert_eq!(
        files.load("a.obj", SQUARE).unwrap().warnings(),
        ["material library \"a.mtl\" is left out: no such file"]
    );
    files.write("a.mtl", "newmtl blue\nKd one\nmap_Kd gone.png\n");
    let scene = files.load("a.obj", SQUARE).unwrap();
    let expected =
        ["line 2 of \"a.mtl\"", "texture \"gone.png\"", "material \"red\" is not defined"];
    assert!(
        scene.warnings().len() == 3
            && scene.warnings().iter().zip(expected).all(|(line, start)| line.starts_with(start)),
        "{:?}",
        scene.warnings()
    );
}

#[test]
fn broken_files_are_refused_with_their_line() {
    for (text, cause) in [
        ("v 0 0 0\nf 1 1 2\n", "line 2: index out of range: a face uses vertex 2, but there are 1"),
        ("v 0 0 0\nf 0 1 1\n", "line 2: index out of range"),
        ("v 0 0 0\nf -2 1 1\n", "line 2: index out of range"),
        ("v 0 0 0\nvn 0 0 1\nf 1//2 1 1\n", "line 3: index out of range: a face uses normal 2"),
        ("v 0 0 0\nf 1 1", "truncated"),
        ("v 0 0 0\nf 1 1 1 \\", "truncated"),
        ("v 0 0", "line 1: a vertex needs three numbers"),
        ("\r\nv 0,5 0 0\r\n", "line 2: \"0,5\" is not a number"),
        ("v 0 0 0\np 1\n", "point cloud"),
        ("d\u{86}\0\u{1}", "binary"),
        ("", "empty"),
    ] {
        assert_refused("model.obj", text, cause);
    }
}
