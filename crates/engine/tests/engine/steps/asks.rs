//! What a workflow's `ask` shows the person, and what it leaves for later steps.

use gatecrew_protocol::Status::{Passed, Paused};
use gatecrew_protocol::{Blob, Decision};

use crate::restarts::document;
use crate::scene::*;
use crate::turn::*;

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
