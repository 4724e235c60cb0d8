//! `apply`: brings a run's change into the working tree.

use std::path::Path;

use gatecrew_error::{Error, Result};
use gatecrew_plan::Problem;
use gatecrew_protocol::Status;
use gatecrew_views::candidates::unchosen_note;
use gatecrew_views::unjudged;
use gatecrew_views::words::{count, one_line, printable, quoted};
use gatecrew_workspace::Applied;
use serde_json::json;

use super::repository;
use crate::args::Which;
use crate::exit::Exit;
use crate::terminal::{self, aside, say, say_json};

pub fn apply(args: &Which) -> Result<Exit> {
    let record = args.id.find()?.record()?;
    let (id, summary, own) = (&record.run.id, &record.summary, record.repository()?);
    let elsewhere = || {
        let hint = format!("go there first: cd {}", quoted(&own.root().to_string_lossy()));
        Problem::new(format!("run {id} belongs to another repository")).hint(hint)
    };
    let here = repository().ok().filter(|here| here.id() == own.id()).ok_or_else(elsewhere)?;
    let mark = format!("refs/gatecrew/{id}/applied");
    // Version 0.1 left the last commit to the branch alone. Its files are also under the refs of the run's calls.
    let head = match here.find(&summary.head.commit)? {
        Some(commit) => commit,
        None => here.commit_unsigned(&summary.head.tree, &[], "The run's files")?,
    };
    let (paths, refusal) = match here.apply(&summary.base.commit, &head, &mark)? {
        Applied::Written(paths) => (paths, None),
        Applied::Conflicts(paths) => (
            paths,
            Some((
                "the run's change conflicts with yours in",
                format!("commit yours, and `gatecrew update {id}` has the author resolve it"),
            )),
        ),
        Applied::InTheWay(paths) => (
            paths,
            Some((
                "it would overwrite what git doesn't watch (ignored, assume-unchanged, sparse or a submodule), or a file \
                 whose name differs only in case",
                match summary.start.kind.name().filter(|_| unjudged(&record).is_none()) {
                    Some(branch) => format!("move that away, or merge the branch {branch} yourself"),
                    None => format!("move that away, or merge {} yourself", summary.head.commit),
                },
            )),
        ),
    };
    let list: String = paths.iter().map(|path| format!("\n  {}", line(path))).collect();
    let refusal =
        refusal.map(|(why, hint)| Error::usage(format!("nothing was applied: {why}:{list}")).hint(hint));
    if let Some(refusal) = &refusal {
        terminal::error(refusal);
    } else if summary.status != Status::Passed {
        aside(&format!(
            "warning: this run has not passed (it is {}), so its work is unverified.",
            summary.status
        ));
    }
    if refusal.is_none() {
        terminal::warn_of_unjudged(&record, "applied");
    }
    if args.output.json {
        let files: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
        say_json(
            &json!({"run": id, "status": summary.status, "applied": refusal.is_none(), "files": files, "unjudged": unjudged(&record), "refusal": refusal}),
        );
    } else if refusal.is_none() {
        say(match paths.len() {
            0 if summary.base.tree == summary.head.tree => {
                let note =
                    unchosen_note(&record).map(|note| format!("Nothing to apply. {}", printable(&note)));
                note.unwrap_or_else(|| "Nothing to apply: the run has changed nothing.".into())
            }
            0 => "Nothing to apply: the working tree has the change already.".into(),
            files => {
                format!("Changed {} in the working tree, and staged nothing:{list}", count(files, "file"))
            }
        });
    }
    Ok(if refusal.is_none() { Exit::Done } else { Exit::Failed })
}

fn line(path: &Path) -> String {
    one_line(&path.to_string_lossy(), 4096)
}
