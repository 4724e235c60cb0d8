//! The journal's entries: inputs, which are replayed, and the effects and events that followed from them.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use gatecrew_plan::Plan;
use gatecrew_report::ClaimResult;
use serde::{Deserialize, Serialize};

use super::{
    Answer, Blob, CheckResult, Claim, Effect, Finding, Key, Mutated, NewTest, Outcome, PullRequest,
    PullRequests, Question, ReviewComment, Snapshot, Text, Waiver,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Input(Input),
    Requested { key: Key, effect: Effect },
    Event(Event),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    Started(Start),
    Finished {
        key: Key,
        outcome: Outcome,
    },
    /// Something for the person to know, which decides nothing.
    Noted(String),
    /// A person goes on with a run that had stopped.
    Continued {
        action: Action,
        /// Where the run's branch is now, which shows whether they have committed on it.
        tip: Option<Snapshot>,
    },
    /// Stop as soon as the work in hand is saved.
    Halted(Stop),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Start {
    pub plan: Arc<Plan>,
    pub base: Snapshot,
    /// Work that was done before the run, for its gates to judge.
    #[serde(default)]
    pub head: Option<Snapshot>,
    /// It exists, at `head` or else at `base`. Empty for a run that only judges, and hands nothing over.
    pub branch: String,
    /// Answer the workflow's own `ask` when the gates before it have passed.
    pub yes: bool,
    #[serde(default)]
    pub pull_requests: Option<PullRequests>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Resume(Resume),
    Answer(Answer),
    Revise(Vec<String>),
    /// Like `Revise`, and each comment gets a reply once the work has been pushed.
    Address(Vec<ReviewComment>),
    /// Merge in this commit of the branch that the run started from.
    Update {
        from: String,
        at: Snapshot,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Resume {
    pub backend: Option<String>,
    pub parallel: Option<u32>,
    pub calls: Option<u32>,
    pub usd: Option<f64>,
    pub rounds: Option<u32>,
    pub pull_requests: Option<PullRequests>,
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

/// What the engine concluded. Views read these rather than replaying, so an old run shows as it happened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    StepBegan {
        step: String,
    },
    StepEnded {
        step: String,
    },
    Ruled {
        /// Unique to this gate of this step.
        gate: String,
        name: String,
        ruling: Ruling,
    },
    /// A finding is open in `scope`, for the first time or again.
    Raised {
        scope: String,
        finding: Finding,
    },
    Fixed {
        scope: String,
        id: String,
    },
    Answered {
        claim: Claim,
        by: String,
        result: ClaimResult,
        evidence: String,
    },
    Waived(Waiver),
    /// Results for a tree of the run's branch.
    Checked {
        tree: String,
        results: Vec<CheckResult>,
        red_on_base: Vec<String>,
    },
    /// What a mutation gate has found in the latest work.
    Mutated {
        gate: String,
        mutated: Mutated,
    },
    /// The run's branch is at this commit.
    Published(Snapshot),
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
    Planned(Vec<Planned>),
    Task {
        path: String,
        state: TaskState,
    },
    /// A task's work is on this branch of its own.
    TaskBranched {
        path: String,
        branch: String,
    },
    /// A task's work is this commit of the run's branch. It changed nothing if the two are the same.
    Landed {
        path: String,
        parent: String,
        commit: String,
        /// Its criteria, each with whether it was met.
        criteria: Vec<(String, bool)>,
    },
    Rewound {
        step: String,
    },
    Proposed(Vec<PullRequest>),
    /// What `handoff` can start.
    Offered(Vec<Offer>),
    /// What the report says of the commit that is handed over.
    HandedOver {
        unreviewed: Vec<String>,
        new_tests: Vec<NewTest>,
    },
    Stopped(Stop),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Planned {
    /// Unique in the run. It starts the keys of the task's effects.
    pub path: String,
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
}
