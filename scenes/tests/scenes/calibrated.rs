//! Calibrated cameras and their files.

use std::path::{Path, PathBuf};

use glam::{DAffine3, DQuat, DVec2, DVec3, dvec2, dvec3};
use lanepipe_scenes::{CalibratedCamera, Cameras, Result, Size};
use lanepipe_shading::Distortion;

use crate::fixtures::{Files, assert_says, resavings};

const SINGLE: &str = r#"{
 "fx": 50, "fy": 60, "cx": 20.5, "cy": 9, "width": 40, "height": 30,
 "world_to_camera": [[1, 0, 0, -1], [0, -1, 0, 2], [0, 0, -1, 3], [0, 0, 0, 1]]
}"#;
const NERF: &str = r#"{
 "fl_x": 50, "fl_y": 60, "cx": 20.5, "cy": 9, "w": 40.0, "h": 30.0,
 "frames": [{"transform_matrix": [[1, 0, 0, 1], [0, 1, 0, 2], [0, 0, 1, 3], [0, 0, 0, 1]]}]
}"#;
const CAMERAS: &str = "# Camera list\n7 PINHOLE 40 30 50 60 20.5 9\n";
const IMAGES: &str = "# Image list\n1 0 1 0 0 -1 2 3 7 a b.png\n1.5 2.5 -1 3.5 4.5 12\n";

fn load(path: &Path) -> Result<Vec<CalibratedCamera>> {
    Ok(match Cameras::load(path, None, DVec3::ZERO)?.0 {
        Cameras::Calibrated(one) => vec![one],
        Cameras::Many(all) => all,
        other => panic!("{other:?}"),
    })
}

fn camera(pose: DAffine3) -> CalibratedCamera {
    CalibratedCamera::new(Size::new(40, 30).unwrap(), dvec2(50.0, 60.0), dvec2(20.5, 9.0), pose)
        .unwrap()
}

#[track_caller]
fn assert_same(found: &[CalibratedCamera], exact: &[CalibratedCamera]) {
    let intrinsics =
        |it: &CalibratedCamera| (it.size(), it.focal(), it.principal_point(), it.distortion());
    assert_eq!(
        Vec::from_iter(found.iter().map(intrinsics)),
        Vec::from_iter(exact.iter().map(intrinsics))
    );
    for (found, exact) in found.iter().zip(exact) {
        assert!(found.world_to_camera().abs_diff_eq(exact.world_to_camera(), 1e-12), "{found:?}");
    }
}

#[test]
fn every_format_however_it_was_saved_gives_the_same_camera() {
    let turned = DQuat::from_xyzw(1.0, 0.0, 0.0, 0.0);
    let exact = [camera(DAffine3::from_rotation_translation(turned, dvec3(-1.0, 2.0, 3.0)))];
    let files = Files::new();
    for text in [SINGLE, NERF].into_iter().flat_map(|it| resavings(it, Some("//"))) {
        assert_same(&load(&files.write("a.json", text)).unwrap(), &exact);
    }
    for (cameras, images) in
        resavings(CAMERAS, Some("#")).into_iter().zip(resavings(IMAGES, Some("#")))
    {
        files.write("model/sparse/0/cameras.txt", cameras);
        files.write("model/sparse/0/images.txt", images);
        assert_same(&load(&files.path("model")).unwrap(), &exact);
    }
}

#[test]
fn saved_views_load_again_with_every_lens() {
    let lenses = [
        Distortion::None,
        Distortion::OpenCv([0.1, -0.02, 0.003, 0.004, 0.0, 0.0, 0.0, 0.0]),
        Distortion::OpenCv([0.1, -0.02, 0.003, 0.004, 0.05, 0.06, 0.07, 0.08]),
        Distortion::Fisheye([0.1, 0.2, 0.03, 0.04]),
    ];
    let views = Vec::from_iter((0..).zip(lenses).map(|(number, lens): (u8, _)| {
        let turn = DQuat::from_scaled_axis(dvec3(0.3, -0.8, 0.5) * f64::from(number));
        let pose = DAffine3::from_rotation_translation(turn, dvec3(1.0, -2.0, 9.0));
        (camera(pose).with_distortion(lens).unwrap(), PathBuf::from(format!("{number}.png")))
    }));
    let files = Files::new();
    for (name, count) in
        [("transforms.json", 1), ("transforms.json", 4), ("model", 1), ("model", 4)]
    {
        Cameras::save(files.path(name), &views[..count]).unwrap();
        assert_same(
            &load(&files.path(name)).unwrap(),
            &Vec::from_iter(views[..count].iter().map(|it| it.0)),
        );
    }
    files.write("model/points3D.txt", "1 0 0 0 9 9 9 0.5\n");
    assert_says(Cameras::save(files.path("model"), &views), &["would be lost"]);
}

#[test]
fn nerfs_synthetic_scenes_have_only_an_angle() {
    let text =
        NERF.replace(NERF.lines().nth(1).unwrap(), "\"camera_angle_x\": 1.5707963267948966,");
    let found = load(&Files::new().write("a.json", text)).unwrap()[0];
    assert!(found.focal().abs_diff_eq(DVec2::splat(400.0), 1e-9));
    assert_eq!(found.principal_point(), DVec2::splat(400.0));
}

#[test]
fn a_file_with_an_eye_keeps_its_meaning_and_warns_of_intrinsics() {
    let keys = r#"{"eye": [0, 0, 4], "target": [0, 0, 0], "up": [0, 1, 0], "yfov_deg": 30, "near": 1, "far": 9,"#;
    let files = Files::new();
    let (found, warnings) =
        Cameras::load(files.write("a.json", SINGLE.replace('{', keys)), None, DVec3::ZERO).unwrap();
    assert!(matches!(found, Cameras::LookAt(_)) && warnings.concat().contains("ignored"));
}

#[test]
fn faulty_cameras_are_refused_with_their_cause() {
    let files = Files::new();
    for (text, old, new, cause) in [
        (SINGLE, "\"fy\": 60,", "", "no fy"),
        (SINGLE, "50", "\"50\"", "fx"),
        (SINGLE, "50", "-50", "focal lengths"),
        (SINGLE, "[0, -1, 0, 2]", "[0, 1, 0, 2]", "mirrors"),
        (SINGLE, "[0, -1, 0, 2]", "[0, -2, 0, 2]", "scales"),
        (SINGLE, "[0, 0, 0, 1]", "[-1, 2, 3, 1]", "transposed"),
        (NERF, "\"w\": 40.0,", "", "frame 0"),
        (NERF, "\"w\"", "\"camera_model\": \"EQUIRECTANGULAR\", \"w\"", "EQUIRECTANGULAR"),
    ] {
        assert_says(load(&files.write("a.json", text.replace(old, new))), &["a.json", cause]);
    }
    for (cameras, images, cause) in [
        (CAMERAS.replace("7 ", "8 "), IMAGES.into(), "no camera 7"),
        (CAMERAS.replace("PINHOLE", "FOV"), IMAGES.into(), "\"FOV\" is not supported"),
        (CAMERAS.into(), IMAGES.replace("-1 2", "-1,0 2"), "images.txt, line 2"),
        (CAMERAS.into(), String::new(), "no views"),
    ] {
        files.write("model/cameras.txt", cameras);
        files.write("model/images.txt", images);
        assert_says(load(&files.path("model")), &["model", cause]);
    }
    files.write("model/cameras.bin", u64::MAX.to_le_bytes());
    files.write("model/images.bin", "");
    assert_says(load(&files.path("model")), &["cameras.bin is truncated"]);
}
