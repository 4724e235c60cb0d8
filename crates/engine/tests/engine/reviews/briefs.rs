//! What a reviewer is given to judge, and what then counts as seen.

use gatecrew_protocol::Status::Passed;
use gatecrew_protocol::*;

use crate::panels::gated;
use crate::restarts::document;
use crate::rig::check;
use crate::scene::*;
use crate::turn::*;

#[test]
fn the_subject_is_the_document_with_its_lists_unless_that_is_hidden() {
    for (hides, subject) in [("./secret", Subject::Document(Blob("plan".into()))), ("plan", Subject::Project)]
    {
        let steps =
            format!("{{id: plan, agent: planner, expects: tasks}}, {{review: critic, hides: [{hides}]}}");
        let mut run = scene(&steps, &[]);
        assert_eq!(run.play([document("plan").adding(&["a"]), approves()]), Passed);
        assert_eq!(format!("{:?}", run.call(1).prompt).contains("Tasks:"), subject != Subject::Project);
        assert_eq!(run.call(1).subject, Some(subject));
    }
}

#[test]
fn it_gets_the_logs_that_the_gate_names_or_is_told_that_there_are_none() {
    let none =
        "\n\nNo check is named like vet, ruff, so there is no linter's or other output for you to read.";
    let lint = vec![
        Part::Value("\n\nThe output of the check lint, if any:\n\n".into()),
        Part::Blob(Blob("log".into())),
    ];
    for (keys, parts) in [
        ("logs: ['*lint*']", lint),
        ("logs: [vet, ruff]", vec![Part::Value(none.into())]),
        ("logs: ['*lint*'], hides: [./secret]", vec![]),
        ("rounds: 1", vec![]),
    ] {
        let steps = format!("{{agent: coder, gates: [{{check: all}}, {{review: reviewer, {keys}}}]}}");
        let mut run = scene_with(&steps, &[], |s| s.checks.push(check("lint")));
        run.amend_check("lint", |_, result| result.log = Some(Blob("log".into())));
        assert_eq!((run.play_writing(&["a"]), &run.call(1).prompt.0), (Passed, &parts), "{keys}");
    }
}

#[test]
fn only_a_reviewer_that_blocks_and_sees_the_code_is_shown_what_changed_since() {
    for steps in [
        "{agent: coder, gates: [{review: critic, advisory: true}, {review: reviewer}]}",
        "{agent: coder, gates: [{review: critic, hides: [./secret]}, {review: reviewer}]}",
        "{agent: planner, gates: [{review: critic}, {review: reviewer}]}",
    ] {
        let (mut run, author) =
            (scene(steps, &[]), |file| Turn { document: String::from(file), ..writes(&[file]) });
        assert_eq!(
            run.play([author("a"), approves(), objects("Racy"), author("b"), approves(), approves()]),
            Passed
        );
        assert_eq!(run.call(4).since, None, "{steps}");
    }
}

#[test]
fn neither_a_hidden_file_nor_code_beside_a_reviewed_document_counts_as_seen() {
    let mut run = gated("{review: reviewer, hides: [./secret]}");
    assert_eq!(
        (run.play_writing(&["a", "secret"]), run.summary.unreviewed.join(" ")),
        (Passed, "secret".into())
    );

    let mut run = scene("{write: a, text: Hello}, {agent: planner, gates: [{review: critic}]}", &[]);
    assert_eq!(
        (run.play([document("plan"), approves()]), run.summary.unreviewed.join(" ")),
        (Passed, "a".into())
    );
}

#[test]
fn new_tests_are_tried_beside_a_review_of_code_and_not_of_a_document() {
    for (steps, probes) in
        [(BUILD, 1), ("{write: tests/new, text: Hello}, {agent: planner, gates: [{review: reviewer}]}", 0)]
    {
        let mut run = scene(steps, &[]);
        run.play_until(
            [writes(&["tests/new"])],
            |it| matches!(it, Effect::Call(call) if call.subject.is_some()),
        );
        assert_eq!(requests!(run, Probe).len(), probes);
    }
}

#[test]
fn a_rejection_names_the_reviewers_that_sat() {
    let mut run = gated("{review: ['*reviewer', critic], rounds: 2}");
    let turns = [
        writes(&["a.py"]),
        approves(),
        objects("Use Go"),
        writes(&["-a.py", "a.go"]),
        approves(),
        objects("Racy"),
    ];
    run.play(turns);
    run.assert_reason("The review by critic, reviewer has rejected");
    assert_eq!(run.summary.open_findings().count(), 1);
}
