//! Which scene, which way up, and in which pose.

use std::path::PathBuf;

use anyhow::{Context, Result};
use glam::DVec3;
use lanepipe_scenes::{Animation, Scene, UpAxis};

#[derive(Clone, clap::Args)]
pub struct SceneArgs {
    /// A glTF, GLB, OBJ, PLY or STL file, or builtin:NAME
    pub scene: PathBuf,
    /// The model's up axis. With z it is turned upright, and other options take the new coordinates
    #[arg(long, value_name = "y|z", default_value = "y")]
    pub up: UpAxis,
    /// Pose the scene by one of its animations: a name, a number from 0, or all. `info` lists them
    #[arg(long, value_name = "NAME")]
    pub animation: Option<String>,
    /// The time in that animation, or else in the first [default: 0]
    #[arg(long, value_name = "SECONDS", value_parser = parse_time, allow_negative_numbers = true)]
    pub time: Option<f32>,
}

impl SceneArgs {
    /// A scene as its file has it.
    pub fn new(scene: PathBuf, up: UpAxis) -> Self {
        Self { scene, up, animation: None, time: None }
    }

    /// Loads the scene, prints its warnings, and poses it.
    pub fn load(&self) -> Result<Scene> {
        let pose = |scene: &Scene| scene.posed(&self.animation(scene).ok()??, self.start()).ok();
        let scene = Scene::load_recentered_on(&self.scene, pose)?.upright(self.up);
        for warning in scene.warnings() {
            warning!("{}: {warning}", self.scene.display());
        }
        if scene.origin() != DVec3::ZERO {
            note!("the model lies far out, so the work is done relative to {}", scene.origin());
        }
        match self.animation(&scene)? {
            Some(animation) => {
                let (start, end) = (self.start(), animation.duration());
                if start > end {
                    warning!(
                        "--time {start} is after the animation's end at {end} s, so the last pose is shown"
                    );
                }
                scene.posed(&animation, start).context("--time")
            }
            None => Ok(scene),
        }
    }

    /// The animation that is asked for, if one is.
    pub fn animation(&self, scene: &Scene) -> Result<Option<Animation>> {
        let chosen = match (&self.animation, self.time, scene.animations().first()) {
            (None, None, _) => return Ok(None),
            (None, _, Some(first)) => Ok(first.clone()),
            (name, ..) => scene.animation(name.as_deref().unwrap_or_default()),
        };
        chosen.map(Some).with_context(|| self.scene.display().to_string())
    }

    pub fn start(&self) -> f32 {
        self.time.unwrap_or(0.0)
    }
}

fn parse_time(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|seconds| (0.0..f32::INFINITY).contains(seconds))
        .ok_or("write seconds from 0 on, such as 1.5")
}
