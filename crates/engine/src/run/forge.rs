//! What the run knows of the tracker's issue that it is for, and of its pull requests.

use gatecrew_protocol::{Blob, PullRequests, ReviewComment, Start};
use gatecrew_report::Issue;

use crate::past::Past;

pub(crate) struct Forge {
    /// The issue that the workflow has read.
    pub issue: Option<Issue>,
    /// Its text and that of its sub-issues.
    pub specs: Option<Blob>,
    pub pull_requests: Option<PullRequests>,
    /// Their CI was to be followed, and has been neither seen to pass nor waived.
    pub owes_ci: bool,
    /// The review comments that are owed a reply.
    pub unreplied: Vec<ReviewComment>,
}

impl Forge {
    pub fn new(start: &Start, past: &Past) -> Self {
        let asked_since = past.person.resumes().iter().rev().find_map(|resume| resume.pull_requests);
        let (pull_requests, unreplied) =
            (asked_since.or(start.pull_requests), past.person.unreplied().to_vec());
        let mut asked =
            past.person.resumes().iter().map(|resume| resume.pull_requests).chain([start.pull_requests]);
        let owes_ci = asked.any(|mode| mode == Some(PullRequests::Followed));
        Self { issue: None, specs: None, pull_requests, owes_ci, unreplied }
    }
}
