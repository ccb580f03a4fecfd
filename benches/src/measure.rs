//! Runs a task over and over for its times, and once on a counting emulator for its counters.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use lanepipe_device::profile::{self, Profile};
use lanepipe_device::{Choice, Counters, Device, EmuOptions, Gpu};
use lanepipe_intrinsics::kernel::Entry;
use lanepipe_raytrace::{Builder, Bvh};

use crate::outcome::Outcome;
use crate::run::Stage;
use crate::timing::Timing;
use crate::work::Task;

/// The stage of what comes before any that is named.
const UNNAMED: &str = "work";

const BUILD_PATIENCE: Duration = Duration::from_secs(2);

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

/// An emulator that counts each stage's work.
pub fn counting_emulator() -> Device {
    Gpu::emu_with(EmuOptions::default().counters(true)).into()
}

/// All that has been learnt of one piece of work.
#[derive(Default)]
pub struct Measurement {
    totals: Vec<Duration>,
    stages: Vec<(&'static str, Vec<Duration>, Counters)>,
    /// What the last run launched.
    pub kernels: Vec<Entry>,
    /// When each timed run began, and its stages.
    pub runs: Vec<(Instant, Profile)>,
}

impl Measurement {
    /// Adds the times of some runs, after one that warms up and gives the outcome.
    pub fn time(&mut self, device: &Device, task: &Task, repeats: Repeats) -> Result<Outcome> {
        self.sample_task(device, Some(repeats), task)
    }

    /// Counts the work of one run on the emulator, once its queues have grown to fit.
    pub fn count(&mut self, task: &Task) -> Result<Outcome> {
        self.sample_task(&counting_emulator(), None, task)
    }

    pub(crate) fn sample_task(
        &mut self,
        device: &Device,
        repeats: Option<Repeats>,
        task: &Task,
    ) -> Result<Outcome> {
        task.with_job(device, |job| {
            let outcome = job.outcome()?;
            if repeats.is_some_and(|repeats| repeats.most > 0) {
                job.run()?;
            }
            self.sample(device, repeats, &mut || job.run()).map(|()| outcome)
        })
    }

    /// Samples the build of the task's tree, if it has one. A GPU's `gpu` builder has the mesh and
    /// its memory in place.
    pub fn sample_build(
        &mut self,
        device: &Device,
        repeats: Option<Repeats>,
        task: &Task,
    ) -> Result<()> {
        let Some(builder) = task.builder() else { return Ok(()) };
        let build = || Bvh::build(device, &task.scene, builder);
        if builder == Builder::Gpu
            && let Bvh::Gpu(mut bvh) = build()?
        {
            bvh.rebuild()?;
            return self.sample(device, repeats, &mut || Ok(bvh.rebuild()?));
        }
        // A large tree takes the host many seconds.
        let repeats =
            repeats.map(|it| Repeats { fewest: it.fewest.min(1), patience: BUILD_PATIENCE, ..it });
        self.sample(device, repeats, &mut || Ok(build().map(drop)?))
    }

    /// Times `work` so often. With no `repeats`, it takes the device's counters of one run.
    pub(crate) fn sample(
        &mut self,
        device: &Device,
        repeats: Option<Repeats>,
        work: &mut dyn FnMut() -> Result<()>,
    ) -> Result<()> {
        if let Some(repeats) = repeats.filter(|repeats| repeats.most > 0) {
            return repeats.iter().try_for_each(|_| self.time_once(device, work));
        }
        for stage in self.profile(device, work)?.stages {
            self.stage(stage.name).2 += &stage.counters;
        }
        Ok(())
    }

    fn time_once(&mut self, device: &Device, work: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        let (start, profile) = (Instant::now(), self.profile(device, work)?);
        for stage in &profile.stages {
            self.stage(stage.name).1.push(stage.time);
        }
        let mut total = profile.total;
        self.runs.push((start, profile));
        // On a card, the events between the stages take time too.
        if device.kind() == Choice::Cuda {
            let (done, time) = profile::time(device, work)?;
            total = done.map(|()| time)?;
        }
        self.totals.push(total);
        Ok(())
    }

    fn profile(
        &mut self,
        device: &Device,
        work: &mut dyn FnMut() -> Result<()>,
    ) -> Result<Profile> {
        let (done, mut profile) = profile::record(device, || {
            profile::stage(UNNAMED);
            work()
        })?;
        // That stage is kept only if it has launches, or if the work names no other.
        if profile.stages.len() > 1 && profile.stages[0].launches == 0 {
            profile.stages.remove(0);
            profile.spans.remove(0);
        }
        self.kernels = std::mem::take(&mut profile.kernels);
        done.map(|()| profile)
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
