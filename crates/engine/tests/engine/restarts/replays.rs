//! What makes a replay differ, and how a run behaves from then until its workflow begins again.

use gatecrew_engine::Refusal;
use gatecrew_protocol::Status::{Cancelled, Failed, Passed, Paused};
use gatecrew_protocol::*;

use crate::restarts::is_call_of;
use crate::scene::*;
use crate::turn::*;

#[test]
fn a_note_may_stand_anywhere_in_the_journal() {
    let run = scene(BUILD, &[]);
    assert!(!run.replayed(|all| all.insert(1, Entry::Input(Input::Noted("Hello".into())))).needs_restart());
}

#[test]
fn an_input_that_comes_before_a_request_that_was_due_is_a_difference() {
    let run = scene(BUILD, &[]);
    let halt = Entry::Input(Input::Halted(Stop { status: Paused, reason: None }));
    assert!(run.replayed(|all| all.insert(1, halt)).needs_restart());
}

#[test]
fn a_run_that_is_over_stays_over() {
    let mut run = scene(BUILD, &[]);
    run.play_until([], is_call_of("coder"));
    assert!(!run.engine.is_halting());
    run.halt(Cancelled);
    assert_eq!(run.play([writes(&["a"])]), Cancelled);
    run.upgrade();
    assert!(run.engine.is_halting());
    assert_eq!(run.engine.accepts(&resume()), Err(Refusal::Over(Cancelled)));
}

#[test]
fn a_halted_run_stops_once_its_calls_have_ended_and_begins_again_only_to_keep_cancelled_work() {
    for (status, edits, restarts) in [(Cancelled, &[][..], 0), (Paused, &["a"], 0), (Cancelled, &["a"], 1)] {
        let mut run = scene(BUILD, &[]);
        run.play_until([], is_call_of("coder"));
        run.upgrade();
        run.halt(status);
        assert_eq!(run.engine.stopped(), None);
        assert_eq!(
            (run.play([writes(edits)]), run.summary.status, run.restarts()),
            (status, status, restarts)
        );
    }
}

#[test]
fn files_that_are_thrown_away_meanwhile_are_named() {
    let mut run = scene("{agent: planner}", &[]);
    run.crash_and_upgrade(resume(), &["notes"]);
    assert_eq!(run.summary.discarded["planner"], ["notes".to_owned()].into());
}

#[test]
fn asking_for_a_pull_request_revives_only_a_run_that_has_passed() {
    for (edit, status, restarts) in [("a", Passed, 1), ("bad-test", Failed, 0)] {
        let mut run = scene("{agent: coder}", &[]);
        assert_eq!(run.play([writes(&[edit])]), status);
        run.upgrade();
        run.go_on(Action::Resume(Resume { pull_requests: Some(PullRequests::One), ..Resume::default() }));
        assert_eq!(run.restarts(), restarts);
    }
}

#[test]
fn the_persons_commit_revives_a_run_and_is_judged() {
    let mut run = scene(BUILD, &[]);
    assert_eq!(run.play([writes(&["a"]), approves()]), Passed);
    run.world.commit_on_branch(&["bad-test"]);
    assert_eq!(run.upgrade_then(resume(), [writes(&["-bad-test", "b"]), approves()]), Passed);
}

#[test]
fn a_wait_is_asked_for_again_to_the_second() {
    let mut run = scene(BUILD, &[]);
    let quota = ends(Ending::Quota { resets_at: None, message: "Later".into() });
    run.play_until([quota], |effect| matches!(effect, Effect::Wait(_)));
    assert_eq!(run.replayed(|_| {}).outstanding(), run.engine.outstanding());
}

#[test]
fn a_request_that_the_journal_lacks_at_its_end_is_a_difference() {
    let run = scene(BUILD, &[]);
    let last = run.journal.iter().rposition(|entry| matches!(entry, Entry::Requested { .. })).unwrap();
    assert!(run.replayed(|all| all.truncate(last)).needs_restart());
}

#[test]
fn only_what_may_have_left_files_is_waited_for() {
    for (steps, waited_for) in [("{run: ship}", 1), ("{gates: [{run: verify}]}", 0)] {
        let mut run = scene(steps, &[]);
        run.play_until([], |effect| matches!(effect, Effect::Shell(_)));
        run.upgrade();
        assert_eq!(run.outstanding().len(), waited_for);
    }
}

#[test]
fn a_later_halt_does_not_change_how_a_run_has_ended() {
    let mut run = scene(BUILD, &[]);
    run.play_until([], is_call_of("coder"));
    run.upgrade();
    [Paused, Cancelled, Paused].into_iter().for_each(|status| run.halt(status));
    assert_eq!(run.play([writes(&[])]), Cancelled);
}

#[test]
fn no_key_is_used_again() {
    let mut run = scene(&format!("{BUILD}, {{ask: Ship it}}"), &[]);
    assert_eq!((run.play_writing(&["a"]), run.upgrade_then(resume(), [approves()])), (Paused, Paused));
    let mut keys = std::collections::HashSet::new();
    for entry in &run.journal {
        if let Entry::Requested { key, .. } | Entry::Event(Event::Asked(Question { key, .. })) = entry {
            assert!(keys.insert(key.to_string()), "{key}");
        }
    }
}

#[test]
fn a_run_that_has_restarted_is_replayed_from_there() {
    let mut run = scene(BUILD, &[]);
    run.crash_and_upgrade(resume(), &[]);
    assert!(!run.replayed(|_| {}).needs_restart());
}
