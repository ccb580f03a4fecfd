//! The exact counts of a case that changed, the weightiest first.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::policy::Policy;
use crate::run::{Case, Stage};

/// A kernel's size counts as two counters, whose stage is the kernel's name.
pub const PTX_INSTRUCTIONS: &str = "ptx:instructions";
pub const REGISTERS: &str = "ptx:registers";

/// Both runs' counts, by stage and counter.
pub(super) type Counts<'a> = BTreeMap<(&'a str, &'a str), [u64; 2]>;

#[derive(Serialize)]
pub struct CounterChange<'a> {
    pub stage: &'a str,
    pub counter: &'a str,
    pub counts: [u64; 2],
    pub fails: bool,
    /// The change as a share of all that the case counts in the same unit. So one more load in a
    /// stage that had one weighs little, though it is 100%.
    pub weight: f64,
}

pub(super) fn of_stages<'a>(
    cases: [&'a Case; 2],
    is_wanted: impl Fn(&Stage) -> bool,
) -> Counts<'a> {
    let mut all = Counts::new();
    for (side, case) in cases.into_iter().enumerate() {
        for stage in case.stages.iter().filter(|stage| is_wanted(stage)) {
            for (counter, &count) in &stage.counters {
                all.entry((&stage.name, counter)).or_default()[side] = count;
            }
        }
    }
    all
}

/// Of the kernels that both runs launched.
pub(super) fn of_kernels<'a>([before, after]: [&'a Case; 2], has_registers: bool) -> Counts<'a> {
    let mut all = Counts::new();
    for (name, old) in &before.kernels {
        let Some(new) = after.kernels.get(name) else { continue };
        all.insert((name, PTX_INSTRUCTIONS), [old, new].map(|code| code.ptx_instructions.into()));
        if let (Some(old), Some(new), true) = (old.registers, new.registers, has_registers) {
            all.insert((name, REGISTERS), [old.into(), new.into()]);
        }
    }
    all
}

pub(super) fn changes<'a>(all: &Counts<'a>, policy: &Policy) -> Vec<CounterChange<'a>> {
    let mut by_unit = BTreeMap::<_, f64>::new();
    for (&(_, counter), &[before, after]) in all {
        *by_unit.entry(unit(counter)).or_default() += before.max(after) as f64;
    }
    let change = |(&(stage, counter), &counts): (&(&'a str, &'a str), &[u64; 2])| CounterChange {
        stage,
        counter,
        counts,
        fails: !policy.allows(counter, counts),
        weight: importance(counter) * counts[0].abs_diff(counts[1]) as f64 / by_unit[unit(counter)],
    };
    let mut changes: Vec<_> =
        all.iter().filter(|(_, [before, after])| before != after).map(change).collect();
    changes.sort_by(|a, b| b.fails.cmp(&a.fails).then(b.weight.total_cmp(&a.weight)));
    changes
}

/// A launch's size says less than what its threads do.
fn importance(counter: &str) -> f64 {
    if matches!(counter, "launch:blocks" | "launch:threads") { 0.1 } else { 1.0 }
}

fn unit(counter: &str) -> &str {
    counter.rsplit(':').next().unwrap_or(counter)
}

/// A case's work in a few figures: sums over its stages, without those that build a tree.
pub fn totals(case: &Case) -> Vec<(&'static str, u64)> {
    let stages = case.stages.iter().filter(|stage| !stage.is_of_build());
    let sum = |fits: fn(&str) -> bool| {
        let counters = stages.clone().flat_map(|stage| &stage.counters);
        counters
            .filter(|(name, _)| fits(name))
            .fold(0, |sum: u64, (_, &count)| sum.saturating_add(count))
    };
    let totals = [
        ("sectors of global memory", sum(|name| unit(name) == "sectors")),
        ("passes of shared memory", sum(|name| unit(name) == "passes")),
        ("atomics", sum(|name| name.starts_with("atom.") && unit(name) == "lanes")),
        ("collectives", sum(|name| name == "collective:warps")),
        ("launches", sum(|name| name == "launch:kernels")),
        (
            "PTX instructions",
            case.kernels.values().map(|code| u64::from(code.ptx_instructions)).sum(),
        ),
    ];
    totals.into_iter().filter(|&(_, total)| total != 0).collect()
}
