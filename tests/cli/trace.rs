//! `trace`, and through it the options that the drawing commands share.

use std::collections::BTreeSet;

use image::Rgba;
use lanepipe::scenes::output::Outputs;

use crate::fixtures::{FRONT, array, picture, with_wedge};
use crate::sandbox::Sandbox;

fn save_array(sandbox: &Sandbox, name: &str, shape: &[usize], values: &[f32]) {
    let mut files = Outputs::new();
    files.npy(sandbox.path(name), shape, values).unwrap();
    files.commit().unwrap();
}

#[test]
fn arrays_come_from_the_pixels_centres_whatever_the_mode() {
    let sandbox = with_wedge();
    for mode in ["primary", "ao", "path"] {
        let outputs = "-o a.png --ids i.npy --depth d.npy --barycentrics b.npy";
        sandbox.succeeds(&format!("trace {FRONT} --mode {mode} --spp 3 {outputs}"));
        let ids: Vec<u32> = array(&sandbox, "i.npy", "<u4", "(4, 4)");
        let depths: Vec<f32> = array(&sandbox, "d.npy", "<f4", "(4, 4)");
        for pixel in 0..16 {
            let is_hit = pixel % 4 <= pixel / 4;
            let expected = if is_hit { (0, 2.0) } else { (u32::MAX, f32::INFINITY) };
            assert_eq!((ids[pixel], depths[pixel]), expected, "{mode}, pixel {pixel}");
        }
        let [u, v] = array::<[f32; 2]>(&sandbox, "b.npy", "<f4", "(4, 4, 2)")[0];
        assert!((u - 0.5 / 4.2).abs() < 1e-6 && (v - 3.5 / 4.2).abs() < 1e-6, "{u}, {v}");
    }
}

#[test]
fn the_emulator_writes_the_cpus_files() {
    let sandbox = Sandbox::new();
    for device in ["cpu", "emu"] {
        let options = format!("--size 21x13 --mode path --spp 2 --device {device} -o {device}.png");
        sandbox.succeeds(&format!("trace builtin:cornell {options}"));
    }
    assert!(sandbox.read("cpu.png") == sandbox.read("emu.png"));
}

#[test]
fn with_no_options_it_says_what_it_chose() {
    let sandbox = Sandbox::new();
    let run = sandbox.succeeds("trace builtin:cornell --size 8x5");
    assert!(run.stderr.starts_with("device: ") && run.stderr.contains("lanepipe.png"), "{run:?}");
    assert_eq!(picture(&sandbox, "lanepipe.png").to_rgba8().dimensions(), (8, 5));
}

#[test]
fn every_shade_is_a_picture_of_its_own() {
    let sandbox = Sandbox::new();
    let pictures = ["lit", "normal", "uv", "id", "depth", "wire", "steps"].map(|shade| {
        sandbox.succeeds(&format!("trace builtin:cornell --size 16x16 --shade {shade} -o a.png"));
        sandbox.read("a.png")
    });
    assert_eq!(BTreeSet::from(pictures).len(), 7);
}

#[test]
fn png_has_the_background_and_exr_the_radiance() {
    let sandbox = with_wedge();
    for (color, pixel) in [("#20a0ff", [0x20, 0xa0, 0xff, 255]), ("none", [0; 4])] {
        sandbox.succeeds(&format!("trace {FRONT} --background {color} -o a.PNG"));
        assert_eq!(*picture(&sandbox, "a.PNG").to_rgba8().get_pixel(3, 0), Rgba(pixel));
    }
    let lamp = "--eye 0,1,0 --target 0,2,0 --fov 5 --size 1x1 --mode path --exposure -3";
    sandbox.succeeds(&format!("trace builtin:cornell {lamp} --spp 1 -o a.exr"));
    let Rgba([red, .., alpha]) = *picture(&sandbox, "a.exr").to_rgba32f().get_pixel(0, 0);
    assert_eq!((red, alpha), (18.0, 1.0));

    sandbox.succeeds(&format!("trace {FRONT} --environment a.exr -o b.exr"));
    assert_eq!(picture(&sandbox, "b.exr").to_rgba32f().get_pixel(3, 0)[0], 18.0);
    sandbox.refuses(&format!("trace {FRONT} --environment a.exr -o ./a.exr"), 1, &["is an input"]);
}

#[test]
fn the_camera_that_info_prints_draws_the_same_picture() {
    let sandbox = with_wedge();
    let info = sandbox.succeeds("info wedge.obj --up z --json").stdout;
    let info: serde_json::Value = serde_json::from_str(&info).unwrap();
    sandbox.write("camera.json", info["camera"].to_string());
    sandbox.succeeds("trace wedge.obj --up z --size 32x18 --depth a.npy");
    sandbox.succeeds("trace wedge.obj --up z --size 32x18 --depth b.npy --camera camera.json");
    assert!(sandbox.read("a.npy") == sandbox.read("b.npy"));
}

#[test]
fn shards_make_up_the_whole_turntable() {
    let (whole, parts) = (with_wedge(), with_wedge());
    let command = "trace wedge.obj --size 12x9 --frames 5 -o a.b.png --ids i.npy";
    whole.succeeds(command);
    parts.succeeds(&format!("{command} --shard 2/2"));
    let names = ["a.b-0001.png", "a.b-0003.png", "i-0001.npy", "i-0003.npy", "wedge.obj"];
    assert!(parts.files().keys().eq(names), "{:?}", parts.files().keys());
    parts.succeeds(&format!("{command} --shard 1/2"));
    assert!(whole.files() == parts.files());
    assert!(whole.read("a.b-0000.png") != whole.read("a.b-0001.png"));
}

#[test]
fn a_list_of_rays_gets_a_row_each() {
    let (sandbox, far) = (with_wedge(), f32::INFINITY);
    let rays = [
        [-1.0, -1.0, 3.0, 0.0, 0.0, 0.0, -2.0, far],
        [-1.0, -1.0, 3.0, 0.0, 0.0, 0.0, -2.0, 1.0],
        [-1.0, -1.0, 3.0, 0.0, 0.0, 0.0, 0.0, far],
    ];
    save_array(&sandbox, "rays.npy", &[3, 8], rays.as_flattened());
    sandbox.succeeds("trace wedge.obj --rays rays.npy --ids i.npy --depth t.npy");
    assert_eq!(array::<u32>(&sandbox, "i.npy", "<u4", "(3,)"), [0, u32::MAX, u32::MAX]);
    assert_eq!(array::<f32>(&sandbox, "t.npy", "<f4", "(3,)"), [1.5, far, far]);
    assert_eq!(sandbox.succeeds("trace wedge.obj --rays rays.npy").stdout, "1 of 3 rays hit\n");

    save_array(&sandbox, "none.npy", &[0, 8], &[]);
    sandbox.succeeds("trace wedge.obj --rays none.npy --ids i.npy --device emu");
    assert_eq!(array::<u32>(&sandbox, "i.npy", "<u4", "(0,)"), [0_u32; 0]);
}

#[test]
fn bad_input_leaves_earlier_results_alone() {
    let sandbox = with_wedge();
    sandbox.write("a.png", "an earlier picture");
    sandbox.write("cut.glb", b"glTF\x02\0\0\0\xff\xff\0\0");
    sandbox.write("camera.json", r#"{"eye": [0, 0, 1]}"#);
    save_array(&sandbox, "five.npy", &[1, 5], &[0.0; 5]);
    save_array(&sandbox, "rays.npy", &[1, 8], &[0.0; 8]);
    sandbox.succeeds(&format!("trace {FRONT} --ids i.npy"));
    let refusals: &[(&str, i32, &[&str])] = &[
        ("cut.glb -o a.png", 1, &["cut.glb", "truncated"]),
        ("wedge.obj -o a.png --ids gone/i.npy", 1, &["gone/i.npy", "does not exist"]),
        ("wedge.obj -o a.png --ids i.npy --depth i.npy", 1, &["i.npy", "two outputs"]),
        ("wedge.obj -o a.png --camera camera.json", 1, &["camera.json", "target"]),
        ("wedge.obj -o a.png --environment wedge.obj", 1, &["wedge.obj"]),
        ("wedge.obj -o a.png --eye 1,2,3 --target 1,2,3", 1, &["--eye", "own eye"]),
        ("wedge.obj -o a.png --fov 180", 1, &["--fov", "180"]),
        ("wedge.obj -o a.png --exposure nan", 1, &["--exposure"]),
        ("wedge.obj -o a.png --mode path --shade id", 1, &["--shade", "--mode"]),
        ("wedge.obj --rays five.npy --ids i.npy", 1, &["five.npy", ", 8]"]),
        ("wedge.obj --rays i.npy --depth d.npy", 1, &["i.npy", "uint32"]),
        ("wedge.obj --rays rays.npy --ids rays.npy", 1, &["rays.npy", "is an input"]),
        ("wedge.obj --rays rays.npy -o a.png", 2, &["--rays", "--output"]),
        ("wedge.obj -o wedge.obj", 2, &[".png or .exr"]),
        ("wedge.obj -o a.png --size 16385x1", 2, &["16384"]),
        ("wedge.obj -o a.png --spp 0", 2, &["--spp"]),
        ("wedge.obj -o a.png --eye 1,2", 2, &["--eye", "three"]),
        ("wedge.obj -o a.png --shard 1/2", 2, &["--frames"]),
        ("wedge.obj -o a.png --frames 4 --shard 0/2", 2, &["from 1 to N"]),
    ];
    for &(arguments, status, parts) in refusals {
        sandbox.refuses(&format!("trace {arguments}"), status, parts);
    }
}
