//! What changed from one run to another, and whether that fails.

mod counters;
mod row;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use serde::Serialize;

pub use self::counters::{CounterChange, PTX_INSTRUCTIONS, REGISTERS, totals};
pub use self::row::{Output, Row, TimeChange};
use crate::policy::{self, Policy, Rule};
use crate::run::{Case, Run};
use crate::timing::Tolerance;

/// A card's timer is steady. A processor shares its time with other programs.
const ON_A_CARD: Tolerance = Tolerance { share: 0.05, milliseconds: 0.005 };
const ON_THE_HOST: Tolerance = Tolerance { share: 0.25, milliseconds: 1.0 };

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Evidence {
    Times,
    Counters,
}

#[derive(Clone, Debug, Default)]
pub struct Rules {
    pub policy: Vec<Rule>,
    /// Only the cases whose names contain this are compared.
    pub only: String,
    pub ignore_times: bool,
    /// Whether the emulator's wall time counts. It says little of a kernel, and is noisy.
    pub judges_emulator: bool,
    /// What must be compared in every case that both runs have.
    pub required: Vec<Evidence>,
}

pub struct Comparison<'a> {
    pub runs: [&'a Run; 2],
    /// What was left out, and why.
    pub remarks: Vec<&'static str>,
    pub rows: Vec<Row<'a>>,
    pub compared: Compared,
    /// What was required, and could not be compared.
    pub lacking: Vec<String>,
    pub warnings: Vec<String>,
}

/// In how many cases each thing was compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Compared {
    pub outputs: usize,
    pub counters: usize,
    pub ptx_sizes: usize,
    pub registers: usize,
    pub times: usize,
}

/// What two runs allow to be compared.
#[derive(Clone, Copy)]
struct Scope {
    /// The device's usual tolerance, if times are compared.
    times: Option<Tolerance>,
    counters: bool,
    registers: bool,
}

impl<'a> Comparison<'a> {
    pub fn new(before: &'a Run, after: &'a Run, rules: &Rules) -> Result<Self> {
        let (runs, mut remarks) = ([before, after], Vec::new());
        Scope::of(runs, rules, &mut remarks);
        let added = after.cases.iter().filter(|case| before.case(&case.name).is_none());
        let row = |case: &'a Case| Self::of_case(before, after, &case.name, rules);
        let chosen =
            before.cases.iter().chain(added).filter(|case| case.name.contains(&rules.only));
        let rows: Vec<_> = chosen.map(row).collect();
        ensure!(
            !rows.is_empty() || rules.only.is_empty(),
            "--only: no case's name contains {:?}",
            rules.only
        );

        let sum = |field: fn(&Compared) -> usize| rows.iter().map(|row| field(&row.compared)).sum();
        let compared = Compared {
            outputs: sum(|it| it.outputs),
            counters: sum(|it| it.counters),
            ptx_sizes: sum(|it| it.ptx_sizes),
            registers: sum(|it| it.registers),
            times: sum(|it| it.times),
        };
        if rows.iter().any(|row| row.is_build_left_out) {
            remarks.push("Tree building is not compared: a run does not record it.");
        }
        let lacking =
            rules.required.iter().filter_map(|&evidence| compared.lack_of(evidence)).collect();
        let warnings = policy_warnings(runs, &rules.policy);
        Ok(Self { runs, remarks, rows, compared, lacking, warnings })
    }

    /// One row of a comparison.
    pub(crate) fn of_case(
        before: &'a Run,
        after: &'a Run,
        name: &'a str,
        rules: &Rules,
    ) -> Row<'a> {
        let scope = Scope::of([before, after], rules, &mut Vec::new());
        Row::new(
            name,
            [before.case(name), after.case(name)],
            scope,
            &Policy::of(&rules.policy, name),
        )
    }

    pub fn failures(&self) -> usize {
        self.rows.iter().filter(|row| row.fails).count()
    }

    pub fn passes(&self) -> bool {
        self.failures() == 0 && self.lacking.is_empty()
    }

    /// The rows in which anything changed: those that fail first, and then by how much.
    pub fn ranked(&self) -> Vec<&Row<'a>> {
        let mut rows: Vec<_> = self.rows.iter().filter(|row| row.has_changes()).collect();
        // Floats that are not negative order as their bits do.
        rows.sort_by_key(|row| {
            Reverse((row.fails, row.output != Output::Same, row.weight().to_bits()))
        });
        rows
    }
}

impl Scope {
    fn of([before, after]: [&Run; 2], rules: &Rules, remarks: &mut Vec<&'static str>) -> Self {
        let is_timed = |run: &Run| run.cases.iter().any(|case| case.time.is_some());
        let (old, new) = (&before.device, &after.device);
        if rules.ignore_times {
            remarks.push("Times are not compared, as asked.");
        } else if !is_timed(before) || !is_timed(after) {
            remarks.push("Times are not compared: a run has none.");
        } else if (&old.kind, &old.name) != (&new.kind, &new.name) {
            remarks.push("Times are not compared: the runs are from different devices.");
        } else if new.kind == "emu" && !rules.judges_emulator {
            remarks
                .push("Times are not compared: they are the emulator's, and say little of a card.");
        }
        let usual = if new.kind == "cuda" { ON_A_CARD } else { ON_THE_HOST };
        let times = remarks.is_empty().then_some(usual);

        let counters = old.kind == "emu" && new.kind == "emu";
        if !counters {
            remarks.push("Counters are not compared: only runs on emu have them.");
        }
        let registers = before.compiler == after.compiler;
        if !registers {
            remarks
                .push("Registers are not compared: the runs do not have them from one compiler.");
        }
        Self { times, counters, registers }
    }
}

impl Compared {
    fn lack_of(self, evidence: Evidence) -> Option<String> {
        let (name, count) = match evidence {
            Evidence::Times => ("times", self.times),
            Evidence::Counters => ("counters", self.counters),
        };
        (count == 0 || count < self.outputs).then(|| {
            format!("--require {name}: they were compared in {count} of {} cases", self.outputs)
        })
    }
}

fn policy_warnings(runs: [&Run; 2], rules: &[Rule]) -> Vec<String> {
    let cases = || runs.iter().flat_map(|run| &run.cases);
    let stages = cases().flat_map(|case| &case.stages);
    let mut counters: BTreeSet<_> =
        stages.flat_map(|stage| stage.counters.keys()).map(String::as_str).collect();
    // Runs with no counters cannot show which patterns are misspelt.
    if !counters.is_empty() {
        counters.extend([PTX_INSTRUCTIONS, REGISTERS]);
    }
    let names = Vec::from_iter(cases().map(|case| case.name.as_str()));
    policy::warnings(rules, &names, &Vec::from_iter(counters))
}
