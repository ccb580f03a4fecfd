//! The emulator's options, wherever `--device emu` is one.

use anyhow::{Result, ensure};
use lanepipe_device::{Choice, EmuOptions, Gpu};

#[doc(hidden)]
#[derive(Clone, Copy, clap::Args)]
pub struct EmuArgs {
    /// On emu, also look for races, reads of unwritten shared memory and stale read-only loads
    #[arg(long)]
    checks: bool,
    /// On emu, shuffle the order of blocks, warps and lanes. One seed always gives one order
    #[arg(long, value_name = "N")]
    schedule_seed: Option<u64>,
}

impl EmuArgs {
    /// The emulator that these options ask for, if any is given. `auto` then takes it.
    pub fn open(self, device: Choice) -> Result<Option<Gpu>> {
        if !self.checks && self.schedule_seed.is_none() {
            return Ok(None);
        }
        ensure!(
            matches!(device, Choice::Auto | Choice::Emu),
            "--checks and --schedule-seed need --device emu"
        );
        let options = EmuOptions::default().checks(self.checks);
        Ok(Some(Gpu::emu_with(
            self.schedule_seed.map_or(options, |seed| options.schedule_seed(seed)),
        )))
    }
}
