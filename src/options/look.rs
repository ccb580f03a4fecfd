//! The light, the exposure and the background.

use std::path::PathBuf;

use anyhow::{Context, Result};
use lanepipe_scenes::{Environment, Lighting, Scene, Tables, parse_backdrop};
use lanepipe_shading::{BACKDROP, Rgba};

use super::SceneArgs;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Light")]
pub struct LookArgs {
    /// Light the scene with a latitude-longitude HDR or EXR image
    #[arg(long, value_name = "IMAGE")]
    pub environment: Option<PathBuf>,
    /// The scene's own light or a studio rig; auto takes the rig for a scene that has none
    #[arg(long, value_name = "auto|scene|studio", default_value = "auto")]
    pub lighting: Lighting,
    /// Brighten by this many factors of two
    #[arg(long, value_name = "STOPS", default_value_t = 0.0, allow_negative_numbers = true)]
    pub exposure: f32,
    /// What lies behind the scene: slate, white, black, none or RRGGBB [default: the environment, else slate]
    #[arg(long, value_name = "COLOR", value_parser = parse_backdrop)]
    background: Option<Rgba>,
}

impl LookArgs {
    /// Loads the scene with its environment.
    pub fn load(&self, scene: &SceneArgs) -> Result<Scene> {
        let Some(path) = &self.environment else { return scene.load() };
        if self.lighting == Lighting::Studio {
            warning!("--lighting studio replaces the --environment");
        }
        let environment = Environment::load(path)?;
        Ok(scene.load()?.with_environment(environment))
    }

    /// Packs the scene for shading.
    pub fn tables<'a>(&self, scene: &'a Scene) -> Result<Tables<'a>> {
        let tables = Tables::with_lighting(scene, self.lighting)?;
        tables.with_exposure(self.exposure).context("--exposure")
    }

    /// The colour where there is no triangle, and no environment shows.
    pub fn backdrop(&self) -> Rgba {
        self.background.unwrap_or(BACKDROP)
    }

    pub fn hides_environment(&self) -> bool {
        self.background.is_some()
    }
}
