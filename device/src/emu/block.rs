//! A block: its warps, its shared memory and its barrier.

use std::cell::UnsafeCell;
use std::ptr::NonNull;

use lanepipe_intrinsics::WARP_SIZE;
use lanepipe_intrinsics::host::{POISON, Place};

use super::barrier::{self, NamedBarriers};
use super::grid::Grid;
use super::lane::{Misstep, Start};
use super::schedule::Dice;
use super::warp::Warp;
use super::watch::BlockWatch;
use crate::{Error, KernelFault, Result};

#[repr(align(16))]
struct SharedChunk(
    #[expect(dead_code, reason = "kernels reach it by pointer")] UnsafeCell<[u8; 16]>,
);

/// How a block stands after a turn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Turn {
    Working,
    /// Some thread waits for memory to change, and no other has work.
    Spinning,
    Finished,
}

/// A place for one block at a time, like a slot on an SM.
pub struct Block<'a> {
    grid: &'a Grid<'a>,
    watch: Option<&'a BlockWatch<'a>>,
    index: u32,
    steps: u64,
    named_barriers: NamedBarriers,
    /// The order of the warps' turns.
    order: Vec<usize>,
    // Declared first so that unfinished threads unwind before their shared memory goes.
    warps: Vec<Warp>,
    shared: Vec<SharedChunk>,
}

impl<'a> Block<'a> {
    pub fn new(grid: &'a Grid<'a>, watch: Option<&'a BlockWatch<'a>>) -> Self {
        let warps: Vec<_> = (0..grid.entry.threads / WARP_SIZE).map(Warp::new).collect();
        let chunks = 0..grid.entry.shared_bytes.div_ceil(16);
        let shared = chunks.map(|_| SharedChunk([0; 16].into())).collect();
        let (named_barriers, order) = (NamedBarriers::default(), (0..warps.len()).collect());
        Self { grid, watch, index: 0, steps: 0, named_barriers, order, warps, shared }
    }

    /// Starts block `index`. The one before must have finished.
    pub fn start(&mut self, index: u32) {
        (self.index, self.steps) = (index, 0);
        self.shared.fill_with(|| SharedChunk([POISON; 16].into()));
        self.warps.iter_mut().for_each(Warp::restart);
        self.named_barriers = NamedBarriers::default();
        if let Some(watch) = self.watch {
            watch.begin_block(index);
        }
    }

    /// Gives every warp a turn, and opens the barrier if all have reached it.
    pub fn take_turn(&mut self, dice: &mut Dice) -> Result<Turn> {
        self.advance(dice).map_err(|misstep| self.error(*misstep))
    }

    /// An error that blames a spinning thread.
    #[cold]
    pub fn endless_spin(&self) -> Error {
        self.error(*self.blame("deadlock: it spins, and no running thread can end its wait"))
    }

    fn advance(&mut self, dice: &mut Dice) -> Result<Turn, Box<Misstep>> {
        let Grid { entry, blocks, run, step_budget } = *self.grid;
        let memory = NonNull::from(&self.shared[..]).cast::<u8>();
        let start = Start {
            place: Place {
                thread: 0,
                block: self.index,
                block_size: entry.threads,
                block_count: blocks,
            },
            shared: NonNull::slice_from_raw_parts(memory, entry.shared_bytes as usize),
            kernel: run,
            watch: self.watch,
        };
        dice.shuffle(&mut self.order);
        for &warp in &self.order {
            // SAFETY: the grid and the shared memory outlive the warps.
            self.steps += unsafe { self.warps[warp].take_turn(&start, dice) }?;
            self.named_barriers.admit(warp, &mut self.warps, self.watch)?;
        }

        if self.warps.iter().all(|warp| warp.exited == u32::MAX) {
            return Ok(Turn::Finished);
        }
        if self.steps > step_budget {
            return Err(self
                .blame(&format!("livelock: the block is still going after {step_budget} steps")));
        }
        if !self.warps.iter().any(Warp::can_run) {
            barrier::open_for_block(&mut self.warps, self.watch)?;
        }
        Ok(if self.warps.iter().any(Warp::has_work) { Turn::Working } else { Turn::Spinning })
    }

    #[cold]
    fn blame(&self, what: &str) -> Box<Misstep> {
        let spinning = self.warps.iter().find(|warp| warp.spinning != 0);
        let going = self.warps.iter().find(|warp| warp.exited != u32::MAX);
        spinning.or(going).expect("the block has not finished").blame(what)
    }

    #[cold]
    fn error(&self, Misstep { thread, what, site }: Misstep) -> Error {
        let (warp, lane) = (thread / WARP_SIZE, thread % WARP_SIZE);
        Error::Kernel(Box::new(KernelFault {
            kernel: self.grid.entry.name,
            block: self.index,
            warp,
            lane,
            what,
            site,
        }))
    }
}
