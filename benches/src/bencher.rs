//! What a case is given to work with.

use anyhow::{Context, Result, ensure};
use bytemuck::Pod;
use lanepipe_device::{Device, Gpu};
use lanepipe_scenes::{Scene, Size};
use xxhash_rust::xxh3::Xxh3;

use crate::measure::{Measurement, Repeats};
use crate::outcome::{Inputs, Outcome, Thumbnail};
use crate::work::Task;

/// One call of a case. The case sets up its data, calls [`measure`](Self::measure) once, and then
/// gives its [`output`](Self::output).
///
/// A case is called several times: once on an emulator that counts, if the device is emu, and once
/// for each round of timing. It must make its buffers anew from [`device`](Self::device) each time.
pub struct Bencher<'a> {
    device: Device,
    /// There are none on an emulator that counts.
    repeats: Option<Repeats>,
    findings: &'a mut Findings,
    outcome: Outcome,
    output: Option<Xxh3>,
    has_measured: bool,
}

/// What the calls of one case add up to.
#[derive(Default)]
pub(crate) struct Findings {
    pub work: Measurement,
    /// Of the tree that the work needs, if it needs one.
    pub build: Measurement,
    pub inputs: Inputs,
}

impl<'a> Bencher<'a> {
    pub(crate) fn new(
        device: Device,
        repeats: Option<Repeats>,
        findings: &'a mut Findings,
    ) -> Self {
        Self {
            device,
            repeats,
            findings,
            outcome: Outcome::default(),
            output: None,
            has_measured: false,
        }
    }

    /// The device to run on.
    pub fn device(&self) -> Device {
        self.device.clone()
    }

    /// The device to launch kernels on. It is an error if the user asked for the cpu.
    pub fn gpu(&self) -> Result<Gpu> {
        self.device.gpu().cloned().context("it launches kernels: use --device emu or cuda")
    }

    /// Times `work`, or counts it, after a run that warms up. It runs many times, and must leave
    /// the same output each time. `lanepipe_device::profile::stage` divides it into stages.
    pub fn measure<T, E: Into<anyhow::Error>>(
        &mut self,
        mut work: impl FnMut() -> Result<T, E>,
    ) -> Result<()> {
        ensure!(!self.has_measured, "it calls `measure` twice; make two cases of it");
        self.has_measured = true;
        let mut work = || work().map(drop).map_err(Into::into);
        work()?;
        self.findings.work.sample(&self.device, self.repeats, &mut work)
    }

    /// Adds `values` to the hash of the case's output, which may not change between runs.
    pub fn output<T: Pod>(&mut self, values: &[T]) {
        self.output.get_or_insert_default().update(bytemuck::cast_slice(values));
    }

    /// Like [`output`](Self::output) for an image of sRGB pixels, which reports then show.
    pub fn picture(&mut self, size: Size, srgba8: &[u32]) -> Result<()> {
        ensure!(
            srgba8.len() == size.pixels(),
            "{} pixels do not make a {size} picture",
            srgba8.len()
        );
        self.output(srgba8);
        self.outcome.thumbnail = Thumbnail::of_rows(size, |index| srgba8[index]);
        Ok(())
    }

    /// Records a hash of an input, so that a report can say when that is what has changed.
    pub fn input<T: Pod>(&mut self, name: &str, values: &[T]) {
        self.findings.inputs.add(name, [bytemuck::cast_slice(values)]);
    }

    /// Like [`input`](Self::input), for a scene's geometry, its materials and its own camera.
    pub fn scene(&mut self, scene: &Scene) {
        self.findings.inputs.add_scene(scene);
    }

    /// A whole case of one of the pipelines.
    #[doc(hidden)]
    pub fn task(&mut self, task: &Task) -> Result<()> {
        let Self { device, repeats, findings, .. } = self;
        findings.inputs.add_scene(&task.scene);
        self.outcome = findings.work.sample_task(device, *repeats, task)?;
        self.has_measured = true;
        findings.build.sample_build(device, *repeats, task)
    }

    pub(crate) fn finish(mut self) -> Result<Outcome> {
        ensure!(self.has_measured, "it never calls `measure`");
        if let Some(output) = self.output {
            self.outcome.hash = format!("{:016x}", output.digest());
        }
        ensure!(
            !self.outcome.hash.is_empty(),
            "it gives no `output`, so a wrong result would pass"
        );
        Ok(self.outcome)
    }
}
