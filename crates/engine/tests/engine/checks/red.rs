//! Checks that stay red: who hears of them, and what they hold up.

use gatecrew_protocol::Status::{Failed, Passed, Paused};
use gatecrew_protocol::{Action, Answer, Event, Ruling};

use crate::restarts::is_call_of;
use crate::rig::{Rig, check};
use crate::scene::*;
use crate::tasks::fan;
use crate::turn::*;

const CHECKED: &str = "{agent: coder, gates: [{check: all}]}";

fn has_passed_a_gate(run: &Rig) -> bool {
    run.summary.gates.iter().any(|gate| gate.ruling == Ruling::Passed)
}

#[test]
fn a_gate_whose_check_stayed_red_has_not_passed_and_the_person_is_shown_the_failure() {
    let mut run = scene(CHECKED, &["bad-test=1"]);
    assert_eq!((run.play([writes(&["a"]), writes(&["b"])]), has_passed_a_gate(&run)), (Paused, false));
    run.assert_reason("- test (bad-test=1)");
}

#[test]
fn a_gate_with_no_checks_to_run_has_not_passed() {
    let mut run = scene_with(CHECKED, &[], |s| s.checks.clear());
    assert_eq!((run.play([writes(&["a"])]), has_passed_a_gate(&run)), (Passed, false));
}

#[test]
fn checks_are_missed_only_by_a_run_that_has_work_or_asks_for_them() {
    let mut run = scene_with("{review: reviewer}", &[], |s| s.checks.clear());
    assert_eq!((run.play([approves()]), run.waived()), (Passed, vec![]));
}

#[test]
fn work_is_checked_even_if_no_author_wrote_it() {
    let mut run = scene("{write: bad-test, text: Oops}", &[]);
    assert_eq!(run.play([]), Failed);
}

#[test]
fn the_author_is_told_that_a_failure_is_old_only_if_it_is() {
    for (base, edit, is_old) in [(&["bad-test"][..], "a", true), (&[], "bad-test", false)] {
        let mut run = scene(CHECKED, base);
        assert_eq!(run.play([writes(&[edit]), writes(&["-bad-test", "a"])]), Passed);
        assert_eq!(run.call(1).findings[0].remark.detail.contains("red before this work began"), is_old);
    }
}

#[test]
fn a_check_that_stayed_red_and_is_mended_later_needs_no_waiver() {
    let mut run = scene(BUILD, &["bad-test"]);
    let turns = [writes(&["a"]), writes(&["b"]), objects("Racy"), writes(&["-bad-test"]), approves()];
    assert_eq!((run.play(turns), run.waived()), (Passed, vec![]));
}

#[test]
fn a_run_step_waits_for_every_check_that_stayed_red() {
    let steps = format!("{CHECKED}, {{run: ship}}");
    let mut run = scene_with(&steps, &["bad-test", "bad-lint"], |s| s.checks.push(check("lint")));
    assert_eq!((run.play([writes(&["a"]), writes(&["b"])]), run.waivable().len()), (Paused, 2));
    assert_eq!((run.then(waive("test"), []), run.waivable(), run.shells()), (Paused, vec!["lint".into()], 0));
    assert_eq!((run.then(waive("lint"), []), run.shells()), (Passed, 1));
}

#[test]
fn a_run_step_waits_for_a_check_that_stayed_red_and_then_got_worse() {
    let steps = format!("{CHECKED}, {{agent: tester, gates: [{{review: critic}}]}}, {{run: ship}}");
    let mut run = scene(&steps, &["bad-test"]);
    let turns = [writes(&["a"]), writes(&["b"]), writes(&["tests/bad-test"]), approves(), writes(&[])];
    assert_eq!((run.play(turns), run.shells()), (Paused, 0));
    assert_eq!((run.then(waive("test"), []), run.shells()), (Passed, 1));
    assert!(matches!(run.ruling("run/before/check"), Ruling::Excused(_)));
}

#[test]
fn a_waived_failure_is_not_tried_again_when_the_work_comes_back_the_same() {
    let mut run = scene("{agent: coder, gates: [{check: all, rounds: 1}, {review: reviewer}]}", &[]);
    assert_eq!(run.play([writes(&["bad-test"])]), Paused);
    assert_eq!(run.then(waive("test"), [objects("Ugly"), writes(&[])]), Paused);
    assert_eq!(run.checked(), ["test@t0", "test@t1"]);
}

#[test]
fn only_the_name_of_a_kind_of_error_makes_a_waived_failure_another() {
    for (says, status) in [
        ("says=IOException", Paused),
        ("says=Error", Passed),
        ("says=onError", Passed),
        ("says=Traceback", Passed),
    ] {
        let mut run = scene("{agent: coder, gates: [{check: all, rounds: 1}, {review: reviewer}]}", &[]);
        assert_eq!(run.play([writes(&["bad-test"])]), Paused);
        let review = (status == Passed).then(approves);
        assert_eq!(
            run.then(waive("test"), [objects("Ugly"), writes(&[says])].into_iter().chain(review)),
            status
        );
    }
}

#[test]
fn a_green_check_does_not_clear_another_that_stayed_red() {
    let mut run = scene_with(CHECKED, &["bad-test"], |s| s.checks.push(check("lint")));
    assert_eq!((run.play_writing(&["a"]), run.waivable()), (Paused, vec!["test".into()]));
    run.assert_reason("These checks were red on the base, and still are");
    assert_eq!(run.summary.red_on_base, ["test"]);
    assert_eq!(run.summary.questions[0].key.to_string(), "hand-over/still-red/ask");
}

#[test]
fn checks_that_stayed_red_are_waived_one_by_one_even_if_none_can_run_any_more() {
    let steps = "{agent: coder, gates: [{check: all, rounds: 2}, {review: reviewer}]}";
    let mut run = scene_with(steps, &["bad-test", "bad-lint"], |s| {
        s.checks.push(check("lint"));
        s.workspace.setup = Some("install".into());
    });
    assert_eq!(run.play([writes(&["a"]), writes(&["b"]), objects("Ugly"), writes(&["bad-setup"])]), Paused);
    assert_eq!((run.then(waive("setup"), [approves()]), run.waivable().len()), (Paused, 2));
    assert_eq!((run.then(waive("test"), []), run.waivable()), (Paused, vec!["lint".into()]));
    assert_eq!(run.then(waive("lint"), []), Passed);
}

#[test]
fn the_person_can_send_a_check_that_stayed_red_back_or_have_it_run_again() {
    let stuck = || {
        let mut run = scene(CHECKED, &[]);
        run.world.failing.insert("make test".into());
        assert_eq!(run.play([writes(&["a"]), writes(&["b"])]), Paused);
        run.world.failing.clear();
        run
    };
    let mut run = stuck();
    assert_eq!(run.then(comment("Mend it"), [writes(&["c"])]), Passed);
    assert_eq!(run.titles(2), ["Mend it", "Check test fails, as it did on the base"]);

    let mut run = stuck();
    assert_eq!(run.then(resume(), []), Paused);
    run.assert_reason("Check test is flaky");
}

#[test]
fn one_turn_at_a_check_that_the_base_fails_is_enough_for_the_whole_run() {
    let mut run = scene(&fan("{check: all}", "gates: [{check: all}]"), &["bad-test"]);
    assert_eq!(run.play([plans(&["a"]), writes(&["a"]), writes(&["b"])]), Paused);
    assert_eq!(run.upgrade_then(resume(), []), Paused);

    let mut run = scene(CHECKED, &["bad-test"]);
    assert_eq!(
        (run.play([writes(&["a"]), writes(&["b"])]), run.upgrade_then(resume(), [])),
        (Paused, Paused)
    );
    run.assert_reason("red on the base");
}

#[test]
fn a_gate_whose_job_is_to_mend_red_checks_keeps_sending_them_back() {
    let mut run = scene("{agent: coder, gates: [{check: all, was_red: fix}]}", &["bad-test"]);
    assert_eq!(run.play([writes(&["a"]), writes(&["b"]), writes(&["-bad-test"])]), Passed);
}

#[test]
fn an_advisory_workflow_lists_a_red_check_and_runs_it_once() {
    for (edit, waived) in [("bad-build", &["build"][..]), ("a", &[])] {
        let steps =
            "advisory: true\n{agent: coder, gates: [{check: all}]}, {agent: tester, changes: optional}";
        let mut run = scene_with(steps, &[], |s| s.checks.insert(0, check("build")));
        run.world.millis = 60_000;
        assert_eq!(run.play([writes(&[edit]), writes(&[])]), Passed);
        assert_eq!(run.waived(), waived);
        assert_eq!((run.tries("build@t1"), run.tries("test@t1")), (1, 1));
        assert_eq!(*run.ruling("coder/check-1") == Ruling::Passed, waived.is_empty());
    }
}

#[test]
fn a_setup_that_fails_on_the_base_is_tried_again_when_the_person_resumes() {
    let mut run = scene_with(CHECKED, &[], |s| s.workspace.setup = Some("install".into()));
    run.world.failing.insert("install".into());
    assert_eq!(run.play([writes(&["a"])]), Paused);
    run.world.failing.clear();
    assert_eq!(run.then(resume(), []), Passed);
}

#[test]
fn a_setup_that_has_been_mended_is_no_open_finding() {
    let mut run = scene_with(CHECKED, &[], |s| s.workspace.setup = Some("install".into()));
    assert_eq!(run.play([writes(&["a", "bad-setup"]), writes(&["-bad-setup"])]), Passed);
    assert_eq!(run.summary.open_findings().count(), 0);
}

#[test]
fn a_run_without_work_runs_no_check_unasked_and_lists_no_rule() {
    let mut run = scene("{review: reviewer}, {run: ship}", &["bad-test"]);
    assert_eq!((run.play([approves()]), run.summary.checks().len(), run.summary.gates.len()), (Passed, 0, 1));
}

#[test]
fn a_writers_work_is_checked_at_the_hand_over_even_if_it_changes_nothing() {
    let mut run = scene("{agent: coder}", &[]);
    assert_eq!((run.play([writes(&[])]), run.then(waive("no-change"), [])), (Paused, Passed));
    assert_eq!(run.summary.checks().len(), 1);

    let mut run = scene_with("{agent: coder}", &[], |s| s.checks.clear());
    assert_eq!((run.play([writes(&["a"])]), &*run.summary.waived()[0].what), (Passed, "All checks"));
}

#[test]
fn a_new_failure_is_not_put_down_to_another_check_that_the_base_fails() {
    let mut run = scene_with(CHECKED, &["bad-lint"], |s| s.checks.push(check("lint")));
    assert_eq!(run.play([writes(&["bad-test"]), writes(&["-bad-test", "-bad-lint"])]), Passed);
    assert!(run.titles(1).contains(&"Check test fails (bad-test=)"));
}

#[test]
fn a_tasks_results_are_not_given_out_as_the_branchs() {
    let mut run = scene(&fan("{check: all, rounds: 1}", ""), &[]);
    assert_eq!(run.play([plans(&["a"]), writes(&["bad-test"])]), Paused);
    assert!(!run.events().any(|event| matches!(event, Event::Checked { .. })));
}

#[test]
fn a_setup_that_failed_on_the_base_only_once_hides_none_of_its_failures() {
    let mut run = scene_with(CHECKED, &["bad-test"], |s| s.workspace.setup = Some("install".into()));
    run.world.failing.insert("install".into());
    run.play_until([], is_call_of("coder"));
    run.world.failing.clear();
    assert_eq!(run.play([writes(&["a"]), writes(&["b"])]), Paused);
}

#[test]
fn red_work_is_checked_again_only_the_first_time_that_it_comes_back() {
    let mut run = scene(CHECKED, &[]);
    assert_eq!(run.play([writes(&["bad-test"]), writes(&[])]), Paused);
    assert_eq!((run.then(rounds(1), [writes(&[])]), run.tries("test@t1")), (Paused, 2));
}

#[test]
fn a_setup_that_was_waived_is_not_run_again_on_the_same_files() {
    let steps = "{agent: coder, gates: [{check: all, rounds: 1}]}";
    let mut run = scene_with(steps, &[], |s| s.workspace.setup = Some("install".into()));
    assert_eq!((run.play([writes(&["bad-setup"])]), run.then(waive("setup"), [])), (Paused, Passed));
    assert_eq!(run.tries("test@t1"), 1);
}

#[test]
fn words_can_come_with_several_rounds() {
    let mut run = scene("{agent: coder, gates: [{check: all, rounds: 1}]}", &[]);
    assert_eq!(run.play([writes(&["bad-test"])]), Paused);
    let answer = Answer { text: Some("Try harder".into()), rounds: Some(2), ..Answer::default() };
    assert_eq!(run.then(Action::Answer(answer), [writes(&["a"]), writes(&["b"])]), Paused);
    assert!(run.titles(1).contains(&"Try harder"));
}

#[test]
fn a_claim_from_a_check_costs_an_earlier_step_no_review() {
    let mut run = scene(&format!("{{agent: tester, gates: [{{review: critic}}]}}, {BUILD}"), &[]);
    run.play_until([writes(&["tests/new"]), approves()], is_call_of("coder"));
    run.world.flakes.insert("test".into());
    assert_eq!(run.play([writes(&["a"]), writes(&[]), approves()]), Passed);
}
