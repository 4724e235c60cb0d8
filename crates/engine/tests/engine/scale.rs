//! Large graphs, against a machine that keeps no files. `GATECREW_TASKS=10000` tries the largest.

use std::collections::VecDeque;

use gatecrew_engine::Engine;
use gatecrew_plan::Expect;
use gatecrew_protocol::*;
use gatecrew_report::Report;

use crate::rig::{plan, settings};
use crate::tasks::fan;
use crate::turn::task;

/// The size of the journal of a run that passes, in bytes. `shape` gives each task's paths and dependencies.
fn journal_size(count: usize, shape: fn(usize) -> String) -> usize {
    let mut settings = settings();
    (settings.limits.calls, settings.limits.parallel) = (u32::MAX, 32);
    let (plan, base) = (plan(&fan("{check: all}", ""), settings), Snapshot::default());
    let start = Start {
        pull_requests: None,
        plan,
        base,
        head: None,
        kind: RunKind::Branch { name: "flag".into() },
        yes: false,
    };
    let (mut engine, entries) = Engine::start(start, 0);
    let (mut entries, mut size) = (VecDeque::from(entries), 0);
    while let Some(entry) = entries.pop_front() {
        size += serde_json::to_vec(&entry).unwrap().len();
        let Entry::Requested { key, effect } = entry else { continue };
        let name = format!("{size:x}");
        let outcome = match effect {
            Effect::Call(call) => {
                let tasks = || (0..count).map(|n| task(&format!("t{n} {}", shape(n)))).collect();
                let report =
                    Report { tasks: call.expects.contains(&Expect::Tasks).then(tasks), ..Report::default() };
                let snapshot = Snapshot { commit: name.clone(), tree: name.as_str().into() };
                let ending = Ending::Reported { report: report.into(), document: Blob(name) };
                let work = Some(Work { snapshot, ..Work::default() });
                Called {
                    tree: call.start.tree,
                    discarded: vec![],
                    obstacles: vec![],
                    evidence: vec![],
                    ending,
                    work,
                    message: None,
                    usage: Default::default(),
                    model: None,
                    conversation: None,
                }
                .into()
            }
            Effect::RunChecks(run) => Checked::Ran(vec![CheckResult {
                name: "test".into(),
                tree: run.at.tree,
                passed: true,
                ..Default::default()
            }])
            .into(),
            Effect::Inspect(_) => Inspected::default().into(),
            Effect::Commit(_) => Committed { commit: name }.into(),
            Effect::Merge(_) => Merged::Tree { tree: name.into(), conflicts: vec![] }.into(),
            Effect::Publish(_) => Published::Moved.into(),
            other => panic!("{other:?}"),
        };
        entries.extend(engine.feed(Input::Finished { key, outcome }, 0));
    }
    assert_eq!(engine.stopped().unwrap().status, Status::Passed);
    size
}

fn grows_in_step(shape: fn(usize) -> String) {
    let count =
        std::env::var("GATECREW_TASKS").map_or(1000, |count| count.parse().expect("a number of tasks"));
    let (small, large) = (journal_size(count / 10, shape), journal_size(count, shape));
    assert!(large < 11 * small, "{small} bytes, then {large}");
}

#[test]
fn independent_tasks() {
    grows_in_step(|n| format!("in=t{n}"));
}

#[test]
fn one_long_chain() {
    grows_in_step(|n| n.checked_sub(1).map(|before| format!("after=t{before}")).unwrap_or_default());
}

#[test]
fn tasks_that_all_overlap() {
    grows_in_step(|_| "in=src".into());
}
