//! What a paused run needs, and what a person can say.

use serde::{Deserialize, Serialize};

use super::{Blob, Finding, Key};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Question {
    pub key: Key,
    pub text: String,
    /// The plan or spec that the question is about.
    pub document: Option<Blob>,
    /// What the document's reviewers still object to.
    pub disagreements: Vec<Finding>,
    /// The task that is waiting for the answer.
    pub task: Option<String>,
    pub options: Options,
}

/// The ways forward. Rejecting is always one more.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub approve: bool,
    /// An answer or a comment in words.
    pub text: bool,
    /// The checks, findings and claims that can be waived.
    pub waive: Vec<String>,
    /// Approving a document that the person has edited.
    pub edit: bool,
    /// The id to waive in order to go on without the whole task, and those that depend on it.
    pub drop: Option<String>,
    /// Resuming with more rounds.
    pub rounds: bool,
    /// Resuming tries again.
    pub retry: bool,
    /// The limit that resuming has to raise.
    pub limit: Option<Limit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    Calls,
    Usd,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Answer {
    pub decision: Option<Decision>,
    /// With a waiver or a rejection, this is the reason.
    pub text: Option<String>,
    pub waive: Vec<String>,
    /// With an approval: the document as the person has edited it.
    pub document: Option<Blob>,
    /// Which task's question this is for, where several are waiting.
    pub task: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Approve,
    Reject,
}

impl Options {
    pub fn waives(&self, id: &String) -> bool {
        self.waive.contains(id) || self.drop.as_ref() == Some(id)
    }
}

impl Question {
    /// Whether `answer` says something that this question can act on.
    pub fn takes(&self, answer: &Answer) -> bool {
        match answer.decision {
            _ if answer.task.is_some() && answer.task != self.task => false,
            _ if answer.document.is_some() && !self.options.edit => false,
            Some(Decision::Reject) => true,
            _ if !answer.waive.is_empty() => answer.waive.iter().any(|id| self.options.waives(id)),
            Some(Decision::Approve) => self.options.approve,
            None => self.options.text && answer.text.is_some(),
        }
    }
}
