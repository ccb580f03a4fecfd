use glam::{Vec3, vec3};
use lanepipe_scenes::Scene;
use proptest::prelude::*;
use serde_json::json;

use crate::fixtures::*;

const NONE: [u32; 0] = [];
const SQUARE: [Vec3; 4] = [Vec3::ZERO, Vec3::X, vec3(1.0, 1.0, 0.0), Vec3::Y];

fn twins(positions: &[Vec3], triangles: &[[u32; 3]]) -> Vec<u32> {
    Scene::new(positions.into(), triangles.into()).unwrap().with_twins_paired().twins().into()
}

#[test]
fn polygons_pair_from_any_corner_however_they_are_cut() {
    // A concave, bent pentagon, and copies of its vertices, one of them with a negative zero.
    let vertices = "v 0 0 0\nv 4 0 1\nv 4 4 0\nv 2 1 0\nv 0 4 3\n";
    let vertices = format!("{vertices}{}", vertices.replace("v 0 0 0", "v -0 0 0"));
    for first in 0..5 {
        let back: String = (0..5).map(|i| format!(" {}", 10 - (first + i) % 5)).collect();
        let faces = format!("f 1 2 5\nusemtl a\nf 1 2 3 4 5\nf 2 3 5\ng back\nusemtl b\nf{back}\n");
        assert_eq!(load("a.obj", format!("{vertices}{faces}")).twins(), [1, 2, 3, 5, 6, 7]);
    }
}

#[test]
fn every_format_pairs_its_faces() {
    let ply = "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\n\
        property float z\nelement face 2\nproperty list uchar int vertex_indices\nend_header\n\
        0 0 0\n1 0 0\n1 1 1\n0 1 0\n4 0 1 2 3\n4 3 2 1 0\n";
    assert_eq!(load("a.ply", ply).twins(), [0, 1, 2, 3]);

    let facet = |a, b| format!("outer loop\nvertex 0 0 0\nvertex {a}\nvertex {b}\nendloop\n");
    let stl = format!("solid\n{}{}endsolid\n", facet("1 0 0", "0 1 0"), facet("0 1 0", "1 0 0"));
    assert_eq!(load("a.stl", stl).twins(), [0, 1]);

    // A node that is mirrored in the triangle's plane shows its other side.
    let mut gltf = Gltf::new(&TRIANGLE);
    gltf.json["nodes"] = json!([
        {"mesh": 0}, {"mesh": 0, "translation": [0, 0, 1]}, {"mesh": 0, "scale": [1, 1, -1]},
    ]);
    gltf.json["scenes"][0]["nodes"] = json!([0, 1, 2]);
    assert_eq!(gltf.load().twins(), [0, 2]);
}

#[test]
fn a_flat_quad_pairs_across_diagonals_but_a_tetrahedron_does_not() {
    let triangles = [[0, 1, 2], [0, 2, 3], [3, 2, 1], [3, 1, 0]];
    assert_eq!(twins(&SQUARE, &triangles), [0, 1, 2, 3]);
    assert_eq!(twins(&[Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z], &triangles), NONE);
}

#[test]
fn copies_and_degenerate_faces_are_not_twins() {
    assert_eq!(twins(&SQUARE, &[[0, 1, 2], [1, 2, 0]]), NONE);
    assert_eq!(twins(&SQUARE, &[[0, 1, 2], [1, 2, 0], [0, 2, 1]]), [0, 1, 2]);
    assert_eq!(twins(&SQUARE, &[[0, 1, 1], [1, 1, 0]]), NONE);
    for third in [Vec3::NEG_X, Vec3::NAN, Vec3::INFINITY] {
        assert_eq!(twins(&[Vec3::ZERO, Vec3::X, third], &[[0, 1, 2], [2, 1, 0]]), NONE);
    }
    assert_eq!(twins(&[], &[]), NONE);
    assert_eq!(Scene::load("builtin:cornell").unwrap().twins(), NONE);
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn twins_are_those_that_a_search_finds(
        triangles in prop::collection::vec(prop::array::uniform3(0..6_u32), 0..60),
    ) {
        // Three of these lie on a line.
        let positions = [
            vec3(0.0, 0.0, 0.0), vec3(9.0, 0.0, 0.0), vec3(0.0, 9.0, 0.0),
            vec3(0.0, 0.0, 9.0), vec3(8.0, 8.0, 8.0), vec3(2.0, 2.0, 2.0),
        ];
        let has_twin = |&id: &u32| {
            let [a, b, c] = triangles[id as usize];
            let backs = [[c, b, a], [b, a, c], [a, c, b]];
            a != b && b != c && c != a && backs.iter().any(|back| triangles.contains(back))
        };
        let is_line = |&id: &u32| triangles[id as usize].iter().all(|i| [0, 4, 5].contains(i));
        let expected: Vec<u32> =
            (0..triangles.len() as u32).filter(has_twin).filter(|id| !is_line(id)).collect();
        prop_assert_eq!(twins(&positions, &triangles), expected);
    }
}
