//! Explains the pixel that was clicked.

use anyhow::{Result, ensure};
use glam::UVec2;
use lanepipe_raster::Cull;
use lanepipe_raytrace::{Builder, Ray};
use lanepipe_scenes::{Scene, Tables};

use crate::painter::{Mode, Subject};

/// Instances are expanded, and the emulator draws them all.
const MOST_TRIANGLES: usize = 1 << 22;

/// The pixel's way through the rasterizer, or in a traced picture its ray's way through the tree.
pub fn explain(name: &str, scene: &Scene, subject: Subject, pixel: UVec2) -> Result<String> {
    ensure!(
        subject.mode != Mode::Voxels,
        "a click does not explain voxels: use `lanepipe explain --voxel`"
    );
    ensure!(
        scene.triangle_count() <= MOST_TRIANGLES,
        "the scene is too large for a click: use `lanepipe explain`"
    );
    let scene = subject
        .moment
        .map_or_else(|| Ok(scene.clone()), |moment| moment.pose(scene))?
        .expanded()?;
    let view = subject.camera.view(subject.size);
    let story = if matches!(subject.mode, Mode::Occlusion | Mode::Path | Mode::Steps) {
        let (origin, direction) = view.ray(pixel.x as f32 + 0.5, pixel.y as f32 + 0.5);
        lanepipe_explain::ray(name, &scene, Builder::Sah, Ray::new(origin, direction))?
    } else {
        lanepipe_explain::pixel(name, &Tables::new(&scene)?, &view, Cull::Material, pixel.into())?
    };
    Ok(story.to_string())
}
