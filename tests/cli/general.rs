//! `demo`, `devices`, `verify`, `ptx`, and `view` with no display.

use crate::fixtures::{picture, with_wedge};
use crate::sandbox::Sandbox;

#[test]
fn the_demo_writes_three_pictures_with_a_line_each() {
    let sandbox = Sandbox::new();
    let run = sandbox.succeeds("demo --size 48x27");
    assert_eq!(run.stdout.lines().filter(|line| line.ends_with(" ms")).count(), 3);
    for name in ["raster", "path", "voxels"] {
        let pixels = picture(&sandbox, &format!("lanepipe-{name}.png")).into_rgb8();
        assert!(std::collections::HashSet::<_>::from_iter(pixels.pixels()).len() > 20, "{name}");
    }
}

#[test]
fn all_three_devices_are_listed() {
    let listing = Sandbox::new().succeeds("devices").stdout;
    assert!(
        ["cuda ", "emu ", "cpu "]
            .iter()
            .all(|kind| listing.lines().any(|line| line.starts_with(kind)))
    );
}

#[test]
fn the_cpu_gives_the_same_hashes_with_one_lane() {
    let sandbox = Sandbox::new();
    let run = |lanes: &str, arguments: &str| {
        sandbox.command(arguments).env("LANEPIPE_LANES", lanes).output().unwrap()
    };
    let suite = |lanes: &str| {
        assert!(run(lanes, "bench suite --device cpu --no-times -o run.json").status.success());
        let run: serde_json::Value = serde_json::from_slice(&sandbox.read("run.json")).unwrap();
        Vec::from_iter(run["cases"].as_array().unwrap().iter().map(|case| case["hash"].to_string()))
    };
    let hashes = suite("1");
    assert!(hashes.len() >= 16 && hashes == suite("16"));
    assert!(String::from_utf8_lossy(&run("1", "devices").stdout).contains("no SIMD"));
    let refusal = run("all", "devices");
    assert!(
        !refusal.status.success()
            && String::from_utf8_lossy(&refusal.stderr).contains("LANEPIPE_LANES")
    );
}

#[test]
fn verify_counts_what_needs_a_card_as_skipped() {
    let sandbox = with_wedge();
    let run = sandbox.succeeds("verify --device emu --only toolkit --checks --schedule-seed 5");
    assert!(run.stdout.ends_with("8 passed, 0 failed, 4 skipped\n"), "{run:?}");
    let run = sandbox.succeeds("verify wedge.obj --device emu --size 40x30");
    assert!(run.stdout.ends_with("5 passed, 0 failed, 0 skipped\n"), "{run:?}");
    sandbox.refuses("verify --device cpu", 1, &["--device cpu"]);
    sandbox.refuses("verify --only nothing", 1, &["--only", "nothing"]);
}

#[test]
fn ptx_needs_a_crate() {
    Sandbox::new().refuses("ptx .", 1, &["Cargo.toml"]);
}

#[test]
#[cfg(all(feature = "viewer", target_os = "linux"))]
fn with_no_display_view_points_to_raster() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("view builtin:cornell");
    let output = command
        .env_remove("DISPLAY")
        .env_remove("WAYLAND_DISPLAY")
        .env_remove("WAYLAND_SOCKET")
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("`lanepipe raster`"));
}

#[test]
fn quiet_keeps_warnings_and_completions_know_the_options() {
    let sandbox = with_wedge();
    let run = sandbox.succeeds("voxelize wedge.obj --mode solid --grid 8 -o a.npy --quiet");
    assert!(run.stderr.starts_with("warning: ") && run.stderr.lines().count() == 1, "{run:?}");
    assert!(!sandbox.succeeds("raster wedge.obj --size 4x4").stderr.contains("no NVIDIA driver"));
    assert!(sandbox.succeeds("completions bash").stdout.contains("--improvements-pass"));
}
