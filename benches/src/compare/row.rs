//! One case in two runs.

use serde::Serialize;

use super::counters::{self, CounterChange, PTX_INSTRUCTIONS, REGISTERS};
use super::{Compared, ON_THE_HOST, Scope};
use crate::policy::Policy;
use crate::run::{Case, Stage};
use crate::timing::{Timing, Tolerance, Verdict};

/// The stage of a build that runs on the host, even for a card.
const HOST_BUILD: &str = "build: host tree";

#[derive(Serialize)]
pub struct Row<'a> {
    pub name: &'a str,
    #[serde(skip)]
    pub cases: [Option<&'a Case>; 2],
    pub fails: bool,
    pub output: Output,
    pub changed_inputs: Vec<&'a str>,
    /// Each figure is 0 or 1.
    #[serde(skip)]
    pub compared: Compared,
    /// Those that changed.
    pub counters: Vec<CounterChange<'a>>,
    pub time: TimeChange,
    pub build_time: TimeChange,
    #[serde(skip)]
    pub stages: Vec<(&'a str, TimeChange)>,
    #[serde(skip)]
    pub(super) is_build_left_out: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Output {
    Same,
    Changed,
    /// The case has another scene or other options.
    Redefined,
    Missing,
    New,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct TimeChange {
    pub times: [Option<Timing>; 2],
    /// There is none unless they were compared.
    pub verdict: Option<Verdict>,
    /// Whether it would be slower, but for the tolerance's floor.
    pub is_under_floor: bool,
}

impl<'a> Row<'a> {
    pub(super) fn new(
        name: &'a str,
        cases: [Option<&'a Case>; 2],
        scope: Scope,
        policy: &Policy,
    ) -> Self {
        let output = match cases {
            [None, _] => Output::New,
            [_, None] => Output::Missing,
            [Some(a), Some(b)] if a.definition != b.definition => Output::Redefined,
            [Some(a), Some(b)] if a.outcome.hash != b.outcome.hash => Output::Changed,
            _ => Output::Same,
        };
        let is_comparable = matches!(output, Output::Same | Output::Changed);
        let tolerance = |usual: Option<Tolerance>| {
            let usual = usual.filter(|_| is_comparable)?;
            let share = policy.get(|rule| rule.time_percent).map(|percent| percent / 100.0);
            Some(Tolerance {
                share: share.unwrap_or(usual.share),
                milliseconds: policy.get(|rule| rule.time_floor_ms).unwrap_or(usual.milliseconds),
            })
        };
        let stages = stages_of_either(cases);
        let is_built_on_host = stages.iter().any(|stage| stage.name == HOST_BUILD);
        let of_work = tolerance(scope.times);
        let of_build =
            if is_built_on_host { tolerance(scope.times.and(Some(ON_THE_HOST))) } else { of_work };
        let stage_time = |stage: &'a Stage| {
            let time =
                |case: Option<&Case>| case?.stages.iter().find(|it| it.name == stage.name)?.time;
            let tolerance = if stage.is_of_build() { of_build } else { of_work };
            (stage.name.as_str(), TimeChange::new(cases.map(time), tolerance))
        };
        let mut row = Self {
            name,
            cases,
            fails: false,
            output,
            changed_inputs: Vec::new(),
            compared: Compared::default(),
            counters: Vec::new(),
            time: TimeChange::new(cases.map(|case| case?.time), of_work),
            build_time: TimeChange::new(cases.map(|case| case?.build_time), of_build),
            stages: stages.into_iter().map(stage_time).collect(),
            is_build_left_out: false,
        };
        if let ([Some(before), Some(after)], true) = (cases, is_comparable) {
            row.compare_counts([before, after], scope, policy);
        }
        row.fails = !matches!(output, Output::Same | Output::New)
            || row.counters.iter().any(|change| change.fails)
            || [row.time, row.build_time].iter().any(|it| it.verdict == Some(Verdict::Slower));
        row
    }

    fn compare_counts(
        &mut self,
        cases @ [before, after]: [&'a Case; 2],
        scope: Scope,
        policy: &Policy,
    ) {
        let inputs = before.inputs.0.iter();
        let changed =
            inputs.filter(|&(name, old)| after.inputs.0.get(name).is_some_and(|new| new != old));
        self.changed_inputs = changed.map(|(name, _)| name.as_str()).collect();

        let has_build = cases.map(|case| case.stages.iter().any(Stage::is_of_build));
        self.is_build_left_out = has_build[0] != has_build[1];
        let is_counted = |case: &Case| case.stages.iter().any(|stage| !stage.counters.is_empty());
        let has_counters = scope.counters && cases.into_iter().all(is_counted);
        let mut counts = counters::of_stages(cases, |stage| {
            has_counters && !(self.is_build_left_out && stage.is_of_build())
        });
        counts.extend(counters::of_kernels(cases, scope.registers));
        self.counters = counters::changes(&counts, policy);

        let has = |wanted| usize::from(counts.keys().any(|&(_, counter)| counter == wanted));
        let has_enough_runs =
            self.time.times.iter().all(|it| it.is_some_and(Timing::has_enough_runs));
        self.compared = Compared {
            outputs: 1,
            counters: has_counters.into(),
            ptx_sizes: has(PTX_INSTRUCTIONS),
            registers: has(REGISTERS),
            times: (self.time.verdict.is_some() && has_enough_runs).into(),
        };
    }

    pub fn has_changes(&self) -> bool {
        self.output != Output::Same
            || !self.counters.is_empty()
            || !self.changed_inputs.is_empty()
            || self.time.is_notable()
            || self.build_time.is_notable()
    }

    /// Its largest change, from 0 to 1.
    pub fn weight(&self) -> f64 {
        let of_counters = self.counters.iter().map(|change| change.weight);
        of_counters.chain([self.time.weight(), self.build_time.weight()]).fold(0.0, f64::max)
    }
}

fn stages_of_either(cases: [Option<&Case>; 2]) -> Vec<&Stage> {
    let mut stages = Vec::<&Stage>::new();
    for stage in cases.into_iter().flatten().flat_map(|case| &case.stages) {
        if stages.iter().all(|known| known.name != stage.name) {
            stages.push(stage);
        }
    }
    stages
}

impl TimeChange {
    fn new(times @ [before, after]: [Option<Timing>; 2], tolerance: Option<Tolerance>) -> Self {
        let judge = |tolerance: Option<Tolerance>| Some(before?.verdict(after?, tolerance?));
        let verdict = judge(tolerance);
        let with_no_floor = judge(tolerance.map(|it| Tolerance { milliseconds: 0.0, ..it }));
        Self {
            times,
            verdict,
            is_under_floor: with_no_floor == Some(Verdict::Slower) && verdict != with_no_floor,
        }
    }

    pub fn is_notable(&self) -> bool {
        self.is_under_floor || matches!(self.verdict, Some(Verdict::Slower | Verdict::Faster))
    }

    fn weight(&self) -> f64 {
        match self.times.map(|time| time.map(|time| time.median_ms)) {
            [Some(before), Some(after)] if self.is_notable() => {
                (after - before).abs() / before.max(after)
            }
            _ => 0.0,
        }
    }
}
