//! What changed from one run to another.

use std::collections::BTreeMap;

use crate::run::{Case, Run};
use crate::timing::{Timing, Tolerance, Verdict};

/// A card's timer is steady. A processor shares its time with other programs.
const ON_A_CARD: Tolerance = Tolerance { share: 0.05, milliseconds: 0.005 };
const ON_THE_HOST: Tolerance = Tolerance { share: 0.25, milliseconds: 1.0 };

#[derive(Clone, Copy, Debug, Default)]
pub struct Rules {
    pub ignore_times: bool,
    /// The share by which a time may change, in place of the device's usual one.
    pub tolerance: Option<f64>,
}

pub struct Comparison<'a> {
    pub runs: [&'a Run; 2],
    /// There is none where times are not compared.
    pub tolerance: Option<Tolerance>,
    /// What was left out, and why.
    pub remarks: Vec<&'static str>,
    pub rows: Vec<Row<'a>>,
}

pub struct Row<'a> {
    pub name: &'a str,
    pub cases: [Option<&'a Case>; 2],
    pub output: Output,
    /// There is no list unless both runs counted.
    pub counters: Option<Vec<CounterChange<'a>>>,
    pub verdict: Option<Verdict>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    Same,
    Changed,
    /// The case has another scene or other options.
    Redefined,
    Missing,
    New,
}

pub struct CounterChange<'a> {
    pub stage: &'a str,
    pub counter: &'a str,
    pub counts: [u64; 2],
}

impl<'a> Comparison<'a> {
    pub fn new(before: &'a Run, after: &'a Run, rules: Rules) -> Self {
        let mut remarks = Vec::new();
        let is_timed = |run: &Run| run.cases.iter().any(|case| case.time.is_some());
        if rules.ignore_times {
            remarks.push("Times are not compared, as asked.");
        } else if !is_timed(before) || !is_timed(after) {
            remarks.push("Times are not compared: a run has none.");
        } else if (&before.device.kind, &before.device.name)
            != (&after.device.kind, &after.device.name)
        {
            remarks.push("Times are not compared: the runs are from different devices.");
        }
        let usual = if after.device.kind == "cuda" { ON_A_CARD } else { ON_THE_HOST };
        let share = rules.tolerance.unwrap_or(usual.share);
        let tolerance = remarks.is_empty().then_some(Tolerance { share, ..usual });
        let counted = before.device.kind == "emu" && after.device.kind == "emu";
        if !counted {
            remarks.push("Counters are not compared: only runs on emu have them.");
        }

        let find = |run: &'a Run, name: &str| run.cases.iter().find(|case| case.name == name);
        let added = after.cases.iter().filter(|case| find(before, &case.name).is_none());
        let row = |case: &'a Case| {
            Row::new(
                &case.name,
                [before, after].map(|run| find(run, &case.name)),
                tolerance,
                counted,
            )
        };
        let rows = before.cases.iter().chain(added).map(row).collect();
        Self { runs: [before, after], tolerance, remarks, rows }
    }

    pub fn failures(&self) -> usize {
        self.rows.iter().filter(|row| row.fails()).count()
    }
}

impl<'a> Row<'a> {
    fn new(
        name: &'a str,
        cases: [Option<&'a Case>; 2],
        tolerance: Option<Tolerance>,
        counted: bool,
    ) -> Self {
        let apart = |output| Self { name, cases, output, counters: None, verdict: None };
        let (before, after) = match cases {
            [None, _] => return apart(Output::New),
            [_, None] => return apart(Output::Missing),
            [Some(a), Some(b)] if a.definition != b.definition => return apart(Output::Redefined),
            [Some(before), Some(after)] => (before, after),
        };
        let is_same = before.outcome.hash == after.outcome.hash;
        Self {
            counters: counted.then(|| changed_counters([before, after])),
            verdict: verdict([before.time, after.time], tolerance),
            ..apart(if is_same { Output::Same } else { Output::Changed })
        }
    }

    pub fn fails(&self) -> bool {
        !matches!(self.output, Output::Same | Output::New)
            || self.counters.as_ref().is_some_and(|changes| !changes.is_empty())
            || self.verdict == Some(Verdict::Slower)
    }

    /// The name, the output, the counters, both times and the verdict, as a table shows them.
    pub fn cells(&self) -> [String; 6] {
        let output = match self.output {
            Output::Same => "same",
            Output::Changed => "CHANGED",
            Output::Redefined => "REDEFINED",
            Output::Missing => "MISSING",
            Output::New => "new",
        };
        let counters = match self.counters.as_deref() {
            None => "-".into(),
            Some([]) => "same".into(),
            Some(changes) => format!("{} CHANGED", changes.len()),
        };
        let [before, after] = self.cases.map(|case| or_dash(case.and_then(|case| case.time)));
        [self.name.to_owned(), output.into(), counters, before, after, or_dash(self.verdict)]
    }

    /// Each stage's name and its time in both runs.
    pub fn stage_times(&self) -> Vec<(&'a str, [Option<Timing>; 2])> {
        let mut times: Vec<(&str, [Option<Timing>; 2])> = Vec::new();
        for (side, case) in self.cases.into_iter().enumerate() {
            for stage in case.into_iter().flat_map(|case| &case.stages) {
                let index =
                    times.iter().position(|(name, _)| *name == stage.name).unwrap_or_else(|| {
                        times.push((&stage.name, [None; 2]));
                        times.len() - 1
                    });
                times[index].1[side] = stage.time;
            }
        }
        times
    }
}

pub const HEADINGS: [&str; 6] = ["case", "output", "counters", "before", "after", "time"];

pub fn verdict(
    [before, after]: [Option<Timing>; 2],
    tolerance: Option<Tolerance>,
) -> Option<Verdict> {
    Some(before?.verdict(after?, tolerance?))
}

pub fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}

fn changed_counters<'a>(cases: [&'a Case; 2]) -> Vec<CounterChange<'a>> {
    let mut all = BTreeMap::<_, [u64; 2]>::new();
    for (side, case) in cases.into_iter().enumerate() {
        for stage in &case.stages {
            for (counter, &count) in &stage.counters {
                all.entry((stage.name.as_str(), counter.as_str())).or_default()[side] = count;
            }
        }
    }
    let changed = all.into_iter().filter(|(_, [before, after])| before != after);
    changed.map(|((stage, counter), counts)| CounterChange { stage, counter, counts }).collect()
}

impl CounterChange<'_> {
    /// Such as `+12.5%`.
    pub fn share(&self) -> String {
        match self.counts {
            [0, _] => "new".into(),
            [before, after] => format!("{:+.1}%", (after as f64 / before as f64 - 1.0) * 100.0),
        }
    }
}
