//! The task graph: validation, order, scope, stuck tasks, added tasks and feedback.

use gatecrew_engine::Refusal;
use gatecrew_protocol::Status::{Passed, Paused};
use gatecrew_protocol::{Decision, Effect, Ending};
use gatecrew_report::Status::Blocked;

use crate::rig::Rig;
use crate::scene::*;
use crate::turn::*;

/// A planner, then each task with these gates. `more` is further keys of the `each`.
pub fn fan(gates: &str, more: &str) -> String {
    let steps = format!("[{{agent: '{{{{ item.agent }}}}', gates: [{gates}]}}]");
    format!("{{id: plan, agent: planner, expects: tasks}}, {{each: plan.tasks, steps: {steps}, {more}}}")
}

/// A run whose planner has reported these tasks, and in which nothing else has been called back yet.
pub fn planned(steps: &str, parallel: u32, tasks: &[&str]) -> Rig {
    let mut run = scene_with(steps, &["shared=0"], |s| s.limits.parallel = parallel);
    run.play_until([plans(tasks)], |effect| matches!(effect, Effect::Call(call) if call.task.is_some()));
    run
}

/// Every role does its job.
pub fn well(role: &str, task: &str, round: u32) -> Turn {
    match role {
        "reviewer" | "critic" => approves(),
        _ => writes(&[&format!("{task}/done={round}")]),
    }
}

fn blocked(stuck: &'static str) -> impl Fn(&str, &str, u32) -> Turn {
    move |role, task, round| if task == stuck { says(Blocked, "No key.") } else { well(role, task, round) }
}

#[test]
fn faults_go_back_to_the_planner_with_the_nearest_names_and_cannot_be_waived() {
    let mut run = scene(&fan("", ""), &[]);
    let faulty = [
        "api by=codr",
        "web after=apy",
        "API",
        "../x",
        "c after=d",
        "d after=c",
        "e reads=spec.md",
        "f in=/etc",
    ];
    assert_eq!(run.play([plans(&faulty), plans(&faulty)]), Paused);
    let told: Vec<&str> = run.call(1).findings.iter().map(|f| f.remark.title.as_str()).collect();
    let expected = [
        r#"Task api names the unknown agent "codr". The nearest valid names: coder,"#,
        r#"Task web comes after the unknown task "apy". The nearest valid names: api,"#,
        r#"Two tasks have the id "API"."#,
        r#""../x" can't be a task's id."#,
        r#"In task f, the path "/etc" must lie inside the repository"#,
        "These tasks wait for each other in a cycle: c, d.",
        r#"Task e reads "spec.md", which doesn't exist."#,
    ];
    assert!(told.len() == 7 && told.iter().zip(expected).all(|(t, e)| t.starts_with(e)), "{told:#?}");
    assert!(run.summary.tasks.is_empty());
    assert_eq!(run.engine.accepts(&waive("f1")), Err(Refusal::NotWaivable("f1".into())));
    let sound = plans(&["a in=spec.md", "b after=a reads=spec.md by=Coder"]);
    assert_eq!(run.then(comment("Again."), [sound, writes(&["spec.md"]), writes(&["b"])]), Passed);
}

#[test]
fn the_longest_chain_goes_first_and_a_task_starts_from_what_it_waited_for() {
    let mut run = planned(&fan("", ""), 1, &["lone", "c after=b", "b after=a", "a"]);
    assert_eq!(run.play_by(well), Passed);
    assert_eq!(run.callers()[1..], ["coder@a", "coder@lone", "coder@b", "coder@c"]);
    assert!(run.world.files(&run.call(4).start.tree).contains_key("b/done"));
}

#[test]
fn tasks_whose_paths_may_overlap_take_turns_and_those_without_paths_do_not() {
    let run = planned(&fan("", ""), 8, &["a in=x/**", "b in=x/y.py", "c in=z", "d", "e in=!docs"]);
    assert_eq!(run.callers()[1..], ["coder@a", "coder@c", "coder@d"]);
}

#[test]
fn the_roles_in_last_wait_for_the_rest() {
    let mut run = planned(&fan("", "last: tester"), 4, &["t by=tester", "a", "b"]);
    assert_eq!(run.summary.tasks[0].task.after, ["a", "b"]);
    assert_eq!(run.play_by(well), Passed);
}

#[test]
fn work_out_of_scope_goes_back_until_it_is_put_back() {
    let mut run = planned(&fan("", ""), 4, &["a in=a"]);
    assert_eq!(
        run.play([writes(&["a/x", "shared=1"]), writes(&["shared=2"]), writes(&["shared=0"])]),
        Passed
    );
    assert_eq!(run.call(3).findings[0].remark.file.as_deref(), Some("shared"));
}

#[test]
fn a_stuck_task_holds_up_only_its_dependants_and_not_its_rivals() {
    let mut run = planned(&fan("", ""), 1, &["a in=a in=c", "b after=a", "c in=c"]);
    assert_eq!(run.play_by(blocked("a")), Paused);
    run.assert_reason("Task a: coder is blocked: No key.");
    assert_eq!(run.branch(), ["c/done", "shared"]);
    run.go_on(comment("Use the test key."));
    assert_eq!(run.play_by(well), Passed);
    assert_eq!(run.branch(), ["a/done", "b/done", "c/done", "shared"]);
}

#[test]
fn what_a_task_was_told_reaches_the_closing_review_and_no_other_task() {
    let mut run = planned(&fan("", "gates: [{review: reviewer}]"), 4, &["a", "b after=a"]);
    assert_eq!(run.play_by(blocked("a")), Paused);
    run.go_on(comment("Use the test key."));
    assert_eq!(run.play_by(well), Passed);
    assert_eq!([2, 3, 4].map(|index| run.call(index).answers.len()), [1, 0, 1]);
}

#[test]
fn dropping_a_task_drops_its_dependants_even_those_added_later() {
    let mut run = planned(&fan("", ""), 4, &["a", "b after=a", "c"]);
    assert_eq!(run.play([says(Blocked, "No key."), says(Blocked, "No time.")]), Paused);
    assert_eq!(run.then(waive("each/a"), []), Paused);
    assert_eq!(run.then(comment("Go on."), [writes(&["c"]).adding(&["d after=a"])]), Passed);
    assert_eq!(run.waived(), ["each/a", "each/b", "each/d"]);
}

#[test]
fn a_task_that_is_dropped_while_it_waits_to_call_makes_room() {
    let mut run = planned(&fan("", ""), 1, &["a", "b"]);
    assert_eq!(run.play([ends(Ending::Refused("Log in.".into()))]), Paused);
    assert_eq!(run.then(waive("each/a"), []), Paused);
    assert_eq!(run.then(resume(), [writes(&["b"])]), Passed);
}

#[test]
fn added_tasks_run_after_the_merge_and_past_the_bound_the_person_decides() {
    let breeding = |_: &str, task: &str, _| writes(&[task]).adding(&["more"]);
    let mut run = planned(&fan("", "more: 2"), 4, &["a"]);
    assert_eq!(run.play_by(breeding), Paused);
    run.assert_reason("Task more-2: It adds tasks past the bound of 2");
    run.go_on(decide(Decision::Approve));
    assert_eq!(run.play_by(breeding), Paused);
    assert_eq!(run.then(waive("each/more-3/follow-ups"), []), Passed);
    assert_eq!(run.branch(), ["a", "more", "more-2", "more-3", "shared"]);
}

#[test]
fn an_added_task_that_is_renamed_keeps_its_dependants() {
    let mut run = planned(&fan("", ""), 4, &["a"]);
    assert_eq!(
        run.play([writes(&["a"]).adding(&["A", "b after=A"]), writes(&["x"]), writes(&["y"])]),
        Passed
    );
    assert_eq!(run.summary.tasks[2].task.after, ["A-2"]);
}

#[test]
fn steps_after_a_merge_see_it_and_may_add_tasks() {
    let mut run = planned(&fan("", "merged: [{agent: auditor, prompt: '{{ item.files }}'}]"), 4, &["a"]);
    assert_eq!(run.play([writes(&["x"]), plans(&["b"]), writes(&["y"]), Turn::default()]), Passed);
    assert_eq!(run.call(2).prompt.0, [gatecrew_protocol::Part::Value("- x".into())]);
    assert_eq!(run.branch(), ["shared", "x", "y"]);
}

#[test]
fn a_tasks_criteria_are_claims_for_its_reviewer() {
    let mut plan = plans(&["a"]);
    plan.report.tasks.as_mut().unwrap()[0].criteria = vec!["It counts zebras".into()];
    let mut run = scene(&fan("{review: reviewer}", ""), &[]);
    assert_eq!(run.play([plan, writes(&["a"]), approves()]), Passed);
    assert_eq!(run.claims(2), ["It counts zebras"]);
    assert!(run.summary.unreviewed.is_empty());
}

#[test]
fn feedback_reaches_a_stuck_task_and_is_a_claim_on_the_whole() {
    let mut run = planned(&fan("{review: reviewer, rounds: 1}", "gates: [{review: critic}]"), 4, &["a"]);
    assert_eq!(run.play([writes(&["a"]), objects("Racy")]), Paused);
    run.go_on(revise("Use a lock."));
    assert_eq!(run.play_by(well), Passed);
    assert_eq!(run.callers()[3..], ["coder@a", "reviewer@a", "coder", "critic"]);
    assert_eq!(run.call(3).findings[0].remark.title, "Use a lock.");
    assert_eq!(run.claims(6), ["The user's feedback is addressed: Use a lock."]);
}

#[test]
fn new_commits_leave_a_stuck_task_waiting_at_no_cost() {
    let mut run = planned(&fan("", ""), 4, &["a"]);
    assert_eq!(run.play_by(blocked("a")), Paused);
    let update = run.world.update(&["theirs"]);
    assert_eq!(run.then(update, []), Paused);
    run.world.commit_on_branch(&["mine"]);
    assert_eq!(run.then(resume(), []), Paused);
    assert_eq!(run.then(comment("Go on."), [writes(&["a"])]), Passed);
    assert_eq!(run.branch(), ["a", "mine", "shared", "theirs"]);
}

#[test]
fn a_branch_that_was_checked_out_catches_up_while_a_task_is_stuck() {
    let mut run = planned(&fan("", ""), 4, &["a", "b"]);
    run.world.checked_out = true;
    assert_eq!(run.play_by(blocked("a")), Paused);
    run.world.checked_out = false;
    assert_eq!(run.then(resume(), []), Paused);
    assert_eq!(run.branch(), ["b/done", "shared"]);
}

#[test]
fn a_task_may_read_a_missing_file_only_if_it_waits_and_another_may_write_it() {
    for (tasks, are_sound) in [
        (["a in=a", "b in=b after=a reads=a/api"], true),
        (["a in=a", "b in=b reads=a/api"], false),
        (["a in=a", "b in=b after=a reads=c/api"], false),
        (["a in=a", "b in=b after=a reads=b/api"], false),
    ] {
        let run = planned_once(&tasks);
        assert_eq!(run.summary.open_findings().count(), usize::from(!are_sound), "{tasks:?}");
    }
}

/// A run that has judged its planner's first report.
fn planned_once(tasks: &[&str]) -> Rig {
    let mut run = scene(&fan("", ""), &[]);
    run.play_until(
        [plans(tasks)],
        |it| matches!(it, Effect::Call(call) if call.task.is_some() || call.round > 1),
    );
    run
}

#[test]
fn the_files_are_not_surveyed_for_tasks_that_read_none() {
    assert!(!planned_once(&["a"]).effects().any(|effect| matches!(effect, Effect::Survey(_))));
}

#[test]
fn a_task_that_names_a_family_goes_to_the_member_for_its_files() {
    let mut run = scene(&fan("", ""), &["a.py"]);
    assert_eq!(run.play([plans(&["a by=*coder"]), writes(&["b.py"])]), Passed);
    assert_eq!(run.callers(), ["planner", "py-coder@a"]);
}

#[test]
fn a_plan_has_to_name_a_role_for_each_task() {
    let mut run = scene(&fan("", ""), &[]);
    assert_eq!(run.play([plans(&["a by="]), plans(&["a"]), writes(&["a"])]), Passed);
    assert!(run.call(1).findings[0].remark.detail.contains("Report the whole list again"));
}

#[test]
fn a_pause_names_each_question_once_with_the_tasks_that_wait_on_it() {
    let mut run = planned(&fan("", ""), 4, &["a", "b", "c"]);
    assert_eq!(run.play(["No key.", "No map.", "No key."].map(|why| says(Blocked, why))), Paused);
    let expected = "Tasks a, c: coder is blocked: No key.\n\nTask b: coder is blocked: No map.";
    assert_eq!(run.summary.reason.as_deref(), Some(expected));

    let mut run = scene("{ask: Ship it}", &[]);
    assert_eq!((run.play([]), run.summary.reason.as_deref()), (Paused, Some("Ship it")));
}

#[test]
fn a_task_that_writes_only_tests_will_not_bring_a_file_that_another_reads() {
    let mut run = scene(&fan("", ""), &[]);
    assert_eq!(
        run.play([plans(&["a in=@tests", "b after=a reads=spec.md"]), plans(&["a"]), writes(&["a"])]),
        Passed
    );
    assert_eq!(run.ruling("plan/tasks"), &gatecrew_protocol::Ruling::Passed);
}

#[test]
fn a_faulty_follow_up_never_runs() {
    let mut run = planned(&fan("", "more: 2"), 1, &["a"]);
    assert_eq!(
        run.play([writes(&["a"]).adding(&["b by=codr"]), writes(&[]).adding(&["c"]), writes(&["c"])]),
        Passed
    );
    assert_eq!(run.summary.tasks.len(), 2);
}

#[test]
fn a_follow_up_that_names_no_role_is_for_the_one_that_reported_it() {
    let mut run = planned(&fan("", "more: 1"), 1, &["a"]);
    assert_eq!(run.play([writes(&["a"]).adding(&["b by="]), writes(&["b"])]), Passed);
    assert_eq!(run.callers()[2], "coder@b");
}
