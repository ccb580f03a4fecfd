//! Runs and comparisons for a terminal.

use lanepipe_console::printable;

use super::{HEADINGS, SIDES, or_dash};
use crate::compare::{Comparison, Row};
use crate::run::{Case, Code, Run, Stage};
use crate::timing::Verdict;

/// The cases that the end of a comparison sums up.
const LEADING_CASES: usize = 5;

pub fn run(run: &Run, shows_counters: bool) -> Vec<String> {
    let mut lines = Vec::new();
    for Case { name, outcome, time, stages, kernels, .. } in &run.cases {
        lines.push(format!("{:<32} {} {:>14}", printable(name), outcome.hash, or_dash(*time)));
        if shows_counters {
            lines.extend(counters(stages, kernels));
        }
    }
    lines
}

/// Each stage's counters, and each kernel's size.
pub fn counters<'a>(
    stages: &[Stage],
    kernels: impl IntoIterator<Item = (&'a String, &'a Code)>,
) -> Vec<String> {
    let mut lines = Vec::new();
    for Stage { name, counters, .. } in stages.iter().filter(|stage| !stage.counters.is_empty()) {
        lines.push(format!("  {name}"));
        lines.extend(counters.iter().map(|(name, count)| format!("{count:>16}  {name}")));
    }
    for (name, Code { ptx_instructions, registers }) in kernels {
        let registers = registers.map(|count| format!(", {count} registers")).unwrap_or_default();
        lines.push(format!("  kernel {name}: {ptx_instructions} PTX instructions{registers}"));
    }
    lines
}

/// The table and every change, and last, where a terminal leaves it in view, the summary.
pub fn comparison(comparison: &Comparison) -> Vec<String> {
    let mut lines = Vec::from_iter(
        SIDES.iter().zip(comparison.runs).map(|(side, run)| format!("{side}: {}", run.describe())),
    );
    let width =
        comparison.rows.iter().map(|row| printable(row.name).chars().count()).max().unwrap_or(0);
    let line = |[name, output, counters, before, after, time, change]: [String; 7]| {
        format!(
            "{:<width$}  {output:<10}{counters:<12}{before:>13}{after:>13}  {time:<13}{change}",
            printable(&name)
        )
    };
    lines.push(line(HEADINGS.map(String::from)));
    for row in &comparison.rows {
        lines.push(line(row.cells()));
        lines.extend(details(row).iter().map(|detail| format!("    {detail}")));
    }
    let ranked = comparison.ranked();
    if !ranked.is_empty() {
        lines.extend([String::new(), "What changed most:".into()]);
    }
    for row in ranked.iter().take(LEADING_CASES) {
        lines.push(format!("  {} ({})", row.name, if row.fails { "fails" } else { "passes" }));
        lines.extend(row.summary().iter().map(|finding| format!("    {finding}")));
    }
    lines.push(String::new());
    lines.extend(comparison.scope());
    lines.iter().map(|line| printable(line)).collect()
}

/// Each counter that changed and, of a case that got slower, each stage that did.
pub(super) fn details(row: &Row) -> Vec<String> {
    let is_slower = |verdict| verdict == Some(Verdict::Slower);
    let has_slowed = is_slower(row.time.verdict) || is_slower(row.build_time.verdict);
    let stages = row.stages.iter().filter(|(_, time)| has_slowed && is_slower(time.verdict));
    let stages = stages.map(|(name, time)| {
        format!("{name}: {} to {}", or_dash(time.times[0]), or_dash(time.times[1]))
    });
    row.counters.iter().map(|change| change.describe()).chain(stages).collect()
}
