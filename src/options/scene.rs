//! Which scene, and which way up.

use std::path::PathBuf;

use anyhow::Result;
use glam::DVec3;
use lanepipe_scenes::{Scene, UpAxis};

#[derive(Clone, clap::Args)]
pub struct SceneArgs {
    /// A glTF, GLB, OBJ, PLY or STL file, or builtin:NAME
    pub scene: PathBuf,
    /// The model's up axis. With z it is turned upright, and other options take the new coordinates
    #[arg(long, value_name = "y|z", default_value = "y")]
    pub up: UpAxis,
}

impl SceneArgs {
    /// Loads the scene and prints its warnings.
    pub fn load(&self) -> Result<Scene> {
        let scene = Scene::load_recentered(&self.scene)?.upright(self.up);
        for warning in scene.warnings() {
            warning!("{}: {warning}", self.scene.display());
        }
        if scene.origin() != DVec3::ZERO {
            note!("the model lies far out, so the work is done relative to {}", scene.origin());
        }
        Ok(scene)
    }
}
