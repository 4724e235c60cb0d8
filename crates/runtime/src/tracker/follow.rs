//! What follows a pull request: its reviewers' comments, and its merge.

use std::collections::{HashMap, HashSet};

use gatecrew_engine::{ReviewComment, Status};
use gatecrew_plan::{Config, Places, Problem, Progress};
use gatecrew_process::redact;
use gatecrew_tracker::Pull;
use gatecrew_workspace::Repository;
use jiff::Timestamp;
use serde::Serialize;

use super::{Forge, brief_patience, connect};
use crate::error::Result;
use crate::{Home, Journal, Record};

/// How many of the latest runs `sync` looks at.
const RUNS: u32 = 500;

/// The unresolved comments that the run has not been given yet, by thread. Without `anyone`, only those of people
/// with write access.
pub fn review_comments(record: &Record, repository: &Repository, anyone: bool) -> Result<Vec<ReviewComment>> {
    let (summary, settings) = (&record.summary, &record.summary.start.plan.settings);
    if summary.pull_requests.is_empty() {
        return Err(Problem::new("the run has no pull request")
            .hint("open one with `gatecrew resume --pr`")
            .into());
    }
    let github =
        Forge::connect(&settings.tracker, repository, brief_patience(settings.limits.max_wait))?.github;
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

/// An issue that is in review.
#[derive(Serialize)]
pub struct Synced {
    pub issue: String,
    pub state: String,
    pub moved: bool,
}

/// Moves each issue that is in review to testing, if its latest run's pull requests have all merged.
pub fn sync(home: &Home, repository: &Repository, places: &Places) -> Result<Vec<Synced>> {
    let config = Config::load(places)?;
    crate::trust::require(home, repository, &config)?;
    let settings = crate::prepare::settings_without_run(&config)?;
    let (patience, settings) = (brief_patience(settings.limits.max_wait), &settings.tracker);
    if settings.kind.is_some() {
        connect(settings, "", repository, Timestamp::now(), patience.clone())?;
    }
    let (journal, mut seen, mut synced) = (Journal::open(home)?, HashSet::new(), Vec::new());
    for run in journal.latest(Some(repository.id()), RUNS)? {
        let summary = Record::load(home, &journal, run)?.summary;
        let proposed = !summary.pull_requests.is_empty();
        let built = proposed || (summary.status == Status::Passed && summary.head != summary.base);
        let Some(ticket) = summary.issue.filter(|ticket| built && seen.insert(ticket.id.clone())) else {
            continue;
        };
        let tracker = connect(settings, &ticket.url, repository, Timestamp::now(), patience.clone())?;
        let issue = match tracker.issue(&ticket.id) {
            Err(gatecrew_tracker::Error::NotFound { .. }) => continue,
            issue => issue?,
        };
        if !issue.state.eq_ignore_ascii_case(settings.state(Progress::InReview)) {
            continue;
        }
        let pulls: Vec<Pull> = if proposed || repository.remote().is_some() {
            let github = Forge::connect(settings, repository, patience.clone())?.github;
            match proposed {
                true => summary
                    .pull_requests
                    .iter()
                    .map(|pull| github.pull(pull.number))
                    .collect::<Result<_, _>>()?,
                // The person may have opened one themselves.
                false => github.pulls_from(&summary.start.branch)?.into_iter().take(1).collect(),
            }
        } else {
            Vec::new()
        };
        let testing = settings.state(Progress::Testing);
        let moved = !pulls.is_empty()
            && pulls.iter().all(|pull| pull.merged)
            && tracker.set_state(&issue, testing)?;
        synced.push(Synced {
            issue: issue.key,
            state: if moved { testing.to_owned() } else { issue.state },
            moved,
        });
    }
    Ok(synced)
}
