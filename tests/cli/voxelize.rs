//! `voxelize`

use crate::fixtures::{array, picture, with_wedge};
use crate::sandbox::Sandbox;

/// The wedge lies in the middle of the upper of two layers.
const LAYERS: &str = "voxelize wedge.obj --grid 3x3x2 --bounds=-2,-2,-1.5,4,4,0.5 --device cpu";

#[test]
fn arrays_are_indexed_by_x_y_and_z() {
    let sandbox = with_wedge();
    let is_set = |index: usize| index % 2 == 1 && index / 6 + index / 2 % 3 <= 2;
    sandbox.succeeds(&format!("{LAYERS} -o a.npy"));
    assert!(
        array::<u8>(&sandbox, "a.npy", "b1", "(3, 3, 2")
            .into_iter()
            .eq((0..18).map(is_set).map(u8::from))
    );
    sandbox.succeeds(&format!("{LAYERS} --target id -o a.npy"));
    let ids = (0..18).map(|index| if is_set(index) { 0 } else { u32::MAX });
    assert!(array::<u32>(&sandbox, "a.npy", "<u4", "(3, 3, 2").into_iter().eq(ids));
    sandbox.succeeds(&format!("{LAYERS} --fragments -o a.npy"));
    assert_eq!(array::<[u32; 5]>(&sandbox, "a.npy", "<u4", "(6, 5")[1], [0, 1, 1, 0, 1]);
}

#[test]
fn every_format_is_the_same_on_cpu_and_emu() {
    let files = |device: &str| {
        let sandbox = Sandbox::new();
        for extension in ["npy", "binvox", "vox", "PLY", "png"] {
            let options = format!("--grid 20 --mode solid --size 40x30 --device {device}");
            sandbox.succeeds(&format!("voxelize builtin:sphere {options} -o a.{extension}"));
        }
        assert_eq!(picture(&sandbox, "a.png").width(), 40);
        sandbox.files()
    };
    assert!(files("cpu") == files("emu"));
}

#[test]
fn the_solid_of_an_open_mesh_comes_with_a_warning() {
    let sandbox = with_wedge();
    for (scene, output, warns) in [
        ("wedge.obj", "a.npy", true),
        ("wedge.obj", "a.png", true),
        ("builtin:sphere", "a.npy", false),
    ] {
        let run = sandbox
            .succeeds(&format!("voxelize {scene} --grid 9 --mode solid --size 8x8 -o {output}"));
        assert_eq!(run.stderr.contains("not closed"), warns, "{run:?}");
    }
}

#[test]
fn impossible_requests_are_refused_before_the_scene_is_read() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ply", "a model");
    sandbox.refuses("voxelize absent.obj --grid 5000 -o a.npy", 1, &["--grid", "4096"]);
    sandbox.refuses("voxelize absent.obj --grid 0x1x1 -o a.npy", 1, &["--grid", "4096"]);
    sandbox.refuses("voxelize absent.obj --bounds=0,0,0,1,0,1 -o a.npy", 1, &["--bounds", "empty"]);
    sandbox.refuses("voxelize absent.obj --target id -o a.vox", 1, &["--target", ".npy"]);
    sandbox.refuses("voxelize absent.obj -o a.txt", 2, &[".binvox"]);
    sandbox.refuses("voxelize a.ply -o ./a.ply", 1, &["overwritten"]);
}

#[test]
fn a_solid_that_cancels_names_the_rule_that_fills_it() {
    let sandbox = crate::sandbox::Sandbox::new();
    let corners = "v 0 0 0\nv 4 0 0\nv 0 4 0\nv 0 0 4\n";
    let (outwards, inwards) =
        ("f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n", "f 1 2 3\nf 1 4 2\nf 1 3 4\nf 2 4 3\n");
    let voxelize = |faces: &str, options: &str| {
        sandbox.write("a.obj", [corners, outwards, faces].concat());
        let run =
            sandbox.succeeds(&format!("voxelize a.obj --mode solid --grid 4 -o a.npy {options}"));
        (run.stderr, sandbox.read("a.npy"))
    };
    let (said, whole) = voxelize("", "");
    assert!(said.contains("10 of") && !said.contains("warning"), "{said}");
    for (faces, rule) in [(outwards, "--inside winding"), (inwards, "--inside enclosed")] {
        assert!(voxelize(faces, "").0.contains(rule));
        let (said, voxels) = voxelize(faces, rule);
        assert!(voxels == whole && !said.contains("warning"), "{said}");
    }
    sandbox.refuses("voxelize a.obj --inside winding -o b.npy", 1, &["--mode solid"]);
    sandbox.refuses("voxelize a.obj --mode solid --alpha-test -o b.npy", 1, &["--alpha-test"]);
}

#[test]
fn a_distance_grid_is_negative_inside_and_the_same_on_emu() {
    let sandbox = Sandbox::new();
    let command =
        "voxelize builtin:sphere --target distance --grid 4x2x3 --bounds=-2,-1,-1.5,2,1,1.5";
    sandbox.succeeds(&format!("{command} --device cpu -o cpu.npy"));
    sandbox.succeeds(&format!("{command} --device emu -o emu.npy"));
    let bytes = sandbox.read("cpu.npy");
    assert!(bytes == sandbox.read("emu.npy"));
    assert!(String::from_utf8_lossy(&bytes).contains("<f4"));
    let distances: Vec<f32> = bytemuck::pod_collect_to_vec(&bytes[bytes.len() - 4 * 24..]);
    for (index, distance) in distances.into_iter().enumerate() {
        let centre = lanepipe::glam::vec3((index / 6) as f32 - 1.5, 0.5, (index % 3) as f32 - 1.0);
        assert!((distance - (centre.length() - 1.0)).abs() < 0.01, "{distance} at {centre}");
    }
    sandbox.refuses(
        &format!("{command} --mode solid -o x.npy"),
        1,
        &["--target distance takes no --mode"],
    );
}
