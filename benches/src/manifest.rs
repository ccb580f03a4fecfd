//! A list of cases, and a policy, in TOML. The built-in suites are manifests too.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use serde::Deserialize;

use crate::policy::Rule;

const FORMAT: u32 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    #[serde(rename = "format")]
    _format: Option<u32>,
    #[serde(default, rename = "case")]
    pub cases: Vec<Entry>,
    #[serde(default)]
    pub policy: Vec<Rule>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub name: String,
    scene: String,
    camera: Option<String>,
    /// What follows `lanepipe bench`, without the scene.
    #[serde(default = "default_run")]
    pub run: String,
    /// What its paths start from.
    #[serde(skip)]
    folder: PathBuf,
}

fn default_run() -> String {
    "raster".into()
}

impl Entry {
    pub fn scene(&self) -> PathBuf {
        if self.scene.starts_with("builtin:") {
            self.scene.clone().into()
        } else {
            self.path(&self.scene)
        }
    }

    pub fn camera(&self) -> Option<PathBuf> {
        self.camera.as_deref().map(|camera| self.path(camera))
    }

    /// What makes it the same case in another run, wherever the manifest lies.
    pub fn definition(&self) -> String {
        let camera = self.camera.iter().flat_map(|camera| ["--camera", camera]);
        let words = self.run.split_whitespace().chain([self.scene.as_str()]).chain(camera);
        words.collect::<Vec<_>>().join(" ").replace('\\', "/")
    }

    fn path(&self, written: &str) -> PathBuf {
        self.folder.join(written.replace('\\', "/"))
    }
}

/// The built-in suite: small enough for the emulator, or large enough to load a card.
pub fn builtin(large: bool) -> Vec<Entry> {
    let text = if large {
        include_str!("../suites/large.toml")
    } else {
        include_str!("../suites/small.toml")
    };
    parse(text, Path::new("")).expect("the built-in suites are valid").cases
}

pub fn load(path: &Path) -> Result<Manifest> {
    crate::read_text(path, |text| parse(text, path.parent().unwrap_or(path)))
}

fn parse(text: &str, folder: &Path) -> Result<Manifest> {
    #[derive(Deserialize)]
    struct Header {
        format: Option<u32>,
    }
    let on_one_line = |error: toml::de::Error| {
        let before = text.get(..error.span().unwrap_or_default().start).unwrap_or_default();
        anyhow!("line {}: {}", before.matches('\n').count() + 1, error.message())
    };
    let format = toml::from_str::<Header>(text).map_err(on_one_line)?.format.unwrap_or(FORMAT);
    ensure!(format == FORMAT, "it has format {format}, and this release reads format {FORMAT}");
    let mut manifest: Manifest = toml::from_str(text).map_err(on_one_line)?;
    ensure!(
        !manifest.cases.is_empty() || !manifest.policy.is_empty(),
        "it has no [[case]] and no [[policy]]"
    );
    if let Some(key) = manifest.policy.iter().flat_map(|rule| rule.unknown.keys()).next() {
        bail!("[[policy]]: the key {key:?} is unknown");
    }
    manifest.policy.iter().try_for_each(Rule::check)?;
    manifest.cases.iter_mut().for_each(|entry| entry.folder = folder.to_owned());
    Ok(manifest)
}
