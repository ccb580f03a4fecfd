//! Calibrated cameras, many views, and the data beside a picture, in `raster` and `trace` alike.

use glam::{Vec3, vec3};
use serde_json::{Value, json};

use crate::fixtures::{FRONT, array, picture, with_wedge};
use crate::sandbox::Sandbox;

const COMMANDS: [&str; 2] = ["raster", "trace"];

/// The wedge, as a glTF file with two nodes, of which the second is seen.
fn with_material(material: Value) -> Sandbox {
    let sandbox = Sandbox::new();
    let corners = [-2.0_f32, -2.0, 0.0, 2.2, -2.0, 0.0, -2.0, 2.2, 0.0];
    sandbox.write("a.bin", bytemuck::cast_slice(&corners));
    let gltf = json!({
        "asset": {"version": "2.0"}, "nodes": [{"mesh": 0, "translation": [0, 0, 5]}, {"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}], "materials": [material],
        "accessors": [{"bufferView": 0, "count": 3, "componentType": 5126, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}], "buffers": [{"byteLength": 36, "uri": "a.bin"}],
    });
    sandbox.write("wedge.gltf", gltf.to_string());
    sandbox
}

/// The pixels that are inside and outside the wedge.
fn corners(sandbox: &Sandbox, name: &str) -> [[f32; 4]; 2] {
    let image = picture(sandbox, name).to_rgba32f();
    [image[(0, 3)].0, image[(3, 0)].0]
}

#[test]
fn surface_data_is_what_the_file_says_and_zero_at_a_miss() {
    let sandbox =
        with_material(json!({"pbrMetallicRoughness": {"baseColorFactor": [0.25, 0.5, 1, 1]}}));
    for command in COMMANDS {
        let outputs = "--normals n.npy --positions p.npy --albedo a.npy --objects o.npy";
        sandbox.succeeds(&format!("{command} {} {outputs}", FRONT.replace("obj", "gltf")));
        for (name, exact) in
            [("n.npy", Vec3::Z), ("p.npy", vec3(-1.5, -1.5, 0.0)), ("a.npy", vec3(0.25, 0.5, 1.0))]
        {
            let image: Vec<Vec3> = array(&sandbox, name, "<f4", "(4, 4, 3)");
            assert!(
                image[12].abs_diff_eq(exact, 1e-6) && image[3] == Vec3::ZERO,
                "{command} {name}: {image:?}"
            );
        }
        let objects: Vec<u32> = array(&sandbox, "o.npy", "<u4", "(4, 4)");
        assert_eq!([objects[12], objects[3]], [1, u32::MAX]);
    }
}

#[test]
fn an_exr_holds_light_and_data_as_they_are() {
    let strength = json!({"KHR_materials_emissive_strength": {"emissiveStrength": 16}});
    let sandbox = with_material(json!({"emissiveFactor": [1, 0.5, 0], "extensions": strength}));
    for shade in ["lit", "normal"] {
        let [raster, trace] = COMMANDS.map(|command| {
            sandbox.succeeds(&format!(
                "{command} {} --shade {shade} -o a.exr",
                FRONT.replace("obj", "gltf")
            ));
            corners(&sandbox, "a.exr")
        });
        assert_eq!([raster[1], trace[1]], [[0.0; 4]; 2], "{shade}");
        let [raster, trace] = [raster, trace].map(|it| Vec3::from_slice(&it[0]));
        assert!(raster.abs_diff_eq(trace, 1e-3), "{shade}: {raster} and {trace}");
        assert!(
            if shade == "lit" { raster.x > 8.0 } else { raster == vec3(0.5, 0.5, 1.0) },
            "{raster}"
        );
    }
}

#[test]
fn an_unlit_colour_keeps_its_bytes_on_a_clear_background_under_an_environment() {
    let orange = json!({"baseColorFactor": [1, 0.21586, 0, 1]});
    let sandbox = with_material(
        json!({"pbrMetallicRoughness": orange, "extensions": {"KHR_materials_unlit": {}}}),
    );
    image::Rgb32FImage::from_pixel(2, 1, [3.0; 3].into()).save(sandbox.path("sky.exr")).unwrap();
    for command in ["raster", "raster --msaa 4", "trace", "trace --mode path --spp 4"] {
        let options = "--tone-map none --environment sky.exr --background none -o a.png";
        sandbox.succeeds(&format!("{command} {} {options}", FRONT.replace("obj", "gltf")));
        let image = picture(&sandbox, "a.png").to_rgba8();
        assert_eq!((image[(0, 3)].0, image[(3, 0)].0[3]), ([255, 128, 0, 255], 0), "{command}");
    }
}

#[test]
fn each_pixel_shows_the_point_that_projects_to_its_centre() {
    let sandbox = with_wedge();
    let pose = json!([[1, 0, 0, 1], [0, -1, 0, -1], [0, 0, -1, 2]]);
    let mut camera = json!({"fx": 9, "fy": 7, "cx": 1.25, "cy": 2.5, "width": 4, "height": 3, "world_to_camera": pose});
    for (command, k1) in [("raster", 0.0), ("trace", 0.0), ("trace", 0.5)] {
        camera["k1"] = json!(k1);
        sandbox.write("c.json", camera.to_string());
        sandbox.succeeds(&format!("{command} wedge.obj --camera c.json --positions p.npy"));
        for (pixel, at) in (0_u8..).zip(array::<Vec3>(&sandbox, "p.npy", "<f4", "(3, 4, 3)")) {
            let (x, y) = ((at.x + 1.0) / 2.0, (-at.y - 1.0) / 2.0);
            let radial = 1.0 + k1 * (x * x + y * y);
            let found = glam::vec2(9.0 * x * radial + 1.25, 7.0 * y * radial + 2.5);
            assert!(
                found.abs_diff_eq(glam::vec2((pixel % 4).into(), (pixel / 4).into()) + 0.5, 1e-4),
                "{command}: {found}"
            );
        }
    }
    sandbox.refuses("raster wedge.obj --camera c.json", 1, &["distortion", "trace"]);
    sandbox.refuses("trace wedge.obj --camera c.json --fov 30", 1, &["--fov", "calibrated"]);
}

#[test]
fn saved_poses_give_the_same_views_again() {
    for (command, poses) in [("raster", "transforms.json"), ("trace", "model")] {
        let sandbox = Sandbox::new();
        for many in ["--views 3", "--frames 3"] {
            sandbox.succeeds(&format!(
                "{command} builtin:knot --size 24x16 {many} --ids a.npy --poses {poses}"
            ));
            sandbox.succeeds(&format!("{command} builtin:knot --camera {poses} --ids b.npy"));
            let [first, again] = ["a", "b"]
                .map(|name| [0, 1, 2].map(|it| sandbox.read(&format!("{name}-000{it}.npy"))));
            assert!(first == again && first[0] != first[1], "{command} {many}");
        }
    }
}

#[test]
fn shards_and_a_resumed_run_make_the_files_of_a_whole_one() {
    for command in COMMANDS {
        let (whole, parts) = (Sandbox::new(), Sandbox::new());
        let run = format!(
            "{command} builtin:knot --size 12x8 --views 4 -o a.png --depth d.npy --poses t.json"
        );
        whole.succeeds(&run);
        parts.succeeds(&format!("{run} --shard 2/2"));
        std::fs::remove_file(parts.path("d-0003.npy")).unwrap();
        assert!(parts.succeeds(&format!("{run} --resume")).stderr.contains("1 of 4 frames"));
        assert!(whole.files() == parts.files() && whole.files().len() == 9);
        assert!(parts.succeeds(&format!("{run} --resume")).stderr.contains("4 of 4 frames"));
    }
}
