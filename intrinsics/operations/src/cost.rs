//! What each operation costs, in an SM's cycles.

use lanepipe_device::{Gpu, Result};
use lanepipe_intrinsics::WARP_SIZE;
use lanepipe_operations_kernels::cost::{Job, LINKS, NAMES, THREADS, time_chain};

/// The first run warms the caches, and the quickest counts.
const RUNS: u32 = 3;

pub struct Cost {
    pub name: &'static str,
    /// The cycles until its result can be used.
    pub latency: f64,
    /// The cycles that one SM spends on each warp's instruction when it has 32 warps to choose from.
    pub issue_interval: f64,
}

/// On the emulator, the cycles are the host's nanoseconds.
pub fn measure(gpu: &Gpu) -> Result<Vec<Cost>> {
    let cost = |(&name, operation)| {
        let latency = cycles_per_link(gpu, operation, WARP_SIZE)?;
        let together = cycles_per_link(gpu, operation, THREADS)?;
        Ok(Cost { name, latency, issue_interval: together / f64::from(THREADS / WARP_SIZE) })
    };
    NAMES.iter().zip(0..).map(cost).collect()
}

fn cycles_per_link(gpu: &Gpu, operation: u32, threads: u32) -> Result<f64> {
    let indices = Vec::from_iter(0..threads);
    let (constant, mut writable) = (gpu.upload(&indices)?, gpu.upload(&indices)?);
    let (mut ends, mut cycles) = (gpu.alloc(indices.len())?, gpu.alloc(indices.len())?);
    let mut quickest = u64::MAX;
    for _ in 0..RUNS {
        let job = Job {
            operation,
            zero: 0,
            constant: constant.view(),
            writable: writable.view_mut(),
            ends: ends.view_mut(),
            cycles: cycles.view_mut(),
        };
        gpu.launch(time_chain().with_threads(threads).unwrap_or(time_chain()), 1, &job)?;
        let readings = cycles.read()?.into_iter();
        let [start, end] =
            readings.fold([u64::MAX, 0], |[a, b], [start, end]| [a.min(start), b.max(end)]);
        quickest = quickest.min(end - start);
    }
    Ok(quickest as f64 / f64::from(LINKS))
}
