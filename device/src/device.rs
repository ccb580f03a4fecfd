//! The three devices, and the choice among them.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Gpu, Result};

/// Which device to open. It parses from, and prints as, `auto`, `cuda`, `emu` or `cpu`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Choice {
    /// `Cuda` where it works, else `Cpu`.
    #[default]
    Auto,
    /// The kernels, as PTX, on an NVIDIA card.
    Cuda,
    /// The kernels, on the SIMT emulator.
    Emu,
    /// The rayon implementation of the same rules.
    Cpu,
}

const NAMES: [(Choice, &str); 4] =
    [(Choice::Auto, "auto"), (Choice::Cuda, "cuda"), (Choice::Emu, "emu"), (Choice::Cpu, "cpu")];

impl FromStr for Choice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let named = NAMES.iter().find(|(_, name)| *name == text).map(|&(choice, _)| choice);
        named.ok_or_else(|| {
            Error::Invalid(format!("a device is auto, cuda, emu or cpu, not {text:?}"))
        })
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(NAMES[*self as usize].1)
    }
}

/// Where a pipeline runs. Every device gives the same bits.
#[derive(Clone, Debug)]
pub enum Device {
    /// The pipeline's rayon implementation.
    Cpu,
    /// The pipeline's kernels, on a card or on the emulator.
    Gpu(Gpu),
}

impl Device {
    /// Opens a device. Asking for cuda where there is none is an error, never a fallback.
    pub fn open(choice: Choice) -> Result<Self> {
        Ok(match choice {
            Choice::Auto => Self::auto(),
            Choice::Cuda => Self::Gpu(Gpu::cuda()?),
            Choice::Emu => Self::Gpu(Gpu::emu()),
            Choice::Cpu => Self::Cpu,
        })
    }

    /// cuda where it works, else cpu.
    pub fn auto() -> Self {
        Gpu::cuda().map_or(Self::Cpu, Self::Gpu)
    }

    /// Which of the three this is; never [`Choice::Auto`].
    pub fn kind(&self) -> Choice {
        self.gpu().map_or(Choice::Cpu, Gpu::kind)
    }

    /// The card's name, or a description of the emulator or the CPU.
    pub fn name(&self) -> String {
        self.gpu().map_or_else(crate::cpu::description, |gpu| gpu.name().to_owned())
    }

    /// Whether `other` is this device or a clone of it.
    pub fn is(&self, other: &Self) -> bool {
        match (self.gpu(), other.gpu()) {
            (Some(gpu), Some(other)) => gpu.is(other),
            (gpu, other) => gpu.is_none() && other.is_none(),
        }
    }

    /// The device that runs kernels, unless this is the CPU.
    pub fn gpu(&self) -> Option<&Gpu> {
        match self {
            Self::Cpu => None,
            Self::Gpu(gpu) => Some(gpu),
        }
    }
}

impl From<Gpu> for Device {
    fn from(gpu: Gpu) -> Self {
        Self::Gpu(gpu)
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.gpu().and_then(Gpu::ordinal) {
            Some(ordinal @ 1..) => write!(f, "cuda:{ordinal} ({})", self.name()),
            _ => write!(f, "{} ({})", self.kind(), self.name()),
        }
    }
}
