//! Where the work runs.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use lanepipe_benches::EmuArgs;
use lanepipe_device::{Choice, Device, Gpu, has_driver};
use lanepipe_scenes::Error;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Device")]
pub struct DeviceArgs {
    /// An NVIDIA card, an emulator that runs the same kernels, or the CPU; auto tries cuda, then cpu.
    /// cuda:N is one card, counted from 0; cuda:all shares the work of raster and trace among all
    #[arg(long, value_name = "auto|cuda|emu|cpu", default_value = "auto")]
    pub device: DeviceName,
    #[command(flatten)]
    pub emu: EmuArgs,
}

#[derive(Clone, Copy, PartialEq)]
pub enum DeviceName {
    Kind(Choice),
    Card(usize),
    AllCards,
}

impl DeviceName {
    pub fn kind(self) -> Choice {
        if let Self::Kind(kind) = self { kind } else { Choice::Cuda }
    }

    /// The card that it names, for work that takes one.
    pub fn open_card(self) -> Result<Gpu> {
        if self == Self::AllCards {
            warning!("--device cuda:all: this command uses only the first card");
        }
        let ordinal = if let Self::Card(ordinal) = self { ordinal } else { 0 };
        Gpu::cuda_at(ordinal).with_context(|| format!("--device {self}"))
    }
}

impl FromStr for DeviceName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.strip_prefix("cuda:") {
            Some("all") => Ok(Self::AllCards),
            Some(digits) => digits
                .parse()
                .map(Self::Card)
                .map_err(|_| "write cuda:all, or a card's number such as cuda:1".into()),
            None => text.parse().map(Self::Kind).map_err(|error| format!("{error}")),
        }
    }
}

impl fmt::Display for DeviceName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Kind(kind) => kind.fmt(f),
            Self::Card(ordinal) => write!(f, "cuda:{ordinal}"),
            Self::AllCards => f.write_str("cuda:all"),
        }
    }
}

impl DeviceArgs {
    /// Opens the device, and says which one `auto` took.
    pub fn open(&self) -> Result<Device> {
        if let Some(emu) = self.emu.open(self.device.kind())? {
            return Ok(emu.into());
        }
        match self.device.kind() {
            Choice::Auto => {}
            Choice::Cuda => return Ok(self.device.open_card()?.into()),
            kind => return Ok(Device::open(kind)?),
        }
        let (device, reason) = match Gpu::cuda() {
            Ok(gpu) => (Device::Gpu(gpu), String::new()),
            // Most machines have no NVIDIA card, and their users need not be told.
            Err(_) if !has_driver() => (Device::Cpu, String::new()),
            Err(error) => (Device::Cpu, format!("; {error}")),
        };
        note!("device: {device}{reason}");
        Ok(device)
    }

    /// The same for work that can be shared: `cuda:all` gives every card that can be used.
    pub fn open_all(&self) -> Result<Vec<Device>> {
        if self.device != DeviceName::AllCards || self.emu.open(self.device.kind())?.is_some() {
            return Ok(vec![self.open()?]);
        }
        let cards = lanepipe_device::cards().context("--device cuda:all")?;
        let mut devices = Vec::new();
        for ordinal in 0..cards.len() {
            match Gpu::cuda_at(ordinal) {
                Ok(gpu) => devices.push(Device::Gpu(gpu)),
                Err(error) => warning!("card {ordinal} is left out: {error}"),
            }
        }
        ensure!(!devices.is_empty(), "--device cuda:all: no card can be used");
        devices.iter().for_each(|device| note!("device: {device}"));
        Ok(devices)
    }

    /// Does `work` on the opened `device`. If `auto` took a card that cannot compile or hold
    /// it, it starts again on the cpu. A kernel's fault stays an error.
    pub fn run<R>(&self, device: Device, mut work: impl FnMut(&Device) -> Result<R>) -> Result<R> {
        self.run_all(&[device], |devices| work(&devices[0]))
    }

    /// The same on the devices of [`Self::open_all`].
    pub fn run_all<R>(
        &self,
        devices: &[Device],
        mut work: impl FnMut(&[Device]) -> Result<R>,
    ) -> Result<R> {
        let falls_back =
            || self.device.kind() == Choice::Auto && !devices[0].gpu().is_some_and(Gpu::is_lost);
        match work(devices) {
            Err(error) if falls_back() && error.chain().any(Error::blames_the_card) => {
                warning!("{error:#}; going on with the cpu");
                work(&[Device::Cpu])
            }
            done => done,
        }
    }
}

/// Does `work` on each item at once, each with a thread of its own to wait for its card.
pub fn side_by_side<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let (mut items, work) = (items.into_iter(), &work);
    std::thread::scope(|scope| {
        let first = items.next();
        let others: Vec<_> = items.map(|item| scope.spawn(move || work(item))).collect();
        let others = others
            .into_iter()
            .map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        first.map(work).into_iter().chain(others).collect()
    })
}
