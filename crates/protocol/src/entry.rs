//! The journal's entries: inputs, which are replayed, and the effects and events that followed from them.

use std::sync::Arc;

use gatecrew_plan::Plan;
use serde::{Deserialize, Serialize};

use crate::effect::{Effect, Outcome};
use crate::event::{Event, Stop};
use crate::git::Snapshot;
use crate::place::Key;
use crate::question::Answer;
use crate::steering::Edit;
use crate::tracker::{PullRequests, ReviewComment};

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
    /// A person gives feedback or an answer to a run that is going.
    Steered(Action),
    /// Stop as soon as the work in hand is saved.
    Halted(Stop),
    /// The entries before this one can't be replayed. A new engine takes over their work, documents and answers.
    Restarted,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Start {
    pub plan: Arc<Plan>,
    pub base: Snapshot,
    /// Work that was done before the run, for its gates to judge.
    #[serde(default)]
    pub head: Option<Snapshot>,
    pub kind: RunKind,
    /// Answer the workflow's own `ask` when the gates before it have passed.
    pub yes: bool,
    #[serde(default)]
    pub pull_requests: Option<PullRequests>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunKind {
    /// It hands its work over on this branch.
    Branch { name: String },
    /// It keeps its work under this whole ref name, and has no branch to hand over.
    Ref { name: String },
    /// It only judges, and changes nothing.
    Judge,
}

impl Start {
    /// The files that the run begins with. Its branch or ref is there already.
    pub fn first(&self) -> &Snapshot {
        self.head.as_ref().unwrap_or(&self.base)
    }
}

impl RunKind {
    /// The branch or ref that holds the work.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Branch { name } | Self::Ref { name } => Some(name),
            Self::Judge => None,
        }
    }

    pub fn branch(&self) -> Option<&str> {
        if let Self::Branch { name } = self { Some(name) } else { None }
    }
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
    /// These files stand in for their author's turn.
    Edit(Box<Edit>),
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
