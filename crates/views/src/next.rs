//! The commands that make sense next, ready to paste.

use gatecrew_journal::{Record, Summary};
use gatecrew_protocol::{Limit, Offer, Question, RunKind, Status};
use serde::Serialize;

use super::words::{self, one_line, quoted, short_id};

/// The most questions whose answers are spelled out.
const QUESTIONS: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Next {
    pub command: String,
    pub does: String,
}

#[derive(Default)]
struct Commands(Vec<Next>);

/// They name the run by its id, for a program to read.
pub(crate) fn next_commands(record: &Record, unjudged: Option<&str>) -> Vec<Next> {
    naming(quoted(&record.run.id).into(), record, unjudged)
}

/// They name the run by its number, for a person to type.
pub fn short_commands(record: &Record) -> Vec<Next> {
    naming(record.run.number.to_string(), record, crate::unjudged(record).as_deref())
}

fn naming(id: String, record: &Record, unjudged: Option<&str>) -> Vec<Next> {
    let (summary, mut commands) = (&record.summary, Commands::default());
    if let Some(patch) = record.only_patch() {
        commands.add(format!("cat {}", quoted(&patch.to_string_lossy())), "read the change");
        commands.add(format!("gatecrew show {id} --report"), "read the report");
        return commands.0;
    }
    if let Some(tip) = unjudged {
        if summary.status != Status::Cancelled {
            commands.add(format!("gatecrew resume {id}"), "have the branch judged as it is now");
        }
        let between = format!("{} {}", short_id(&summary.head.commit), short_id(tip));
        commands.add(format!("{}git diff {between}", way_there(record)), "read what has not been judged");
    }
    match summary.status {
        Status::Running => {
            commands.answer_all(&id, summary);
            commands.add(format!("gatecrew log -f {id}"), "follow it");
            commands.add(format!("gatecrew watch {id}"), "watch it, and answer it when it asks");
            if summary.start.kind.branch().is_some() {
                commands.add(format!("gatecrew diff {id}"), "read the work in hand");
                commands.add(format!("gatecrew revise {id} --text \"...\""), "tell its author something");
            }
            commands.add(format!("gatecrew pause {id}"), "stop it for now");
            commands.add(format!("gatecrew cancel {id}"), "end it");
        }
        Status::Paused => {
            if summary.is_cut_short() {
                commands.add(format!("gatecrew resume {id}"), "go on");
            }
            commands.answer_all(&id, summary);
            if !summary.questions.is_empty() {
                commands.add(format!("gatecrew answer {id} --reject"), "end the run as failed");
            }
        }
        Status::Passed => commands.hand_off(&id, &summary.offers),
        Status::Failed | Status::Cancelled => {}
    }
    if matches!(summary.start.kind, RunKind::Ref { .. }) {
        commands.add(format!("gatecrew show {id} --report"), "read the report");
    } else if summary.head.tree != summary.base.tree
        && let Some(branch) = summary.start.kind.branch()
        && summary.status != Status::Running
    {
        commands.add(format!("gatecrew diff {id}"), "read the change");
        if summary.status == Status::Passed {
            commands.take(&id, unjudged.is_none().then_some(branch), record);
        }
        if summary.status == Status::Paused {
            commands.add(format!("gatecrew open {id}"), "take over from its author");
        } else {
            commands.add(format!("gatecrew revise {id} --text \"...\""), "ask for changes");
        }
    }
    if summary.status != Status::Running {
        crate::candidates::unchosen(record).for_each(|(command, does)| commands.add(command, &does));
    }
    if commands.0.is_empty() {
        commands.add(format!("gatecrew log {id}"), "see what happened");
    }
    commands.0
}

impl Commands {
    fn add(&mut self, command: String, does: &str) {
        if !self.0.iter().any(|next| next.command == command) {
            self.0.push(Next { command, does: one_line(does, 100) });
        }
    }

    fn answer_all(&mut self, id: &str, summary: &Summary) {
        summary.questions.iter().take(QUESTIONS).for_each(|question| self.answer(id, question, summary));
    }

    fn answer(&mut self, id: &str, question: &Question, summary: &Summary) {
        let task = question.task.as_ref().map(|task| format!(" --task {}", quoted(task))).unwrap_or_default();
        let (options, answer) = (&question.options, format!("gatecrew answer {id}{task}"));
        if question.to_try.is_some() {
            self.add(format!("gatecrew try {id} --detach"), "get the address of the running app");
        }
        if options.approve {
            let claims = Vec::from_iter(question.claims.iter().map(|claim| claim.id.to_string()));
            let does = match claims.as_slice() {
                [] => "approve and go on".into(),
                [one] => format!("accept the claim {one}, and go on"),
                all => format!("accept all {} claims, and go on", all.len()),
            };
            self.add(format!("{answer} --approve"), &does);
            if let [first, _, ..] = claims.as_slice() {
                self.add(format!("{answer} --waive={first}"), "accept only that one");
            }
        }
        if options.retry {
            self.add(format!("gatecrew resume {id}"), "try again");
        }
        if options.rounds {
            self.add(format!("gatecrew resume {id} --rounds 2"), "allow more rounds");
        }
        if let Some(limit) = options.limit {
            let flag = match limit {
                Limit::Calls => format!("--max-calls {}", summary.calls.len() + 20),
                Limit::Usd => format!("--max-usd {}", (summary.known_cost() * 2.0).ceil().max(1.0)),
            };
            self.add(format!("gatecrew resume {id} {flag}"), "raise the limit");
        }
        if options.text {
            self.add(format!("{answer} --text \"...\""), "answer in words");
        }
        if !(options.waive.is_empty() || options.approve && options.text) {
            let flags: String =
                options.waive.iter().map(|id| format!(" --waive={}", quoted(&id.to_string()))).collect();
            self.add(format!("{answer}{flags}"), "go on without");
        }
        if let Some(drop) = &options.drop {
            self.add(
                format!("{answer} --waive={}", quoted(&drop.to_string())),
                "go on without the task and those after it",
            );
        }
    }

    fn hand_off(&mut self, id: &str, offers: &[Offer]) {
        for (index, offer) in offers.iter().enumerate() {
            let number = if offers.len() > 1 { format!(" {}", index + 1) } else { String::new() };
            self.add(format!("gatecrew handoff {id}{number}"), &words::offer(offer));
        }
    }

    /// `branch` is `None` if it is no longer what has passed.
    fn take(&mut self, id: &str, branch: Option<&str>, record: &Record) {
        let go = way_there(record);
        let (source, apply, merge) = match branch {
            Some(branch) => (branch, "bring it into your working tree", "or take its commits"),
            None => (
                short_id(&record.summary.head.commit),
                "bring only what has passed into your working tree",
                "or take only the commits that have passed",
            ),
        };
        self.add(format!("{go}gatecrew apply {id}"), apply);
        // Otherwise the branch holds a copy of changes that git won't merge over.
        if go.is_empty() && record.run.origin.under_uncommitted.is_none() {
            self.add(format!("git merge {}", quoted(source)), merge);
        }
    }
}

/// What comes before a command that has to run in the run's checkout. Empty if the person is there.
fn way_there(record: &Record) -> String {
    let root = &record.run.origin.root;
    match std::env::current_dir().is_ok_and(|here| here.starts_with(root)) {
        true => String::new(),
        false => format!("cd {} && ", quoted(&root.to_string_lossy())),
    }
}
