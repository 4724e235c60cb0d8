//! The effects on an issue tracker and a forge. Each write can be asked for again, and still happens once.

use gatecrew_plan::Tracking;
use gatecrew_report::{Issue, Task};
use serde::{Deserialize, Serialize};

use crate::finding::Source;
use crate::git::Snapshot;
use crate::place::Place;
use crate::text::{Blob, Text};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Track {
    /// Names this write within the run. Unlike the effect's key, it is the same in every retry.
    pub once: String,
    pub action: Tracking<Text>,
    /// The issue that the workflow has read.
    pub parent: Option<Issue>,
    /// The task's sub-issue, which is then the one to act on.
    pub own: Option<Issue>,
    /// The sub-issues to create.
    pub tasks: Vec<Task>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tracked {
    /// `issue` is the one that was read or moved, as the run now knows it. `tasks` were read or created.
    Done {
        #[serde(alias = "ticket")]
        issue: Option<Issue>,
        document: Option<Blob>,
        tasks: Vec<Task>,
        criteria: Vec<String>,
    },
    /// It is still in a person's hands, as this says.
    Open(String),
    /// A person has closed the task's issue, or the parent: as done, or else as cancelled.
    Closed { why: String, done: bool, parent: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PullRequests {
    One,
    /// One for each task.
    Each,
    /// One, whose CI has to be green too.
    Followed,
}

/// Waits until the forge's CI has judged a commit that has been pushed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AwaitCi {
    pub commit: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CiAwaited {
    /// Those that the pull request's target doesn't fail too.
    pub failed: Vec<FailedJob>,
    /// The names of those that it does.
    #[serde(default)]
    pub shared: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailedJob {
    pub name: String,
    /// The part of its log that tells of the failure.
    pub excerpt: String,
}

impl FailedJob {
    const PRINTED: &str = " pass\n\nIt failed on the pull request, and printed:\n";

    /// As feedback for an author.
    pub fn feedback(&self) -> String {
        let quoted: String = self.excerpt.lines().map(|line| format!("\n    {line}")).collect();
        format!("Make the CI job {}{}{quoted}", self.name, Self::PRINTED)
    }
}

impl Source {
    /// Feedback is stored as text alone, and a log in it must not pass for the person's word.
    pub fn of_feedback(text: &str) -> Self {
        if text.contains(FailedJob::PRINTED) { Self::Ci } else { Self::Person }
    }
}

/// Finds where the pull request's target is now.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fetch {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fetched {
    pub branch: String,
    pub at: Snapshot,
}

/// Pushes, and opens or updates the pull requests.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Propose {
    pub at: Snapshot,
    pub mode: PullRequests,
    pub issue: Option<Issue>,
    pub replies: Vec<ReviewComment>,
}

/// What reviewers have said in one thread of a pull request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReviewComment {
    pub pull_request: u64,
    pub thread: u64,
    /// The forge's ids of the comments that `text` holds.
    pub ids: Vec<u64>,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proposed {
    pub pull_requests: Vec<PullRequest>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PullRequest {
    pub number: u64,
    pub url: String,
    /// Its name on the remote.
    pub branch: String,
    /// The task's place, if it is for one task.
    pub task: Option<Place>,
}
