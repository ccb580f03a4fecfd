//! `raster`

use crate::fixtures::{FRONT, WEDGE, array, picture, with_wedge};
use crate::sandbox::Sandbox;

#[test]
fn the_wedge_covers_the_lower_left_half_at_its_distance() {
    let sandbox = with_wedge();
    sandbox.succeeds(&format!("raster {FRONT} --ids i.npy --depth d.npy"));
    let ids = array::<u32>(&sandbox, "i.npy", "<u4", "(4, 4");
    for (index, depth) in array::<f32>(&sandbox, "d.npy", "<f4", "(4, 4").into_iter().enumerate() {
        let is_covered = index % 4 <= index / 4;
        assert_eq!(ids[index], if is_covered { 0 } else { u32::MAX });
        assert!(if is_covered { (depth - 2.0).abs() < 1e-5 } else { depth == f32::INFINITY });
    }
}

#[test]
fn every_device_and_pipeline_writes_the_same_files() {
    let files = |options: &str| {
        let sandbox = Sandbox::new();
        let outputs = "-o a.png --ids i.npy --depth d.npy --barycentrics b.npy";
        sandbox
            .succeeds(&format!("raster builtin:cornell --size 75x41 --msaa 4 {outputs} {options}"));
        sandbox.files()
    };
    let expected = files("--device cpu");
    assert!(expected == files("--device emu --pipeline binned"));
    assert!(expected == files("--device emu --pipeline hybrid"));
}

#[test]
fn overdraw_is_a_heat_map_and_culling_empties_it() {
    let sandbox = with_wedge();
    let run = sandbox.succeeds(&format!("raster {FRONT} --shade overdraw -o a.png"));
    assert!(run.stderr.contains("covered by 1 triangles"), "{run:?}");
    let heat = picture(&sandbox, "a.png").into_rgb8();
    assert!(heat[(3, 0)].0 == [0; 3] && heat[(0, 3)][0] > 200);
    sandbox.succeeds(&format!("raster {FRONT} --shade overdraw --cull front -o a.png"));
    assert!(picture(&sandbox, "a.png").into_rgb8().iter().all(|&byte| byte == 0));
}

#[test]
fn bad_input_gets_one_message_and_leaves_the_old_picture() {
    let sandbox = with_wedge();
    sandbox.write("a.png", "old");
    sandbox.write("far.obj", WEDGE.replace("f 1 2 3", "f 1 2 9"));
    sandbox.write(
        "cut.ply",
        "ply\nformat binary_little_endian 1.0\nelement vertex 900\nproperty float x\n",
    );
    sandbox.write(
        "blind.json",
        r#"{"eye":[1,2,3],"target":[1,2,3],"up":[0,1,0],"yfov_deg":40,"near":1,"far":9}"#,
    );
    sandbox.refuses("raster far.obj -o a.png", 1, &["far.obj"]);
    sandbox.refuses("raster cut.ply -o a.png", 1, &["cut.ply"]);
    sandbox.refuses("raster wedge.obj --camera blind.json -o a.png", 1, &["blind.json", "eye"]);
    sandbox.refuses("raster wedge.obj --msaa 3 -o a.png", 2, &["--msaa", "1, 2, 4 or 8"]);
    sandbox.refuses("raster wedge.obj -o wedge.obj", 2, &[".png"]);
}
