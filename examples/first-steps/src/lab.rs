//! Runs an answer on the emulator, and keeps what it drew and what it cost.

use std::fmt::Debug;
use std::ops::RangeInclusive;

use anyhow::{Result, bail, ensure};
use lanepipe_device::{Counters, EmuOptions, Gpu, profile};

use crate::Picture;

/// An exercise's name, and its check. That fails if the answer is wrong.
pub type Task = (&'static str, fn(&mut Lab) -> Result<()>);

/// What one of the emulator's counters came to, and what a good answer takes.
pub struct Cost {
    pub counter: &'static str,
    pub meaning: &'static str,
    pub used: u64,
    pub budget: RangeInclusive<u64>,
}

#[derive(Default)]
pub struct Lab {
    pub is_solved: bool,
    /// The answer's, and the goal.
    pub(crate) pictures: Option<(Picture, Picture)>,
    pub(crate) costs: Vec<Cost>,
    counters: Counters,
}

impl Lab {
    /// Runs `work` twice: shuffled as on a card, for the picture; and then checked and counted.
    /// Both runs must give `expected`, whose elements are each a `what`.
    pub fn compare<T: PartialEq + Debug>(
        &mut self,
        what: &str,
        expected: &[T],
        draw: impl Fn(&[T]) -> Option<Picture>,
        work: impl Fn(&Gpu) -> lanepipe_device::Result<Vec<T>>,
    ) -> Result<()> {
        let shuffled = work(&Gpu::emu_with(EmuOptions::default().schedule_seed(1)));
        self.pictures = shuffled.as_deref().ok().and_then(&draw).zip(draw(expected));

        let gpu = Gpu::emu_with(EmuOptions::default().checks(true).counters(true));
        let (counted, profile) = profile::record(&gpu.clone().into(), || work(&gpu))?;
        self.counters = profile.counters;
        for found in [counted?, shuffled?] {
            if let Some(index) =
                found.iter().zip(expected).position(|(found, right)| found != right)
            {
                bail!("{what} {index} should be {:?}, but is {:?}", expected[index], found[index]);
            }
            ensure!(
                found.len() == expected.len(),
                "there should be {} of {what}, not {}",
                expected.len(),
                found.len()
            );
        }
        Ok(())
    }

    /// Scores the last comparison by a counter.
    pub fn budget(
        &mut self,
        meaning: &'static str,
        counter: &'static str,
        budget: RangeInclusive<u64>,
    ) {
        self.costs.push(Cost { counter, meaning, used: self.counters.get(counter), budget });
    }
}
