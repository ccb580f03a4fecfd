//! Where the work runs.

use anyhow::{Context, Result};
use lanepipe_device::{Choice, Device, Gpu, has_driver};
use lanepipe_scenes::Error;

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
            // Most machines have no NVIDIA card, and their users need not be told.
            Err(_) if !has_driver() => (Device::Cpu, String::new()),
            Err(error) => (Device::Cpu, format!("; {error}")),
        };
        note!("device: {device}{reason}");
        Ok(device)
    }

    /// Does `work` on the opened `device`. If `auto` took a card that cannot compile or hold
    /// it, it starts again on the cpu. A kernel's fault stays an error.
    pub fn run<R>(&self, device: Device, mut work: impl FnMut(&Device) -> Result<R>) -> Result<R> {
        let falls_back = || self.device == Choice::Auto && !device.gpu().is_some_and(Gpu::is_lost);
        match work(&device) {
            Err(error) if falls_back() && error.chain().any(Error::blames_the_card) => {
                warning!("{error:#}; going on with the cpu");
                work(&Device::Cpu)
            }
            done => done,
        }
    }
}
