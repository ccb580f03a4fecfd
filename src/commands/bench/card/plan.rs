//! The steps of a card's report, the most valuable first.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use lanepipe_benches::manifest;
use lanepipe_scenes::output::note_input;

use super::Args;
use super::step::{Kind, Step};

const SCENE_EXTENSIONS: [&str; 5] = ["gltf", "glb", "obj", "ply", "stl"];

/// What is timed on each scene of a folder: a column's heading, and the `bench` command.
pub const SCENE_RUNS: [(&str, &str); 7] = [
    ("hybrid", "raster --pipeline hybrid"),
    ("binned", "raster --pipeline binned"),
    ("voxels", "voxelize"),
    ("gpu tree", "trace --set primary --bvh gpu"),
    ("primary", "trace --set primary --bvh sbvh"),
    ("diffuse", "trace --set diffuse --bvh sbvh"),
    ("ao", "trace --set ao --bvh sbvh"),
];

/// Steps with one deadline.
pub struct Part {
    /// Its share of the time, against those of the other parts.
    pub shares: u32,
    pub steps: Vec<Step>,
}

pub fn parts(args: &Args) -> Result<Vec<Part>> {
    let pick = |quick, full| if args.quick { quick } else { full };
    let timed = format!("--device cuda --json {}", pick("--runs 1", "--runs 11"));
    let bench = |kind, name: &str, command: &str| {
        Step::new(kind, name, &format!("bench {command} {timed}"))
    };

    let facts = Step::new(Kind::Facts, "devices", "devices");
    let verify = Step::new(
        Kind::Verify,
        "verify",
        pick("verify --device cuda --quick", "verify --device cuda --full"),
    );
    let interop =
        bench(Kind::Interop, "interop", pick("interop builtin:cornell --size 96x54", "interop"));
    let suite = manifest::builtin(!args.quick).into_iter().map(|case| {
        bench(Kind::Case, &format!("suite: {}", case.name), &case.run).with(case.scene())
    });
    let ablations = bench(
        Kind::Ablations,
        "ablations",
        pick("intrinsics builtin:cornell --quick", "intrinsics"),
    );
    let sweep = bench(Kind::Sweep, "sweep", pick("sweep builtin:cornell --quick", "sweep"));
    let mut parts = vec![
        Part { shares: 6, steps: vec![facts, verify] },
        Part {
            shares: 1,
            steps: if cfg!(feature = "viewer") { vec![interop] } else { Vec::new() },
        },
        Part { shares: 3, steps: suite.collect() },
        Part { shares: 2, steps: vec![sweep] },
        Part { shares: 4, steps: vec![ablations] },
    ];

    if let Some(folder) = &args.scenes {
        let scenes = scenes_in(folder).with_context(|| folder.display().to_string())?;
        let mut steps = Vec::new();
        // The slow trees come last, so that every scene gets its quick runs.
        for (column, run) in SCENE_RUNS {
            let size = match run {
                "voxelize" => pick("--grid 64", "--grid 1024"),
                _ => pick("--size 96x54", ""),
            };
            for scene in &scenes {
                let row = scene.file_name().unwrap_or_default().display().to_string();
                let name = format!("scenes: {row}, {column}");
                let mut step = bench(Kind::Scene { row, column }, &name, &format!("{run} {size}"));
                let camera = scene.with_extension("json");
                if camera.is_file() {
                    note_input(&camera);
                    step = step.with("--camera").with(camera);
                }
                steps.push(step.with(scene));
            }
        }
        parts.push(Part { shares: 4, steps });
    }
    Ok(parts)
}

/// Their paths are absolute, so that none is taken for an option.
fn scenes_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let has_extension = |path: &Path, known: &[&str]| {
        known.iter().any(|known| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(known)))
    };
    let entries = fs::read_dir(std::path::absolute(folder)?)?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    let (scenes, others): (Vec<_>, Vec<_>) =
        paths.into_iter().partition(|path| has_extension(path, &SCENE_EXTENSIONS));
    ensure!(!scenes.is_empty(), "it has no .{} file", SCENE_EXTENSIONS.join(" or ."));
    for folder in others.iter().filter(|path| path.is_dir()) {
        warning!("{}: folders within are not searched", folder.display());
    }
    Ok(scenes)
}
