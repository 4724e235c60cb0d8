//! What a run had done in the tracker, on the forge and to its tasks' branches is not done again, or lost.

use gatecrew_protocol::Status::{Passed, Paused};
use gatecrew_protocol::*;
use gatecrew_report::{Issue, Task};

use crate::restarts::is_call_of;
use crate::scene::*;
use crate::tasks::fan;
use crate::turn::*;

const READ: &str = "{id: read, tracker: read, issue: X-1}";

fn is_track(effect: &Effect) -> bool {
    matches!(effect, Effect::Track(_))
}

fn done(tasks: Vec<Task>) -> Tracked {
    Tracked::Done { issue: None, document: Some(Blob("issue".into())), tasks, criteria: Vec::new() }
}

#[test]
fn an_issue_is_read_until_that_is_done_and_not_after() {
    let mut run = scene(&format!("{READ}, {{agent: coder, prompt: '{{{{ read }}}}'}}"), &[]);
    run.supply([], is_track, Tracked::Open("It is taken.".into()));
    assert_eq!(run.play([]), Paused);
    run.crash_and_upgrade(resume(), &[]);
    run.supply([], is_track, done(vec![]));
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!((run.play([writes(&["a"])]), &run.last_call().prompt), (Passed, &Blob("issue".into()).into()));
}

#[test]
fn tasks_from_the_tracker_and_from_a_split_are_kept_whole() {
    let is_source = |effect: &Effect| matches!(effect, Effect::Track(_) | Effect::Split(_));
    let tasks = vec![task("a in=a")];
    for (steps, outcome) in [
        (
            format!("{READ}, {{each: read.tasks, steps: [{{agent: coder}}]}}"),
            Outcome::from(done(tasks.clone())),
        ),
        ("{each: project.subsystems, steps: [{agent: coder}]}".into(), Parts { tasks: tasks.clone() }.into()),
    ] {
        let mut run = scene(&steps, &[]);
        run.supply([], is_source, outcome);
        run.crash_and_upgrade(resume(), &[]);
        run.play_until([], is_call_of("coder"));
        assert_eq!(run.last_call().task.as_ref(), tasks.first());
    }
}

#[test]
fn a_task_whose_issue_was_closed_stays_out() {
    let mut run =
        scene(&format!("{READ}, {{each: read.tasks, steps: [{{agent: coder}}]}}, {{ask: Ship it}}"), &[]);
    run.supply([], is_track, done(vec![Task { issue: Some(Issue::default()), ..task("a") }]));
    run.supply(
        [writes(&["a"])],
        is_track,
        Tracked::Closed { why: "It is cancelled.".into(), done: false, parent: false },
    );
    assert_eq!((run.play([]), run.upgrade_then(resume(), []), run.branch()), (Paused, Paused, vec![]));
}

#[test]
fn a_tasks_own_branch_is_made_once_and_moves_on_from_where_it_was() {
    let mut plan = plans(&["a"]);
    plan.report.tasks.as_mut().unwrap()[0].branch = Some("feature/a".into());
    let mut run = scene(&fan("{review: reviewer}", ""), &[]);
    let mut turns = vec![plan, writes(&["a=1"])];
    for round in 1..=2 {
        run.play_until(
            turns,
            |it| matches!(it, Effect::Call(call) if call.role == "reviewer" && call.round == round),
        );
        run.crash_and_upgrade(resume(), &[]);
        turns = vec![objects(&format!("Fault {round}")), writes(&[&format!("a={}", round + 1)])];
    }
    assert_eq!(run.play(turns.into_iter().chain([approves()])), Passed);
    assert!(!run.events().any(|event| matches!(event, Event::Adopted { .. })));
    assert!(
        requests!(run, Publish)
            .iter()
            .all(|it| it.branch == "feature/a" || it.from == "k0" || it.from == it.to)
    );
    let [made] = requests!(run, Branch)[..] else { panic!("it is not made once") };
    let moves = requests!(run, Publish).into_iter().filter(|it| it.branch == "feature/a");
    let last = moves.fold(&made.at, |at, publish| {
        assert_eq!(&publish.from, at);
        &publish.to
    });
    assert_eq!(run.world.tree_of(last), &run.world.branch.tree);
}

#[test]
fn a_review_comment_gets_one_reply() {
    let mut run = scene(BUILD, &[]);
    assert_eq!(run.play_writing(&["a"]), Passed);
    let propose = Action::Resume(Resume { pull_requests: Some(PullRequests::One), ..Resume::default() });
    assert_eq!(run.then(propose, []), Passed);
    let comment = ReviewComment { pull_request: 1, thread: 2, ids: vec![2], text: "Use tabs".into() };
    assert_eq!(run.upgrade_then(Action::Address(vec![comment]), [writes(&["b"]), approves()]), Passed);
    assert_eq!(run.titles(2), ["Use tabs"]);
    assert_eq!(run.upgrade_then(revise("More"), [writes(&["c"]), approves()]), Passed);
    assert_eq!(Vec::from_iter(requests!(run, Propose).iter().map(|it| it.replies.len())), [0, 1, 0]);
}

#[test]
fn a_target_that_has_moved_is_merged_once() {
    let proposing = || {
        let mut run = scene(BUILD, &[]);
        assert_eq!(run.play_writing(&["a"]), Passed);
        run.world.update(&["theirs"]);
        run.go_on(Action::Resume(Resume { pull_requests: Some(PullRequests::One), ..Resume::default() }));
        run
    };
    for run in crate::restarts::work::cut_anywhere(proposing, |_| approves()) {
        assert_eq!((run.branch(), &run.summary.base), (vec!["a", "theirs"], &run.world.upstream));
    }
}
