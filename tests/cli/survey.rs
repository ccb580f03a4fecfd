//! A model far from the origin gives the results of the same model at the origin, and users give
//! and get the file's coordinates.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::fixtures::array;
use crate::sandbox::Sandbox;

/// `f32` has steps of 1/2 at this northing.
const SITE: [f64; 3] = [512_000.0, 128.0, 5_400_000.0];
const SITES: [(&str, [f64; 3]); 2] = [("here", [0.0; 3]), ("far", SITE)];

fn at(site: [f64; 3], point: [f64; 3]) -> [f64; 3] {
    std::array::from_fn(|axis| site[axis] + point[axis])
}

fn listed(point: [f64; 3]) -> String {
    point.map(|it| it.to_string()).join(",")
}

fn with_tetrahedra() -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, site) in SITES {
        let mut obj = String::new();
        for corner in [[-0.5; 3], [0.5, -0.375, -0.25], [0.125, 0.5, -0.125], [-0.25, 0.125, 0.5]] {
            writeln!(obj, "v {}", listed(at(site, corner)).replace(',', " ")).unwrap();
        }
        sandbox.write(&format!("{name}.obj"), obj + "f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n");
    }
    sandbox
}

#[test]
fn pictures_voxels_and_hits_are_those_at_the_origin() {
    let sandbox = with_tetrahedra();
    let [here, far] = SITES.map(|(name, site)| {
        let (eye, target) = (at(site, [0.375, 0.25, 2.125]), at(site, [0.0, 0.0, 0.125]));
        let camera = json!({"eye": eye, "target": target, "up": [0, 1, 0], "yfov_deg": 40, "near": 1, "far": 9});
        sandbox.write("camera.json", camera.to_string());
        let header = format!("{:117}\n", "{'descr': '<f8', 'fortran_order': False, 'shape': (1, 8), }");
        let ray = [eye[0], eye[1], eye[2], 0.0, -0.25, -0.125, -2.0, 9.0];
        sandbox.write("rays.npy", [b"\x93NUMPY\x01\0\x76\0", header.as_bytes(), bytemuck::bytes_of(&ray)].concat());
        let bounds = [at(site, [-0.625; 3]), at(site, [0.625; 3])].map(listed).join(",");
        [
            "raster --camera camera.json --size 32x32 --depth".to_owned(),
            format!("trace --eye {} --target {} --size 32x32 --depth", listed(eye), listed(target)),
            "voxelize --grid 32 --mode thin -o".to_owned(),
            format!("voxelize --grid 32 --mode solid --bounds={bounds} -o"),
            "trace --rays rays.npy --depth".to_owned(),
        ]
        .map(|run| {
            sandbox.succeeds(&format!("{run} out.npy {name}.obj --device cpu"));
            sandbox.read("out.npy")
        })
    });
    assert!(here == far);
    assert!(array::<f32>(&sandbox, "out.npy", "<f4", "(1,)")[0].is_finite());
}

#[test]
fn positions_are_reported_in_the_files_coordinates() {
    let sandbox = with_tetrahedra();
    let facts = |name: &str| -> Value {
        serde_json::from_str(&sandbox.succeeds(&format!("info {name} --json")).stdout).unwrap()
    };
    let bounds = json!([at(SITE, [-0.5; 3]), at(SITE, [0.5; 3])]);
    assert_eq!(facts("far.obj")["bounds"], bounds);
    assert_eq!(facts("here.obj")["origin"], json!([0.0; 3].to_vec()));
    assert!((facts("far.obj")["camera"]["target"][2].as_f64().unwrap() - SITE[2]).abs() < 1.0);

    let run = sandbox.succeeds("voxelize far.obj --grid 8 -o a.ply");
    assert!(run.stderr.contains("--bounds=511999.5,127.5,5399999.5,"), "{run:?}");
    assert_eq!(facts("a.ply")["bounds"], bounds);
    sandbox.succeeds("voxelize far.obj --grid 8 -o a.binvox");
    let binvox = String::from_utf8_lossy(&sandbox.read("a.binvox")).into_owned();
    assert!(binvox.contains("translate 511999.5 127.5 5399999.5\nscale 1\n"));
}
