//! The mutation gate and its judge.

use gatecrew_protocol::Status::{Passed, Paused};
use gatecrew_protocol::*;
use gatecrew_report::{Break, Severity, Status as Said};

use crate::panels::crashes;
use crate::rig::{Rig, check};
use crate::scene::*;
use crate::turn::*;

const GATE: &str = "{agent: coder, gates: [{mutate: changed, rounds: 1}]}";
const JUDGED: &str = "{agent: coder, gates: [{mutate: changed, judge: critic, rounds: 1}]}";
const ADVICE: &str = "{agent: coder, gates: [{mutate: [src], judge: critic}]}";

impl Rig {
    /// Plays up to the next effect that `is_it` picks, gives it this outcome, and returns it.
    #[track_caller]
    pub fn supply(
        &mut self,
        turns: impl IntoIterator<Item = Turn>,
        is_it: fn(&Effect) -> bool,
        outcome: impl Into<Outcome>,
    ) -> Effect {
        self.play_until(turns, is_it);
        let (key, effect) = self.outstanding().pop().expect("it is asked for");
        self.feed(Input::Finished { key, outcome: outcome.into() });
        effect
    }

    #[track_caller]
    fn mutate(&mut self, turns: impl IntoIterator<Item = Turn>, mutated: Mutated) -> Mutate {
        match self.supply(turns, |effect| matches!(effect, Effect::Mutate(_)), mutated) {
            Effect::Mutate(request) => *request,
            other => panic!("{other:?}"),
        }
    }
}

fn mutant(line: u32, outcome: Fate) -> Mutant {
    Mutant {
        file: "src".into(),
        line,
        original: format!("a < {line}"),
        replacement: "false".into(),
        outcome,
        function: "f".into(),
        diff: None,
        reason: None,
    }
}

fn with(fates: &[Fate]) -> Mutated {
    let mutants = (1..).zip(fates).map(|(line, fate)| mutant(line, *fate)).collect();
    Mutated { mutants, ..Mutated::default() }
}

fn dismisses(ids: impl IntoIterator<Item = u32>, reason: &str) -> Turn {
    let mut turn = Turn::default();
    turn.report.dismissed = ids.into_iter().map(|id| (format!("f{id}"), reason.into())).collect();
    turn
}

fn mutated(steps: &str, mutated: Mutated) -> Rig {
    let mut run = scene(steps, &[]);
    run.mutate([writes(&["src"])], mutated);
    run
}

#[test]
fn only_a_survivor_blocks() {
    let mut run = mutated(GATE, with(&[Fate::Killed, Fate::Uncovered, Fate::Unviable]));
    assert_eq!((run.play([]), run.ruling("coder/mutate-1")), (Passed, &Ruling::Passed));
    let advice: Vec<_> =
        run.summary.open_findings().map(|it| (it.remark.severity, &it.remark.title)).collect();
    assert_eq!(advice, [(Severity::S2, &"No test executes `a < 2`".to_owned())]);

    let mut run = mutated(GATE, with(&[Fate::Killed, Fate::Survived]));
    assert_eq!(run.play([]), Paused);
    assert_eq!(run.summary.mutations.len(), 1);
    run.assert_reason("f1: No test fails when `a < 2` becomes `false`");
    assert_eq!(run.then(waive("f1"), []), Passed);
    assert!(matches!(run.ruling("coder/mutate-1"), Ruling::Excused(_)));
    let announced = run.journal.iter().filter(|entry| matches!(entry, Entry::Event(Event::Mutated { .. })));
    assert_eq!(announced.count(), 1);
}

#[test]
fn a_gate_that_tested_too_little_has_not_passed() {
    let cases = [
        (Mutated { skipped: Some("The tests are red.".into()), ..Mutated::default() }, "The tests are red."),
        (Mutated { unreached: 1, ..with(&[Fate::Killed; 2]) }, "1 of 3 mutants were not reached"),
        (with(&[Fate::Unviable]), "No mutant builds"),
        (Mutated::default(), "There is nothing to mutate."),
        (Mutated { unmutated: vec!["a.ex".into()], ..Mutated::default() }, "no grammar reads a.ex"),
    ];
    for (outcome, why) in cases {
        let mut run = mutated(GATE, outcome);
        assert_eq!(run.play([]), Passed);
        let ruling = run.ruling("coder/mutate-1");
        assert!(matches!(ruling, Ruling::Waived(said) if said.contains(why)), "{ruling:?}");
    }
}

#[test]
fn mutants_that_look_alike_are_waived_one_by_one_and_a_dead_line_is_named_once() {
    let mutants = [(1, Fate::Survived), (1, Fate::Survived), (2, Fate::Uncovered), (2, Fate::Uncovered)];
    let mutants = mutants.map(|(line, fate)| mutant(line, fate)).into();
    let mut run = mutated(GATE, Mutated { mutants, ..Mutated::default() });
    assert_eq!((run.play([]), run.summary.open_findings().count()), (Paused, 3));
    assert_eq!((run.then(waive("f1"), []), run.waivable()), (Paused, vec!["f2".into()]));
}

#[test]
fn a_check_that_was_waived_kills_no_mutant() {
    let steps = "{agent: coder, gates: [{check: all, rounds: 1}, {mutate: changed}]}";
    let mut run = scene_with(steps, &[], |settings| settings.checks.push(check("unit")));
    assert_eq!(run.play([writes(&["bad-test"])]), Paused);
    run.go_on(waive("test"));
    assert_eq!(run.mutate([], with(&[Fate::Killed])).checks, [check("unit")]);
}

#[test]
fn the_judge_clears_only_what_it_names_with_a_reason() {
    let gave_up = |mut turn: Turn| {
        turn.report.status = Said::GaveUp;
        turn
    };
    for (judge, status) in [
        (dismisses([1, 2], "The same"), Passed),
        (dismisses([1], "The same"), Paused),
        (dismisses([1, 2], " "), Paused),
        (gave_up(dismisses([1, 2], "The same")), Paused),
        (approves(), Paused),
    ] {
        assert_eq!(mutated(JUDGED, with(&[Fate::Survived; 2])).play([judge]), status);
    }
}

#[test]
fn the_judge_sees_more_survivors_only_while_that_can_matter() {
    let many = || with(&[Fate::Survived; 21]);
    let mut run = mutated(JUDGED, many());
    assert_eq!(run.play([dismisses(1..=20, "The same"), dismisses([21], "The same")]), Passed);
    assert_eq!((run.call(1).round, run.call(2).round, run.call(2).dismissable.len()), (1, 2, 1));

    let mut run = mutated(JUDGED, many());
    assert_eq!(run.play([dismisses(2..=20, "The same")]), Paused);
    assert_eq!(run.then(waive("f1"), [dismisses([21], "The same")]), Passed);

    let mut run = mutated(ADVICE, many());
    assert_eq!(
        (run.play([approves(), approves()]), run.ruling("coder/mutate-1")),
        (Passed, &Ruling::Advised)
    );
    let mut run = mutated(ADVICE, with(&[Fate::Killed]));
    assert_eq!((run.play([]), run.ruling("coder/mutate-1")), (Passed, &Ruling::Passed));
}

#[test]
fn the_judge_proposes_breaks_once_for_files_that_no_grammar_reads() {
    let unread = || Mutated { unmutated: vec!["a.ex".into()], ..Mutated::default() };
    let mut judge = Turn::default();
    judge.report.breaks = vec![Break { file: "a.ex".into(), ..Break::default() }];
    let mut run = mutated(JUDGED, unread());
    assert_eq!(run.mutate([judge], with(&[Fate::Survived])).proposed.unwrap().len(), 1);
    assert_eq!((run.play([approves()]), run.then(waive("f1"), [])), (Paused, Passed));
    let prompt = format!("{:?}", run.call(1).prompt);
    assert!(
        prompt.contains("- a.ex") && prompt.contains("git diff k0") && prompt.contains("breaks\\"),
        "{prompt}"
    );
    assert!(format!("{:?}", run.call(2).prompt).contains("equivalent"));

    assert_eq!(mutated(JUDGED, unread()).play([Turn::default()]), Passed);
    assert_eq!(mutated(JUDGED, Mutated { skipped: Some("Red".into()), ..unread() }).play([]), Passed);
}

#[test]
fn a_judge_that_proposed_nothing_is_not_asked_again() {
    let mut run = mutated(JUDGED, Mutated { unmutated: vec!["a.ex".into()], ..with(&[Fate::Survived]) });
    assert_eq!((run.play([Turn::default(), approves()]), run.then(waive("f1"), [])), (Paused, Passed));
}

#[test]
fn tentative_checks_kill_mutants_only_where_no_other_runs_tests() {
    for (firm, used) in [("test", &["test"][..]), ("lint", &["lint", "more-tests"])] {
        let mut run = scene_of(GATE, &[], |plan| {
            plan.settings.checks = vec![check(firm), check("more-tests")];
            plan.detection.tentative = vec!["more-tests".into()];
        });
        let request = run.mutate([writes(&["src"])], with(&[Fate::Killed]));
        assert_eq!(Vec::from_iter(request.checks.iter().map(|it| &it.name)), used);
        assert_eq!(request.reach, Reach::ChangedSince("k0".into()));
    }
}

#[test]
fn checks_that_the_work_brings_kill_mutants() {
    let mut run = scene_with(GATE, &[], |s| (s.checks, s.checks_detected) = (vec![], true));
    assert_eq!(run.mutate([writes(&["Makefile"])], with(&[Fate::Killed])).checks.len(), 1);
}

#[test]
fn a_survivor_comes_with_its_place_and_its_diff_and_a_dismissed_one_with_the_reason() {
    let mut mutants = with(&[Fate::Survived; 2]);
    mutants.mutants[1].diff = Some("-a < 2".into());
    let mut run = mutated(JUDGED, mutants);
    assert_eq!(run.play([dismisses([1], "The same")]), Paused);
    let open = run.summary.open_findings().next().unwrap();
    assert!(open.location().unwrap() == "src:2" && open.remark.detail.ends_with("\n-a < 2"));
    let reason = &run.summary.mutations.values().next().unwrap().mutants[0].reason;
    assert_eq!(reason.as_deref(), Some("The same"));
}

#[test]
fn advice_proposes_breaks_anywhere_and_says_when_it_tested_nothing() {
    let mut run =
        mutated(ADVICE, Mutated { unmutated: vec!["a.ex".into(), "b.ex".into()], ..Mutated::default() });
    assert_eq!(run.play([Turn::default()]), Passed);
    assert!(!format!("{:?}", run.call(1).prompt).contains("git diff"));
    assert!(matches!(run.ruling("coder/mutate-1"), Ruling::Waived(why) if why.ends_with("a.ex, b.ex.")));
}

#[test]
fn a_judge_that_keeps_failing_clears_nothing() {
    let mut run = mutated(JUDGED, with(&[Fate::Survived]));
    assert_eq!((run.play(crashes()), run.waivable()), (Paused, vec!["f1".into()]));
}

#[test]
fn feedback_does_not_bring_its_advice_to_the_author() {
    let mut run = mutated(GATE, with(&[Fate::Uncovered]));
    assert_eq!(run.play([]), Passed);
    run.go_on(revise("More"));
    assert_eq!(run.titles(1), ["More"]);
}
