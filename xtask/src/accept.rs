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
    LESSONS.iter().try_for_each(|name| {
        cargo(
            root,
            &format!(
                "run --quiet --package lanepipe-lessons -- {name} --svg docs/lessons/{name}.svg"
            ),
        )
    })
}
