//! Where the work runs.

use anyhow::{Context, Result};
use lanepipe_device::{Choice, Device, Gpu};
use lanepipe_scenes::Error;

use crate::console::printable;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Device")]
pub struct DeviceArgs {
    /// An NVIDIA card, an emulator that runs the same kernels, or the CPU; auto tries cuda, then cpu
    #[arg(long, value_name = "auto|cuda|emu|cpu", default_value = "auto")]
    pub device: Choice,
}

impl DeviceArgs {
    /// Opens the device, and says which one `auto` took.
    pub fn open(&self) -> Result<Device> {
        if self.device != Choice::Auto {
            return Device::open(self.device).with_context(|| format!("--device {}", self.device));
        }
        let (device, reason) = match Gpu::cuda() {
            Ok(gpu) => (Device::Gpu(gpu), String::new()),
            Err(error) => (Device::Cpu, format!("; {error}")),
        };
        note!("device: {device}{reason}");
        Ok(device)
    }

    /// Does `work` on the opened `device`. If `auto` took a card that then fails, it starts again
    /// on the cpu.
    pub fn run<R>(&self, device: Device, mut work: impl FnMut(&Device) -> Result<R>) -> Result<R> {
        match work(&device) {
            Err(error)
                if self.device == Choice::Auto && error.chain().any(Error::blames_the_card) =>
            {
                note!("warning: {}; going on with the cpu", printable(&format!("{error:#}")));
                work(&Device::Cpu)
            }
            done => done,
        }
    }
}
