//! Changed code that no test runs.

use gatecrew_protocol::Effect;
use gatecrew_protocol::Status::Passed;
use gatecrew_report::ClaimResult;

use crate::rig::Rig;
use crate::scene::*;
use crate::turn::*;

fn spoils(run: &Rig) -> usize {
    run.effects().filter(|effect| matches!(effect, Effect::Spoil(_))).count()
}

#[test]
fn it_is_a_claim_of_the_first_review_where_the_checks_are_quick() {
    let mut run = scene(BUILD, &[]);
    assert_eq!(run.play([writes(&["read.py", "unread.ex"]), approves()]), Passed);
    assert!(run.claims(1)[0].contains("unread.ex") && !run.claims(1)[0].contains("read.py"));
    assert_eq!((spoils(&run), &run.summary.untested), (1, &vec!["unread.ex".to_owned()]));
}

#[test]
fn slow_checks_are_tried_beside_the_review_and_cost_a_call_only_if_they_find_something() {
    for (file, reviews) in [("read.py", 1), ("unread.py", 2)] {
        let mut run = scene(BUILD, &[]);
        run.world.millis = 60_000;
        run.play_until([writes(&[file]), approves()], |effect| matches!(effect, Effect::Spoil(_)));
        assert_eq!(run.play((1..reviews).map(|_| approves())), Passed);
        assert_eq!((run.claims(1).len(), run.claims(reviews).len()), (0, reviews - 1));
    }
}

#[test]
fn checks_are_waited_for_if_they_are_quick_beside_the_calls() {
    for (call_seconds, waits) in [(10, false), (100, true)] {
        let mut run = scene(BUILD, &[]);
        run.world.millis = 3_000;
        run.play_until([], |effect| matches!(effect, Effect::Call(_)));
        run.world.now += call_seconds;
        run.play_until([writes(&["a.py"])], |effect| match effect {
            Effect::Call(call) => call.subject.is_some(),
            other => matches!(other, Effect::Spoil(_)),
        });
        let is_reviewing = run.outstanding().iter().any(|(_, effect)| matches!(effect, Effect::Call(_)));
        assert_eq!(is_reviewing, !waits);
    }
}

#[test]
fn a_reviewer_can_send_it_back() {
    let mut run = scene(BUILD, &[]);
    let turns = [
        writes(&["unread.py"]),
        approves().claims(ClaimResult::NotMet),
        writes(&["-unread.py", "a.py"]),
        approves(),
    ];
    assert_eq!((run.play(turns), run.summary.untested.len()), (Passed, 0));
}

#[test]
fn without_a_reviewer_it_is_reported_and_stops_nothing() {
    let mut run = scene("{agent: coder}", &[]);
    assert_eq!((run.play([writes(&["unread.py"])]), run.summary.untested.len()), (Passed, 1));
}

#[test]
fn a_change_without_code_is_not_tried() {
    let mut run = scene(BUILD, &[]);
    assert_eq!((run.play([writes(&["unread.md"]), approves()]), spoils(&run)), (Passed, 0));
}

#[test]
fn a_rejection_does_not_wait_for_slow_checks_to_be_tried() {
    let mut run = scene(BUILD, &[]);
    run.world.millis = 60_000;
    let turns = [writes(&["unread.py"]), objects("Racy"), writes(&["-unread.py", "a"]), approves()];
    run.play_until(turns, |effect| matches!(effect, Effect::Spoil(_)));
    assert_eq!(run.play([]), Passed);
}
