//! A finding counts only with a test that was seen to fail.

use gatecrew_protocol::Status::{Passed, Paused};
use gatecrew_protocol::*;
use gatecrew_report::Severity;

use crate::rig::Rig;
use crate::scene::*;
use crate::turn::*;

const HUNT: &str = "{agent: tester, proves: true}";

/// A test is `FILE NAME`, and fails unless `passes` follows.
fn tried(test: &str) -> TriedTest {
    let words: Vec<&str> = test.split(' ').collect();
    TriedTest {
        file: words[0].into(),
        name: words[1].into(),
        failure: (words.len() == 2).then(Default::default),
    }
}

fn hunt(titles: &[&str], tests: &[&str]) -> Rig {
    let mut run = scene(HUNT, &[]);
    let turn = titles.iter().fold(writes(&["tests/new"]), |turn, title| turn.finding(Severity::S4, title));
    let proved = Proved { tests: tests.iter().map(|test| tried(test)).collect(), tree: "t1".into() };
    run.supply([turn], |effect| matches!(effect, Effect::Prove(_)), proved);
    assert_eq!(run.play([]), Passed);
    run
}

/// The titles of the open findings, and the reasons of the waivers.
fn outcome(run: &Rig) -> (Vec<String>, Vec<String>) {
    let titles = run.summary.open_findings().map(|finding| finding.remark.title.clone());
    (titles.collect(), run.summary.waived().into_iter().map(|waiver| waiver.reason).collect())
}

#[test]
fn a_finding_is_paired_with_the_test_that_it_means() {
    type Texts = &'static [&'static str];
    let cases: [(Texts, Texts, Texts, usize); 11] = [
        (&["See one"], &["a.py one"], &["See one"], 0),
        (&["See one"], &["a.py one passes"], &[], 1),
        (&["See one", "See two"], &["a.py one passes", "a.py two passes"], &[], 2),
        (&["Crash"], &["a.py one"], &["Crash"], 0),
        (&["Crash", "Leak"], &["a.py one"], &["The new test one fails"], 2),
        (&["Crash"], &["a.py one", "a.py two passes"], &["The new test one fails"], 1),
        (&["See a.py"], &["a.py one", "a.py two passes"], &["The new test one fails"], 1),
        (&["See one in a.py"], &["a.py one", "b.py one passes"], &["See one in a.py"], 0),
        (&["See one, not a.py"], &["b.py one", "a.py two passes"], &["See one, not a.py"], 0),
        (&["See one_b or b_one or ones"], &["a.py one", "a.py two passes"], &["The new test one fails"], 1),
        (&["See two"], &["a.py one", "a.py two"], &["See two", "The new test one fails"], 0),
    ];
    for (titles, tests, open, dropped) in cases {
        let s = if dropped == 1 { "" } else { "s" };
        let why = format!("Dropped {dropped} finding{s} of tester that no failing test shows.");
        let expected =
            (open.iter().map(ToString::to_string).collect(), Vec::from_iter((dropped > 0).then_some(why)));
        assert_eq!(outcome(&hunt(titles, tests)), expected, "{titles:?} {tests:?}");
    }
}

#[test]
fn files_that_prove_nothing_are_taken_out() {
    let mut run = scene(HUNT, &[]);
    let proved = Proved { tests: Vec::new(), tree: "t0".into() };
    run.supply([writes(&["tests/new"])], |effect| matches!(effect, Effect::Prove(_)), proved);
    run.play([]);
    assert_eq!(run.branch(), [""; 0]);
}

#[test]
fn a_finding_with_no_test_at_all_is_dropped() {
    let mut run = scene(HUNT, &[]);
    run.play([writes(&[]).finding(Severity::S4, "Crash")]);
    assert_eq!(outcome(&run).0, [""; 0]);
    assert!(outcome(&run).1[0].starts_with("Dropped 1 finding "));
}

#[test]
fn findings_with_one_title_and_a_test_each_are_all_kept() {
    assert_eq!(outcome(&hunt(&["Crash", "Crash"], &["a.py one", "a.py two"])).0, ["Crash", "Crash"]);
}

#[test]
fn the_tests_are_tried_once_for_each_turn() {
    let mut run = scene("{agent: tester, proves: true, gates: [{review: reviewer, rounds: 1}]}", &[]);
    let is_proof = |effect: &Effect| matches!(effect, Effect::Prove(_));
    let proved = |tests| Proved { tests, tree: "t1".into() };
    run.supply([writes(&["tests/new"])], is_proof, proved(vec![tried("a.py one")]));
    assert_eq!(run.play([objects("Vague")]), Paused);
    run.go_on(rounds(1));
    run.supply([writes(&[])], is_proof, proved(vec![tried("a.py one")]));
    assert_eq!((run.play([]), run.then(waive("f2"), [])), (Paused, Passed));
    assert_eq!(run.effects().filter(|effect| is_proof(effect)).count(), 2);
}

#[test]
fn a_proven_finding_says_which_test_shows_it_and_has_that_tests_output() {
    let mut run = scene(HUNT, &[]);
    let failure = Some(CheckResult { log: Some(Blob("log".into())), ..CheckResult::default() });
    let proved = Proved { tests: vec![TriedTest { failure, ..tried("a.py one") }], tree: "t1".into() };
    run.supply([writes(&["tests/new"])], |effect| matches!(effect, Effect::Prove(_)), proved);
    assert_eq!((run.play([]), requests!(run, Commit).len()), (Passed, 1));
    let shown = run.summary.open_findings().next().unwrap();
    assert_eq!(
        (&*shown.remark.detail, shown.location()),
        ("Shown by one in a.py, which fails.", Some("a.py".into()))
    );
    assert_eq!(shown.log, Some(Blob("log".into())));
}

#[test]
fn a_proven_finding_keeps_its_id_over_a_restart() {
    let mut run = scene("{agent: tester, proves: true, gates: [{ask: Ship it}]}", &[]);
    let proved = Proved { tests: vec![tried("a.py one")], tree: "t1".into() };
    for turns in
        [vec![writes(&["tests/new"]).finding(Severity::S4, "See one").finding(Severity::S4, "Crash")], vec![]]
    {
        run.supply(turns, |effect| matches!(effect, Effect::Prove(_)), proved.clone());
        assert_eq!(run.play([]), Paused);
        assert_eq!(Vec::from_iter(run.summary.open_findings().map(|it| it.id.to_string())), ["f1"]);
        assert!(matches!(run.ruling("tester/proof"), Ruling::Waived(_)));
        run.crash_and_upgrade(resume(), &[]);
    }
}
