use glam::{Vec2, Vec3, vec3};

use crate::fixtures::*;

/// An arrowhead: a concave quad of area 1. Faces come first, and unknown properties and elements surround the known.
const HEADER: &str = "element face 1\nproperty short flags\nproperty list ushort uint vertex_index\nproperty list uchar float extra\n\
    element edge 1\nproperty int8 a\n\
    element vertex 4\nproperty uchar blue\nproperty double z\nproperty float y\nproperty int16 x\nproperty uchar red\nproperty uchar green\nend_header\n";
const OUTLINE: [[i16; 2]; 4] = [[0, 0], [1, 1], [2, 0], [1, 2]];

pub fn ascii() -> String {
    let vertices: String =
        OUTLINE.iter().map(|[x, y]| format!("0 5e-1 {y}.0 {x} 255 0\n")).collect();
    format!("ply\nformat ascii 1.0\n{HEADER}-7 4 0 1 2 3 1 nan\n3\n{vertices}")
}

pub fn binary(big_endian: bool) -> Vec<u8> {
    let mut bytes = format!(
        "ply\nformat binary_{}_endian 1.0\n{HEADER}",
        if big_endian { "big" } else { "little" }
    )
    .into_bytes();
    let mut put = |little: &[u8]| {
        bytes.extend(
            (0..little.len()).map(|i| little[if big_endian { little.len() - 1 - i } else { i }]),
        )
    };
    put(&(-7_i16).to_le_bytes());
    put(&4_u16.to_le_bytes());
    (0..4_u32).for_each(|index| put(&index.to_le_bytes()));
    [&[1][..], &f32::NAN.to_le_bytes(), &[3]].into_iter().for_each(&mut put);
    for [x, y] in OUTLINE {
        [
            &[0][..],
            &0.5_f64.to_le_bytes(),
            &f32::from(y).to_le_bytes(),
            &x.to_le_bytes(),
            &[255],
            &[0],
        ]
        .into_iter()
        .for_each(&mut put);
    }
    bytes
}

#[test]
fn every_encoding_order_and_type_gives_the_same_mesh() {
    for file in
        resavings(&ascii(), Some("comment")).into_iter().chain([binary(false), binary(true)])
    {
        let scene = load("a.PLY", file);
        assert_eq!(scene.positions(), OUTLINE.map(|[x, y]| vec3(x.into(), y.into(), 0.5)));
        assert_eq!(face_normals(&scene), [Vec3::Z; 2]);
        assert_eq!(scene.colors(), [[1.0, 0.0, 0.0, 1.0]; 4]);
    }
}

fn square_with(faces: &str, rows: &str) -> String {
    let vertices = "element vertex 4\nproperty float x\nproperty float y\nproperty float z\n";
    format!(
        "ply\nformat ascii 1.0\ncomment TextureFile a.png\n{vertices}{faces}\nend_header\n0 0 0\n1 0 0\n0 1 0\n1 1 0\n{rows}\n"
    )
}

pub fn strips() -> String {
    square_with(
        "element tristrips 1\nproperty list int int vertex_indices",
        "9 0 1 2 3 -1 1 3 2 -1",
    )
}

#[test]
fn strips_restart_and_keep_their_winding() {
    assert_eq!(face_normals(&load("a.ply", strips())), [Vec3::Z; 3]);
}

pub fn painted_faces() -> String {
    let faces = "element face 2\nproperty list uchar int vertex_indices\nproperty list uchar float texcoord\nproperty int texnumber\n\
        property float red\nproperty float green\nproperty float blue";
    square_with(faces, "3 0 1 2 6 0 0 1 0 0 1 0 1 0 0\n3 1 3 2 0 -1 0 0 1")
}

#[test]
fn faces_may_carry_colours_and_a_texture() {
    let files = Files::new();
    files.write("a.png", png(&[[7; 4]]));
    let scene = files.load("a.ply", painted_faces()).unwrap();
    assert_eq!(face_normals(&scene), [Vec3::Z; 2]);
    assert_eq!(
        (scene.colors()[2], scene.colors()[3]),
        ([1.0, 0.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0])
    );
    assert_eq!(scene.uvs(0)[..3], [Vec2::Y, Vec2::ONE, Vec2::ZERO]);
    let textured = |&id: &u32| scene.materials()[id as usize].base_color_texture.is_some();
    assert_eq!(scene.material_ids().iter().map(textured).collect::<Vec<_>>(), [true, false]);
}

#[test]
fn a_binary_file_cut_anywhere_is_refused() {
    let whole = binary(false);
    (3..whole.len()).for_each(|length| assert_refused("cut.ply", &whole[..length], "truncated"));
}

#[test]
fn lying_files_are_refused_with_their_cause() {
    for (from, to, cause) in [
        ("vertex 4", "vertex 4000000000", "declares 4000000000 vertex rows"),
        ("vertex 4", "vertex 5", "truncated"),
        ("vertex 4", "vertex 3", "more than its header declares"),
        ("face 1", "face 0", "point cloud"),
        ("int16 x", "int16 w", "no x, y and z"),
        ("int16 x", "quad x", "property quad x"),
        ("property uchar green\n", "", "vertex 0: the line does not have the values"),
        ("0 1 2 3", "0 1 2 4", "uses vertex 4"),
        ("0 1 2 3", "0 1 2 -3", "face 0: index out of range: -3"),
        ("5e-1", "0,5", "\"0,5\" is not a number"),
    ] {
        assert_refused("model.ply", ascii().replace(from, to), cause);
    }
}
