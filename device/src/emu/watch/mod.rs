//! Follows every step of a launch, to count it and to check it.

mod order;
mod read_only;
mod shared;
mod tally;

use std::cell::RefCell;
use std::ops::Range;
use std::ptr;

use lanepipe_intrinsics::LaneMask;
use lanepipe_intrinsics::host::{Access, Collective, Place, Site, WARP_SYNC, Watcher};
use lanepipe_intrinsics::kernel::Entry;

use self::read_only::ReadOnlyCheck;
use self::shared::SharedCheck;
use self::tally::{Space, Tally};
use super::EmuOptions;
use super::grid::Grid;
use crate::{Counters, events};

/// The unit in which a GPU moves global memory.
const SECTOR_BYTES: usize = 32;

/// What all blocks of a launch report to.
pub struct LaunchWatch {
    entry: Entry,
    /// The addresses of the device's buffers, ascending.
    buffers: Vec<Range<usize>>,
    tally: Option<RefCell<Tally>>,
    read_only: Option<RefCell<ReadOnlyCheck>>,
}

impl LaunchWatch {
    pub fn new(grid: &Grid, options: EmuOptions, buffers: Vec<Range<usize>>) -> Self {
        let tally = options.counters.then(|| Tally::new(grid.blocks, grid.entry.threads).into());
        Self { entry: grid.entry, buffers, tally, read_only: options.checks.then(RefCell::default) }
    }

    pub fn into_counters(self) -> Counters {
        self.tally.map(|tally| tally.into_inner().into_counters()).unwrap_or_default()
    }

    fn owns(&self, address: usize) -> bool {
        let next = self.buffers.partition_point(|buffer| buffer.end <= address);
        self.buffers.get(next).is_some_and(|buffer| buffer.contains(&address))
    }
}

/// What the threads of one resident block report to.
pub struct BlockWatch<'a> {
    launch: &'a LaunchWatch,
    shared: Option<RefCell<SharedCheck>>,
}

impl<'a> BlockWatch<'a> {
    pub fn new(launch: &'a LaunchWatch) -> Self {
        let checks = launch.read_only.is_some() && launch.entry.shared_bytes != 0;
        Self { launch, shared: checks.then(|| SharedCheck::new(launch.entry).into()) }
    }

    pub fn begin_block(&self) {
        self.check(SharedCheck::restart);
    }

    /// The ready lanes of one warp are about to run, each up to its next wait.
    pub fn begin_round(&self) {
        self.tally(Tally::begin_round);
    }

    pub fn lanes_meet(&self, warp: u32, collective: &Collective, members: LaneMask) {
        self.tally(|tally| tally.collective(collective.name, members));
        if ptr::eq(collective, &WARP_SYNC) {
            self.check(|shared| shared.order.lanes_sync(warp, members));
        }
    }

    pub fn warp_arrives(&self, barrier: u32, warp: u32) {
        self.count("barrier:warps", 1);
        self.check(|shared| shared.order.warp_arrives(barrier, warp));
    }

    /// `leaving` has a bit for each warp that waited.
    pub fn barrier_opens(&self, barrier: u32, leaving: u32) {
        self.check(|shared| shared.order.barrier_opens(barrier, leaving));
    }

    fn tally(&self, note: impl FnOnce(&mut Tally)) {
        self.launch.tally.as_ref().inspect(|tally| note(&mut tally.borrow_mut()));
    }

    fn check(&self, note: impl FnOnce(&mut SharedCheck)) {
        self.shared.as_ref().inspect(|shared| note(&mut shared.borrow_mut()));
    }
}

impl Watcher for BlockWatch<'_> {
    fn global(
        &self,
        thread: u32,
        address: usize,
        access: &Access,
        site: Site,
    ) -> Result<(), String> {
        if access.bytes != 0 && !self.launch.owns(address) {
            return Err(format!("its buffer of {} lies on another device", (access.element)()));
        }
        self.tally(|tally| tally.access(Space::Global, thread, address, access, site));
        let check = self.launch.read_only.as_ref();
        check.map_or(Ok(()), |check| check.borrow_mut().access(address, access, site))
    }

    fn shared(
        &self,
        thread: u32,
        offset: usize,
        access: &Access,
        site: Site,
    ) -> Result<(), String> {
        self.tally(|tally| tally.access(Space::Shared, thread, offset, access, site));
        let check = self.shared.as_ref();
        check.map_or(Ok(()), |check| check.borrow_mut().access(thread, offset, access, site))
    }

    fn count(&self, name: &'static str, amount: u32) {
        self.tally(|tally| tally.add(name, amount.into()));
    }

    fn event(&self, place: Place, name: &'static str, words: &[u32], site: Site) {
        events::report(self.launch.entry.name, place, name, words, site);
    }
}

/// The units of `unit` bytes that `len` bytes from `first` on reach into, each with a bit for every
/// byte reached. A unit has at most 32 bytes.
fn units(first: usize, len: u32, unit: usize) -> impl Iterator<Item = (usize, u32)> {
    let end = first + len as usize;
    (first / unit..end.div_ceil(unit)).map(move |index| {
        let start = index * unit;
        let (low, high) = (first.saturating_sub(start), unit.min(end - start));
        (index, ((1u64 << high) - (1 << low)) as u32)
    })
}
