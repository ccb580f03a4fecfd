//! The size of each kernel's code, which sees the arithmetic that counters do not.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;

use anyhow::{Context, Result};
use lanepipe_device::{Choice, Device, Gpu};
use lanepipe_intrinsics::kernel::{Entry, Module};
use lanepipe_ptx::ptxas::{self, Usage};

use crate::run::{Code, Machine};

/// Describes kernels, and runs `ptxas` once for each crate.
pub struct Inspector {
    source: Source,
    /// By fingerprint. A crate whose PTX is stale has none.
    modules: HashMap<u64, Option<Vec<Usage>>>,
}

/// Who counts the registers.
enum Source {
    Nobody,
    Card(Gpu),
    Ptxas { chip: String, version: String },
}

impl Inspector {
    /// Registers come from `ptxas` if there is a `chip`, or else from a card if it `may_ask` one.
    pub fn new(device: &Device, chip: Option<&str>, may_ask: bool) -> Result<Self> {
        let source = match (chip, device.gpu()) {
            (Some(chip), _) => Source::Ptxas {
                chip: chip.into(),
                version: ptxas::version().context("--registers")?,
            },
            (None, Some(gpu)) if may_ask && gpu.kind() == Choice::Cuda => Source::Card(gpu.clone()),
            _ => Source::Nobody,
        };
        Ok(Self { source, modules: HashMap::new() })
    }

    /// Registers compare only where this is the same.
    pub fn compiler(&self) -> Option<String> {
        match &self.source {
            Source::Nobody => None,
            Source::Card(gpu) => Some(Machine::of(&gpu.clone().into()).describe()),
            Source::Ptxas { chip, version } => Some(format!("ptxas {version} for {chip}")),
        }
    }

    pub fn describe<'a>(
        &mut self,
        kernels: impl Iterator<Item = &'a Entry>,
    ) -> Result<BTreeMap<String, Code>> {
        let mut described = BTreeMap::new();
        for (name, &kernel) in BTreeMap::from_iter(kernels.map(|kernel| (kernel.name, kernel))) {
            let module = kernel.module;
            if !self.modules.contains_key(&module.fingerprint) {
                self.modules.insert(module.fingerprint, self.assemble(module)?);
            }
            let Some(usages) = &self.modules[&module.fingerprint] else { continue };
            let registers = match &self.source {
                Source::Card(gpu) => gpu.registers(kernel)?,
                _ => usages.iter().find(|usage| usage.name == name).map(|usage| usage.registers),
            };
            described.insert(
                name.to_owned(),
                Code { ptx_instructions: instructions(code_of(&kernel)), registers },
            );
        }
        Ok(described)
    }

    fn assemble(&self, module: &Module) -> Result<Option<Vec<Usage>>> {
        if !module.is_current() {
            warning!(
                "the kernels' sizes are left out: {}",
                lanepipe_device::Error::StalePtx(module.package)
            );
            return Ok(None);
        }
        let Source::Ptxas { chip, .. } = &self.source else { return Ok(Some(Vec::new())) };
        let mut file = tempfile::NamedTempFile::with_suffix(".ptx")?;
        file.write_all(module.ptx.as_bytes())?;
        ptxas::assemble(&file.into_temp_path(), chip).map(Some).context("--registers")
    }
}

/// A kernel's PTX, without the functions that it calls.
pub(crate) fn code_of(kernel: &Entry) -> &'static str {
    let heading = format!("{}(", kernel.name);
    let entry = kernel.module.ptx.split(".entry ").find(|code| code.starts_with(&heading));
    entry.unwrap_or_default().split(".func ").next().unwrap_or_default()
}

/// Statements end in semicolons, and those that begin with a dot are directives.
fn instructions(code: &str) -> u32 {
    let lines = code.lines().filter_map(|line| line.split("//").next());
    let statements =
        lines.flat_map(|line| line.split_inclusive(';')).filter(|it| it.ends_with(';'));
    statements.filter(|it| !it.trim_start_matches(['{', '}', ' ', '\t']).starts_with('.')).count()
        as u32
}

#[test]
fn directives_labels_and_comments_are_not_instructions() {
    let code = "a(\n)\n{\n\t.reg .b32 %r<2>;\n$L1:\n\t{ .reg .b32 t; mov.u32 t, 0; } // or; not\n\t@%p1 bra $L1;\n}";
    assert_eq!(instructions(code), 2);
}
