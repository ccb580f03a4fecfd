//! How an emulator runs its launches.

/// The emulator's limits, and what it watches.
///
/// By default a launch spreads over all cores. With checks, counters or a seed it runs on the
/// calling thread, eight blocks at a time, and repeats exactly.
///
/// ```
/// # use lanepipe_device::{EmuOptions, Gpu};
/// let checker = Gpu::emu_with(EmuOptions::default().checks(true).schedule_seed(7));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct EmuOptions {
    pub(super) memory: usize,
    pub(super) step_budget: u64,
    /// If it is not chosen, only a sketch with no seed is checked.
    pub(super) checks: Option<bool>,
    pub(super) counters: bool,
    pub(super) seed: Option<u64>,
}

impl Default for EmuOptions {
    fn default() -> Self {
        Self {
            memory: usize::try_from(8u64 << 30).unwrap_or(1 << 30),
            step_budget: 1 << 33,
            checks: None,
            counters: false,
            seed: None,
        }
    }
}

impl EmuOptions {
    /// The bytes of memory that the device has. The default is 8 GiB.
    pub fn memory(self, bytes: usize) -> Self {
        Self { memory: bytes, ..self }
    }

    /// How often one block's threads may wait before it counts as a livelock. The default is 2^33.
    pub fn step_budget(self, steps: u64) -> Self {
        Self { step_budget: steps, ..self }
    }

    /// Whether a launch also fails on a race, a read of shared memory that nothing wrote, or a read-only
    /// load of data that the same launch writes. The default is no, except in a
    /// [`sketch`](crate::Gpu::sketch) with no seed. Bounds, masks, divergent barriers and deadlocks are always checked.
    pub fn checks(self, checks: bool) -> Self {
        Self { checks: Some(checks), ..self }
    }

    /// Whether [`profile::record`](crate::profile::record) gets [`Counters`](crate::Counters).
    pub fn counters(self, counters: bool) -> Self {
        Self { counters, ..self }
    }

    /// Shuffles the order of blocks, warps and lanes. One seed always gives one order. Without checks and
    /// counters, lanes also take turns before each store, so a race loses updates as on a card.
    pub fn schedule_seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    pub(super) fn watches_memory(self) -> bool {
        self.checks == Some(true) || self.counters
    }
}
