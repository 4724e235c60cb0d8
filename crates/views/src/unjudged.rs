//! Commits that somebody has put on a run's branch since it stopped. All that the run says is about other files.

use std::path::PathBuf;

use gatecrew_journal::Record;
use gatecrew_protocol::Status;

use crate::BranchTips;
use crate::words::{count, one_line, short_id};

/// How many commits are counted, and how many of those are named.
const COUNTED: usize = 100;
const NAMED: usize = 3;

/// The branch of a run that has stopped, as the run left it.
#[derive(Clone)]
pub(crate) struct LeftBranch {
    root: PathBuf,
    name: String,
    /// Where the run saw it last, and where the run may have put it just before a crash.
    own: [String; 2],
}

impl LeftBranch {
    pub fn of(Record { run, summary, .. }: &Record) -> Option<Self> {
        let name = summary.start.kind.branch().filter(|_| summary.status != Status::Running)?.to_owned();
        let own = [summary.head.commit.clone(), summary.latest.clone()];
        Some(Self { root: run.origin.root.clone(), name, own })
    }

    pub fn moved_to(&self, tips: &mut BranchTips) -> Option<String> {
        tips.of(&self.root, &self.name).filter(|tip| !self.own.contains(tip))
    }
}

/// The commit that the run's branch is at, if the run has stopped and has not judged it.
pub fn unjudged(record: &Record) -> Option<String> {
    LeftBranch::of(record)?.moved_to(&mut BranchTips::default())
}

/// Says so, and names the commits. Git is asked only if there are any.
pub fn unjudged_warning(record: &Record) -> Option<String> {
    let (tip, summary) = (unjudged(record)?, &record.summary);
    let (branch, head) = (summary.start.kind.branch()?, &summary.head.commit);
    let commits = record.repository().ok().and_then(|it| it.log(Some(head), &tip, COUNTED).ok());
    let commits = commits.unwrap_or_default();
    let named = commits.iter().take(NAMED).map(|it| format!("\"{}\"", one_line(&it.subject, 60)));
    let named = Vec::from_iter(named.chain((commits.len() > NAMED).then(|| "…".into()))).join(", ");
    let news = match commits.len() {
        0 => format!("was moved to {}, which this run has not judged", short_id(&tip)),
        COUNTED => format!("has {COUNTED} or more commits that this run has not judged: {named}"),
        all => format!("has {} that this run has not judged: {named}", count(all, "commit")),
    };
    Some(format!(
        "The branch {branch} {news}. The run's status, checks and change are those of {}.",
        short_id(head)
    ))
}
