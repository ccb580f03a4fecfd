use glam::{DVec2, Vec3, vec3};
use lanepipe_scenes::{Camera, CameraFile, CameraOverrides, Projection, Scene, Size};
use proptest::prelude::*;

use crate::fixtures::*;

pub const FILE: &str = "{\n\"eye\": [0, 1, 4], \"target\": [0, 1, 0], \"up\": [0, 1, 0],\n\
    \"yfov_deg\": 40, \"near\": 0.1, \"far\": 100, \"width\": 640.0, \"height\": 480, \"other\": [1]\n}\n";

#[test]
fn how_the_file_was_saved_changes_nothing() {
    let expected = CameraFile::new(
        Camera::perspective(vec3(0.0, 1.0, 4.0), Vec3::Y, 40.0, 0.1, 100.0).unwrap(),
        Size::new(640, 480).ok(),
    );
    let utf16 = format!("\u{feff}{FILE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = [b"{\"by\": \"Ren\xe9\",", &FILE.as_bytes()[1..]].concat();
    for file in resavings(FILE, Some("//")).into_iter().chain([utf16, latin1]) {
        assert_eq!(CameraFile::load(Files::new().write("view.json", file)).unwrap(), expected);
    }
}

#[test]
fn impossible_cameras_are_refused() {
    for (from, to, cause) in [
        ("[0, 1, 4]", "[0, 1, 0]", "looks at its own eye"),
        ("[0, 1, 4]", "[0, 5, 0]", "parallel"),
        ("[0, 1, 4]", "[0, 1]", "eye"),
        ("[0, 1, 4]", "[0, 1, 1e39]", "out of range"),
        (": 40", ": 180", "between 0 and 180"),
        (": 40", ": \"wide\"", "yfov_deg"),
        ("0.1", "0", "near must be above 0"),
        ("100", "0.1", "beyond its near"),
        ("\"far\"", "\"distant\"", "far"),
        ("640.0", "16385", "16384"),
        ("640.0", "640.5", "whole number"),
        ("\"width\"", "\"w\"", "both or neither"),
    ] {
        assert_says(
            CameraFile::load(Files::new().write("view.json", FILE.replace(from, to))),
            &["view.json", cause],
        );
    }
}

fn point(coordinate: impl Strategy<Value = f32> + Clone) -> impl Strategy<Value = Vec3> {
    prop::array::uniform3(coordinate).prop_map(Vec3::from)
}

/// The largest share of the half-width and half-height that any vertex reaches. All must lie between near and far.
fn reach(scene: &Scene, camera: Camera, aspect: f32) -> DVec2 {
    let Projection::Perspective { yfov_deg } = camera.projection() else { panic!("{camera:?}") };
    let slope = DVec2::new(aspect.into(), 1.0) * (f64::from(yfov_deg).to_radians() / 2.0).tan();
    let share = |position: &Vec3| {
        let [x, y, depth] =
            camera.axes().map(|axis| axis.dot(position.as_dvec3() - camera.eye().as_dvec3()));
        assert!(depth > camera.near().into() && depth < camera.far().into());
        (DVec2::new(x, y) / (slope * depth)).abs()
    };
    scene.positions().iter().map(share).fold(DVec2::ZERO, DVec2::max)
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn files_round_trip_exactly(eye in point(prop::num::f32::NORMAL), target in point(-1.0_f32..1.0), lens in 0.1_f32..179.0, flat: bool) {
        let projection = if flat { Projection::Orthographic { height: lens } } else { Projection::Perspective { yfov_deg: lens } };
        let camera = Camera::new(eye, target, vec3(0.1, 1.0, 0.3), projection, 7.038531e-26, lens).unwrap();
        let (file, files) = (CameraFile::new(camera, Size::new(3, 16384).ok().filter(|_| flat)), Files::new());
        file.save(files.path("view.json")).unwrap();
        prop_assert_eq!(CameraFile::load(files.path("view.json")).unwrap(), file);
    }

    #[test]
    fn framing_holds_the_whole_model_at_any_scale(
        points in prop::collection::vec(point(-1.0_f32..1.0), 30),
        squash in prop::sample::select(vec![Vec3::ONE, vec3(0.0, 1.0, 1.0), vec3(1.0, 0.0, 1.0), vec3(1.0, 1.0, 0.0), Vec3::X]),
        exponent in -20..20,
        aspect in 0.2_f32..5.0,
    ) {
        let positions = points.iter().map(|&p| (p * squash + 3.0) * 10_f32.powi(exponent)).collect();
        let scene = Scene::new(positions, (0..10).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect()).unwrap();
        let filled = reach(&scene, Camera::framing(&scene, aspect), aspect).max_element();
        prop_assert!((0.8..0.9).contains(&filled), "{filled}");
    }
}

#[test]
fn a_turntable_holds_a_long_model_from_every_side() {
    let positions = vec![vec3(9.0, 0.0, 1.0), vec3(-3.0, 1.0, 1.0), vec3(0.0, 2.0, 2.0)];
    let scene = Scene::new(positions, vec![[0, 1, 2]]).unwrap();
    let mut wishes = CameraOverrides::default();
    wishes.turntable = true;
    let first = Camera::choose(&scene, 1.5, None, wishes).unwrap();
    let orbit = (0..60).map(|frame| first.orbit(f64::from(frame) / 60.0).unwrap());
    let filled = orbit.map(|camera| reach(&scene, camera, 1.5).max_element()).fold(0.0, f64::max);
    assert!((0.85..0.9).contains(&filled), "{filled}");

    let front = Camera::perspective(vec3(1.0, 2.0, 4.0), Vec3::X, 40.0, 0.1, 9.0).unwrap();
    assert!(front.orbit(0.25).unwrap().eye().abs_diff_eq(vec3(5.0, 2.0, 0.0), 1e-6));
}

#[test]
fn scenes_with_no_extent_still_get_a_camera() {
    for positions in [
        vec![],
        vec![Vec3::NAN],
        vec![Vec3::splat(1e20)],
        vec![Vec3::ZERO],
        vec![Vec3::MIN, Vec3::MAX],
    ] {
        let triangles = (0..positions.len() as u32).map(|index| [index; 3]).collect();
        let camera = Camera::framing(&Scene::new(positions, triangles).unwrap(), 1.5);
        Camera::new(
            camera.eye(),
            camera.target(),
            camera.up(),
            camera.projection(),
            camera.near(),
            camera.far(),
        )
        .unwrap();
    }
}

#[test]
fn overrides_are_kept_and_nothing_is_cut_off() {
    let knot = Scene::load("builtin:knot").unwrap();
    let bare = Scene::new(knot.positions().to_vec(), knot.triangles().to_vec()).unwrap();
    let choose = |scene, eye, yfov_deg| {
        let mut overrides = CameraOverrides::default();
        (overrides.eye, overrides.yfov_deg) = (eye, yfov_deg);
        Camera::choose(scene, 1.0, None, overrides)
    };
    assert_eq!(choose(&knot, None, None).ok(), knot.camera());
    assert!(reach(&bare, choose(&bare, None, Some(80.0)).unwrap(), 1.0).max_element() > 0.8);

    let above = bare.bounds().center() + 5000.0 * Vec3::Y;
    let camera = choose(&bare, Some(above), None).unwrap();
    assert_eq!((camera.eye(), camera.target()), (above, bare.bounds().center()));
    assert!(reach(&bare, camera, 1.0).max_element() < 1.0);
    assert_says(choose(&bare, Some(bare.bounds().center()), None), &["own eye"]);
    assert_says(choose(&bare, None, Some(-3.0)), &["field of view"]);
}

#[test]
fn sizes_parse_within_the_limits() {
    assert_eq!("16384X1".parse::<Size>().unwrap().to_string(), "16384x1");
    for (text, cause) in [
        ("16385x1", "16384"),
        ("1x0", "limits"),
        ("99999999999x1", "16384"),
        ("640", "WxH"),
        ("-1x5", "WxH"),
    ] {
        assert_says(text.parse::<Size>(), &[cause]);
    }
}
