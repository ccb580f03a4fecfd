//! Verdicts and reports, on runs whose times are made up.

use std::time::Duration;

use lanepipe_benches::compare::{Comparison, Evidence, Output, Rules};
use lanepipe_benches::history::{self, Record};
use lanepipe_benches::policy::Rule;
use lanepipe_benches::run::{Code, Run};
use lanepipe_benches::timing::{Timing, Tolerance, Verdict};
use lanepipe_benches::{ablation, manifest, report};
use lanepipe_shading::sampling::{hash, unit_float};

/// Never edit this file: it stands for those that users have stored.
fn stored() -> Run {
    Run::from_json(include_str!("run-format-1.json")).unwrap()
}

fn changed(change: impl FnOnce(&mut Run)) -> Run {
    let mut run = stored();
    change(&mut run);
    run
}

fn with_times() -> Rules {
    Rules { judges_emulator: true, ..Rules::default() }
}

fn failures(change: impl FnOnce(&mut Run)) -> usize {
    Comparison::new(&stored(), &changed(change), &with_times()).unwrap().failures()
}

/// The stored run, with this count of a counter that it lacks.
fn with_nodes(count: u64) -> Run {
    changed(|run| _ = run.cases[0].stages[1].counters.insert("nodes".into(), count))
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
    let comparison = Comparison::new(&before, &after, &with_times()).unwrap();
    assert_eq!((comparison.failures(), comparison.rows[1].output), (0, Output::New));
}

#[test]
fn times_of_different_devices_are_never_compared() {
    let on_another = |run: &mut Run| {
        ten_times_slower(run);
        run.device.name = Some("another processor".into());
    };
    let (before, after) = (stored(), changed(on_another));
    let passes = |required| {
        let rules = Rules { required: vec![required], ..with_times() };
        Comparison::new(&before, &after, &rules).unwrap().passes()
    };
    assert_eq!([Evidence::Counters, Evidence::Times].map(passes), [true, false]);
}

#[test]
fn runs_with_no_case_in_common_meet_no_requirement() {
    let (before, after) = (changed(|run| run.cases.clear()), stored());
    let rules = Rules { required: vec![Evidence::Counters], ..Rules::default() };
    assert!(!Comparison::new(&before, &after, &rules).unwrap().passes());
}

#[test]
fn counters_that_vanish_are_no_improvement() {
    let after = changed(|run| run.cases[0].stages.iter_mut().for_each(|it| it.counters.clear()));
    let policy = vec![Rule { improvements_pass: Some(true), ..Rule::default() }];
    let rules = Rules { policy, required: vec![Evidence::Counters], ..Rules::default() };
    assert!(!Comparison::new(&stored(), &after, &rules).unwrap().passes());
}

#[test]
fn a_history_finds_a_time_that_creeps() {
    let records = [10.0, 12.0, 14.4].map(|median_ms| {
        let mut run = changed(|run| run.device.kind = "cpu".into());
        run.cases[0].time = Some(Timing { median_ms, spread_ms: 0.1, runs: 9 });
        Record { file: format!("{median_ms} ms"), run }
    });
    let lines = history::histories(&records, "").unwrap()[0].lines();
    assert_eq!(lines[2].trim(), "at 14.4 ms, after 10 ms");
}

#[test]
fn the_emulators_time_fails_nothing_unless_asked() {
    let (before, after) = (stored(), changed(ten_times_slower));
    let comparison = Comparison::new(&before, &after, &Rules::default()).unwrap();
    assert_eq!((comparison.passes(), comparison.compared.times), (true, 0));
}

#[test]
fn a_tripled_time_under_the_floor_is_named_and_a_lower_floor_fails_it() {
    let [before, after] = [0.1, 0.3].map(|median_ms| {
        changed(|run| run.cases[0].time = Some(Timing { median_ms, spread_ms: 0.001, runs: 9 }))
    });
    let comparison = Comparison::new(&before, &after, &with_times()).unwrap();
    assert!(comparison.passes() && comparison.rows[0].time.verdict == Some(Verdict::Inconclusive));
    assert!(report::text::comparison(&comparison).concat().contains("+200.0%, which passes only"));
    let policy = vec![Rule { time_floor_ms: Some(0.01), ..Rule::default() }];
    assert!(!Comparison::new(&before, &after, &Rules { policy, ..with_times() }).unwrap().passes());
}

#[test]
fn a_policy_sets_each_counters_threshold() {
    let passes = |policy: &str, count| {
        let rules = Rules { policy: serde_json::from_str(policy).unwrap(), ..Rules::default() };
        Comparison::new(&with_nodes(100), &with_nodes(count), &rules).unwrap().passes()
    };
    for (policy, expected) in [
        ("[]", [false, false, false]),
        (r#"[{"counters": {"*": 5}}]"#, [false, true, false]),
        (
            r#"[{"counters": {"*": 50, "nodes": 5}, "improvements_pass": true}]"#,
            [true, true, false],
        ),
        (
            r#"[{"counters": {"nodes": 0}}, {"cases": "huge*", "ignore": ["*"]}]"#,
            [true, true, true],
        ),
        (r#"[{"ignore": ["n*"], "later": 1}, {"counters": {"nodes": 0}}]"#, [true, true, true]),
        (r#"[{"cases": "tiny*", "ignore": ["*"]}]"#, [false, false, false]),
    ] {
        assert_eq!([50, 105, 106].map(|count| passes(policy, count)), expected, "{policy}");
    }
}

#[test]
fn code_and_builds_count_where_both_runs_record_them() {
    let recorded = |ptx_instructions, registers, build_ms, compiler: &str| {
        changed(|run| {
            run.compiler = Some(compiler.into());
            let case = &mut run.cases[0];
            case.kernels
                .insert("fine".into(), Code { ptx_instructions, registers: Some(registers) });
            case.build_time = Some(Timing { median_ms: build_ms, spread_ms: 0.1, runs: 9 });
            case.stages.push(case.stages[1].clone());
            case.stages.last_mut().unwrap().name = "build: sort".into();
        })
    };
    let usual = recorded(500, 40, 10.0, "one");
    let passes =
        |before: &Run, after: &Run| Comparison::new(before, after, &with_times()).unwrap().passes();
    assert!(passes(&stored(), &usual) && passes(&usual, &recorded(500, 48, 10.0, "another")));
    for after in [(501, 40, 10.0), (500, 48, 10.0), (500, 40, 20.0)] {
        assert!(!passes(&usual, &recorded(after.0, after.1, after.2, "one")), "{after:?}");
    }
}

#[test]
fn a_change_is_weighed_against_the_cases_whole_work() {
    let after = changed(|run| {
        let counters = &mut run.cases[0].stages[1].counters;
        *counters.get_mut("atom.global:sectors").unwrap() *= 3;
        *counters.get_mut("ld.global.nc:sectors").unwrap() += 100;
    });
    let before = stored();
    let comparison = Comparison::new(&before, &after, &Rules::default()).unwrap();
    let order = Vec::from_iter(comparison.rows[0].counters.iter().map(|change| change.counter));
    assert_eq!(order, ["ld.global.nc:sectors", "atom.global:sectors"]);
}

#[test]
fn a_history_goes_by_date_and_finds_the_step() {
    let records = [(3, 150), (1, 100), (4, 150), (2, 100)].map(|(day, nodes)| {
        let run = Run { date: Some(format!("2030-01-0{day}T00:00:00Z")), ..with_nodes(nodes) };
        Record { file: format!("day {day}"), run }
    });
    let histories = history::histories(&records, "").unwrap();
    assert_eq!(
        Vec::from_iter(histories[0].lines().iter().map(|line| line.trim())),
        [
            "4 runs on emu",
            "huge triangles",
            "at day 3, after day 2",
            "setup, nodes: 100 to 150 (+50.0%)"
        ]
    );
    assert!(history::page(&histories).contains(r#"class="step""#));
}

#[test]
fn names_stay_text_in_every_report() {
    let attack = "\"><script>alert(1)</script> | [a](b) `c` @d\n\u{1b}[2J\u{ffff}";
    let mut run = stored();
    run.device.name = Some(attack.into());
    (run.lanepipe, run.label) = (attack.into(), Some(attack.into()));
    let case = &mut run.cases[0];
    (case.name, case.definition, case.stages[0].name) =
        (attack.into(), attack.into(), attack.into());
    case.outcome.thumbnail = serde_json::from_value(attack.into()).unwrap();
    let mut after = run.clone();
    after.cases[0].stages[0].counters.insert(attack.into(), 1);
    let comparison = Comparison::new(&run, &after, &with_times()).unwrap();
    let (junit, markdown) = (report::junit::page(&comparison), report::markdown::page(&comparison));
    let records = [&run, &after].map(|run| Record { file: attack.into(), run: run.clone() });
    let histories = history::histories(&records, "").unwrap();
    for page in [&report::html::page(&comparison), &history::page(&histories), &junit, &markdown] {
        assert!(!page.contains("<script") && !page.contains('\u{1b}') && page.contains("alert(1)"));
    }
    assert!(["[a]", "`c`", "@d", "| &"].iter().all(|markup| !markdown.contains(markup)));
    let xml = roxmltree::Document::parse(&junit).unwrap();
    assert_eq!(xml.descendants().filter(|node| node.has_tag_name("failure")).count(), 1);
    let lines = [report::text::comparison(&comparison), histories[0].lines()].concat();
    assert!(!lines.concat().contains(char::is_control));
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
