//! Runs a launch on one host thread, a few blocks at a time, in an order that repeats.

use super::RESIDENT_BLOCKS;
use super::block::{Block, Turn};
use super::grid::{Grid, LONELY_SPINS};
use super::watch::{BlockWatch, LaunchWatch};
use crate::Result;

/// The source of a schedule's choices. Without a seed it makes none, and all runs in order.
pub struct Dice(Option<u64>);

impl Dice {
    pub fn new(seed: Option<u64>) -> Self {
        Self(seed)
    }

    /// A number below `sides`, by SplitMix64.
    #[inline]
    pub fn roll(&mut self, sides: u32) -> Option<u32> {
        let state = self.0.as_mut()?;
        *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (*state ^ *state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        Some((((mixed >> 32) * u64::from(sides)) >> 32) as u32)
    }

    #[inline]
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            let Some(other) = self.roll(last as u32 + 1) else { return };
            items.swap(last, other as usize);
        }
    }

    /// Every number below `count` once. A stride that is coprime to it needs no table.
    fn permutation(&mut self, count: u32) -> impl Iterator<Item = u32> + use<> {
        let first = self.roll(count).unwrap_or(0);
        let wish = self.roll(count).unwrap_or(1);
        let stride =
            (wish..).find(|&stride| gcd(stride, count) == 1).expect("count + 1 is coprime");
        let nth = move |n| (u64::from(first) + u64::from(n) * u64::from(stride)) % u64::from(count);
        (0..count).map(move |n| nth(n) as u32)
    }
}

fn gcd(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { gcd(b, a % b) }
}

pub fn run(grid: &Grid, watch: &LaunchWatch, seed: Option<u64>) -> Result<()> {
    let mut dice = Dice::new(seed);
    let mut waiting = dice.permutation(grid.blocks);
    let watches: Vec<_> =
        (0..RESIDENT_BLOCKS.min(grid.blocks)).map(|_| BlockWatch::new(watch)).collect();
    let mut resident = Vec::new();
    for (watch, index) in watches.iter().zip(&mut waiting) {
        let mut block = Block::new(grid, Some(watch));
        block.start(index);
        resident.push(block);
    }

    let (mut slot, mut lonely_spins) = (0, 0);
    while !resident.is_empty() {
        slot = dice.roll(resident.len() as u32).map_or(slot % resident.len(), |slot| slot as usize);
        let block = &mut resident[slot];
        let turn = block.take_turn(&mut dice)?;
        lonely_spins = if turn == Turn::Spinning { lonely_spins + 1 } else { 0 };
        if lonely_spins == LONELY_SPINS {
            return Err(block.endless_spin());
        }
        if turn == Turn::Finished {
            let Some(index) = waiting.next() else {
                resident.remove(slot);
                continue;
            };
            block.start(index);
        }
        slot += 1;
    }
    Ok(())
}
