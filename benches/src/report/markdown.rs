//! A comparison for a pull request or a job's summary.

use lanepipe_console::printable;

use super::{HEADINGS, SIDES};
use crate::compare::Comparison;

/// Services limit the length of a comment.
const LEADING_CASES: usize = 10;

pub fn page(comparison: &Comparison) -> String {
    let mut lines = vec![format!("## {}", comparison.title()), String::new()];
    for row in comparison.ranked().into_iter().take(LEADING_CASES) {
        lines.push(format!(
            "- {} {}",
            literal(row.name),
            if row.fails { "**fails**" } else { "passes" }
        ));
        lines.extend(row.summary().iter().map(|finding| format!("  - {}", literal(finding))));
    }
    lines.extend([String::new(), comparison.scope().join(" "), String::new()]);
    let runs = SIDES.iter().zip(comparison.runs);
    lines.extend(runs.map(|(side, run)| format!("- {side}: {}", literal(&run.describe()))));

    let table_row = |cells: [String; 7]| format!("| {} |", cells.join(" | "));
    lines.extend(["", "<details><summary>All cases</summary>", ""].map(String::from));
    lines.extend([HEADINGS, ["---"; 7]].map(|cells| table_row(cells.map(String::from))));
    for row in &comparison.rows {
        let mut cells = row.cells();
        cells[0] = literal(row.name);
        lines.push(table_row(cells));
    }
    lines.join("\n") + "\n\n</details>\n"
}

/// Text from a run, as code, in which a service also makes no links and no mentions.
fn literal(text: &str) -> String {
    let escape = |c: char| {
        let is_plain = !c.is_ascii_punctuation() || ",()%+-=;?/'".contains(c);
        if is_plain { c.to_string() } else { format!("&#{};", u32::from(c)) }
    };
    format!("<code>{}</code>", String::from_iter(printable(text).chars().map(escape)))
}
