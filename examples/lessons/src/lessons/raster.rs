//! The four raster stages.

use anyhow::{Result, ensure};
use glam::{IVec2, Vec3, ivec2};
use lanepipe_device::Gpu;
use lanepipe_explain::story::{Diagram, Story};
use lanepipe_raster::{Cull, NO_TRIANGLE, Options, Outputs, Rasterizer};
use lanepipe_scenes::{Camera, Projection, Scene, Size, Tables};

pub fn example() -> Result<Story> {
    let (scene, size) = (Scene::load("builtin:cornell")?, Size::new(320, 256)?);
    let view = scene.camera().unwrap_or_else(|| Camera::framing(&scene, size.aspect())).view(size);
    Ok(lanepipe_explain::pixel(
        "builtin:cornell",
        &Tables::new(&scene)?,
        &view,
        Cull::Back,
        [172, 172],
    )?)
}

/// The pixels that the real pipeline covers in an 8 x 8 image.
fn rasterize(corners: [IVec2; 3]) -> Result<u64> {
    let positions = corners.map(|corner| {
        Vec3::new(corner.x as f32 / 256.0 - 4.0, 4.0 - corner.y as f32 / 256.0, -1.0)
    });
    let camera = Camera::new(
        Vec3::ZERO,
        Vec3::NEG_Z,
        Vec3::Y,
        Projection::Orthographic { height: 8.0 },
        0.5,
        2.0,
    )?;
    let tables = Tables::from_slices(&positions, &[[0, 1, 2]])?;
    let mut rasterizer = Rasterizer::new(&Gpu::emu().into(), &tables)?;
    let images = rasterizer
        .draw(&camera.view(Size::new(8, 8)?), &Options::default().outputs(Outputs::IDS))?;
    Ok(images.ids.iter().rev().fold(0, |mask, &id| mask << 1 | u64::from(id != NO_TRIANGLE)))
}

/// A fan whose edges all run through pixels' centres.
pub fn check(answer: fn([IVec2; 3]) -> u64) -> Result<()> {
    let centre = |(x, y)| ivec2(x, y) * 256 + 128;
    let rim = [(0, 0), (3, 0), (6, 0), (6, 3), (6, 6), (3, 6), (0, 6), (0, 3), (0, 0)].map(centre);
    for side in rim.windows(2) {
        let corners = [centre((3, 3)), side[0], side[1]];
        let (expected, found) = (rasterize(corners)?, answer(corners));
        let show = |mask: u64| Diagram::grid([8, 8], [8, 8], |x, y| mask >> (8 * y + x) & 1 != 0);
        ensure!(
            found == expected,
            "{corners:?} should cover{}\nbut covers{}",
            show(expected),
            show(found)
        );
    }
    Ok(())
}
