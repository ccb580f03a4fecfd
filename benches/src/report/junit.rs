//! A comparison as JUnit's XML: a test for each case, and one for each unmet requirement.

use lanepipe_console::printable;
use maud::{PreEscaped, html};

use super::text::details;
use crate::compare::{Comparison, Output};

const SUITE: &str = "lanepipe bench";

pub fn page(comparison: &Comparison) -> String {
    let Comparison { rows, lacking, .. } = comparison;
    let (tests, failures) = (rows.len() + lacking.len(), comparison.failures() + lacking.len());
    let skipped = rows.iter().filter(|row| row.output == Output::New).count();
    let text =
        |lines: Vec<String>| Vec::from_iter(lines.iter().map(|line| printable(line))).join("\n");
    let page = html! {
        (PreEscaped(r#"<?xml version="1.0" encoding="UTF-8"?>"#))
        testsuites tests=(tests) failures=(failures) {
            testsuite name=(SUITE) tests=(tests) failures=(failures) errors="0" skipped=(skipped) {
                @for row in rows {
                    @let seconds = row.time.times[1].map_or(0.0, |time| time.median_ms / 1e3);
                    testcase classname=(SUITE) name=(printable(row.name)) time=(format!("{seconds:.6}")) {
                        @if row.fails {
                            failure message=(printable(&row.findings().join("; "))) { (text(details(row))) }
                        } @else if row.output == Output::New {
                            skipped message="it is new, so there is nothing to compare it with" {}
                        } @else if row.has_changes() {
                            system-out { (text(row.findings())) }
                        }
                    }
                }
                @for lack in lacking {
                    testcase classname=(SUITE) name=(lack.split(':').next().unwrap_or(lack)) { failure message=(lack) {} }
                }
                system-out { (text(comparison.scope())) }
            }
        }
    };
    page.into_string() + "\n"
}
