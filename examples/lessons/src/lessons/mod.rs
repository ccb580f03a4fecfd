//! Each lesson's example, and the check of its exercise.

pub mod bvh;
pub mod prmt;
pub mod queues;
pub mod raster;
pub mod voxels;
pub mod warps;

use anyhow::Result;
use lanepipe_device::{Counters, EmuOptions, Gpu, profile};
use lanepipe_explain::story::Story;
use lanepipe_first_steps::{Task, answer};

use crate::{exercises, solutions};

type Example = fn() -> Result<Story>;

pub const LESSONS: [(Task, Example); 6] = [
    (("warps", |lab| warps::check(answer!(lab, warps::answer), lab)), warps::example),
    (("queues", |lab| queues::check(answer!(lab, queues::answer), lab)), queues::example),
    (("prmt", |lab| prmt::check(answer!(lab, prmt::answer), lab)), prmt::example),
    (("raster", |lab| raster::check(answer!(lab, raster::answer))), raster::example),
    (("voxels", |lab| voxels::check(answer!(lab, voxels::answer))), voxels::example),
    (("bvh", |lab| bvh::check(answer!(lab, bvh::answer))), bvh::example),
];

/// Runs `work` on an emulator that checks and counts all that it does.
fn counting<R>(work: impl FnOnce(&Gpu) -> lanepipe_device::Result<R>) -> Result<(R, Counters)> {
    let gpu = Gpu::emu_with(EmuOptions::default().checks(true).counters(true));
    let (result, profile) = profile::record(&gpu.clone().into(), || work(&gpu))?;
    Ok((result?, profile.counters))
}
