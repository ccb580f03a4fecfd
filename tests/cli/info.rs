//! `info` and `scenes`, and what all commands do with their standard streams.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const RECTANGLE: &str = "v 0 0 0\nv 2 0 0\nv 2 3 0\nv 0 3 0\nf 1 2 3 4\n";

fn info(sandbox: &Sandbox, arguments: &str) -> Value {
    serde_json::from_str(&sandbox.succeeds(&format!("info {arguments} --json")).stdout).unwrap()
}

#[test]
fn json_gives_counts_bounds_and_area() {
    let sandbox = Sandbox::new();
    sandbox.write("a.OBJ", RECTANGLE);
    let found = info(&sandbox, "a.OBJ");
    assert_eq!((&found["triangles"], &found["area"]), (&json!(2), &json!(6.0)));
    assert_eq!(found["bounds"], json!([[0.0, 0.0, 0.0], [2.0, 3.0, 0.0]]));
    assert_eq!(
        info(&sandbox, "a.OBJ --up z")["bounds"],
        json!([[0.0, 0.0, -3.0], [2.0, 0.0, 0.0]])
    );
}

#[test]
fn warnings_stay_out_of_the_results() {
    let sandbox = Sandbox::new();
    sandbox.write("a.obj", format!("mtllib gone.mtl\n{RECTANGLE}"));
    let run = sandbox.succeeds("info a.obj --json");
    assert!(run.stderr.starts_with("warning: a.obj") && run.stderr.contains("gone.mtl"), "{run:?}");
    serde_json::from_str::<Value>(&run.stdout).unwrap();
}

#[test]
fn names_from_a_file_cannot_steer_the_terminal() {
    let sandbox = Sandbox::new();
    sandbox.write("a.mtl", "newmtl red\x1b[2J\nKd 1 0 0\n");
    sandbox.write("a.obj", format!("mtllib a.mtl\nusemtl red\x1b[2J\n{RECTANGLE}"));
    assert!(sandbox.succeeds("info a.obj").stdout.contains(r"red\u{1b}[2J: opaque"));
}

#[test]
fn every_listed_scene_loads() {
    let sandbox = Sandbox::new();
    let list = sandbox.succeeds("scenes").stdout;
    assert!(list.contains("builtin:cornell") && list.contains("builtin:huge[:64]"));
    for line in list.lines() {
        let name = line.split([' ', '[']).next().unwrap();
        assert!(info(&sandbox, name)["triangles"].as_u64().unwrap() > 0);
    }
}

#[test]
fn failure_is_1_and_wrong_usage_is_2() {
    let sandbox = Sandbox::new();
    sandbox.write("points.obj", "v 0 0 0\n");
    sandbox.refuses("info gone.glb", 1, &["error: gone.glb"]);
    sandbox.refuses("info points.obj", 1, &["points.obj", "point cloud"]);
    sandbox.refuses("info builtin:teapot", 1, &["builtin:teapot", "cornell"]);
    sandbox.refuses("info", 2, &["SCENE"]);
    sandbox.refuses("info builtin:knot --up x", 2, &["--up", "y or z"]);
    sandbox.refuses("paint", 2, &["paint"]);
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("scenes");
    let status = command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
    assert_eq!(status.code(), Some(0));
}
