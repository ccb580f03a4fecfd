//! `bench`, and the gate on this project's own hashes and counters.

use lanepipe::device::tuning::KNOBS;
use std::fs;

use serde_json::Value;

use crate::fixtures::{WEDGE, with_wedge};
use crate::sandbox::Sandbox;

const MANIFEST: &str = r#"format = 1

[[case]]
name = "<b>wedge</b>"
scene = "models/a wedge.obj"
run = "raster --size 16x16 --pipeline binned"
"#;

fn json(bytes: impl AsRef<[u8]>) -> Value {
    serde_json::from_slice(bytes.as_ref()).unwrap()
}

fn with_manifest(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    fs::create_dir_all(sandbox.path("suite/models")).unwrap();
    sandbox.write("suite/models/a wedge.obj", WEDGE);
    sandbox.write("suite/cases.toml", text);
    sandbox
}

fn record(sandbox: &Sandbox, name: &str, options: &str) {
    sandbox.succeeds(&format!(
        "bench suite --manifest suite/cases.toml --no-builtin --device emu -o {name} {options}"
    ));
}

#[test]
fn hashes_and_counters_are_those_of_the_baseline() {
    let sandbox = Sandbox::new();
    sandbox.write("baseline.json", include_bytes!("../../benches/baseline.json"));
    for device in ["emu", "cpu"] {
        sandbox.succeeds(&format!("bench suite --device {device} --no-times -o now.json"));
        let run = sandbox.run("bench compare baseline.json now.json");
        assert!(
            run.status == Some(0),
            "{}\nIf this change is meant, run `cargo xtask accept`.",
            run.stdout
        );
    }
}

#[test]
fn no_case_of_the_baseline_is_nearly_empty() {
    for case in json(include_bytes!("../../benches/baseline.json"))["cases"].as_array().unwrap() {
        for key in ["covered_pixels", "hits", "voxels"] {
            let count = case["counts"][key].as_u64();
            assert!(count.is_none_or(|count| count >= 16), "{}: {count:?} {key}", case["name"]);
        }
    }
}

#[test]
fn every_pipeline_executes_the_tricks_that_suit_it() {
    let run = Sandbox::new().succeeds("bench intrinsics builtin:cornell --device emu --json");
    let counts = json(run.stdout)["counts"].as_object().unwrap().clone();
    let unused = counts.iter().flat_map(|(pipeline, counts)| {
        let unused = counts.as_object().unwrap().iter().filter(|(_, count)| **count == 0);
        unused.map(move |(trick, _)| format!("{pipeline} {trick}"))
    });
    // All the warps of a block read the same list there, so it is cached.
    assert_eq!(Vec::from_iter(unused), ["hybrid ld.global.cg:lanes"]);
    assert_eq!(counts.len(), 4);
}

#[test]
fn no_value_of_a_knob_changes_an_output() {
    let run = Sandbox::new().succeeds("bench sweep builtin:cornell --device emu --runs 1 --json");
    assert_eq!(json(run.stdout)["knobs"].as_array().unwrap().len(), KNOBS.len());
}

#[test]
fn each_pipeline_reports_its_figures() {
    let sandbox = with_wedge();
    let bench = |arguments: &str| {
        json(
            sandbox
                .succeeds(&format!("bench {arguments} wedge.obj --runs 2 --json --device emu"))
                .stdout,
        )
    };
    let front = "--size 4x4 --eye 0,0,2 --target 0,0,0 --fov 90";
    let raster = bench(&format!("raster {front}"));
    assert!(raster["median_ms"].is_f64() && raster["stages"]["fine"].is_f64(), "{raster}");
    assert!(raster["counters"]["setup"]["ld.global.nc:sectors"].is_u64(), "{raster}");
    assert!(raster["kernels"]["raster_hybrid"]["ptx_instructions"].as_u64() > Some(100));
    assert_eq!((&raster["runs"], &raster["covered_pixels"]), (&2.into(), &10.into()));
    let rays = bench(&format!("trace --set diffuse --bvh gpu {front}"));
    assert!(rays["mrays_per_s"].is_f64() && rays["build_ms"].is_f64(), "{rays}");
    assert_eq!((&rays["rays"], &rays["hits"]), (&40.into(), &0.into()));
    assert_eq!(bench("voxelize --grid 1")["voxels"], 1);
}

#[test]
fn two_runs_of_one_build_agree_and_a_changed_scene_does_not() {
    let sandbox = with_manifest(MANIFEST);
    record(&sandbox, "a.json", "");
    record(&sandbox, "b.json", "");
    assert!(json(sandbox.read("a.json"))["cases"][0]["time"]["spread_ms"].is_f64());
    let same = sandbox.succeeds("bench compare a.json b.json --require counters").stdout;
    assert!(same.contains("outputs in 1 of 1 cases, counters in 1, PTX sizes in 1"), "{same}");

    // A hidden copy of the triangle changes no pixel, and costs more work.
    sandbox.write("suite/models/a wedge.obj", format!("{WEDGE}f 1 2 3\n"));
    record(&sandbox, "b.json", "--no-times");
    let run = sandbox.run("bench compare a.json b.json --html report.html");
    assert!(run.status == Some(1) && run.stdout.contains("fine, fragments: "), "{run:?}");
    let page = String::from_utf8(sandbox.read("report.html")).unwrap();
    assert!(page.contains("&lt;b&gt;wedge") && page.contains("0 of these pixels differ"));
    assert!(run.stdout.contains("its input changed: geometry") && !run.stdout.contains("camera"));
    sandbox.refuses("bench compare a.json a.json --only nothing", 1, &["--only", "nothing"]);
    sandbox.refuses("bench compare b.json b.json --require times", 1, &["--require times"]);
}

#[test]
fn a_changed_camera_is_named() {
    let sandbox = with_manifest(&format!("{MANIFEST}camera = 'view.json'"));
    let rest = r#""target": [0, 0, 0], "up": [0, 1, 0], "yfov_deg": 60, "near": 0.1, "far": 9"#;
    for (name, z) in [("a.json", 2), ("b.json", 3)] {
        sandbox.write("suite/view.json", format!(r#"{{"eye": [0, 0, {z}], {rest}}}"#));
        record(&sandbox, name, "--no-times");
    }
    let run = sandbox.run("bench compare a.json b.json --json");
    assert_eq!(json(run.stdout)["cases"][0]["changed_inputs"], serde_json::json!(["camera"]));
    let command = "bench suite --manifest suite/cases.toml -o suite/view.json";
    sandbox.refuses(command, 1, &["this is an input"]);
}

#[test]
fn a_manifests_policy_travels_with_the_run() {
    let policy = "[[policy]]\nimprovements_pass = true\nignore = ['misspelt']\n";
    let sandbox = with_manifest(&format!("{MANIFEST}{policy}"));
    record(&sandbox, "light.json", "--no-times --label light --date 2030-01-02");
    sandbox.write("suite/models/a wedge.obj", format!("{WEDGE}f 1 2 3\n"));
    record(&sandbox, "heavy.json", "--no-times --commit abc123 --date 2030-01-01");
    let run = sandbox
        .succeeds("bench compare heavy.json light.json --json --junit a.xml --markdown a.md");
    assert!(json(&run.stdout)["passes"] == true && run.stderr.contains("misspelt"), "{run:?}");
    assert!(
        sandbox.read("a.xml").starts_with(b"<?xml")
            && sandbox.read("a.md").starts_with(b"## 0 of 1")
    );
    sandbox.refuses("bench compare light.json heavy.json", 1, &["1 of 1 cases"]);
    sandbox.write("strict.toml", "[[policy]]\nimprovements_pass = false\n");
    sandbox.refuses(
        "bench compare heavy.json light.json --manifest strict.toml",
        1,
        &["1 of 1 cases"],
    );

    let history = sandbox.succeeds("bench history light.json heavy.json --html a.html").stdout;
    assert!(history.contains("at light, after abc123"), "{history}");
}

#[test]
fn a_suite_lists_its_cases_and_records_builds_and_a_timeline() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.succeeds("bench suite --list --only voxels").stdout.lines().count(), 4);
    let options = "--only gpu --device emu --runs 4 -o a.json --timeline t.json --quiet";
    assert_eq!(sandbox.succeeds(&format!("bench suite {options}")).stderr, "");
    let run = json(sandbox.read("a.json"));
    let case = &run["cases"][0];
    assert!(
        case["time"]["runs"] == 4 && case["build_time"]["runs"] == 4 && run["date"].is_string()
    );
    let stages = case["stages"].as_array().unwrap();
    assert!(stages.iter().any(|it| it["name"] == "build: sort" && it["counters"].is_object()));
    let timeline = json(sandbox.read("t.json"));
    let events = timeline["traceEvents"].as_array().unwrap();
    assert_eq!(events.iter().filter(|it| it["name"] == "trace" && it["dur"].is_f64()).count(), 4);
}

#[test]
fn a_manifest_saved_on_windows_is_the_same() {
    let windows =
        MANIFEST.replace("\"models/a wedge.obj\"", r"'models\a wedge.obj'").replace('\n', "\r\n");
    let runs = [MANIFEST.into(), format!("\u{feff}{windows}")].map(|text: String| {
        let sandbox = with_manifest(&text);
        record(&sandbox, "a.json", "--no-times");
        sandbox.read("a.json")
    });
    assert!(runs[0] == runs[1]);
}

#[test]
fn bad_manifests_and_runs_are_refused_by_name() {
    for (text, parts) in [
        (MANIFEST.replace("scene =", "scen ="), ["cases.toml", "line 5"]),
        (MANIFEST.replace("format = 1", "format = 2"), ["cases.toml", "format 2"]),
        (MANIFEST.replace("binned", "tiled"), ["<b>wedge</b>", "tiled"]),
        (MANIFEST.replace("a wedge", "absent"), ["<b>wedge</b>", "absent.obj"]),
        (MANIFEST.to_owned() + &MANIFEST[10..], ["two cases", "wedge"]),
        (format!("{MANIFEST}[[policy]]\ncounters.nodes = -1"), ["cases.toml", "nodes"]),
        (format!("{MANIFEST}[[policy]]\npercent = 1"), ["unknown", "percent"]),
    ] {
        with_manifest(&text).refuses(
            "bench suite --manifest suite/cases.toml --no-builtin -o a.json",
            1,
            &parts,
        );
    }
    let sandbox = Sandbox::new();
    for (text, cause) in [("{", "not JSON"), ("{}", "no format"), (r#"{"format": 7}"#, "format 7")]
    {
        sandbox.write("a.json", text);
        sandbox.refuses("bench compare a.json a.json", 1, &["a.json", cause]);
    }
}
