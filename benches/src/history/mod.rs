//! Many runs in order, and the steps at which each case changed.

mod page;
mod plot;

use anyhow::Result;
use lanepipe_console::printable;

pub use self::page::page;
use crate::compare::{Comparison, Rules};
use crate::run::{Case, Machine, Run};

/// A run, and the name of its file.
pub struct Record {
    pub file: String,
    pub run: Run,
}

/// The runs of one device, the oldest first. Runs of different devices are never set side by side.
pub struct History<'a> {
    device: String,
    records: Vec<&'a Record>,
    series: Vec<Series<'a>>,
}

/// One case through those runs.
struct Series<'a> {
    name: &'a str,
    cases: Vec<Option<&'a Case>>,
    steps: Vec<Step>,
}

/// How a run differs from the last one before it that has the case, or else from the last step.
struct Step {
    from: usize,
    to: usize,
    findings: Vec<String>,
    /// The stage and the counter that changed most.
    counter: Option<(String, String)>,
}

/// Runs go by their dates if all have one, and else stay in their order.
pub fn histories<'a>(records: &'a [Record], only: &str) -> Result<Vec<History<'a>>> {
    let mut ordered = Vec::from_iter(records);
    if records.iter().all(|record| record.run.date.is_some()) {
        ordered.sort_by_key(|record| &record.run.date);
    }
    let mut histories = Vec::<History>::new();
    for record in ordered {
        let device = device_of(&record.run.device);
        match histories.iter_mut().find(|history| history.device == device) {
            Some(history) => history.records.push(record),
            None => histories.push(History { device, records: vec![record], series: Vec::new() }),
        }
    }
    for History { records, series, .. } in &mut histories {
        for Case { name, .. } in records.iter().flat_map(|record| &record.run.cases) {
            if name.contains(only) && series.iter().all(|known| known.name != name) {
                series.push(Series::new(name, records));
            }
        }
    }
    histories.retain(|history| !history.series.is_empty());
    anyhow::ensure!(!histories.is_empty(), "--only: no case's name contains {only:?}");
    Ok(histories)
}

/// The emulator counts alike on every host, and a new driver is one of the changes to look for.
fn device_of(machine: &Machine) -> String {
    let name = machine.name.clone().filter(|_| machine.kind != "emu");
    Machine { kind: machine.kind.clone(), name, driver: None }.describe()
}

impl<'a> Series<'a> {
    fn new(name: &'a str, records: &[&'a Record]) -> Self {
        let cases = Vec::from_iter(records.iter().map(|record| record.run.case(name)));
        let step = |from: usize, to: usize| {
            let (before, after) = (&records[from].run, &records[to].run);
            let rules = Rules { policy: after.policy.clone(), ..Rules::default() };
            let row = Comparison::of_case(before, after, name, &rules);
            let counter =
                row.counters.first().map(|it| (it.stage.to_owned(), it.counter.to_owned()));
            row.has_changes().then(|| Step { from, to, findings: row.findings(), counter })
        };
        let present = Vec::from_iter((0..cases.len()).filter(|&index| cases[index].is_some()));
        let mut steps = Vec::<Step>::new();
        for pair in present.windows(2) {
            // A time that creeps up shows only against an older run.
            let settled = steps.last().map_or(present[0], |step| step.to);
            steps.extend(step(pair[0], pair[1]).or_else(|| step(settled, pair[1])));
        }
        Self { name, cases, steps }
    }
}

impl Record {
    /// Its label and its commit, or else its file.
    fn title(&self) -> String {
        let parts = Vec::from_iter(
            [&self.run.label, &self.run.commit].into_iter().flatten().map(String::as_str),
        );
        printable(&if parts.is_empty() { self.file.clone() } else { parts.join(" ") })
    }
}

impl History<'_> {
    pub fn lines(&self) -> Vec<String> {
        let mut lines = vec![format!("{} runs on {}", self.records.len(), self.device)];
        for Series { name, steps, .. } in &self.series {
            lines.push(format!("  {name}{}", if steps.is_empty() { ": no change" } else { "" }));
            for step in steps {
                lines.push(format!("    {}", self.place_of(step)));
                lines.extend(step.findings.iter().map(|finding| format!("      {finding}")));
            }
        }
        lines.iter().map(|line| printable(line)).collect()
    }

    fn place_of(&self, step: &Step) -> String {
        format!("at {}, after {}", self.records[step.to].title(), self.records[step.from].title())
    }
}
