//! The commands that look at runs and change nothing.

use std::io::{self, IsTerminal};
use std::thread;
use std::time::Duration;

use gatecrew_error::Result;
use gatecrew_journal::{Record, Row};
use gatecrew_runtime::Observer;
use gatecrew_views::candidates::unchosen_note;
use gatecrew_views::{InHand, latest_runs, report};
use serde_json::json;

use crate::args::{Diff, Log, Runs, Show};
use crate::exit::Exit;
use crate::terminal::{self, Narrator, say, say_json};

pub fn runs(args: &Runs) -> Result<Exit> {
    let runs = latest_runs(args.all, args.limit)?;
    if args.output.json {
        say_json(&runs);
    } else {
        terminal::list(&runs);
    }
    Ok(Exit::Done)
}

pub fn show(args: &Show) -> Result<Exit> {
    if let Some(file) = &args.html {
        return super::serve::write_html(&args.which.id, file);
    }
    let record = args.which.id.find()?.record()?;
    if args.report {
        say(report(&record, record.repository().ok().as_ref()).trim_end());
    } else {
        terminal::result(&record, &args.which.output);
    }
    Ok(record.summary.status.into())
}

pub fn log(args: &Log) -> Result<Exit> {
    let mut narrator = Narrator::replay();
    let each = |record: &Record, row: &Row| match args.which.output.json {
        true => say(json!({"at": row.at, "told": row.content})),
        false => narrator.row(record, row),
    };
    let waits = || args.follow.then(|| thread::sleep(Duration::from_millis(100))).is_some();
    args.which.id.find()?.follow(each, waits)?;
    Ok(Exit::Done)
}

pub fn diff(args: &Diff) -> Result<Exit> {
    let record = args.which.id.find()?.record()?;
    let InHand { repository, base, commit: head, is_ahead } = &match &args.task {
        Some(task) => InHand::of_task(&record, task)?,
        None if args.branch => InHand::on_branch(&record)?,
        None => InHand::of_run(&record)?,
    };
    unchosen_note(&record).iter().for_each(|note| terminal::aside(note));
    terminal::warn_of_unjudged(&record, "shown");
    if args.stat && !args.which.output.json {
        terminal::stat(&repository.line_counts(base, head)?);
    } else if args.which.output.json || io::stdout().is_terminal() {
        let mut patch = Vec::new();
        repository.write_patch(base, head, 3, &mut patch)?;
        let patch = String::from_utf8_lossy(&patch);
        if args.which.output.json {
            let counts = repository.line_counts(base, head)?;
            let files = counts.iter().map(|file| json!({"path": file.path.to_string_lossy(), "added": file.added, "removed": file.removed}));
            let patch = (!args.stat).then_some(patch);
            // Work in hand is in no commit that outlasts this command.
            let commit = if *is_ahead { &record.summary.head.commit } else { head };
            say_json(
                &json!({"run": record.run.id, "base": base, "commit": commit, "in_hand": is_ahead, "files": files.collect::<Vec<_>>(), "patch": patch}),
            );
        } else {
            terminal::patch(&patch);
        }
    } else {
        // A pipe gets the bytes as they are, so that `git apply` can take them.
        match repository.write_patch(base, head, 3, &mut io::stdout().lock()) {
            Err(gatecrew_workspace::Error::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => {}
            written => written?,
        }
    }
    Ok(Exit::Done)
}
