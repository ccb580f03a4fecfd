use glam::Vec3;

use crate::fixtures::*;

pub const TWO_SOLIDS: &str = "solid one\nfacet normal 0 0 0\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\nendsolid one\n\
    SOLID\nFACET NORMAL NaN NaN NaN\nOUTER LOOP\nVERTEX 1.0E+00 0 0\nVERTEX 1 1 0\nVERTEX 0 1 0\nENDLOOP\nENDFACET\nENDSOLID\n";
const CORNERS: [[Vec3; 3]; 2] = [TRIANGLE, [Vec3::X, Vec3::new(1.0, 1.0, 0.0), Vec3::Y]];

/// Its comment starts as a text file would.
pub fn binary(declared: u32) -> Vec<u8> {
    let facets = CORNERS.map(|corners| [&[0; 12], bytemuck::bytes_of(&corners), &[0; 2]].concat());
    [format!("{:80}", "solid part").as_bytes(), &declared.to_le_bytes(), &facets.concat()].concat()
}

#[test]
fn both_encodings_give_the_same_welded_mesh() {
    for file in resavings(TWO_SOLIDS, Some("solid")).into_iter().chain([binary(2)]) {
        let scene = load("a.STL", file);
        assert_eq!((corners(&scene), scene.positions().len()), (CORNERS.into(), 4));
    }
}

#[test]
fn cut_and_lying_files_are_refused() {
    assert_refused("a.stl", binary(u32::MAX), "declares 4294967295 triangles, but it holds 2");
    assert_refused("a.stl", binary(1), "declares 1 triangles, but the file holds 2");
    assert_refused("a.stl", &binary(2)[..150], "truncated");
    assert_refused("a.stl", TWO_SOLIDS.strip_suffix("ENDSOLID\n").unwrap(), "truncated");
    assert_refused(
        "a.stl",
        TWO_SOLIDS.replace("vertex 1 0 0\n", ""),
        "line 6: a facet has 2 vertices",
    );
    assert_refused("a.stl", "solid\nendsolid\n", "no triangles");
}
