//! The few lines of a card's report that a user pastes into a message.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Report;
use super::plan::SCENE_RUNS;
use super::step::{Kind, Record, Status};

/// A knob's value is named if it takes less than this share of the default's time.
const WORTH_NAMING: f64 = 0.95;
/// After a few, further failures seldom tell more.
const MOST_PROBLEMS: usize = 8;

pub fn lines(report: &Report) -> Vec<String> {
    let Report { lanepipe, system, device, has_watchdog, is_quick, steps, .. } = report;
    let watchdog = if *has_watchdog { ", with a watchdog" } else { "" };
    let inputs = if *is_quick { ", small inputs" } else { "" };
    let mut lines =
        vec![format!("lanepipe {lanepipe} on {}, {system}{watchdog}{inputs}", device.describe())];
    for Record { name, kind, result, .. } in steps.iter().filter(|it| it.status == Status::Ok) {
        match kind {
            Kind::Verify => {
                lines.extend(items(result).last().map(|it| format!("verify: {}", text(it))))
            }
            Kind::Interop => lines.extend(interop(result)),
            Kind::Case => lines.push(time_line(name, result)),
            Kind::Sweep => lines.push(sweep(result)),
            Kind::Ablations => lines.extend(ablations(result)),
            Kind::Facts | Kind::Scene { .. } => {}
        }
    }
    lines.extend(scenes(steps));
    lines.extend(problems(steps));
    lines
}

fn time_line(name: &str, timing: &Value) -> String {
    format!("{name:<44}{:>10.3} ms", milliseconds(timing))
}

fn interop(result: &Value) -> impl Iterator<Item = String> {
    let times = result["times"].as_object().into_iter().flatten();
    times.map(|(name, timing)| time_line(&format!("interop: {name}"), timing))
}

fn sweep(result: &Value) -> String {
    let better = |sweep: &Value| {
        let trials = items(&sweep["trials"]);
        let ratio = |trial: &Value| milliseconds(&trial["time"]) / milliseconds(&trials[0]["time"]);
        let best = trials.iter().min_by(|a, b| ratio(a).total_cmp(&ratio(b)))?;
        (ratio(best) < WORTH_NAMING).then(|| {
            format!("{} = {} ({:.2}x the time)", text(&sweep["knob"]), best["value"], ratio(best))
        })
    };
    let better: Vec<_> = items(&result["knobs"]).iter().filter_map(better).collect();
    format!(
        "sweep: {}",
        if better.is_empty() { "the defaults suit".into() } else { better.join(", ") }
    )
}

fn ablations(result: &Value) -> impl Iterator<Item = String> {
    let mut tricks = BTreeMap::<_, Vec<_>>::new();
    for it in items(&result["ablations"]) {
        let ratio = milliseconds(&it["without"]) / milliseconds(&it["with"]);
        let cell = if it["is_used"] == true { format!("{ratio:.2}x") } else { "not used".into() };
        tricks
            .entry(text(&it["trick"]))
            .or_default()
            .push(format!("{} {cell}", text(&it["pipeline"])));
    }
    tricks.into_iter().map(|(trick, cells)| format!("time without {trick}: {}", cells.join(", ")))
}

/// A table with a row for each scene.
fn scenes(steps: &[Record]) -> Vec<String> {
    let mut rows = BTreeMap::<_, BTreeMap<_, _>>::new();
    for Record { kind, result, .. } in steps.iter().filter(|it| it.status == Status::Ok) {
        let Kind::Scene { row, column } = kind else { continue };
        let cell = match (result["build_ms"].as_f64(), result["mrays_per_s"].as_f64()) {
            (Some(build), _) if result["bvh"] == "gpu" => format!("{build:.3} ms"),
            (_, Some(rays)) => format!("{rays:.0} M/s"),
            _ => format!("{:.3} ms", milliseconds(result)),
        };
        rows.entry(row.as_str()).or_default().insert(*column, cell);
    }
    let line = |name: &str, cells: [&str; SCENE_RUNS.len()]| {
        cells.iter().fold(format!("{name:<16}"), |line, cell| line + &format!(" {cell:>10}"))
    };
    let heading = (!rows.is_empty()).then(|| line("scene", SCENE_RUNS.map(|run| run.0)));
    let body = rows.iter().map(|(name, cells)| {
        line(name, SCENE_RUNS.map(|run| cells.get(run.0).map_or("-", String::as_str)))
    });
    heading.into_iter().chain(body).collect()
}

fn problems(steps: &[Record]) -> Vec<String> {
    let mut lines = Vec::new();
    for Record { name, status, result, notes, .. } in steps {
        let checks = items(result).iter().filter_map(|line| text(line).strip_prefix("FAILED"));
        lines.extend(checks.map(|check| format!("FAILED {name}: {}", check.trim())));
        if matches!(status, Status::Failed | Status::Skipped) {
            let cause = notes.iter().rev().find_map(|note| note.strip_prefix("error: "));
            lines.push(format!("{status} {name}: {}", cause.unwrap_or_default()));
        }
    }
    if lines.len() > MOST_PROBLEMS {
        let more = lines.split_off(MOST_PROBLEMS).len();
        lines.push(format!("and {more} more, which the report has"));
    }
    let late: Vec<_> = steps.iter().filter(|step| step.status == Status::OutOfTime).collect();
    lines.extend(late.first().map(|first| {
        format!(
            "out of time: {} of the steps, first {}; --seconds gives more",
            late.len(),
            first.name
        )
    }));
    lines
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn milliseconds(timing: &Value) -> f64 {
    timing["median_ms"].as_f64().unwrap_or(f64::NAN)
}
