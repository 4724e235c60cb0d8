//! The rules that no workflow declares, and a workflow's own command as a gate.

use gatecrew_protocol::Status::{Failed, Passed, Paused};
use gatecrew_protocol::*;
use gatecrew_report::Status::Done;

use crate::panels::gated;
use crate::scene::*;
use crate::tasks::fan;
use crate::turn::*;

#[test]
fn a_secret_goes_back_to_the_author_with_its_name() {
    let mut run = gated("{check: all}");
    run.amend(|outcome| {
        if let Outcome::Inspected(inspected) = outcome {
            inspected.had_secrets =
                inspected.changed.iter().filter(|it| it.ends_with(".key")).cloned().collect();
            inspected.secret_origins.insert("a.key".into(), "TOKEN".into());
        }
    });
    assert_eq!(run.play([writes(&["a", "a.key", "b.key"]), writes(&["-a.key", "-b.key"])]), Passed);
    assert_eq!(run.titles(1), ["a.key held a secret, the value of TOKEN", "b.key held a secret"]);
    assert!(run.call(1).findings[0].remark.detail.contains("take the mark out"));
}

#[test]
fn conflict_markers_wait_for_the_hand_over_only_where_a_step_has_no_gates() {
    let mut run = gated("{review: reviewer}");
    assert_eq!(run.play([writes(&["a=<<<"]), writes(&["a"]), approves()]), Passed);
    assert_eq!(run.titles(1), ["a has conflict markers"]);
    assert!(run.call(1).findings[0].remark.detail.starts_with("Resolve"));
    assert_eq!(run.ruling("coder/tidy"), &Ruling::Passed);

    let mut run = scene("{agent: coder}, {agent: tester}", &[]);
    assert_eq!((run.play([writes(&["a=<<<"]), writes(&["a"])]), &*run.call(1).role), (Passed, "tester"));

    let mut run = scene("{agent: coder}", &[]);
    assert_eq!(run.play([writes(&["a=1"])]), Passed);
    let update = run.world.update(&["a=2"]);
    assert_eq!(run.then(update, [writes(&["b"]), writes(&["a=3"])]), Passed);
}

#[test]
fn a_file_out_of_scope_comes_with_the_paths_that_are_allowed() {
    let mut run = scene("{agent: coder, paths: [src], gates: [{check: all}]}", &[]);
    assert_eq!(run.play([writes(&["src/a", "b"]), writes(&["-b"])]), Passed);
    assert!(run.call(1).findings[0].remark.detail.ends_with("commit k0. You may change only: src"));
}

#[test]
fn work_that_changes_nothing_is_listed_as_waived_once_the_person_accepts_it() {
    for (answer, reason) in [(decide(Decision::Approve), "You accepted it."), (waive("no-change"), "known")] {
        let mut run = gated("{check: all}");
        assert_eq!((run.play([says(Done, "It is there.")]), run.then(answer, [])), (Paused, Passed));
        let waivers = run.summary.waived().into_iter().map(|waiver| (waiver.what, waiver.reason));
        assert_eq!(Vec::from_iter(waivers), [("The work changes nothing".into(), reason.into())]);
        assert!(matches!(run.ruling("coder/changed"), Ruling::Excused(_)));
    }
}

#[test]
fn a_command_runs_once_for_the_same_files_and_words() {
    let mut run = gated("{run: verify}, {ask: Ship it}");
    assert_eq!((run.play([writes(&["a"])]), run.then(comment("Sure?"), [writes(&[])])), (Paused, Paused));
    assert_eq!((run.shells(), run.ruling("coder/run-1")), (1, &Ruling::Passed));

    let mut run = gated("{run: 'verify {{ coder.summary }}'}, {ask: Ship it}");
    assert_eq!(
        (run.play([writes(&["a"])]), run.then(comment("Sure?"), [says(Done, "Yes")])),
        (Paused, Paused)
    );
    assert_eq!(run.shells(), 2);
}

#[test]
fn a_command_that_fails_goes_back_to_the_author() {
    let mut run = gated("{run: verify}");
    assert_eq!(run.play([writes(&["a", "bad-command"]), writes(&["-bad-command"])]), Passed);
    assert_eq!(run.titles(1), ["The command fails (bad-command=)"]);
}

#[test]
fn conflict_markers_are_neither_merged_nor_handed_over() {
    assert_eq!(scene("{agent: coder}", &[]).play([writes(&["a=<<<"])]), Failed);

    let mut run = scene(&fan("", ""), &[]);
    assert_eq!(
        (run.play([plans(&["a"]), writes(&["a=<<<"]), writes(&["a"])]), &*run.callers()[2]),
        (Passed, "coder@a")
    );
    assert!(
        requests!(run, Publish).iter().all(|it| run
            .world
            .files(run.world.tree_of(&it.to))
            .get("a")
            .is_none_or(String::is_empty))
    );

    let steps =
        "{id: plan, agent: planner, expects: tasks}, {each: plan.tasks, steps: [{write: a, text: '<<<'}]}";
    assert_eq!(scene(steps, &[]).play([plans(&["a"])]), Failed);
}

#[test]
fn what_a_group_without_an_author_leaves_untidy_goes_to_the_author_before_it() {
    let mut run = scene("{agent: coder}, {steps: [{write: b, text: '<<<'}], gates: [{check: all}]}", &[]);
    assert_eq!(run.play([writes(&["a"]), writes(&["b"])]), Passed);
}

#[test]
fn a_file_that_was_put_back_is_free_for_a_later_author() {
    let mut run = scene("{agent: coder, paths: [src]}, {agent: tester}", &[]);
    assert_eq!(run.play([writes(&["src/a", "b"]), writes(&["-b"]), writes(&["b"])]), Passed);
}

#[test]
fn an_optional_change_may_be_none_and_work_that_the_base_has_come_to_hold_is_none() {
    let steps = "{agent: coder, changes: optional, gates: [{check: all}]}";
    assert_eq!(scene(steps, &[]).play([writes(&[])]), Passed);

    let mut run = gated("{check: all}");
    assert_eq!(run.play([writes(&["a"])]), Passed);
    let update = run.world.update(&["a"]);
    assert_eq!((run.then(update, []), run.waivable()), (Paused, vec!["no-change".into()]));
}

#[test]
fn the_waiver_of_a_rules_finding_outlasts_a_restart_and_covers_no_reviewers() {
    let junk = |edit| Turn { junk: true, ..writes(&[edit]) };
    let mut run = gated("{review: reviewer, rounds: 1}");
    assert_eq!((run.play([junk("a"), junk("a")]), run.then(waive("f1"), [approves()])), (Paused, Passed));
    let same = objects(run.titles(1)[0]).about(".env");
    assert_eq!(run.upgrade_then(revise("More"), [junk("b"), same]), Paused);
    run.assert_reason("The review by reviewer");
}

#[test]
fn an_optional_change_is_not_held_up_because_an_earlier_author_changed_nothing() {
    let steps = "{agent: coder}, {agent: tester, changes: optional, gates: [{review: critic}]}";
    assert_eq!(scene(steps, &[]).play([writes(&[]), writes(&[]), approves()]), Paused);
}
