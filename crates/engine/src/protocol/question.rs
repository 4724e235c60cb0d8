//! What a paused run needs, and what a person can say.

use serde::{Deserialize, Serialize};

use super::{Blob, Key};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub key: Key,
    pub text: String,
    /// The plan or spec that the question is about.
    #[serde(default)]
    pub document: Option<Blob>,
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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Approve,
    Reject,
}

impl Question {
    /// Whether `answer` says something that this question can act on.
    pub fn takes(&self, answer: &Answer) -> bool {
        match answer.decision {
            Some(Decision::Reject) => true,
            _ if !answer.waive.is_empty() => answer.waive.iter().any(|id| self.options.waive.contains(id)),
            Some(Decision::Approve) => self.options.approve,
            None => self.options.text && answer.text.is_some(),
        }
    }
}
