//! A comparison as one HTML file that needs no other. `maud` escapes all text from the runs.

use image::{Rgb, RgbImage};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::compare::{Comparison, HEADINGS, Row, or_dash, verdict};
use crate::outcome::Thumbnail;

const SIDES: [&str; 2] = ["before", "after"];

const STYLE: &str = "
body { font: 15px/1.4 system-ui, sans-serif; margin: 2em auto; max-width: 62em; padding: 0 1em; color: #222 }
table { border-collapse: collapse; margin: 1em 0; font-variant-numeric: tabular-nums }
th, td { padding: .2em .8em; text-align: left; border-bottom: 1px solid #ddd; overflow-wrap: anywhere }
.fails { background: #fde8e6 }
figure { display: inline-block; margin: 0 1em 0 0 }
img { width: 16em; image-rendering: pixelated; display: block }
.bars { width: 22em }
.bars div { height: .55em; margin: 1px 0 }
.before { background: #9aa5b1 } .after { background: #2b6cb0 }
";

pub fn page(comparison: &Comparison) -> String {
    let title = format!("{} of {} cases fail", comparison.failures(), comparison.rows.len());
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head { meta charset="utf-8"; title { "lanepipe: " (title) } style { (PreEscaped(STYLE)) } }
            body {
                h1 { (title) }
                @for (side, run) in SIDES.iter().zip(comparison.runs) {
                    p { b { (side) } ": lanepipe " (run.lanepipe) " on " (run.device.describe()) }
                }
                @for remark in &comparison.remarks { p { (remark) } }
                table {
                    tr { @for heading in HEADINGS { th { (heading) } } }
                    @for (index, row) in comparison.rows.iter().enumerate() {
                        tr .fails[row.fails()] {
                            td { a href={ "#case" (index) } { (row.name) } }
                            @for cell in &row.cells()[1..] { td { (cell) } }
                        }
                    }
                }
                @for (index, row) in comparison.rows.iter().enumerate() {
                    h2 id={ "case" (index) } .fails[row.fails()] { (row.name) }
                    (pictures(row))
                    (stage_bars(comparison, row))
                    (counters(row))
                }
            }
        }
    };
    page.into_string()
}

fn pictures(row: &Row) -> Markup {
    let images = row.cases.map(|case| case?.outcome.thumbnail.decode());
    let figure = |image: &RgbImage, caption: &str| {
        html! { figure { img src=(Thumbnail::encode(image).url()) alt=(caption); figcaption { (caption) } } }
    };
    html! {
        @if let Some(case) = row.cases.iter().flatten().last() { p { code { (case.definition) } } }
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

fn stage_bars(comparison: &Comparison, row: &Row) -> Markup {
    let stages = row.stage_times();
    let times = stages.iter().flat_map(|(_, times)| times.iter().flatten());
    let longest = times.map(|time| time.median_ms).fold(0.0, f64::max);
    html! {
        @if longest > 0.0 {
            table {
                tr { th { "stage" } th {} th { "before" } th { "after" } th {} }
                @for (name, times) in stages {
                    tr {
                        td { (name) }
                        td .bars {
                            @for (side, time) in SIDES.iter().zip(times) {
                                @let share = time.map_or(0.0, |time| time.median_ms / longest);
                                div class=(side) style=(format!("width: {:.1}%", 100.0 * share)) {}
                            }
                        }
                        @for time in times { td { (or_dash(time)) } }
                        td { (or_dash(verdict(times, comparison.tolerance))) }
                    }
                }
            }
        }
    }
}

fn counters(row: &Row) -> Markup {
    html! {
        @if let Some(changes @ [_, ..]) = row.counters.as_deref() {
            table {
                tr { th { "stage" } th { "counter" } th { "before" } th { "after" } th {} }
                @for change in changes {
                    tr {
                        td { (change.stage) } td { (change.counter) }
                        @for count in change.counts { td { (count) } }
                        td { (change.share()) }
                    }
                }
            }
        }
    }
}
