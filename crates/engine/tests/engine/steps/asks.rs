//! What a workflow's `ask` shows the person, and what it leaves for later steps.

use gatecrew_plan::Service;
use gatecrew_protocol::Status::{Passed, Paused};
use gatecrew_protocol::*;

use crate::restarts::document;
use crate::rig::{Rig, settings};
use crate::scene::*;
use crate::turn::*;
use crate::world::World;

#[test]
fn only_a_document_without_lists_can_be_edited() {
    for (steps, turn, can_be_edited) in [
        ("{agent: planner, gates: [{ask: Build it}]}", document("plan"), true),
        ("{agent: planner, expects: tasks, gates: [{ask: Build it}]}", plans(&["a"]), false),
        ("{agent: coder, gates: [{ask: Ship it}]}", writes(&["a"]), false),
    ] {
        let mut run = scene(steps, &[]);
        assert_eq!((run.play([turn]), run.summary.questions[0].options.edit), (Paused, can_be_edited));
    }
}

#[test]
fn an_approval_leaves_the_document_as_the_steps_output() {
    let steps = "{id: plan, agent: planner, gates: [{ask: Build it}]}, {agent: coder, prompt: '{{ plan }}'}";
    let mut run = scene(steps, &[]);
    assert_eq!(run.play([document("plan")]), Paused);
    assert_eq!(run.then(decide(Decision::Approve), [writes(&["a"])]), Passed);
    assert_eq!(run.call(1).prompt, Blob("plan".into()).into());
}

#[test]
fn the_person_sees_what_the_documents_reviewers_still_object_to() {
    let steps =
        "{agent: planner, gates: [{review: critic, rounds: 1, exhausted: continue}, {ask: Build it}]}";
    let mut run = scene(steps, &[]);
    assert_eq!(run.play([document("plan"), objects("Vague")]), Paused);
    let shown: Vec<_> = run.summary.questions[0].disagreements.iter().map(|it| &it.remark.title).collect();
    assert_eq!(shown, ["Vague"]);
}

#[test]
fn a_document_that_the_question_names_is_shown_and_cannot_be_edited() {
    let steps = "{id: notes, agent: auditor}, {agent: planner, gates: [{ask: 'Is {{ notes }} right'}]}";
    let mut run = scene(steps, &[]);
    assert_eq!(run.play([document("notes"), document("plan")]), Paused);
    let question = &run.summary.questions[0];
    assert_eq!((&question.document, question.options.edit), (&Some(Blob("notes".into())), false));
}

#[test]
fn the_approved_document_is_on_record_and_later_calls_hear_the_note() {
    for edit in [None, Some(Blob("mine".into()))] {
        let mut run = scene("{agent: planner, gates: [{ask: Build it}]}, {agent: coder}", &[]);
        assert_eq!(run.play([document("plan")]), Paused);
        let (decision, text) = (Some(Decision::Approve), Some("Be brief".into()));
        let answer = Answer { decision, text, document: edit.clone(), ..Answer::default() };
        assert_eq!(run.then(Action::Answer(answer), [writes(&["a"])]), Passed);
        let approved =
            Event::Approved { document: edit.unwrap_or(Blob("plan".into())), disagreements: vec![] };
        assert!(run.journal.contains(&Entry::Event(approved)));
        let heard = &run.call(1).answers[0];
        assert_eq!((heard.question.as_deref(), &heard.answer), (Some("Build it"), &Text::value("Be brief")));
    }
}

#[test]
fn an_answer_is_the_steps_output_before_and_after_a_restart() {
    for (answer, words) in [(comment("zebra"), "zebra"), (decide(Decision::Approve), "Approved.")] {
        let mut run = scene("{id: name, ask: Which name}, {agent: auditor, prompt: '{{ name }}'}", &[]);
        assert_eq!(run.play([]), Paused);
        run.go_on(answer);
        run.crash_and_upgrade(resume(), &[]);
        assert_eq!(run.play([Turn::default()]), Passed);
        assert_eq!([&run.call(0).prompt, &run.call(1).prompt], [&Text::value(words); 2]);
    }
}

#[test]
fn the_work_is_offered_to_try_only_by_hand_and_with_services() {
    for (is_manual, has_services) in [(true, true), (true, false), (false, true)] {
        let mut run = scene_with(&format!("{{ask: Try it, manual: {is_manual}}}"), &[], |s| {
            let service =
                Service { name: "db".into(), run: "db".into(), ready: None, timeout: Service::TIMEOUT };
            s.services.extend(has_services.then_some(service));
        });
        assert_eq!(run.play([]), Paused);
        assert_eq!(run.summary.questions[0].to_try.is_some(), is_manual && has_services);
    }
}

#[test]
fn yes_answers_nothing_that_is_for_a_person_to_do_or_that_follows_a_red_check() {
    let with_yes = |steps: &str, base| Rig::new(steps, settings(), World::new(base), true);
    assert_eq!(with_yes("{ask: Try it, manual: true}", &[]).play([]), Paused);

    let mut run = with_yes("{agent: coder, gates: [{check: all}, {ask: Ship it}]}", &["bad-test"]);
    assert_eq!(run.play_writing(&["a"]), Paused);
    run.assert_reason("Ship it");

    for (manual, status) in [(true, Paused), (false, Passed)] {
        let mut plan = plans(&["a"]);
        plan.report.tasks.as_mut().unwrap()[0].manual = manual;
        let steps = "{id: plan, agent: planner, expects: tasks}, {each: plan.tasks, steps: [{ask: Try it}]}";
        assert_eq!(with_yes(steps, &[]).play([plan]), status);
    }
}

#[test]
fn a_comment_goes_to_the_author() {
    let mut run = scene("{agent: coder, gates: [{ask: Ship it}]}", &[]);
    assert_eq!(
        (run.play([writes(&["a"])]), run.then(comment("Use tabs"), [writes(&["b"])])),
        (Paused, Paused)
    );
    assert_eq!(run.titles(1), ["Use tabs"]);
}

#[test]
fn a_revised_document_is_reviewed_again_and_a_later_question_is_not_put_again() {
    let mut run = scene("{agent: planner}, {review: critic}, {ask: Go on}", &[]);
    assert_eq!(
        (run.play([document("one"), approves()]), run.then(decide(Decision::Approve), [])),
        (Paused, Passed)
    );
    assert_eq!(run.then(revise("Shorter"), [document("two"), approves()]), Passed);
}
