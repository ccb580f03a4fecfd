//! A block: its warps, its shared memory and its barrier.

use std::cell::UnsafeCell;
use std::ptr::NonNull;

use lanepipe_intrinsics::WARP_SIZE;
use lanepipe_intrinsics::host::{POISON, Place};

use super::grid::Grid;
use super::lane::{Misstep, Start};
use super::warp::{Warp, same_site};
use crate::{Error, KernelFault, Result};

/// Long enough to keep a warp's stacks in the cache; finite, so that no warp starves another.
const STEPS_PER_TURN: u64 = 1 << 16;

#[repr(align(16))]
struct SharedChunk(
    #[expect(dead_code, reason = "kernels reach it by pointer")] UnsafeCell<[u8; 16]>,
);

/// How a block stands after a turn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Turn {
    Working,
    /// Some thread waits for memory to change.
    Spinning,
    Finished,
}

/// A place for one block at a time, like a slot on an SM.
pub struct Block<'a> {
    grid: &'a Grid<'a>,
    index: u32,
    steps: u64,
    // Declared first so that unfinished threads unwind before their shared memory goes.
    warps: Vec<Warp>,
    shared: Vec<SharedChunk>,
}

impl<'a> Block<'a> {
    pub fn new(grid: &'a Grid<'a>) -> Self {
        let warps = (0..grid.entry.threads / WARP_SIZE).map(Warp::new).collect();
        let chunks = 0..grid.entry.shared_bytes.div_ceil(16);
        let shared = chunks.map(|_| SharedChunk([0; 16].into())).collect();
        Self { grid, index: 0, steps: 0, warps, shared }
    }

    /// Starts block `index`. The one before must have finished.
    pub fn start(&mut self, index: u32) {
        (self.index, self.steps) = (index, 0);
        self.shared.fill_with(|| SharedChunk([POISON; 16].into()));
        self.warps.iter_mut().for_each(Warp::restart);
    }

    /// Gives every warp a turn, and opens the barrier if all have reached it.
    pub fn take_turn(&mut self) -> Result<Turn> {
        self.advance().map_err(|misstep| self.error(*misstep))
    }

    /// An error that blames a thread which is still going.
    #[cold]
    pub fn livelock(&self, what: &str) -> Error {
        self.error(*self.blame(what))
    }

    fn advance(&mut self) -> Result<Turn, Box<Misstep>> {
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
        };
        for warp in &mut self.warps {
            // SAFETY: the grid and the shared memory outlive the warps.
            self.steps += unsafe { warp.take_turn(&start, STEPS_PER_TURN) }?;
        }

        if self.warps.iter().all(|warp| warp.exited == u32::MAX) {
            return Ok(Turn::Finished);
        }
        if self.steps > step_budget {
            return Err(self
                .blame(&format!("livelock: the block is still going after {step_budget} steps")));
        }
        if self.warps.iter().any(|warp| warp.spinning != 0) {
            return Ok(Turn::Spinning);
        }
        if !self.warps.iter().any(Warp::can_run) {
            self.open_barrier()?;
        }
        Ok(Turn::Working)
    }

    /// Nothing can run, so every thread must be at the same barrier.
    fn open_barrier(&mut self) -> Result<(), Box<Misstep>> {
        self.warps.iter().find_map(Warp::stuck_collective).map_or(Ok(()), Err)?;
        let arrivals = || self.warps.iter().flat_map(Warp::arrivals);
        let (thread, _, site) =
            arrivals().next().expect("a waiting thread is in a collective or at a barrier");
        let divergent = |what| Box::new(Misstep { thread, what, site: Some(site) });
        if let Some(index) = self.warps.iter().position(|warp| warp.exited != 0) {
            let gone = index as u32 * WARP_SIZE + self.warps[index].exited.trailing_zeros();
            return Err(divergent(format!(
                "deadlock: its barrier waits for thread {gone}, which has exited"
            )));
        }
        let mut votes = 0;
        for (other, vote, other_site) in arrivals() {
            if !same_site(site, other_site) {
                return Err(divergent(format!(
                    "divergent barrier: thread {other} waits at {other_site} instead"
                )));
            }
            votes += u64::from(vote);
        }
        self.warps.iter_mut().for_each(|warp| warp.leave_barrier(votes));
        Ok(())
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
