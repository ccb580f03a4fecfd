use std::collections::HashSet;

use glam::Vec3;
use lanepipe_scenes::{Scene, builtins};

use crate::fixtures::*;

fn builtin(name: &str) -> Scene {
    Scene::load(format!("builtin:{name}")).unwrap()
}

#[test]
fn each_has_a_camera_and_scales_as_asked() {
    for listed in builtins() {
        let scene = builtin(listed.name());
        assert!(
            scene.camera().is_some() && scene.warnings().is_empty() && scene.area() > 0.0,
            "{listed:?}"
        );
        if listed.default_count().is_some() {
            let count = builtin(&format!("{}:3000", listed.name())).triangles().len();
            assert!((2980..=3000).contains(&count), "{listed:?}: {count}");
            assert!(builtin(&format!("{}:1", listed.name())).area() > 0.0);
        }
    }
}

#[test]
fn sphere_and_knot_are_closed_and_face_outwards() {
    for scene in ["sphere", "knot"].map(builtin) {
        let edges: HashSet<_> =
            scene.triangles().iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]).collect();
        assert_eq!(edges.len(), 3 * scene.triangles().len());
        assert!(edges.iter().all(|&(a, b)| edges.contains(&(b, a))));
        let volume: f32 = corners(&scene).iter().map(|[a, b, c]| a.dot(b.cross(*c)) / 6.0).sum();
        assert!(volume > 1.0, "{volume}");
        let agrees = |(face, triangle): (Vec3, &[u32; 3])| {
            face.dot(scene.normals()[triangle[0] as usize]) > 0.0
        };
        assert!(face_normals(&scene).into_iter().zip(scene.triangles()).all(agrees));
    }
}

#[test]
fn the_crowded_tile_is_one_tile() {
    let scene = builtin("crowded-tile:2000");
    for (width, height) in [(1920.0, 1080.0), (640.0, 360.0)] {
        let tile = |p: &Vec3| {
            [width / 2.0 - p.x / p.z * height / 2.0, height / 2.0 + p.y / p.z * height / 2.0]
                .map(|pixel| pixel as u32 / 8)
        };
        assert_eq!(scene.positions().iter().map(tile).collect::<HashSet<_>>().len(), 1);
    }
}

#[test]
fn the_two_overdraw_scenes_differ_only_in_order() {
    let mut layers = corners(&builtin("front-to-back:9"));
    assert!(layers.is_sorted_by(|near, far| near[0].z > far[0].z));
    layers.reverse();
    assert_eq!(layers, corners(&builtin("back-to-front:9")));
}

#[test]
fn bad_requests_say_what_there_is() {
    for (name, cause) in [
        ("teapot", "cornell, sphere"),
        ("cornell:3", "no count"),
        ("huge:0", "from 1 to"),
        ("huge:lots", "whole number"),
    ] {
        assert_says(Scene::load(format!("builtin:{name}")), &[name, cause]);
    }
}
