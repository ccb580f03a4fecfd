//! The file that `bench suite` writes. Keys that a release does not know are ignored.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use lanepipe_device::{Choice, Device};
use lanepipe_scenes::output::Outputs;
use serde::{Deserialize, Serialize};

use crate::outcome::Outcome;
use crate::timing::Timing;

/// It rises only with a change that older releases would misread.
pub const FORMAT: u64 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub format: u64,
    /// The release that made it.
    pub lanepipe: String,
    pub device: Machine,
    pub cases: Vec<Case>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Machine {
    /// `cuda`, `emu` or `cpu`.
    pub kind: String,
    /// The card, or the processor and the threads used. A run with no times leaves it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub driver: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub name: String,
    /// The scene and the options, as the manifest has them.
    pub definition: String,
    #[serde(flatten)]
    pub outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<Timing>,
    pub stages: Vec<Stage>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stage {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<Timing>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub counters: BTreeMap<String, u64>,
}

impl Machine {
    pub fn of(device: &Device) -> Self {
        let (name, driver) = if device.kind() == Choice::Cuda {
            let version =
                lanepipe_device::cards().ok().and_then(|cards| Some(cards.first()?.cuda_version));
            (device.name(), version.map(|(major, minor)| format!("CUDA {major}.{minor}")))
        } else {
            (format!("{}, {}", processor(), Device::Cpu.name()), None)
        };
        Self { kind: device.kind().to_string(), name: Some(name), driver }
    }

    pub fn describe(&self) -> String {
        let details: Vec<_> = [&self.name, &self.driver].into_iter().flatten().cloned().collect();
        if details.is_empty() {
            self.kind.clone()
        } else {
            format!("{} ({})", self.kind, details.join(", "))
        }
    }
}

fn processor() -> String {
    let wanted = sysinfo::RefreshKind::nothing().with_cpu(sysinfo::CpuRefreshKind::nothing());
    let system = sysinfo::System::new_with_specifics(wanted);
    system.cpus().first().map_or(std::env::consts::ARCH, |cpu| cpu.brand().trim()).to_owned()
}

impl Run {
    pub fn new(device: Machine, cases: Vec<Case>) -> Self {
        Self { format: FORMAT, lanepipe: env!("CARGO_PKG_VERSION").to_owned(), device, cases }
    }

    pub fn load(path: &Path) -> Result<Self> {
        crate::read_text(path, Self::from_json)
    }

    pub fn from_json(text: &str) -> Result<Self> {
        let json: serde_json::Value = serde_json::from_str(text).context("this is not JSON")?;
        let format = json["format"]
            .as_u64()
            .context("this is not a run of `bench suite`: it has no format")?;
        ensure!(format == FORMAT, "it has format {format}, and this release reads format {FORMAT}");
        let run: Self = serde_json::from_str(text)?;
        let mut names = HashSet::new();
        for case in &run.cases {
            ensure!(names.insert(&case.name), "two cases are called {:?}", case.name);
        }
        Ok(run)
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let mut files = Outputs::new();
        files.file(path, |file| {
            serde_json::to_writer_pretty(&mut *file, self)?;
            std::io::Write::write_all(file, b"\n")
        })?;
        Ok(files.commit()?)
    }
}
