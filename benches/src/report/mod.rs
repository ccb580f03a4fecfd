//! A comparison for people and for CI. This file has the words that all formats share.

pub(crate) mod glossary;
pub mod html;
pub mod junit;
pub mod markdown;
pub mod text;

use serde_json::{Value, json};

use crate::compare::{Compared, Comparison, CounterChange, Output, Row, TimeChange, totals};
use crate::timing::Timing;

const HEADINGS: [&str; 7] = ["case", "output", "counters", "before", "after", "time", "change"];
const SIDES: [&str; 2] = ["before", "after"];
/// The counters that are named for a case, where there is no room for all.
const LEADING_COUNTERS: usize = 3;

pub fn json(comparison: &Comparison) -> Value {
    let Comparison { runs, remarks, rows, compared, lacking, .. } = comparison;
    let [before, after] = runs.map(|run| {
        json!({ "lanepipe": run.lanepipe, "device": run.device, "label": run.label, "commit": run.commit, "date": run.date })
    });
    json!({
        "passes": comparison.passes(), "failures": comparison.failures(), "compared": compared,
        "lacking": lacking, "remarks": remarks, "before": before, "after": after, "cases": rows,
    })
}

pub fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}

/// Such as `+12.5%`. A change is never rounded to nothing.
pub(crate) fn percent(before: f64, after: f64) -> String {
    match (after / before - 1.0) * 100.0 {
        _ if before == after => "0%".into(),
        _ if before == 0.0 => "new".into(),
        change if change.abs() < 0.05 => {
            format!("{} under 0.1%", if change < 0.0 { "down" } else { "up" })
        }
        change => format!("{change:+.1}%"),
    }
}

fn with_spread(timing: Option<Timing>) -> String {
    or_dash(timing.map(|it| format!("{it} (spread {:.3})", it.spread_ms)))
}

impl Comparison<'_> {
    fn title(&self) -> String {
        match (self.failures(), self.rows.len()) {
            (0, _) if !self.passes() => "What was required could not be compared".into(),
            (0, _) if self.compared.outputs == 0 => "The runs have no case in common".into(),
            (failures, cases) => format!("{failures} of {cases} cases fail"),
        }
    }

    /// What was compared, and what was not.
    fn scope(&self) -> Vec<String> {
        let Compared { outputs, counters, ptx_sizes, registers, times } = self.compared;
        let compared = format!(
            "Compared: outputs in {outputs} of {} cases, counters in {counters}, PTX sizes in {ptx_sizes}, \
             registers in {registers}, times in {times}.",
            self.rows.len()
        );
        let remarks = self.remarks.iter().map(|&remark| remark.to_owned());
        [compared].into_iter().chain(remarks).chain(self.lacking.iter().cloned()).collect()
    }
}

impl Row<'_> {
    /// What stands under [`HEADINGS`].
    fn cells(&self) -> [String; 7] {
        let output = ["same", "CHANGED", "REDEFINED", "MISSING", "new"][self.output as usize];
        let failing = self.counters.iter().filter(|change| change.fails).count();
        let counters = match (failing, self.counters.len()) {
            (0, 0) if self.compared.counters == 0 => "-".into(),
            (0, 0) => "same".into(),
            (0, changed) => format!("{changed} allowed"),
            (failing, _) => format!("{failing} CHANGED"),
        };
        let [before, after] = self.time.times.map(or_dash);
        let change = self.time.verdict.and(self.time.change());
        [
            self.name.into(),
            output.into(),
            counters,
            before,
            after,
            or_dash(self.time.verdict),
            or_dash(change),
        ]
    }

    /// What happened to it, the likely cause first, in a few phrases.
    pub(crate) fn findings(&self) -> Vec<String> {
        let inputs = self.changed_inputs.iter().map(|name| format!("its input changed: {name}"));
        let output = match self.output {
            Output::Same => None,
            Output::Changed => Some("its output changed"),
            Output::Redefined => Some("it has another scene or other options"),
            Output::Missing => Some("it is missing"),
            Output::New => Some("it is new"),
        };
        let times = [("time", self.time), ("tree building", self.build_time)];
        let times = times
            .into_iter()
            .filter(|(_, time)| time.is_notable())
            .map(|(name, time)| time.describe(name));
        let counters = self.counters.iter().take(LEADING_COUNTERS).map(CounterChange::describe);
        let rest = self.counters.len().checked_sub(LEADING_COUNTERS).filter(|&rest| rest > 0);
        let rest = rest.map(|rest| format!("and {rest} more counters"));
        inputs.chain(output.map(Into::into)).chain(times).chain(counters).chain(rest).collect()
    }

    /// The [`totals`] that both runs have.
    fn totals(&self) -> Vec<(&'static str, [u64; 2])> {
        let [before, after] = self.cases.map(|case| case.map(totals).unwrap_or_default());
        let pair = |(name, old)| Some((name, [old, after.iter().find(|it| it.0 == name)?.1]));
        before.into_iter().filter_map(pair).collect()
    }

    /// Such as `atomics +5.0%, launches -12.5%`, for the totals that changed.
    fn changed_totals(&self) -> Option<String> {
        let changed = self.totals().into_iter().filter(|(_, [before, after])| before != after);
        let phrases = changed.map(|(name, [before, after])| {
            format!("{name} {}", percent(before as f64, after as f64))
        });
        let phrases = Vec::from_iter(phrases);
        (!phrases.is_empty() && !self.counters.is_empty())
            .then(|| format!("in total: {}", phrases.join(", ")))
    }

    /// The [`findings`](Self::findings) and the totals.
    fn summary(&self) -> Vec<String> {
        self.findings().into_iter().chain(self.changed_totals()).collect()
    }
}

impl CounterChange<'_> {
    fn change(&self) -> String {
        percent(self.counts[0] as f64, self.counts[1] as f64)
    }

    fn describe(&self) -> String {
        let Self { stage, counter, counts: [before, after], fails, .. } = self;
        format!(
            "{stage}, {counter}: {before} to {after} ({}){}",
            self.change(),
            if *fails { "" } else { ", allowed" }
        )
    }
}

impl TimeChange {
    fn change(&self) -> Option<String> {
        Some(percent(self.times[0]?.median_ms, self.times[1]?.median_ms))
    }

    fn describe(&self, name: &str) -> String {
        let [before, after] = self.times.map(with_spread);
        let floor =
            if self.is_under_floor { ", which passes only because of the floor" } else { "" };
        format!("{name}: {before} to {after}, {}{floor}", or_dash(self.change()))
    }
}
