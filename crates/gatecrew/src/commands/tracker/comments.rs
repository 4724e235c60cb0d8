//! `revise --from-pr` and `--from-ci`: what reviewers and CI have said on a run's pull requests.

use std::collections::HashMap;

use gatecrew_error::Result;
use gatecrew_journal::Record;
use gatecrew_plan::Problem;
use gatecrew_process::redact;
use gatecrew_protocol::{FailedJob, ReviewComment};
use gatecrew_runtime::tracker::{Forge, brief_patience};
use gatecrew_workspace::Repository;

/// The unresolved comments that the run has not been given yet, by thread. Without `anyone`, only those of people
/// with write access.
pub fn review_comments(record: &Record, repository: &Repository, anyone: bool) -> Result<Vec<ReviewComment>> {
    let (summary, github) = (&record.summary, forge(record, repository)?.github);
    let (mut threads, mut trusted) = (Vec::<ReviewComment>::new(), HashMap::new());
    for pull_request in summary.pull_requests.iter().map(|pull| pull.number) {
        for comment in
            github.unresolved(pull_request)?.into_iter().filter(|new| !summary.addressed.contains(&new.id))
        {
            if !trusted.contains_key(&comment.author) {
                trusted.insert(comment.author.clone(), anyone || github.can_write(&comment.author)?);
            }
            if !trusted[&comment.author] {
                continue;
            }
            let said =
                format!("{} wrote on {}: {}", comment.author, comment.place, redact(comment.body.trim()));
            match threads.iter_mut().find(|known| known.thread == comment.thread) {
                Some(known) => {
                    known.ids.push(comment.id);
                    known.text += &format!("\n\n{said}");
                }
                None => threads.push(ReviewComment {
                    pull_request,
                    thread: comment.thread,
                    ids: vec![comment.id],
                    text: said,
                }),
            }
        }
    }
    if !threads.is_empty() {
        return Ok(threads);
    }
    let problem = Problem::new("the pull request has no new unresolved review comments to address");
    let hint = "some are from people without write access; read them, then add --anyone to take those too";
    Err(if trusted.is_empty() { problem } else { problem.hint(hint) }.into())
}

/// Feedback for each job that has failed on what was pushed last, and doesn't on the target.
pub fn failed_jobs(record: &Record, repository: &Repository) -> Result<Vec<String>> {
    let forge = forge(record, repository)?;
    let branch = record.summary.pull_requests.last().map_or("", |pull| &pull.branch);
    let gone = || Problem::new(format!("the remote no longer has the branch {branch}"));
    let pushed = forge.remote.heads()?.tips.remove(branch).ok_or_else(gone)?;
    let ci = forge.ci(&pushed, record.run.origin.branch.as_deref())?;
    let why = match () {
        () if !ci.failed.is_empty() => return Ok(ci.failed.iter().map(FailedJob::feedback).collect()),
        () if !ci.has_ended() => "the pull request's CI has not ended".to_owned(),
        () => format!("no CI job fails because of this work. {}", ci.notes.join(" ")),
    };
    Err(Problem::new(why.trim_end()).hint("`gatecrew resume --pr --follow` waits for it").into())
}

fn forge(record: &Record, repository: &Repository) -> Result<Forge> {
    let settings = &record.summary.start.plan.settings;
    if record.summary.pull_requests.is_empty() {
        return Err(Problem::new("the run has no pull request")
            .hint("open one with `gatecrew resume --pr`")
            .into());
    }
    Forge::connect(&settings.tracker, repository, brief_patience(settings.limits.max_wait))
}
