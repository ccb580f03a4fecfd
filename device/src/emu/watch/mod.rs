//! Follows every step of a launch, to count it and to check it.

mod clocks;
mod global;
mod order;
mod read_only;
mod shared;
mod tally;
mod touch;

use std::cell::RefCell;
use std::ops::Range;
use std::ptr;

use lanepipe_intrinsics::host::{
    Access, Collective, Effect, Place, Scope, Site, WARP_SYNC, Watcher,
};
use lanepipe_intrinsics::kernel::Entry;
use lanepipe_intrinsics::{LaneMask, WARP_SIZE};

use self::clocks::Clocks;
use self::global::GlobalCheck;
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
    checks: Option<RefCell<(ReadOnlyCheck, GlobalCheck)>>,
    is_shuffled: bool,
}

impl LaunchWatch {
    pub fn new(grid: &Grid, options: EmuOptions, buffers: Vec<Range<usize>>) -> Self {
        let tally = options.counters.then(|| Tally::new(grid.blocks, grid.entry.threads).into());
        let checks = (options.checks == Some(true)).then(RefCell::default);
        Self { entry: grid.entry, buffers, tally, checks, is_shuffled: options.seed.is_some() }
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
    checks: Option<RefCell<(Clocks, SharedCheck)>>,
}

impl<'a> BlockWatch<'a> {
    pub fn new(launch: &'a LaunchWatch) -> Self {
        let Entry { threads, shared_bytes, .. } = launch.entry;
        let checks = || (Clocks::new(threads / WARP_SIZE), SharedCheck::new(shared_bytes)).into();
        Self { launch, checks: launch.checks.is_some().then(checks) }
    }

    pub fn begin_block(&self, block: u32) {
        self.order(|clocks| clocks.restart(block));
        self.checks.as_ref().inspect(|checks| checks.borrow_mut().1.restart());
    }

    /// The ready lanes of one warp are about to run, each up to its next wait.
    pub fn begin_round(&self) {
        self.tally(Tally::begin_round);
    }

    pub fn lanes_meet(&self, warp: u32, collective: &Collective, members: LaneMask) {
        self.tally(|tally| tally.collective(collective.name, members));
        if ptr::eq(collective, &WARP_SYNC) {
            self.order(|clocks| clocks.lanes_sync(warp, members));
        }
    }

    pub fn warp_arrives(&self, barrier: u32, warp: u32) {
        self.count("barrier:warps", 1);
        self.order(|clocks| clocks.warp_arrives(barrier, warp));
    }

    /// `leaving` has a bit for each warp that waited.
    pub fn barrier_opens(&self, barrier: u32, leaving: u32) {
        self.order(|clocks| clocks.barrier_opens(barrier, leaving));
    }

    fn tally(&self, note: impl FnOnce(&mut Tally)) {
        self.launch.tally.as_ref().inspect(|tally| note(&mut tally.borrow_mut()));
    }

    fn order(&self, note: impl FnOnce(&mut Clocks)) {
        self.checks.as_ref().inspect(|checks| note(&mut checks.borrow_mut().0));
    }
}

impl Watcher for BlockWatch<'_> {
    /// The checks need no such help to find a plain store's race, and the tally goes by the waits.
    fn lets_others_go_first(&self, effect: Effect) -> bool {
        let LaunchWatch { tally, checks, is_shuffled, .. } = self.launch;
        tally.is_none()
            && match effect {
                Effect::Write => *is_shuffled && checks.is_none(),
                Effect::AtomicWrite => *is_shuffled || checks.is_some(),
                _ => false,
            }
    }

    fn fence(&self, thread: u32, scope: Scope) {
        self.count("fence:lanes", 1);
        self.order(|clocks| clocks.fence(thread, scope));
    }

    fn owns(&self, address: usize) -> bool {
        self.launch.owns(address)
    }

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
        let Some((of_launch, of_block)) = self.launch.checks.as_ref().zip(self.checks.as_ref())
        else {
            return Ok(());
        };
        let ((read_only, global), (clocks, _)) =
            (&mut *of_launch.borrow_mut(), &mut *of_block.borrow_mut());
        read_only.access(address, access, site)?;
        if access.effect == Effect::ReadConstant {
            return Ok(());
        }
        let touch = clocks.touch(thread, access, site);
        clocks.synchronize(thread, access.effect, address, &mut global.releases);
        global.access(clocks, touch, address, access)
    }

    fn shared(
        &self,
        thread: u32,
        offset: usize,
        access: &Access,
        site: Site,
    ) -> Result<(), String> {
        self.tally(|tally| tally.access(Space::Shared, thread, offset, access, site));
        let Some(checks) = &self.checks else { return Ok(()) };
        let (clocks, shared) = &mut *checks.borrow_mut();
        clocks.synchronize(thread, access.effect, offset, &mut shared.releases);
        shared.access(clocks, clocks.touch(thread, access, site), offset, access)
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
