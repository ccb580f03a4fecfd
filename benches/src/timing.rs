//! Sums up repeated times, and judges the difference between two such sums.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// A difference counts only if it is this many times the two spreads together.
const SPREADS: f64 = 2.0;
/// With fewer runs, a spread says too little.
const FEWEST_RUNS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    pub median_ms: f64,
    /// From the first quartile to the third.
    pub spread_ms: f64,
    pub runs: usize,
}

/// What a difference in time must exceed to matter.
#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    /// Of the shorter time.
    pub share: f64,
    pub milliseconds: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Slower,
    Faster,
    Same,
    Inconclusive,
}

impl Timing {
    /// There is none without times.
    pub fn of(times: &[Duration]) -> Option<Self> {
        let mut sorted: Vec<_> = times.iter().map(|time| time.as_nanos() as f64 / 1e6).collect();
        sorted.sort_by(f64::total_cmp);
        let last = sorted.len().checked_sub(1)?;
        let quantile = |share: f64| {
            let place = share * last as f64;
            let (low, high) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
            low + (high - low) * place.fract()
        };
        let (median_ms, spread_ms) = (quantile(0.5), quantile(0.75) - quantile(0.25));
        Some(Self { median_ms, spread_ms, runs: times.len() })
    }

    /// How `later` compares with this.
    pub fn verdict(self, later: Self, tolerance: Tolerance) -> Verdict {
        let change = later.median_ms - self.median_ms;
        let share = tolerance.share * self.median_ms.min(later.median_ms);
        let (matters, noise) =
            (tolerance.milliseconds.max(share), self.spread_ms + later.spread_ms);
        if !self.has_enough_runs() || !later.has_enough_runs() {
            Verdict::Inconclusive
        } else if change.abs() > matters.max(SPREADS * noise) {
            if change > 0.0 { Verdict::Slower } else { Verdict::Faster }
        } else if change.abs().max(noise) <= matters && change.abs() <= share.max(SPREADS * noise) {
            Verdict::Same
        } else {
            Verdict::Inconclusive
        }
    }

    pub fn has_enough_runs(self) -> bool {
        self.runs >= FEWEST_RUNS
    }
}

impl fmt::Display for Timing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{:.3} ms", self.median_ms))
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["slower", "faster", "same", "inconclusive"][*self as usize])
    }
}
