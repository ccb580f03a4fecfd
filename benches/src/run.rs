//! The file that `bench suite` writes. Keys that a release does not know are ignored.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use lanepipe_device::{Choice, Device};
use serde::{Deserialize, Serialize};

use crate::outcome::{Inputs, Outcome};
use crate::policy::Rule;
use crate::timing::Timing;

/// It rises only with a change that older releases would misread.
pub const FORMAT: u64 = 1;
/// How the names of the stages that build a tree begin.
pub const BUILD_PREFIX: &str = "build: ";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub format: u64,
    /// The release that made it.
    pub lanepipe: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// In UTC, as RFC 3339 writes it, so that dates order as text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<String>,
    pub device: Machine,
    /// What counted the registers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compiler: Option<String>,
    /// That of its manifests.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub policy: Vec<Rule>,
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
    #[serde(default, skip_serializing_if = "Inputs::is_empty")]
    pub inputs: Inputs,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<Timing>,
    /// Of the tree that it needs. It is no part of `time`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub build_time: Option<Timing>,
    pub stages: Vec<Stage>,
    /// By name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub kernels: BTreeMap<String, Code>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Code {
    pub ptx_instructions: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub registers: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stage {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<Timing>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub counters: BTreeMap<String, u64>,
}

impl Stage {
    pub fn is_of_build(&self) -> bool {
        self.name.starts_with(BUILD_PREFIX)
    }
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
    pub fn new(device: Machine) -> Self {
        Self {
            format: FORMAT,
            lanepipe: env!("CARGO_PKG_VERSION").to_owned(),
            label: None,
            commit: None,
            date: None,
            device,
            compiler: None,
            policy: Vec::new(),
            cases: Vec::new(),
        }
    }

    pub fn case(&self, name: &str) -> Option<&Case> {
        self.cases.iter().find(|case| case.name == name)
    }

    pub fn describe(&self) -> String {
        let origin = [&self.label, &self.commit, &self.date].into_iter().flatten();
        let start = format!("lanepipe {} on {}", self.lanepipe, self.device.describe());
        origin.fold(start, |line, part| format!("{line}, {part}"))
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
        run.policy.iter().try_for_each(Rule::check)?;
        Ok(run)
    }
}
