//! Writes anew the committed files that record what the kernels do.

use std::path::Path;

use anyhow::Result;

use crate::cargo;

const LESSONS: [&str; 6] = ["warps", "queues", "prmt", "raster", "voxels", "bvh"];

/// The suite's hashes and counters, and the lessons' figures.
pub fn accept(root: &Path) -> Result<()> {
    cargo(
        root,
        "run --quiet --bin lanepipe -- bench suite --device emu --no-times -o benches/baseline.json",
    )?;
    let lessons = |arguments: String| {
        cargo(root, &format!("run --quiet --package lanepipe-lessons -- {arguments}"))
    };
    LESSONS.iter().try_for_each(|name| lessons(format!("{name} --svg docs/lessons/{name}.svg")))?;
    lessons("all --goals docs/lessons/goals".into())
}
