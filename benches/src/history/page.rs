//! A history as one HTML file that needs no other.

use lanepipe_console::printable;
use maud::{Markup, html};

use super::plot::{Point, plot};
use super::{History, Series};
use crate::compare::{PTX_INSTRUCTIONS, REGISTERS, totals};
use crate::report::glossary::meaning;
use crate::report::html::document;
use crate::run::Case;
use crate::timing::Timing;

/// The most counters of a case that get a plot for having led a step.
const MOST_COUNTERS: usize = 4;

pub fn page(histories: &[History]) -> String {
    let runs: usize = histories.iter().map(|history| history.records.len()).sum();
    let body = html! {
        p .aside { "Runs go from left to right. A red line marks a run in which the case changed. Point at a dot for its run." }
        @for history in histories {
            @let (changed, steady): (Vec<_>, Vec<_>) = history.series.iter().partition(|it| !it.steps.is_empty());
            h2 { (printable(&history.device)) ": " (changed.len()) " of " (history.series.len()) " cases changed" }
            details {
                summary { (history.records.len()) " runs" }
                ol { @for record in &history.records { li { (printable(&record.file)) ": " (printable(&record.run.describe())) } } }
            }
            @for series in changed.into_iter().chain(steady) { (section(history, series)) }
        }
    };
    document(&format!("A history of {runs} runs"), body)
}

fn section(history: &History, series: &Series) -> Markup {
    let titles = Vec::from_iter(history.records.iter().map(|record| record.title()));
    let steps = Vec::from_iter(series.steps.iter().map(|step| step.to));
    let figure = |caption: &str, hint: &str, value: &dyn Fn(&Case) -> Option<Point>| {
        let points = Vec::from_iter(series.cases.iter().map(|case| case.and_then(value)));
        html! {
            @if points.iter().any(Option::is_some) {
                figure { figcaption title=(hint) { (printable(caption)) } (plot(&points, &titles, &steps)) }
            }
        }
    };
    let timed = |time: Option<Timing>| {
        let time = time.filter(|_| history.device != "emu")?;
        Some(Point { value: time.median_ms, spread: time.spread_ms })
    };
    let exact = |count: u64| Point { value: count as f64, spread: 0.0 };
    let total = |case: &Case, name: &str| {
        totals(case).into_iter().find(|it| it.0 == name).map(|it| exact(it.1))
    };
    html! {
        h3 { (printable(series.name)) }
        (figure("time, ms", "The median, and the spread.", &|case| timed(case.time)))
        (figure("tree building, ms", "The median, and the spread.", &|case| timed(case.build_time)))
        @for name in ["sectors of global memory", "PTX instructions"] {
            (figure(name, "In total.", &|case| total(case, name)))
        }
        @for (stage, counter) in leading_counters(series) {
            (figure(&format!("{stage}, {counter}"), &meaning(counter), &|case| count(case, stage, counter).map(exact)))
        }
        @if !series.steps.is_empty() {
            table {
                @for step in &series.steps {
                    tr {
                        td { (history.place_of(step)) }
                        td { @for finding in &step.findings { div { (printable(finding)) } } }
                    }
                }
            }
        }
    }
}

/// Those of the latest steps.
fn leading_counters<'a>(series: &'a Series) -> Vec<&'a (String, String)> {
    let mut counters = Vec::new();
    for counter in series.steps.iter().rev().filter_map(|step| step.counter.as_ref()) {
        if counters.len() < MOST_COUNTERS && !counters.contains(&counter) {
            counters.push(counter);
        }
    }
    counters
}

fn count(case: &Case, stage: &str, counter: &str) -> Option<u64> {
    match counter {
        PTX_INSTRUCTIONS => Some(case.kernels.get(stage)?.ptx_instructions.into()),
        REGISTERS => case.kernels.get(stage)?.registers.map(Into::into),
        _ => Some(
            *case.stages.iter().find(|it| it.name == stage)?.counters.get(counter).unwrap_or(&0),
        ),
    }
}
