//! Groups, loops, conditions, fixers, written files and edited documents.

mod asks;
mod rounds;

use gatecrew_protocol::Status::{Passed, Paused};
use gatecrew_protocol::{Action, Answer, Blob, Decision, Part, Subject};

use crate::panels::crashes;
use crate::scene::*;
use crate::turn::*;

const SPRINT: &str = "{repeat: 2, until: not plan.tasks, steps: [\
    {id: plan, agent: planner, expects: tasks, optional: true}, {each: plan.tasks, steps: [{agent: coder}]}]}";

#[test]
fn repeat_pauses_after_its_iterations_and_names_what_is_left() {
    let mut run = scene(SPRINT, &[]);
    assert_eq!(run.play([plans(&["a"]), writes(&["a"]), plans(&["b after=a"]), writes(&["b"])]), Paused);
    run.assert_reason("has not finished after 2 iterations");
    run.assert_reason("its last plan still had b");
    assert_eq!(run.then(resume(), []), Paused);
    assert_eq!(run.then(rounds(1), [plans(&["a"]), writes(&["c"])]), Paused);
    assert_eq!(run.then(waive("repeat/until"), []), Passed);
}

#[test]
fn a_planner_that_is_skipped_does_not_repeat_its_last_plan() {
    let mut run = scene(SPRINT, &[]);
    assert_eq!(run.play([plans(&["a"]), writes(&["a"])].into_iter().chain(crashes())), Passed);
}

#[test]
fn repeat_without_until_counts_and_a_red_check_earns_another_iteration() {
    let mut run = scene("{repeat: 2, steps: [{agent: coder, prompt: '{{ iteration }}'}]}", &[]);
    assert_eq!(run.play([writes(&["a"]), writes(&["bad-test"]), writes(&["-bad-test"])]), Passed);
    assert_eq!((&run.call(2).prompt.0[0], run.told(2)), (&Part::Value("3".into()), vec!["test"]));
}

#[test]
fn a_groups_findings_go_to_whoever_last_changed_the_file() {
    let mut run = scene("{steps: [{agent: coder}, {agent: tester}], gates: [{review: reviewer}]}", &[]);
    let mut both = objects("Racy").about("a");
    both.report.findings.extend(objects("Slow").about("b").report.findings);
    let turns = [writes(&["a", "b"]), writes(&["b=2"]), both, writes(&["c"]), writes(&["d"]), approves()];
    assert_eq!(run.play(turns), Passed);
    assert_eq!(run.callers()[3..5], ["coder", "tester"]);
    assert_eq!([run.told(3), run.told(4)], [["f1"], ["f2"]]);
}

#[test]
fn a_fixer_is_called_only_for_a_failure_and_is_chosen_by_the_file() {
    let heal = "{check: all, was_red: fix, fixer: [coder, tester]}";
    assert_eq!(scene(heal, &[]).play([]), Passed);
    let mut run = scene(heal, &["tests/bad-test"]);
    let turns = [writes(&["-tests/bad-test", "bad-test"]), writes(&["-bad-test"])];
    assert_eq!(run.play(turns), Paused, "the deleted test is a claim");
    assert_eq!(run.callers(), ["tester", "tester"]);
    let mut run = scene(heal, &["bad-test"]);
    assert_eq!(run.play([writes(&["a"]), writes(&["b"]), writes(&["-bad-test"])]), Passed);
    assert_eq!(run.callers(), ["coder"; 3]);
}

#[test]
fn when_skips_a_step_and_write_needs_no_agent() {
    let steps = "{id: plan, agent: planner, expects: tasks}, {agent: coder, when: plan.tasks}, \
                 {write: status.md, text: Nothing to do, when: not plan.tasks}";
    let mut run = scene(steps, &[]);
    assert_eq!(run.play([plans(&[])]), Passed);
    assert_eq!(run.branch(), ["status.md"]);
}

#[test]
fn an_optional_author_that_is_skipped_leaves_nothing_half_done() {
    let mut run = scene("{agent: coder}, {agent: tester, optional: true}", &[]);
    let halves = crashes().map(|turn| Turn { edits: vec!["half".into()], ..turn });
    assert_eq!(run.play([writes(&["a"])].into_iter().chain(halves)), Passed);
    assert_eq!((run.branch(), run.waived()), (vec!["a"], vec!["tester".to_owned()]));
}

#[test]
fn a_document_that_the_person_edits_is_reviewed_again_and_used() {
    let steps = "{agent: planner, gates: [{review: critic}, {ask: Build it}]}, {agent: coder, prompt: '{{ planner }}'}";
    let mut run = scene(steps, &[]);
    assert_eq!(run.play([Turn::default(), approves()]), Paused);
    let edited = Blob("edited".into());
    let answer =
        Answer { decision: Some(Decision::Approve), document: Some(edited.clone()), ..Answer::default() };
    assert_eq!(run.then(Action::Answer(answer), [approves(), writes(&["a"])]), Passed);
    assert_eq!(run.call(2).subject, Some(Subject::Document(edited.clone())));
    assert_eq!(run.call(3).prompt.0, [Part::Blob(edited)]);
}

#[test]
fn a_step_has_run_only_if_it_was_neither_ruled_out_nor_skipped() {
    let steps = "{id: a, agent: tester, optional: true}, {id: b, run: x, when: changed}, {id: c, check: all}, \
                 {agent: coder, prompt: '{{ a.ran }}{{ b.ran }}{{ c.ran }}'}";
    let mut run = scene(steps, &[]);
    assert_eq!(run.play(crashes().into_iter().chain([writes(&["a"])])), Passed);
    assert_eq!(run.call(3).prompt.0, ["no", "no", "yes"].map(|ran| Part::Value(ran.into())));
}

#[test]
fn an_each_keeps_the_roles_that_ran_for_any_task_of_any_iteration() {
    let steps = "{repeat: 2, steps: [{id: plan, agent: planner, expects: tasks}, {id: work, each: plan.tasks, steps: [\
                   {id: one, agent: tester, when: item.id == a}, {agent: coder, when: not one.ran}, \
                   {id: never, agent: critic, when: 'zebra/** in item.paths'}]}]}, \
                 {agent: coder, when: tester in work.roles, prompt: '{{ work.roles }}{{ one.ran }}{{ never.ran }}'}";
    let mut run = scene(steps, &[]);
    let turns = [plans(&["a"]), writes(&["a"]), plans(&["b"]), writes(&["b"]), writes(&["c"])];
    assert_eq!(run.play(turns), Passed);
    assert_eq!(run.call(4).prompt.0, ["- coder\n- tester", "yes", "no"].map(|text| Part::Value(text.into())));
}
