//! Times the values of each [`Knob`], to find those that suit a card.

use anyhow::{Result, ensure};
use lanepipe_device::Gpu;
use lanepipe_device::tuning::{KNOBS, Knob, Tuning, Workload};
use serde::Serialize;

use crate::measure::{Measurement, Repeats};
use crate::timing::Timing;
use crate::work::Task;

#[derive(Serialize)]
pub struct Sweep {
    pub knob: &'static str,
    /// The default comes first.
    pub trials: Vec<Trial>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Trial {
    pub value: u32,
    pub time: Timing,
}

/// Sweeps each knob that affects `workload`, with the others at their defaults. `task` must be of
/// that workload. It fails if a value changes the output.
pub fn measure(gpu: &Gpu, workload: Workload, task: &Task, repeats: Repeats) -> Result<Vec<Sweep>> {
    let time = |tuning| {
        let mut measurement = Measurement::default();
        let outcome = measurement.time(&gpu.tuned(tuning).into(), task, repeats)?;
        anyhow::Ok((outcome.hash, measurement.timing()?))
    };
    let (expected, usual) = time(Tuning::default())?;
    let sweep = |knob: &Knob| {
        let mut tuning = Tuning::default();
        let mut trials = vec![Trial { value: *(knob.field)(&mut tuning), time: usual }];
        for &value in knob.others {
            *(knob.field)(&mut tuning) = value;
            let (found, time) = time(tuning)?;
            ensure!(found == expected, "the output changes with {} = {value}", knob.name);
            trials.push(Trial { value, time });
        }
        Ok(Sweep { knob: knob.name, trials })
    };
    KNOBS.iter().filter(|knob| knob.affects == workload).map(sweep).collect()
}
