//! A comparison as one HTML file that needs no other. `maud` escapes all text from the runs.

use image::{Rgb, RgbImage};
use lanepipe_console::printable;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::glossary::meaning;
use super::{HEADINGS, SIDES, or_dash, percent, with_spread};
use crate::compare::{Comparison, CounterChange, Row};
use crate::outcome::Thumbnail;

/// The cases that the page opens with, and the counters of a case that are not folded away.
const LEADING: usize = 8;

pub fn page(comparison: &Comparison) -> String {
    let (ranked, rows) = (comparison.ranked(), &comparison.rows);
    let anchor =
        |row: &Row| format!("case{}", rows.iter().position(|it| it.name == row.name).unwrap_or(0));
    let link = |row: &Row| html! { a href={ "#" (anchor(row)) } { (printable(row.name)) } };
    let section = |row: &Row| html! { h3 id=(anchor(row)) .fails[row.fails] { (printable(row.name)) } (case(row)) };
    let body = html! {
        p { (comparison.scope().join(" ")) }
        @for (side, run) in SIDES.iter().zip(comparison.runs) {
            div .aside { b { (side) } ": " (printable(&run.describe())) }
        }
        @if !ranked.is_empty() {
            h2 { "What changed most" }
            table {
                @for row in ranked.iter().take(LEADING) {
                    tr {
                        td { (link(row)) }
                        td .fails[row.fails] { @if row.fails { "fails" } @else { "passes" } }
                        td { @for finding in row.summary() { div { (printable(&finding)) } } }
                    }
                }
            }
        }
        h2 { "All cases" }
        table {
            tr { @for heading in HEADINGS { th { (heading) } } }
            @for row in rows {
                tr .fails[row.fails] { td { (link(row)) } @for cell in &row.cells()[1..] { td { (cell) } } }
            }
        }
        @if !ranked.is_empty() { h2 { "Cases that changed" } }
        @for row in &ranked { (section(row)) }
        @if ranked.len() < rows.len() { h2 { "Cases that did not change" } }
        @for row in rows.iter().filter(|row| !row.has_changes()) { (section(row)) }
    };
    document(&comparison.title(), body)
}

pub(crate) fn document(title: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width";
                title { "lanepipe: " (title) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body { h1 { (title) } (body) }
        }
    };
    page.into_string()
}

fn case(row: &Row) -> Markup {
    let (leading, rest) = row.counters.split_at(row.counters.len().min(LEADING));
    html! {
        @if let Some(case) = row.cases.iter().flatten().last() { p { code { (printable(&case.definition)) } } }
        @for input in &row.changed_inputs { p { b { "Its input changed: " (printable(input)) } } }
        (pictures(row))
        (totals(row))
        @if !leading.is_empty() { (counters(leading)) }
        @if !rest.is_empty() { details { summary { (rest.len()) " smaller changes" } (counters(rest)) } }
        @if row.time.verdict.is_some() {
            (times(row))
        } @else if row.time.times.iter().any(Option::is_some) {
            details { summary { "Times, which were not compared" } (times(row)) }
        }
    }
}

fn pictures(row: &Row) -> Markup {
    let images = row.cases.map(|case| case?.outcome.thumbnail.decode());
    let figure = |image: &RgbImage, caption: &str| {
        html! { figure { img src=(Thumbnail::encode(image).url()) alt=(caption); figcaption { (caption) } } }
    };
    html! {
        @for (side, image) in SIDES.iter().zip(&images) {
            @if let Some(image) = image { (figure(image, side)) }
        }
        @if let [Some(before), Some(after)] = &images {
            @if let Some((map, count)) = difference(before, after) {
                (figure(&map, &format!("{count} of these pixels differ")))
            }
        }
    }
}

/// Red where two pictures of one size differ, over a faint copy, and the number of those pixels.
fn difference(before: &RgbImage, after: &RgbImage) -> Option<(RgbImage, usize)> {
    if before.dimensions() != after.dimensions() {
        return None;
    }
    let map = RgbImage::from_fn(after.width(), after.height(), |x, y| {
        let pixel = after[(x, y)];
        if before[(x, y)] == pixel { Rgb([pixel[1] / 4; 3]) } else { Rgb([255, 40, 40]) }
    });
    Some((map, before.pixels().zip(after.pixels()).filter(|(a, b)| a != b).count()))
}

fn totals(row: &Row) -> Markup {
    let totals = row.totals();
    html! {
        @if !totals.is_empty() {
            table {
                tr { th { "in total" } @for side in SIDES { th .number { (side) } } th .number { "change" } }
                @for (name, counts @ [before, after]) in totals {
                    tr {
                        td { (name) }
                        @for count in counts { td .number { (count) } }
                        td .number { (percent(before as f64, after as f64)) }
                    }
                }
            }
        }
    }
}

fn counters(changes: &[CounterChange]) -> Markup {
    html! {
        table {
            tr {
                th { "stage" } th { "counter" }
                @for side in SIDES { th .number { (side) } }
                th .number { "change" } th { "what it counts" }
            }
            @for change in changes {
                tr {
                    td { (printable(change.stage)) } td { (printable(change.counter)) }
                    @for count in change.counts { td .number { (count) } }
                    td .number .fails[change.fails] { (change.change()) }
                    td .aside { (meaning(change.counter)) }
                }
            }
        }
    }
}

fn times(row: &Row) -> Markup {
    let all = [("in total", row.time), ("tree building", row.build_time)]
        .into_iter()
        .chain(row.stages.iter().copied());
    let all = Vec::from_iter(all.filter(|(_, time)| time.times.iter().any(Option::is_some)));
    let longest = all
        .iter()
        .flat_map(|(_, time)| time.times)
        .flatten()
        .map(|time| time.median_ms)
        .fold(f64::MIN_POSITIVE, f64::max);
    html! {
        table {
            tr { th { "time" } th {} @for side in SIDES { th .number { (side) } } th .number { "change" } th {} }
            @for (name, change) in all {
                tr {
                    td { (printable(name)) }
                    td .bars {
                        @for (side, time) in SIDES.iter().zip(change.times) {
                            @let share = time.map_or(0.0, |time| time.median_ms / longest);
                            div class=(side) style=(format!("width: {:.1}%", 100.0 * share)) {}
                        }
                    }
                    @for time in change.times { td .number { (with_spread(time)) } }
                    td .number { (or_dash(change.change())) }
                    td { (or_dash(change.verdict)) }
                }
            }
        }
    }
}
