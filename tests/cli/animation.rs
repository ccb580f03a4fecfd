use crate::sandbox::Sandbox;

/// A triangle that slides 4 along x in 2 seconds.
fn sliding() -> Sandbox {
    let sandbox = Sandbox::new();
    let numbers: [f32; 17] = [0., 0., 0., 1., 0., 0., 0., 1., 0., 0., 2., 0., 0., 0., 4., 0., 0.];
    sandbox.write("m.bin", bytemuck::cast_slice(&numbers));
    let accessor = |offset: u32, count: u32, kind: &str| serde_json::json!({"bufferView": 0, "byteOffset": offset, "componentType": 5126, "count": count, "type": kind});
    let channels =
        serde_json::json!([{"sampler": 0, "target": {"node": 0, "path": "translation"}}]);
    let gltf = serde_json::json!({
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "m.bin", "byteLength": 68}],
        "bufferViews": [{"buffer": 0, "byteLength": 68}],
        "accessors": [accessor(0, 3, "VEC3"), accessor(36, 2, "SCALAR"), accessor(44, 2, "VEC3")],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "nodes": [{"mesh": 0}],
        "animations": [{"name": "sli\u{1b}de", "channels": channels, "samplers": [{"input": 1, "output": 2}]}],
    });
    sandbox.write("m.gltf", gltf.to_string());
    sandbox
}

#[test]
fn each_frame_is_the_picture_of_its_time_in_any_shard() {
    let sandbox = sliding();
    let camera = "--eye 2,0.5,6 --target 2,0.5,0 --size 40x30";
    for (command, kind) in [
        (format!("raster m.gltf {camera}"), "png"),
        (format!("trace m.gltf --mode path --spp 2 {camera}"), "png"),
        (format!("trace m.gltf --device emu {camera}"), "png"),
        ("voxelize m.gltf --grid 16 --bounds=0,0,-1,5,5,4".into(), "npy"),
    ] {
        sandbox.succeeds(&format!("{command} --animation 0 --frames 4 --shard 2/2 -o f.{kind}"));
        let frames = [1, 3].map(|frame| sandbox.read(&format!("f-000{frame}.{kind}")));
        assert_ne!(frames[0], frames[1]);
        for (frame, seconds) in frames.iter().zip([0.5, 1.5]) {
            sandbox.succeeds(&format!("{command} --time {seconds} -o still.{kind}"));
            assert!(*frame == sandbox.read(&format!("still.{kind}")), "{command} at {seconds}");
        }
    }
}

#[test]
fn the_default_camera_and_grid_hold_the_whole_motion() {
    let sandbox = sliding();
    sandbox.succeeds(
        "raster m.gltf --animation all --frames 8 --size 64x36 --background none -o f.png",
    );
    for frame in [0, 7] {
        let picture = image::open(sandbox.path(&format!("f-000{frame}.png"))).unwrap().into_rgba8();
        let columns = Vec::from_iter(
            picture.enumerate_pixels().filter(|(.., it)| it[3] > 0).map(|(x, ..)| x),
        );
        assert!(!columns.is_empty() && !columns.contains(&0) && !columns.contains(&63));
    }
    let notes = sandbox.succeeds("voxelize m.gltf --time 0 --frames 2 --grid 8 -o v.npy").stderr;
    assert_eq!(notes.matches("--bounds=0,-1,-1.5,3,2,1.5").count(), 2, "{notes}");
}

#[test]
fn info_lists_animations_and_wrong_requests_are_explained() {
    let sandbox = sliding();
    let listing = sandbox.succeeds("info m.gltf --time 1").stdout;
    assert!(
        listing.contains("de, 2 s")
            && listing.contains("[2, 0, 0] to")
            && !listing.contains('\u{1b}'),
        "{listing}"
    );
    assert!(sandbox.succeeds("info m.gltf --time 7").stderr.contains("after the animation's end"));
    sandbox.refuses("raster m.gltf --animation run", 1, &["m.gltf", "no animation \"run\""]);
    sandbox.refuses("trace builtin:knot --time 1", 1, &["has no animations"]);
    sandbox.refuses("raster m.gltf --time -1", 2, &["seconds from 0"]);
    sandbox.refuses("voxelize m.gltf --frames 2 -o v.npy", 1, &["--animation"]);
    sandbox.refuses("raster m.gltf --device cuda:two", 2, &["cuda:all"]);
}

#[test]
fn a_pose_far_from_the_rest_pose_keeps_its_shape() {
    let sandbox = sliding();
    let mut bytes = sandbox.read("m.bin");
    bytes[56..60].copy_from_slice(&1e9_f32.to_le_bytes());
    sandbox.write("m.bin", bytes);
    let voxels = |seconds: u32| {
        sandbox.succeeds(&format!("voxelize m.gltf --time {seconds} --grid 8 -o v.npy"));
        sandbox.read("v.npy")
    };
    assert!(voxels(2) == voxels(0));
}

#[test]
fn pictures_of_voxels_follow_the_files_camera() {
    let sandbox = sliding();
    let mut gltf: serde_json::Value = serde_json::from_slice(&sandbox.read("m.gltf")).unwrap();
    gltf["cameras"] =
        serde_json::json!([{"type": "perspective", "perspective": {"yfov": 1, "znear": 0.1}}]);
    gltf["nodes"] = serde_json::json!([{"children": [1]}, {"camera": 0, "translation": [0, 0, 6]}, {"mesh": 0}]);
    sandbox.write("m.gltf", gltf.to_string());
    sandbox.succeeds("voxelize m.gltf --time 0 --frames 2 --grid 8 --size 40x30 -o v.png");
    assert!(sandbox.read("v-0000.png") != sandbox.read("v-0001.png"));
}
