//! Times a pipeline and its stages: with events on a card, and with the host's clock elsewhere.
//! An emulator with [`EmuOptions::counters`](crate::EmuOptions::counters) also counts their work.
//! Where NVIDIA's NVTX library can be loaded, each recorded stage is a range for its profilers.
//!
//! ```
//! use lanepipe_device::{Device, profile};
//!
//! let (sum, profile) = profile::record(&Device::Cpu, || {
//!     profile::stage("fill");
//!     let numbers: Vec<u32> = (0..100).collect();
//!     profile::stage("sum");
//!     numbers.iter().sum::<u32>()
//! })?;
//! assert_eq!(sum, 4950);
//! assert!(profile.stages.iter().map(|stage| stage.name).eq(["fill", "sum"]));
//! # Ok::<(), lanepipe_device::Error>(())
//! ```

use std::cell::RefCell;
use std::time::Duration;

use lanepipe_intrinsics::kernel::Entry;

use crate::backend::{HostTimeline, Timeline};
use crate::{Counters, Device, Error, Result, nvtx};

/// Where a piece of work spent its time.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Profile {
    /// From start to end.
    pub total: Duration,
    /// In the order in which they first ran.
    pub stages: Vec<Stage>,
    /// Of all launches, within a stage or not. Only a counting emulator has any.
    pub counters: Counters,
    /// The kernel of each launch.
    #[doc(hidden)]
    pub kernels: Vec<Entry>,
    /// Each run of a stage: its name, its start and its length.
    #[doc(hidden)]
    pub spans: Vec<(&'static str, Duration, Duration)>,
}

/// All the work done under one name.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stage {
    /// The name passed to [`stage`].
    pub name: &'static str,
    /// Its time, summed over its runs.
    pub time: Duration,
    /// Of its launches. Only a counting emulator has any.
    pub counters: Counters,
    /// How many kernels it launched.
    pub launches: u32,
}

struct Recording {
    timeline: Box<dyn Timeline>,
    /// The stage that each mark but the first and the last begins.
    names: Vec<&'static str>,
    /// Each launch's counters, and how many of `names` had begun by then.
    launches: Vec<(usize, Counters)>,
    /// Each launch's kernel, in the same way.
    kernels: Vec<(usize, Entry)>,
    /// The running stage's.
    range: Option<nvtx::Range>,
    wants_stages: bool,
    failure: Option<Error>,
}

thread_local! {
    static RECORDING: RefCell<Option<Recording>> = const { RefCell::new(None) };
}

/// Ends the running stage and begins one called `name`. It does nothing unless this thread is
/// inside [`record`].
pub fn stage(name: &'static str) {
    RECORDING.with_borrow_mut(|recording| {
        if let Some(recording) = recording.as_mut().filter(|recording| recording.wants_stages) {
            recording.names.push(name);
            drop(recording.range.take());
            recording.range = Some(nvtx::Range::new(name));
            recording.failure = recording.timeline.mark().err().or(recording.failure.take());
        }
    });
}

pub(crate) fn note_launch(kernel: Entry) {
    RECORDING.with_borrow_mut(|recording| {
        if let Some(recording) = recording {
            recording.kernels.push((recording.names.len(), kernel));
        }
    });
}

/// Credits a launch to the running stage.
pub(crate) fn credit(counters: Counters) {
    RECORDING.with_borrow_mut(|recording| {
        if let Some(recording) = recording {
            recording.launches.push((recording.names.len(), counters));
        }
    });
}

/// Runs `work`, waits for the device, and says how long each stage took.
pub fn record<R>(device: &Device, work: impl FnOnce() -> R) -> Result<(R, Profile)> {
    measure(device, true, work)
}

/// Like [`record`] for the total alone, which the events between stages would lengthen.
pub fn time<R>(device: &Device, work: impl FnOnce() -> R) -> Result<(R, Duration)> {
    measure(device, false, work).map(|(result, profile)| (result, profile.total))
}

fn measure<R>(
    device: &Device,
    wants_stages: bool,
    work: impl FnOnce() -> R,
) -> Result<(R, Profile)> {
    /// Puts an outer recording back, even if `work` panics.
    struct Restore(Option<Recording>);
    impl Drop for Restore {
        fn drop(&mut self) {
            RECORDING.set(self.0.take());
        }
    }

    let mut timeline = match device {
        Device::Cpu => Box::new(HostTimeline::default()),
        Device::Gpu(gpu) => gpu.backend.clone().timeline(),
    };
    timeline.mark()?;
    let recording = Recording {
        timeline,
        names: Vec::new(),
        launches: Vec::new(),
        kernels: Vec::new(),
        range: None,
        wants_stages,
        failure: None,
    };
    let outer = Restore(RECORDING.replace(Some(recording)));
    let result = work();
    let recording = RECORDING.take().expect("inner recordings restore this one");
    drop(outer);
    let profile = recording.finish()?;
    credit(profile.counters.clone());
    Ok((result, profile))
}

impl Recording {
    fn finish(mut self) -> Result<Profile> {
        self.failure.map_or(Ok(()), Err)?;
        self.timeline.mark()?;
        let spans = self.timeline.spans()?;
        let (mut stages, mut runs, mut start) = (Vec::<Stage>::new(), Vec::new(), spans[0]);
        for (&name, &time) in self.names.iter().zip(&spans[1..]) {
            runs.push((name, start, time));
            start += time;
            match stages.iter_mut().find(|stage| stage.name == name) {
                Some(stage) => stage.time += time,
                None => {
                    stages.push(Stage { name, time, counters: Counters::default(), launches: 0 })
                }
            }
        }
        let stage_at = |stages: &[Stage], begun: usize| {
            stages.iter().position(|stage| Some(&stage.name) == self.names[..begun].last())
        };
        let (mut counters, mut kernels) = (Counters::default(), Vec::new());
        for (begun, launch) in &self.launches {
            counters += launch;
            if let Some(index) = stage_at(&stages, *begun) {
                stages[index].counters += launch;
            }
        }
        for &(begun, kernel) in &self.kernels {
            kernels.push(kernel);
            if let Some(index) = stage_at(&stages, begun) {
                stages[index].launches += 1;
            }
        }
        Ok(Profile { total: start, stages, counters, kernels, spans: runs })
    }
}
