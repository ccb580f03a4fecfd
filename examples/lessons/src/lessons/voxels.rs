//! Voxel tiles.

use anyhow::{Result, ensure};
use glam::UVec3;
use lanepipe_explain::story::Story;
use lanepipe_scenes::{Scene, Tables};
use lanepipe_shading::sampling::hash;
use lanepipe_voxel::{Grid, Mode};

pub fn example() -> Result<Story> {
    let scene = Scene::load("builtin:cornell")?;
    let (tables, grid) = (Tables::new(&scene)?, Grid::around(scene.bounds(), [64; 3])?);
    Ok(lanepipe_explain::voxel(
        "builtin:cornell",
        &tables,
        &grid,
        Mode::Conservative,
        UVec3::new(42, 19, 44),
    )?)
}

pub fn check(answer: fn(u32) -> u32) -> Result<()> {
    for crossings in [0b100_0100, 1 << 31 | 1].into_iter().chain((0..50).map(|seed| hash(2, seed)))
    {
        let is_inside = |z: &u32| (crossings << (31 - z)).count_ones() % 2 == 1;
        let (expected, found) =
            ((0..32).filter(is_inside).map(|z| 1 << z).sum::<u32>(), answer(crossings));
        ensure!(
            found == expected,
            "\ncrossings   {crossings:032b}\nshould fill {expected:032b}\nbut fill    {found:032b}"
        );
    }
    Ok(())
}
