//! Each lesson's example, and the check of its exercise.

pub mod bvh;
pub mod prmt;
pub mod queues;
pub mod raster;
pub mod voxels;
pub mod warps;

use anyhow::Result;
use lanepipe_device::{Counters, EmuOptions, Gpu, profile};

/// Runs `work` on an emulator that checks and counts all that it does.
fn counting<R>(work: impl FnOnce(&Gpu) -> lanepipe_device::Result<R>) -> Result<(R, Counters)> {
    let gpu = Gpu::emu_with(EmuOptions::default().checks(true).counters(true));
    let (result, profile) = profile::record(&gpu.clone().into(), || work(&gpu))?;
    Ok((result?, profile.counters))
}
