//! A call of an agent, and how it ended.

use std::collections::BTreeSet;

use gatecrew_plan::{Access, Expect, Paths};
use gatecrew_report::{Report, Task, Usage};
use serde::{Deserialize, Serialize};

use crate::candidate::Offered;
use crate::checks::{CheckResult, Obstacle};
use crate::event::Planned;
use crate::finding::{Claim, Exchange, Finding, Waiver};
use crate::git::{Snapshot, Work};
use crate::place::{Place, Segment};
use crate::steering::UsersChange;
use crate::text::{Blob, Text};
use crate::tree::Tree;

/// One start of a backend.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Call {
    /// A key of the plan's `roles`.
    pub role: String,
    pub backend: String,
    pub access: Access,
    /// The place of one author or one reviewer. Its calls are given the same workspace.
    pub participant: Place,
    /// The task that it is for, inside `each`.
    pub task: Option<Task>,
    pub round: u32,
    pub attempt: u32,
    /// The rung of its role's ladder, from 0.
    #[serde(skip_serializing_if = "is_zero")]
    pub rung: u32,
    /// The number of the candidate that it makes, or whose work it goes on with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub candidate: Option<u32>,
    /// Those that it is to choose from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<Offered>,
    /// For a reviewer: the files as it last saw them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<Snapshot>,
    /// The files that the call starts from.
    pub start: Snapshot,
    /// The commit that the work so far is a change to.
    pub base: String,
    /// The setup command, or an empty one, in the place of the plan's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub setup: Option<String>,
    pub prompt: Text,
    /// What the workflow tells every call.
    pub context: Text,
    pub expects: Vec<Expect>,
    pub max_criteria: Option<u32>,
    /// What its step may change, besides any limit of its task's. Empty means anything.
    pub paths: Vec<String>,
    /// Present when the call is to answer what another role has raised.
    pub consulted: Option<String>,
    /// With `consulted`, on behalf of a blocked task: the tasks that it could wait for.
    pub other_tasks: Option<Vec<Planned>>,
    /// With `consulted`: the text of the run's issue and of its sub-issues.
    pub specs: Option<Blob>,
    /// How often its work has been rewound. Each time it gets a clean workspace.
    pub rewinds: u32,
    /// What it may dismiss: the open findings of less specific reviewers, or surviving mutants.
    pub dismissable: Vec<Finding>,
    /// Present when the call is a review.
    pub subject: Option<Subject>,
    pub claims: Vec<Claim>,
    pub findings: Vec<Finding>,
    pub answers: Vec<Exchange>,
    pub waived: Vec<Waiver>,
    /// For an author: what the person has changed in the work themselves.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub users_changes: Vec<UsersChange>,
    /// For an author whose work is a document: the version that the findings are about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub earlier: Option<Blob>,
    /// Why the last attempt failed.
    pub last_error: Option<String>,
    /// The last call of this participant was cut short, and its files are in `start`.
    pub interrupted: bool,
    pub conversation: Option<Conversation>,
    /// What is left of the run's money.
    pub budget_usd: Option<f64>,
    /// Present when the call is blind.
    pub blindfold: Option<Blindfold>,
    /// Its findings count only with a test that fails.
    pub proves: bool,
    /// It is a review that blocks nothing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub advises: bool,
}

impl Call {
    /// Whether it does the work of a step, and is neither a review nor the answer to a question.
    pub fn is_an_authors(&self) -> bool {
        matches!(self.participant.last(), Some(Segment::Step(_) | Segment::Fixer(_)))
    }

    /// Whether it does that work, or tries it as a candidate.
    pub fn does_the_work(&self) -> bool {
        self.is_an_authors() || self.candidate.is_some()
    }

    /// Whose conversation it has. The author of a chosen candidate goes on in that candidate's.
    pub fn speaker(&self) -> Place {
        match self.candidate.filter(|_| self.is_an_authors()) {
            Some(number) => self.participant.join(Segment::Candidate(number)),
            None => self.participant.clone(),
        }
    }
}

fn is_zero(number: &u32) -> bool {
    *number == 0
}

/// The files that a blind call can't read. Nor can it read history, or anything else of the run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Blindfold {
    pub paths: Vec<String>,
    /// Those that hidden steps changed. These are never patterns.
    pub files: BTreeSet<String>,
}

impl Blindfold {
    /// The test for whether a file is hidden. If the paths can't be read, all are.
    pub fn covers(&self) -> impl Fn(&str) -> bool {
        let paths = Paths::new(&self.paths).unwrap_or_default();
        move |file| self.files.contains(file) || (!self.paths.is_empty() && paths.allows(file, false))
    }
}

/// What a reviewer judges.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// The change from `base` to `start`.
    Change {
        checks: Vec<CheckResult>,
    },
    Document(Blob),
    /// The project as it stands, since nothing has been changed.
    Project,
}

/// A backend's own handle on a conversation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    pub backend: String,
    pub handle: serde_json::Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Called {
    /// The files that the call was given. Its verdict is about these.
    pub tree: Tree,
    pub ending: Ending,
    /// The whole final message, readable or not.
    pub message: Option<Blob>,
    /// A writer's files, however the call ended.
    pub work: Option<Work>,
    /// The files that a reader changed, unless it was reviewing. They have been thrown away.
    #[serde(default)]
    pub discarded: Vec<String>,
    /// What was in the way of the setup, if the call was refused because that failed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub obstacles: Vec<Obstacle>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<Evidence>,
    pub usage: Usage,
    pub model: Option<String>,
    pub conversation: Option<Conversation>,
}

/// A file that an agent has kept of what it saw.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    /// Safe as the name of a file.
    pub name: String,
    pub content: Blob,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Reported {
        report: Box<Report>,
        document: Blob,
    },
    /// It crashed, hung or gave no readable report. Only this uses an attempt.
    Failed(String),
    /// A rate limit or spent quota, with its reset in Unix seconds.
    Quota {
        resets_at: Option<i64>,
        message: String,
    },
    /// Only the person can help, as with a refused login.
    Refused(String),
    ConversationLost,
    OverBudget,
    Interrupted,
}
