//! What the engine tells of a run.

use std::collections::BTreeMap;
use std::fmt;

use gatecrew_report::ClaimResult;
use serde::{Deserialize, Serialize};

use crate::candidate::Candidate;
use crate::checks::{CheckResult, FoundChecks, NewTest};
use crate::finding::{Claim, Finding, Waiver};
use crate::git::{IgnoredFile, Snapshot};
use crate::id::Id;
use crate::mutation::Mutated;
use crate::place::{Key, Place};
use crate::question::Question;
use crate::steering::UsersChange;
use crate::text::{Blob, Text};
use crate::tracker::PullRequest;
use crate::tree::Tree;

/// What the engine concluded. Views read these rather than replaying, so an old run shows as it happened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    StepBegan {
        step: Place,
    },
    StepEnded {
        step: Place,
    },
    Ruled {
        gate: Place,
        name: String,
        ruling: Ruling,
    },
    /// A finding is open in `scope`, for the first time or again.
    Raised {
        scope: Place,
        finding: Finding,
    },
    Fixed {
        scope: Place,
        id: Id,
    },
    Answered {
        claim: Claim,
        by: String,
        result: ClaimResult,
        evidence: String,
    },
    Waived(Waiver),
    /// A finding in new words, which the waiver of its id covers.
    Repeated(Finding),
    /// Results for a tree of the run's branch.
    Checked {
        tree: Tree,
        results: Vec<CheckResult>,
        red_on_base: Vec<String>,
    },
    /// What a mutation gate has found in the latest work.
    Mutated {
        gate: Place,
        mutated: Mutated,
    },
    /// The run's branch is at this commit.
    Published(Snapshot),
    /// A lane's work has taken in a change of the person's.
    Adopted {
        lane: Place,
        change: UsersChange,
    },
    /// The work is now a change to this commit.
    Rebased(Snapshot),
    Asked(Question),
    Settled {
        key: Key,
    },
    /// A person, or `--yes`, approved this document.
    Approved {
        document: Blob,
        disagreements: Vec<Finding>,
    },
    /// A step's result, for the trail.
    Saved {
        name: String,
        document: Text,
        findings: Vec<Finding>,
    },
    /// One role has put something to another, or to the person.
    Escalated {
        from: String,
        to: Option<String>,
        question: String,
    },
    /// After a restart, tasks that are known already are listed again.
    Planned(Vec<Planned>),
    Task {
        path: Place,
        state: TaskState,
    },
    /// A task's work is on this branch of its own.
    TaskBranched {
        path: Place,
        branch: String,
    },
    /// A task's work is this commit of the run's branch. It changed nothing if the two are the same.
    Landed {
        path: Place,
        parent: String,
        commit: String,
        /// Its criteria, each with whether it was met.
        criteria: Vec<(String, bool)>,
    },
    /// How a candidate stands now.
    Candidate(Box<Candidate>),
    Rewound {
        step: Place,
    },
    Proposed(Vec<PullRequest>),
    /// What `handoff` can start.
    Offered(Vec<Offer>),
    /// What the report says of the commit that is handed over.
    HandedOver {
        unreviewed: Vec<String>,
        new_tests: Vec<NewTest>,
        /// New source files that it lacks, because an ignore rule covers them.
        #[serde(default)]
        ignored: Vec<IgnoredFile>,
        /// Changed source files that no test runs.
        #[serde(default)]
        untested: Vec<String>,
    },
    /// A role was asked for checks. These are the run's from now on; `None` leaves those that were detected.
    ChecksFound(Option<FoundChecks>),
    /// A role with read access changed these files, and they were thrown away.
    Discarded {
        role: String,
        files: Vec<String>,
    },
    /// The run goes on from the work, documents and answers that it had, and its work is judged afresh. The steps
    /// that were open are no longer, until they begin again.
    Restarted,
    Stopped(Stop),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Planned {
    /// Everything that the task does lies within it.
    pub path: Place,
    pub id: String,
    pub agent: String,
    pub title: String,
    /// The ids of the tasks that it waits for.
    pub after: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskState {
    #[default]
    Waiting,
    Running,
    /// It needs the person.
    Stuck,
    /// It has passed its gates, and is in the merge queue.
    Queued,
    Merged,
    Dropped,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Offer {
    Workflow {
        name: String,
        inputs: BTreeMap<String, Text>,
    },
    /// One of an agent file's `handoffs`. `document` is what the role said.
    Role {
        label: String,
        role: String,
        prompt: String,
        document: Text,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ruling {
    Passed,
    Rejected {
        round: u32,
        of: u32,
    },
    /// The gate did not pass and the run went on, for this reason.
    Waived(String),
    /// It would have said no, had these not been waived. Each is listed as a waiver of its own.
    Excused(Vec<Id>),
    /// It only advises, and has findings.
    Advised,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stop {
    pub status: Status,
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Running,
    Paused,
    Passed,
    Failed,
    Cancelled,
}

impl Stop {
    /// Whether the run is over, and not just paused.
    pub fn is_final(&self) -> bool {
        self.status != Status::Paused
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Running => "running",
            Self::Paused => "paused",
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
        })
    }
}
