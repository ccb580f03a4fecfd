//! Runs a task over and over for its times, and once on a counting emulator for its counters.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use lanepipe_device::{Choice, Counters, Device, EmuOptions, Gpu, profile};
use lanepipe_intrinsics::kernel::Entry;
use lanepipe_raytrace::{Builder, Bvh};
use lanepipe_scenes::Scene;

use crate::outcome::Outcome;
use crate::run::Stage;
use crate::timing::Timing;
use crate::work::{Job, Task};

/// How often a task is timed: `most` times, unless that takes longer than `patience`.
#[derive(Clone, Copy, Debug)]
pub struct Repeats {
    pub fewest: u32,
    pub most: u32,
    pub patience: Duration,
}

impl Repeats {
    pub const USUAL: Self = Self { fewest: 3, most: 31, patience: Duration::from_secs(2) };

    pub fn exactly(runs: u32) -> Self {
        Self { fewest: runs, most: runs, patience: Duration::ZERO }
    }

    fn iter(self) -> impl Iterator<Item = u32> {
        let start = Instant::now();
        (0..self.most)
            .take_while(move |&done| done < self.fewest || start.elapsed() < self.patience)
    }
}

/// All that has been learnt of one task.
#[derive(Default)]
pub struct Measurement {
    totals: Vec<Duration>,
    stages: Vec<(&'static str, Vec<Duration>, Counters)>,
    /// What the last timed run launched.
    pub kernels: Vec<Entry>,
}

impl Measurement {
    /// Adds the times of some runs, after one that warms up and gives the outcome.
    pub fn time(&mut self, device: &Device, task: &Task, repeats: Repeats) -> Result<Outcome> {
        task.with_job(device, |job| {
            let outcome = job.outcome()?;
            job.run()?;
            repeats.iter().try_for_each(|_| self.time_once(device, job))?;
            Ok(outcome)
        })
    }

    fn time_once(&mut self, device: &Device, job: &mut dyn Job) -> Result<()> {
        let (done, profile) = profile::record(device, || job.run())?;
        done?;
        for stage in profile.stages {
            self.stage(stage.name).1.push(stage.time);
        }
        self.kernels = profile.kernels;
        let mut total = profile.total;
        // On a card, the events between the stages take time too.
        if device.kind() == Choice::Cuda {
            let (done, time) = profile::time(device, || job.run())?;
            total = done.map(|()| time)?;
        }
        self.totals.push(total);
        Ok(())
    }

    /// Counts the work of one run on the emulator, once its queues have grown to fit.
    pub fn count(&mut self, task: &Task) -> Result<Outcome> {
        let device = Gpu::emu_with(EmuOptions::default().counters(true)).into();
        task.with_job(&device, |job| {
            let outcome = job.outcome()?;
            let (done, profile) = profile::record(&device, || job.run())?;
            for stage in profile.stages {
                self.stage(stage.name).2 = stage.counters;
            }
            done.map(|()| outcome)
        })
    }

    fn stage(&mut self, name: &'static str) -> &mut (&'static str, Vec<Duration>, Counters) {
        let index = self.stages.iter().position(|stage| stage.0 == name).unwrap_or_else(|| {
            self.stages.push((name, Vec::new(), Counters::default()));
            self.stages.len() - 1
        });
        &mut self.stages[index]
    }

    pub fn total(&self) -> Option<Timing> {
        Timing::of(&self.totals)
    }

    pub fn timing(&self) -> Result<Timing> {
        self.total().context("there were no runs")
    }

    pub fn stages(&self) -> Vec<Stage> {
        let summary = |(name, times, counters): &(&str, Vec<_>, Counters)| Stage {
            name: (*name).to_owned(),
            time: Timing::of(times),
            counters: counters.iter().map(|(name, count)| (name.to_owned(), count)).collect(),
        };
        self.stages.iter().map(summary).collect()
    }
}

/// The time to build a tree. A GPU's `gpu` builder is timed with the mesh and its memory in place.
pub fn time_build(
    device: &Device,
    scene: &Scene,
    builder: Builder,
    repeats: Repeats,
) -> Result<Option<Timing>> {
    let mut bvh = Bvh::build(device, scene, builder)?;
    let mut build = || match &mut bvh {
        Bvh::Gpu(bvh) if builder == Builder::Gpu => bvh.rebuild(),
        _ => Bvh::build(device, scene, builder).map(drop),
    };
    if builder == Builder::Gpu {
        build()?;
    }
    let mut times = Vec::new();
    for _ in repeats.iter() {
        let (done, time) = profile::time(device, &mut build)?;
        times.push(done.map(|()| time)?);
    }
    Ok(Timing::of(&times))
}
