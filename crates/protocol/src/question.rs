//! What a paused run needs, and what a person can say.

use serde::{Deserialize, Serialize};

use crate::finding::{Claim, Finding};
use crate::id::Id;
use crate::place::Key;
use crate::text::Blob;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Question {
    pub key: Key,
    pub text: String,
    /// The plan or spec that the question is about.
    pub document: Option<Blob>,
    /// What the document's reviewers still object to.
    pub disagreements: Vec<Finding>,
    /// The claims that it puts to the person.
    pub claims: Vec<Claim>,
    /// The task that is waiting for the answer.
    pub task: Option<String>,
    /// The person is to try the work by hand, and the project has services to try it on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to_try: Option<Box<ToTry>>,
    pub options: Options,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToTry {
    pub commit: String,
    pub setup: Option<String>,
}

/// The ways forward. Rejecting is always one more.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub approve: bool,
    /// An answer or a comment in words.
    pub text: bool,
    /// The checks, findings and claims that can be waived.
    pub waive: Vec<Id>,
    /// Approving a document that the person has edited.
    pub edit: bool,
    /// The id to waive in order to go on without the whole task, and those that depend on it.
    pub drop: Option<Id>,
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
    /// Ids, as the person typed them.
    pub waive: Vec<String>,
    /// With an approval: the document as the person has edited it.
    pub document: Option<Blob>,
    /// With words, for a question that offers more rounds: how many. Words alone allow one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rounds: Option<u32>,
    /// Which task's question this is for, where several are waiting.
    pub task: Option<String>,
    /// It is for none but these. A run that is going may have asked others since the person looked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub questions: Option<Vec<Key>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Approve,
    Reject,
}

impl Options {
    pub fn waivable(&self) -> impl Iterator<Item = &Id> {
        self.waive.iter().chain(&self.drop)
    }

    /// Whether it offers to waive the id that is shown as `name`.
    pub fn waives(&self, name: &str) -> bool {
        self.waivable().any(|id| id.is_named(name))
    }
}

impl Question {
    /// Whether a resume with these `rounds` settles it.
    pub fn takes_resume(&self, rounds: Option<u32>) -> bool {
        let options = &self.options;
        options.retry || options.limit.is_some() || (options.rounds && rounds.is_some_and(|more| more > 0))
    }

    /// Whether `answer` says something that this question can act on.
    pub fn takes(&self, answer: &Answer) -> bool {
        match answer.decision {
            _ if !answer.may_be_for(self) || (answer.task.is_some() && answer.task != self.task) => false,
            _ if answer.document.is_some() && !self.options.edit => false,
            _ if answer.rounds.is_some() && !self.options.rounds => false,
            Some(Decision::Reject) => true,
            _ if !answer.waive.is_empty() => answer.waive.iter().any(|id| self.options.waives(id)),
            Some(Decision::Approve) => self.options.approve,
            None => self.options.text && answer.text.is_some(),
        }
    }
}

impl Answer {
    pub fn may_be_for(&self, question: &Question) -> bool {
        self.questions.as_ref().is_none_or(|keys| keys.contains(&question.key))
    }

    /// Whether it says something, and decides nothing.
    pub fn is_words(&self) -> bool {
        self.decision.is_none() && self.waive.is_empty()
    }

    /// The open questions that it settles: the first that takes it, and any that say the same. A waiver also
    /// settles all that offer its ids, except that one check can fail in several ways at once.
    pub fn takers<'q>(
        &self,
        open: impl IntoIterator<Item = &'q Question>,
    ) -> impl Iterator<Item = &'q Question> {
        let mut first = None;
        open.into_iter().filter(move |question| {
            let offers =
                |id: &Id| !matches!(id, Id::Check(_)) && self.waive.iter().any(|name| id.is_named(name));
            question.takes(self)
                && (*first.get_or_insert(&question.text) == &question.text
                    || question.options.waivable().any(offers))
        })
    }
}
