//! Deals a launch's blocks to the host's cores, in order.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use lanepipe_intrinsics::kernel::Entry;
use rayon::prelude::*;

use super::block::{Block, Turn};
use super::schedule::Dice;
use crate::Result;

/// How many turns in a row a block may spin while no other block works.
pub const LONELY_SPINS: u32 = 1 << 18;

pub struct Grid<'a> {
    pub entry: Entry,
    pub blocks: u32,
    pub run: &'a (dyn Fn() + Sync),
    pub step_budget: u64,
}

#[derive(Default)]
struct Dealer {
    next_block: AtomicU32,
    /// Workers that are not spinning, and so may yet end another's wait.
    working: AtomicU32,
    failed: AtomicBool,
}

pub fn run(grid: &Grid) -> Result<()> {
    let dealer = Dealer::default();
    let workers = rayon::current_num_threads().min(grid.blocks as usize);
    (0..workers).into_par_iter().with_max_len(1).try_for_each(|_| {
        dealer.working.fetch_add(1, Relaxed);
        let outcome = dealer.work(grid).inspect_err(|_| dealer.failed.store(true, Relaxed));
        dealer.working.fetch_sub(1, Relaxed);
        outcome
    })
}

impl Dealer {
    fn work(&self, grid: &Grid) -> Result<()> {
        let mut block = Block::new(grid, None);
        loop {
            let index = self.next_block.fetch_add(1, Relaxed);
            if index >= grid.blocks {
                return Ok(());
            }
            block.start(index);
            while self.run_past_spins(&mut block)? != Turn::Finished {
                if self.failed.load(Relaxed) {
                    return Ok(());
                }
            }
        }
    }

    fn run_past_spins(&self, block: &mut Block) -> Result<Turn> {
        let mut turn = block.take_turn(&mut Dice::new(None));
        if !matches!(turn, Ok(Turn::Spinning)) {
            return turn;
        }
        self.working.fetch_sub(1, Relaxed);
        let mut lonely_spins = 0;
        while matches!(turn, Ok(Turn::Spinning)) && !self.failed.load(Relaxed) {
            lonely_spins = if self.working.load(Relaxed) == 0 { lonely_spins + 1 } else { 0 };
            std::thread::yield_now();
            turn = if lonely_spins < LONELY_SPINS {
                block.take_turn(&mut Dice::new(None))
            } else {
                Err(block.endless_spin())
            };
        }
        self.working.fetch_add(1, Relaxed);
        turn
    }
}
