//! The light, the exposure and the background.

use std::path::PathBuf;

use anyhow::{Context, Result};
use glam::Vec3;
use lanepipe_scenes::{Environment, Lighting, Scene, Tables};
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
    /// What lies behind a scene with no environment: slate, white, black, none or RRGGBB
    #[arg(long, value_name = "COLOR", default_value = "slate", value_parser = parse_color)]
    background: Rgba,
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

    /// The colour where there is no triangle and no environment.
    pub fn backdrop(&self) -> Rgba {
        self.background
    }
}

fn parse_color(text: &str) -> Result<Rgba, &'static str> {
    let digits = text.strip_prefix('#').unwrap_or(text);
    let is_hex = digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    match (text, u32::from_str_radix(digits, 16)) {
        ("slate", _) => Ok(BACKDROP),
        ("white", _) => Ok(Rgba::WHITE),
        ("black", _) => Ok(Rgba::opaque(Vec3::ZERO)),
        ("none" | "transparent", _) => Ok(Rgba::default()),
        (_, Ok(rgb)) if is_hex => Ok(Rgba::from_srgba8((rgb << 8 | 0xFF).swap_bytes())),
        _ => Err("write slate, white, black, none, or six hexadecimal digits such as 20a0ff"),
    }
}
