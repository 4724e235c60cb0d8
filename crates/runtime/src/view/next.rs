//! The commands that make sense next, ready to paste.

use gatecrew_engine::{Limit, Status};
use serde::Serialize;

use super::words::quoted;
use crate::record::Record;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Next {
    pub command: String,
    pub does: &'static str,
}

pub fn next_commands(record: &Record) -> Vec<Next> {
    let summary = &record.summary;
    let id = quoted(&record.run.id);
    let mut all = Vec::new();
    let mut add = |command: String, does| {
        if !all.iter().any(|next: &Next| next.command == command) {
            all.push(Next { command, does });
        }
    };
    let changed = summary.head.tree != summary.base.tree;
    match summary.status {
        Status::Running => add(format!("gatecrew log -f {id}"), "follow it"),
        Status::Paused if summary.questions.is_empty() => add(format!("gatecrew resume {id}"), "go on"),
        Status::Paused => {
            for options in summary.questions.iter().map(|question| &question.options) {
                if options.approve {
                    add(format!("gatecrew answer {id} --approve"), "approve and go on");
                }
                if options.retry {
                    add(format!("gatecrew resume {id}"), "try again");
                }
                if options.rounds {
                    add(format!("gatecrew resume {id} --rounds 2"), "allow more rounds");
                }
                match options.limit {
                    Some(Limit::Calls) => {
                        let calls = summary.calls.len() + 20;
                        add(format!("gatecrew resume {id} --max-calls {calls}"), "raise the limit");
                    }
                    Some(Limit::Usd) => {
                        let spent: f64 =
                            summary.calls.iter().filter_map(|c| c.called.as_ref()?.usage.cost_usd).sum();
                        add(
                            format!("gatecrew resume {id} --max-usd {}", (spent * 2.0).ceil().max(1.0)),
                            "raise the limit",
                        );
                    }
                    None => {}
                }
                if options.text {
                    add(format!("gatecrew answer {id} --text \"...\""), "answer in words");
                }
                if !(options.waive.is_empty() || options.approve && options.text) {
                    let flags: String =
                        options.waive.iter().map(|id| format!(" --waive={}", quoted(id))).collect();
                    add(format!("gatecrew answer {id}{flags}"), "go on without");
                }
            }
            add(format!("gatecrew answer {id} --reject"), "end the run as failed");
        }
        Status::Passed | Status::Failed | Status::Cancelled => {}
    }
    if changed && summary.status != Status::Running {
        add(format!("gatecrew diff {id}"), "read the change");
    }
    if changed && summary.status == Status::Passed {
        add(format!("git merge {}", quoted(&summary.start.branch)), "take it");
    }
    if all.is_empty() {
        all.push(Next { command: format!("gatecrew log {id}"), does: "see what happened" });
    }
    all
}
