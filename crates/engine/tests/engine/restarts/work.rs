//! Wherever a run is cut off and has to restart, its files and commits come out the same.

use gatecrew_protocol::Status::{Passed, Paused};
use gatecrew_protocol::*;

use crate::restarts::{document, is_call_of};
use crate::rig::{Rig, settings};
use crate::scene::*;
use crate::tasks::{fan, planned};
use crate::turn::*;
use crate::world::World;

/// The runs that come of cutting `begin` off after each of its effects in turn, and upgrading. `turn` plays every
/// call, and each run has to pass.
pub fn cut_anywhere(begin: impl Fn() -> Rig, turn: impl Fn(&Call) -> Turn) -> Vec<Rig> {
    let perform = |run: &mut Rig| {
        let Some((key, effect)) = run.outstanding().into_iter().next() else { return false };
        let outcome = match &effect {
            Effect::Call(call) => turn(call).play(call, &mut run.world).into(),
            effect => run.world.perform(effect),
        };
        run.feed(Input::Finished { key, outcome });
        true
    };
    let cut = |effects: usize| {
        let mut run = begin();
        (0..effects).all(|_| perform(&mut run)).then_some(())?;
        run.crash_and_upgrade(resume(), &[]);
        while perform(&mut run) {}
        assert_eq!(run.play([]), Passed, "after {effects} effects: {:?}", run.summary.reason);
        Some(run)
    };
    (0..).map_while(cut).collect()
}

/// A coder that makes these edits, and a reviewer that approves.
fn editing(edits: &'static [&str]) -> impl Fn(&Call) -> Turn {
    move |call| if call.is_an_authors() { writes(edits) } else { approves() }
}

fn passed() -> Rig {
    let mut run = scene(BUILD, &[]);
    assert_eq!(run.play([writes(&["a=1"]), approves()]), Passed);
    run
}

fn content<'a>(run: &'a Rig, file: &str) -> &'a str {
    &run.world.files(&run.world.branch.tree)[file]
}

fn merges(run: &Rig) -> usize {
    run.effects().filter(|effect| matches!(effect, Effect::Merge(_))).count()
}

#[test]
fn rounds_still_leave_one_commit() {
    let turn = |call: &Call| match (call.is_an_authors(), call.round) {
        (true, 1) => writes(&["a", "bad-test"]),
        (true, _) => writes(&["-bad-test"]),
        (false, _) => approves(),
    };
    for run in cut_anywhere(|| scene(BUILD, &[]), turn) {
        assert_eq!(
            (run.branch(), run.world.parents(&run.world.branch.commit)),
            (vec!["a"], &["k0".into()][..])
        );
    }
}

#[test]
fn a_revision_is_heard_once_and_reviewed_against_the_runs_base() {
    let revised = || {
        let mut run = passed();
        run.go_on(revise("Add b"));
        run
    };
    for run in cut_anywhere(revised, editing(&["b"])) {
        let review = run.last_call();
        assert_eq!((run.branch(), review.base.as_str()), (vec!["a", "b"], "k0"));
        assert_eq!((review.claims.len(), review.answers.len()), (1, 1));
    }
}

#[test]
fn a_fix_to_the_persons_commit_does_not_conflict_with_it() {
    let committed = || {
        let mut run = passed();
        run.world.commit_on_branch(&["bad-test", "a=2"]);
        run.go_on(resume());
        run
    };
    for run in cut_anywhere(committed, editing(&["-bad-test", "a=3"])) {
        assert_eq!((run.branch(), content(&run, "a"), merges(&run)), (vec!["a"], "3", 0));
    }
}

#[test]
fn an_update_is_never_lost() {
    let updated = || {
        let mut run = passed();
        let update = run.world.update(&["theirs"]);
        run.go_on(update);
        run
    };
    for run in cut_anywhere(updated, editing(&[])) {
        assert_eq!((run.branch(), &run.summary.base), (vec!["a", "theirs"], &run.world.upstream));
        assert_eq!(run.last_call().base, run.world.upstream.commit);
    }
}

#[test]
fn an_update_that_has_been_taken_in_is_not_merged_again() {
    for is_new in [true, false] {
        let mut run = passed();
        let same = Action::Update { from: "main".into(), at: run.world.upstream.clone() };
        let update = if is_new { run.world.update(&["theirs"]) } else { same };
        assert_eq!(run.then(update, is_new.then(approves)), Passed);
        let before = merges(&run);
        assert_eq!(
            (run.upgrade_then(revise("More"), [writes(&["b"]), approves()]), merges(&run)),
            (Passed, before)
        );
    }
}

#[test]
fn feedback_that_waits_behind_a_conflict_still_reaches_the_author() {
    let both = || {
        let mut run = passed();
        let update = run.world.update(&["a=2"]);
        run.go_on(update);
        run.go_on(revise("Add b"));
        run
    };
    let turn = |call: &Call| match call.findings.iter().any(|finding| finding.remark.title == "Add b") {
        true => writes(&["a=3", "b"]),
        false => editing(&["a=3"])(call),
    };
    for run in cut_anywhere(both, turn) {
        assert_eq!((run.branch(), content(&run, "a")), (vec!["a", "b"], "3"));
    }
}

#[test]
fn what_a_writing_reviewer_may_not_change_never_becomes_the_work() {
    let gate = "{agent: tester, paths: '@tests'}";
    let turn = |call: &Call| match call.role.as_str() {
        "planner" => plans(&["a"]),
        "coder" => writes(&["a=1"]),
        _ if call.last_error.is_some() => Turn { edits: vec!["a=1".into()], ..approves() },
        _ => Turn { edits: vec!["a=2".into()], ..approves() },
    };
    for steps in [format!("{{agent: coder, gates: [{gate}]}}"), fan(gate, "")] {
        for run in cut_anywhere(|| scene(&steps, &[]), turn) {
            assert_eq!(content(&run, "a"), "1");
        }
    }
}

#[test]
fn a_task_that_has_been_moved_onto_other_work_keeps_its_new_base() {
    let turn = |call: &Call| match (call.participant.task_id(), call.findings.is_empty()) {
        (Some("a"), _) => writes(&["a", "shared=a"]),
        (_, true) => writes(&["b", "shared=b"]),
        (_, false) => writes(&["shared=both"]),
    };
    for run in cut_anywhere(|| planned(&fan("{check: all}", ""), 2, &["a", "b"]), turn) {
        assert_eq!((run.branch(), run.summary.landed.len()), (vec!["a", "b", "shared"], 2));
        assert!(run.summary.calls.len() <= 6, "{:?}", run.callers());
    }
}

#[test]
fn a_task_that_another_has_added_is_kept_with_its_role() {
    let turn = |call: &Call| match call.participant.task_id().unwrap() {
        "a" => writes(&["a"]).adding(&["b by="]),
        id => writes(&[id]),
    };
    for run in cut_anywhere(|| planned(&fan("", "more: 1"), 1, &["a"]), turn) {
        assert_eq!((run.branch(), run.last_call().role.as_str()), (vec!["a", "b", "shared"], "coder"));
    }
}

#[test]
fn tasks_with_one_title_keep_their_own_paths() {
    let mut plan = plans(&["ab in=b after=a", "a in=a"]);
    plan.report.tasks.iter_mut().flatten().for_each(|task| task.brief = "Add the flag".into());
    let mut run = scene_with(&fan("", ""), &[], |s| s.limits.calls = 1);
    assert_eq!(run.play([plan]), Paused);
    let more = Action::Resume(Resume { calls: Some(9), ..Resume::default() });
    assert_eq!(run.upgrade_then(more, [writes(&["a/1"]), writes(&["b/1"])]), Passed);
}

#[test]
fn what_a_consulted_role_wrote_stays_and_is_judged() {
    let turn = |call: &Call| match call.role.as_str() {
        "coder" if call.answers.is_empty() => says(gatecrew_report::Status::Blocked, "Poll or push?"),
        "coder" => writes(&["a"]),
        "tester" => writes(&["design.md"]),
        _ => approves(),
    };
    for run in cut_anywhere(|| scene(&format!("escalate: {{blocked: tester}}\n{BUILD}"), &[]), turn) {
        assert_eq!(run.branch(), ["a", "design.md"]);
        assert_eq!(
            (&*run.last_call().role, &run.last_call().start.tree),
            ("reviewer", &run.world.branch.tree)
        );
    }
}

#[test]
fn what_a_consulted_role_wrote_is_still_not_the_job() {
    let mut run = scene(&format!("escalate: {{blocked: tester}}\n{BUILD}"), &[]);
    let stuck = says(gatecrew_report::Status::Blocked, "Poll or push?");
    assert_eq!(run.play([stuck, writes(&["design.md"]), Turn::default()]), Paused);
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!(run.play([]), Paused);
    run.assert_reason("The work changes nothing");
}

#[test]
fn a_testers_bad_report_outlasts_its_tidying_up() {
    let steps = "{id: qa, agent: tester, expects: [tests], changes: optional, paths: [tests]}, \
                 {when: qa.failed, agent: coder}";
    let turn = |call: &Call| match (call.role.as_str(), call.round) {
        ("tester", 1) => {
            let mut turn = writes(&["stray"]);
            turn.report.has_failed = true;
            turn
        }
        ("tester", _) => writes(&["-stray"]),
        _ => writes(&["fix"]),
    };
    for run in cut_anywhere(|| scene(steps, &[]), turn) {
        assert_eq!(run.branch(), ["fix"]);
    }
}

#[test]
fn an_edit_is_taken_in_once_and_keeps_a_commit_of_its_own() {
    let edited = || {
        let mut run = passed();
        let edit = run.edit_for(&run.call(0).clone(), &["a=2", "bad-test"]);
        run.go_on(edit);
        run
    };
    for run in cut_anywhere(edited, editing(&["a=3", "-bad-test"])) {
        let parent = run.world.tree_of(&run.world.parents(&run.world.branch.commit)[0]);
        assert_eq!((content(&run, "a"), &*run.world.files(parent)["a"]), ("3", "2"));
        let author = requests!(run, Call).into_iter().rfind(|call| call.is_an_authors()).unwrap();
        assert_eq!(author.users_changes.len(), 1);
    }
}

#[test]
fn what_a_command_wrote_and_printed_is_kept_and_stays_hidden() {
    let steps = "{id: gen, run: generate}, {agent: coder, prompt: '{{ gen }}', gates: [{review: auditor, hides: [gen]}]}";
    let mut run = scene(steps, &[]);
    run.amend(|outcome| {
        if let Outcome::Ran(ran) = outcome {
            ran.stdout = Some(Blob("printed".into()));
        }
    });
    run.play_until([], |effect| matches!(effect, Effect::Commit(_)));
    run.crash_and_upgrade(resume(), &[]);
    run.play_until([], |effect| matches!(effect, Effect::Call(_)));
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!((run.play_writing(&["a"]), run.shells(), run.branch()), (Passed, 1, vec!["a", "generated"]));
    assert_eq!(run.call(1).prompt, Blob("printed".into()).into());
    assert_eq!(run.call(2).blindfold.as_ref().unwrap().files, ["generated".to_owned()].into());
}

#[test]
fn a_renamed_task_keeps_what_was_planned_for_it() {
    let mut run = planned(&fan("", "more: 1"), 1, &["a"]);
    let mut first = writes(&["a"]).adding(&["a in=docs"]);
    first.report.tasks.as_mut().unwrap()[0].brief = "Document it\n\nAt length".into();
    run.play_until([first], |it| matches!(it, Effect::Call(call) if call.participant.task_id() != Some("a")));
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!(run.play([writes(&["docs/a"])]), Passed);
    assert_eq!(run.call(3).task, run.call(2).task);
}

#[test]
fn a_reader_that_was_asked_to_write_is_still_no_pass() {
    let mut run = scene("{agent: planner, gates: [{check: all}]}", &[]);
    assert_eq!((run.play([writes(&["a"])]), run.upgrade_then(resume(), [])), (Paused, Paused));
    run.assert_reason("its changes to a were thrown away");
}

#[test]
fn a_report_that_lacks_what_was_expected_has_finished_no_turn() {
    let mut run = scene("{agent: planner, expects: tasks}", &[]);
    assert_eq!(
        (run.play(vec![Turn::default(); 3]), run.upgrade_then(resume(), [plans(&[])])),
        (Paused, Passed)
    );
}

#[test]
fn a_readers_unfinished_turn_is_its_own_and_costs_the_writer_before_it_none() {
    let turn = |call: &Call| match (call.role.as_str(), call.round) {
        ("coder", _) => writes(&["a"]),
        ("planner", round) => Turn { document: format!("version {round}"), ..Turn::default() },
        (_, 1) => objects("Vague"),
        _ => approves(),
    };
    for run in
        cut_anywhere(|| scene("{agent: coder}, {agent: planner, gates: [{review: critic}]}", &[]), turn)
    {
        assert!(
            requests!(run, Call).iter().all(|call| call.role != "coder" || call.round == 1),
            "{:?}",
            run.callers()
        );
        assert_eq!(run.last_call().subject, Some(Subject::Document(Blob("version 2".into()))));
    }
}

#[test]
fn a_file_that_a_step_wrote_is_not_written_again() {
    let mut run = scene("{write: a, text: Hello}, {agent: coder}, {ask: Ship it}", &[]);
    assert_eq!(
        (run.play([writes(&["a=2"])]), run.upgrade_then(decide(Decision::Approve), [])),
        (Paused, Passed)
    );
    assert_eq!(content(&run, "a"), "2");
}

#[test]
fn a_rewound_author_has_neither_its_old_document_nor_its_old_conversation() {
    let mut run = scene("{agent: planner, gates: [{review: critic, rewind: [{agent: auditor}]}]}", &[]);
    let is_afresh = |it: &Effect| matches!(it, Effect::Call(call) if call.rewinds == 1);
    run.play_until([document("plan"), objects("Vague"), document("better")], is_afresh);
    run.upgrade();
    run.go_on(resume());
    let (key, call) = (run.outstanding().remove(0).0, run.last_call().clone());
    let called = Called { conversation: None, ..ends(Ending::Interrupted).play(&call, &mut run.world) };
    run.feed(Input::Finished { key, outcome: called.into() });
    assert_eq!((run.call(4).rewinds, &run.call(4).earlier, &run.call(4).conversation), (1, &None, &None));
}

#[test]
fn what_a_merged_tasks_author_had_begun_for_the_whole_is_kept_and_finished() {
    let mut run = planned(&fan("", "gates: [{run: verify}]"), 1, &["a"]);
    let is_fix = |it: &Effect| matches!(it, Effect::Call(call) if !call.findings.is_empty());
    run.play_until([writes(&["a", "bad-command"])], is_fix);
    run.crash_and_upgrade(resume(), &["half", "-bad-command"]);
    assert_eq!((run.play([writes(&["b"])]), run.branch()), (Passed, vec!["a", "b", "half", "shared"]));
    assert_eq!(run.callers()[2..], ["coder@a", "coder@a"]);
    assert_eq!((run.titles(3), run.call(3).interrupted), (run.titles(2), true));
}

#[test]
fn the_persons_commit_loses_neither_the_authors_files_nor_their_own_edit() {
    let at_work = || {
        let mut run = scene(BUILD, &[]);
        run.world.commit_on_branch(&["mine"]);
        run
    };
    for run in cut_anywhere(at_work, editing(&["a"])) {
        assert_eq!(run.branch(), ["a", "mine"]);
    }
    let both = || {
        let mut run = passed();
        let edit = run.edit_for(&run.call(0).clone(), &["edited"]);
        run.world.commit_on_branch(&["mine"]);
        run.go_on(edit);
        run
    };
    for run in cut_anywhere(both, editing(&[])) {
        assert_eq!(run.branch(), ["a", "edited", "mine"]);
    }
}

#[test]
fn updates_wait_for_unsaved_files_and_for_each_other_and_the_base_keeps_what_was_uncommitted() {
    let updated = || {
        let mut world = World::new(&[]);
        world.commit_on_branch(&["uncommitted"]);
        let mut run = Rig::new("{agent: coder}", settings(), world, false);
        run.play_until([], is_call_of("coder"));
        let (first, second) = (run.world.update(&["one"]), run.world.update(&["two"]));
        run.upgrade();
        run.go_on(first);
        run.crash(second, &["half"]);
        run
    };
    for run in cut_anywhere(updated, editing(&["a"])) {
        assert_eq!(run.branch(), ["a", "half", "one", "two", "uncommitted"]);
    }
}

#[test]
fn a_task_starts_from_work_that_the_engine_did_not_commit() {
    for is_given_at_the_start in [true, false] {
        let mut run = scene(&fan("{review: reviewer}", ""), &[]);
        run.world.commit_on_branch(&["mine"]);
        if is_given_at_the_start {
            run =
                Rig::of_start(Start { head: Some(run.world.branch.clone()), ..run.summary.start }, run.world);
        } else {
            run.crash(resume(), &[]);
        }
        run.play_until([plans(&["a"]), writes(&["a"])], is_call_of("reviewer"));
        run.crash_and_upgrade(resume(), &[]);
        assert_eq!((run.play([approves()]), run.branch()), (Passed, vec!["a", "mine"]));
    }
}

#[test]
fn a_task_that_was_moved_onto_work_that_turns_it_red_is_reviewed_against_that() {
    let turn =
        |call: &Call| match (call.is_an_authors(), call.participant.task_id(), call.findings.is_empty()) {
            (false, ..) => approves(),
            (_, Some("a"), _) => writes(&["left"]),
            (_, _, true) => writes(&["right"]),
            (_, _, false) => writes(&["-right", "b"]),
        };
    for run in cut_anywhere(|| planned(&fan("{review: reviewer}", ""), 2, &["a", "b"]), turn) {
        for call in requests!(run, Call).iter().filter(|call| call.participant.task_id() == Some("b")) {
            let changed = run.world.inspect(run.world.tree_of(&call.base), &call.start.tree).changed;
            assert!(!changed.contains(&"left".into()));
        }
    }
}

#[test]
fn a_plan_that_had_passed_keeps_its_roles_and_its_tasks_for_a_person() {
    let steps = "{id: plan, agent: planner, expects: tasks}, {ask: Go on}, {each: plan.tasks, steps: [{agent: '{{ item.agent }}'}]}";
    let mut run = scene(steps, &[]);
    assert_eq!(
        (run.play([plans(&["a by=Coder"])]), run.upgrade_then(decide(Decision::Approve), [writes(&["a"])])),
        (Paused, Passed)
    );
    assert_eq!(run.callers(), ["planner", "coder@a"]);

    for agent in ["", "coder"] {
        let mut run = scene("{each: project.subsystems, steps: [{ask: 'For {{ item.agent }}.'}]}", &[]);
        let tasks = vec![gatecrew_report::Task { manual: true, agent: agent.into(), ..task("a") }];
        run.supply([], |it| matches!(it, Effect::Split(_)), Parts { tasks });
        assert_eq!((run.play([]), run.upgrade_then(resume(), [])), (Paused, Paused));
        run.assert_reason(&format!("For {agent}."));
    }
}

#[test]
fn a_step_after_a_merge_costs_no_writer_a_turn_and_leaves_the_work_as_it_is() {
    let mut run = planned(&fan("", "merged: [{run: generate}, {agent: auditor}]"), 1, &["a"]);
    run.play_until([writes(&["a"])], is_call_of("auditor"));
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!((run.play([Turn::default()]), run.branch()), (Passed, vec!["a", "shared"]));
}

#[test]
fn a_task_that_the_engine_made_up_keeps_its_whole_brief() {
    let steps = "escalate: {blocked: planner}\n{each: project.subsystems, steps: [{agent: coder}], more: 1}";
    let mut run = scene(steps, &[]);
    let tasks = vec![gatecrew_report::Task { issue: Some(Default::default()), ..task("a") }];
    run.supply([], |it| matches!(it, Effect::Split(_)), Parts { tasks });
    let turns = [says(gatecrew_report::Status::Blocked, "A key.\n\nAnd a lock."), Turn::default()];
    run.play_until(turns, |it| matches!(it, Effect::Call(call) if call.participant.task_id() != Some("a")));
    let (task, id) = (run.last_call().task.clone(), run.last_call().participant.clone());
    run.crash_and_upgrade(resume(), &[]);
    run.play_until([], |it| matches!(it, Effect::Call(_)));
    assert_eq!(requests!(run, Call).iter().filter(|it| it.participant == id && it.task == task).count(), 2);
}

#[test]
fn an_update_is_forgotten_only_once_it_has_been_merged() {
    let mut run = scene("{agent: coder}", &[]);
    let update = run.world.update(&["theirs"]);
    run.crash_and_upgrade(update, &["half"]);
    run.play_until([], |it| matches!(it, Effect::Merge(_)));
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!((run.play([writes(&["a"])]), run.branch()), (Passed, vec!["a", "half", "theirs"]));

    let mut run = passed();
    run.go_on(Action::Resume(Resume { pull_requests: Some(PullRequests::One), ..Resume::default() }));
    run.play_until([], |it| matches!(it, Effect::Merge(_)));
    let at = run.world.edit(&run.world.upstream.clone(), &["theirs"]);
    run.go_on(Action::Update { from: "other".into(), at });
    run.supply([], |it| matches!(it, Effect::Merge(_)), Merged::Ours);
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!((run.play_writing(&[]), run.branch()), (Passed, vec!["a", "theirs"]));
}

#[test]
fn a_later_call_does_not_make_anothers_work_its_own() {
    let steps = "{steps: [{agent: tester, changes: optional}, {agent: coder}], gates: [{check: all}]}";
    for last in [&[][..], &["tests/more"]] {
        let mut run = scene(steps, &[]);
        run.play_by(|role, _, round| match (role, round) {
            ("tester", 1) => writes(&["tests/bad-test"]),
            ("tester", _) => writes(last),
            _ => writes(&["a"]),
        });
        assert_eq!(run.callers()[..3], ["tester", "coder", "tester"]);
        assert_eq!(run.upgrade_then(waive("test"), []), Passed);
    }
}

fn last_message(run: &Rig) -> &str {
    &requests!(run, Commit).pop().unwrap().message
}

#[test]
fn work_that_goes_on_top_of_the_persons_commit_keeps_its_message() {
    let at_work = || {
        let mut run = scene(BUILD, &[]);
        run.world.commit_on_branch(&["mine"]);
        run
    };
    for run in cut_anywhere(at_work, editing(&["a"])) {
        assert_eq!(last_message(&run), last_message(&passed()));
    }
}

#[test]
fn a_task_that_the_person_has_edited_keeps_its_authors_message() {
    let mut run = planned(&fan("{ask: Merge it}", ""), 1, &["a"]);
    let mut turn = writes(&["a"]);
    turn.report.commit = Some("Say it better".into());
    assert_eq!(run.play([turn]), Paused);
    let edit = run.edit_for(&run.call(1).clone(), &["b"]);
    assert_eq!((run.then(edit, []), run.upgrade_then(decide(Decision::Approve), [])), (Paused, Passed));
    assert_eq!((run.branch(), last_message(&run)), (vec!["a", "b", "shared"], "Say it better"));
}
