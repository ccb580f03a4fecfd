//! One figure over a history's runs, as SVG.

use maud::{Markup, html};

const SIZE: [f64; 2] = [320.0, 140.0];
const LEFT: f64 = 70.0;
const RIGHT: f64 = 310.0;
const TOP: f64 = 10.0;
const BOTTOM: f64 = 115.0;
/// The characters of a run's title that fit under half the axis.
const TITLE_CHARACTERS: usize = 18;

#[derive(Clone, Copy)]
pub struct Point {
    pub value: f64,
    pub spread: f64,
}

/// There is a point, if any, and a title for each run. `steps` are the runs to mark. The axis starts
/// at 0, so that noise looks as small as it is.
pub fn plot(points: &[Option<Point>], titles: &[String], steps: &[usize]) -> Markup {
    let present = || points.iter().enumerate().filter_map(|(run, point)| Some((run, (*point)?)));
    let highest = present().map(|(_, point)| point.value).fold(0.0, f64::max);
    let top = present().map(|(_, it)| it.value + it.spread / 2.0).fold(f64::MIN_POSITIVE, f64::max);
    let x = |run: usize| {
        (LEFT + (RIGHT - LEFT) * run as f64 / (points.len() - 1).max(1) as f64).round()
    };
    let y = |value: f64| (BOTTOM - (BOTTOM - TOP) * (value / top).max(0.0)).round();
    let line = String::from_iter(present().map(|(run, it)| format!("{},{} ", x(run), y(it.value))));
    let short = |title: &String| String::from_iter(title.chars().take(TITLE_CHARACTERS));
    html! {
        svg viewBox={ "0 0 " (SIZE[0]) " " (SIZE[1]) } role="img" {
            @for value in [0.0, highest] {
                line .axis x1=(LEFT) x2=(RIGHT) y1=(y(value)) y2=(y(value)) {}
                text x=(LEFT - 8.0) y=(y(value) + 4.0) text-anchor="end" { (number(value)) }
            }
            text x=(LEFT) y=(BOTTOM + 16.0) { (titles.first().map(short).unwrap_or_default()) }
            @if let [_, .., last] = titles { text x=(RIGHT) y=(BOTTOM + 16.0) text-anchor="end" { (short(last)) } }
            @for &run in steps { line .step x1=(x(run)) x2=(x(run)) y1=(TOP - 6.0) y2=(BOTTOM) {} }
            polyline .line points=(line) {}
            @for (run, Point { value, spread }) in present() {
                line .spread x1=(x(run)) x2=(x(run)) y1=(y(value - spread / 2.0)) y2=(y(value + spread / 2.0)) {}
                circle .changed[steps.contains(&run)] cx=(x(run)) cy=(y(value)) r="3" {
                    title { (titles[run]) ": " (number(value)) }
                }
            }
        }
    }
}

fn number(value: f64) -> String {
    if value.fract() == 0.0 { value.to_string() } else { format!("{value:.3}") }
}
