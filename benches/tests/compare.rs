//! Verdicts and reports, on runs whose times are made up.

use std::time::Duration;

use lanepipe_benches::compare::{Comparison, Output, Rules};
use lanepipe_benches::run::Run;
use lanepipe_benches::timing::{Timing, Tolerance, Verdict};
use lanepipe_benches::{ablation, manifest, report};
use lanepipe_shading::sampling::{hash, unit_float};

/// Never edit this file: it stands for those that users have stored.
fn stored() -> Run {
    Run::from_json(include_str!("run-format-1.json")).unwrap()
}

fn failures(change: impl FnOnce(&mut Run)) -> usize {
    let mut after = stored();
    change(&mut after);
    Comparison::new(&stored(), &after, Rules::default()).failures()
}

fn ten_times_slower(run: &mut Run) {
    run.cases[0].time.as_mut().unwrap().median_ms *= 10.0;
}

/// Nine runs with a tenth of jitter, of which one in eight is disturbed.
fn noisy(seed: u32, milliseconds: f32) -> Timing {
    let time = |run| {
        let random = hash(seed, run);
        let disturbance = if random.is_multiple_of(8) { 2.0 } else { 1.0 };
        Duration::from_secs_f32(milliseconds * (1.0 + 0.1 * unit_float(random)) * disturbance / 1e3)
    };
    Timing::of(&Vec::from_iter((0..9).map(time))).unwrap()
}

#[test]
fn a_run_of_format_1_opens_whole() {
    let original: serde_json::Value =
        serde_json::from_str(include_str!("run-format-1.json")).unwrap();
    assert_eq!(serde_json::to_value(stored()).unwrap(), original);
    assert!(stored().cases[0].outcome.thumbnail.decode().is_some());
}

#[test]
fn quartiles_are_interpolated() {
    let timing = Timing::of(&[4, 1, 100, 2].map(Duration::from_millis)).unwrap();
    assert_eq!(timing, Timing { median_ms: 3.0, spread_ms: 28.0 - 1.75, runs: 4 });
}

#[test]
fn noise_is_not_called_slower_and_a_doubled_time_is() {
    let tolerance = Tolerance { share: 0.25, milliseconds: 1.0 };
    let slower = |factor: f32| {
        let verdict =
            |seed| noisy(seed, 20.0).verdict(noisy(seed + 1000, 20.0 * factor), tolerance);
        (0..200).filter(|&seed| verdict(seed) == Verdict::Slower).count()
    };
    assert_eq!(slower(1.0), 0);
    assert!(slower(2.0) > 140, "{}", slower(2.0));
}

#[test]
fn each_verdict_has_its_case() {
    let timing = |median_ms, spread_ms| Timing { median_ms, spread_ms, runs: 9 };
    let tolerance = Tolerance { share: 0.1, milliseconds: 0.01 };
    let verdict = |later| timing(10.0, 0.1).verdict(later, tolerance);
    assert_eq!(verdict(timing(10.5, 0.1)), Verdict::Same);
    assert_eq!(verdict(timing(12.0, 0.1)), Verdict::Slower);
    assert_eq!(verdict(timing(8.0, 0.1)), Verdict::Faster);
    assert_eq!(verdict(timing(12.0, 3.0)), Verdict::Inconclusive);
    assert_eq!(verdict(timing(10.0, 3.0)), Verdict::Inconclusive);
    assert_eq!(verdict(Timing { runs: 1, ..timing(99.0, 0.0) }), Verdict::Inconclusive);
}

#[test]
fn planted_changes_fail() {
    assert_eq!(failures(|_| {}), 0);
    assert_eq!(failures(ten_times_slower), 1);
    assert_eq!(failures(|run| run.cases[0].outcome.hash = "0".into()), 1);
    assert_eq!(
        failures(|run| *run.cases[0].stages[1].counters.values_mut().next().unwrap() += 1),
        1
    );
    assert_eq!(failures(|run| run.cases[0].stages[1].counters.clear()), 1);
    assert_eq!(failures(|run| run.cases[0].definition.push('0')), 1);
    assert_eq!(failures(|run| run.cases.clear()), 1);
}

#[test]
fn a_new_case_passes() {
    let mut after = stored();
    after.cases.push(after.cases[0].clone());
    after.cases[1].name = "another".into();
    let before = stored();
    let comparison = Comparison::new(&before, &after, Rules::default());
    assert_eq!((comparison.failures(), comparison.rows[1].output), (0, Output::New));
}

#[test]
fn times_of_different_devices_are_never_compared() {
    let on_another = |run: &mut Run| {
        ten_times_slower(run);
        run.device.name = Some("another processor".into());
    };
    assert_eq!(failures(on_another), 0);
}

#[test]
fn names_stay_text_in_a_report() {
    let attack = "\"><script>alert(1)</script>";
    let mut run = stored();
    run.device.name = Some(attack.into());
    run.lanepipe = attack.into();
    let case = &mut run.cases[0];
    (case.name, case.definition, case.stages[0].name) =
        (attack.into(), attack.into(), attack.into());
    case.outcome.thumbnail = serde_json::from_value(attack.into()).unwrap();
    let mut after = run.clone();
    after.cases[0].stages[0].counters.insert(attack.into(), 1);
    let page = report::page(&Comparison::new(&run, &after, Rules::default()));
    assert!(!page.contains("<script") && page.contains("&lt;script&gt;alert(1)"));
}

#[test]
fn both_suites_have_the_same_cases() {
    let names =
        |large| Vec::from_iter(manifest::builtin(large).into_iter().map(|entry| entry.name));
    assert_eq!(names(false), names(true));
}

#[test]
fn every_ablation_changes_both_pipelines() {
    for ptx in [
        include_str!("../../raster/kernels/kernels.ptx"),
        include_str!("../../voxel/kernels/kernels.ptx"),
    ] {
        for ablation in ablation::ABLATIONS {
            assert!((ablation.rewrite)(ptx) != ptx, "{}", ablation.trick);
        }
        assert!(!(ablation::ABLATIONS[1].rewrite)(ptx).contains("prmt.b32"));
    }
}
