//! One row of the journal.

use gatecrew_protocol::{Called, Entry, Key};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// Unix milliseconds.
    pub at: i64,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Entry(Entry),
    /// What an agent or a check is doing, for live views.
    Activity {
        key: Key,
        text: String,
    },
    /// What is known of a call whose files aren't saved yet. After a crash it stands in for the outcome.
    Receipt {
        key: Key,
        called: Box<Called>,
    },
}

impl Row {
    /// Whether losing it would cost money, lose a person's word, or let a write to the outside be repeated.
    pub(crate) fn must_last(&self) -> bool {
        use gatecrew_protocol::{Effect, Event, Input, Outcome};
        let Content::Entry(entry) = &self.content else { return false };
        match entry {
            Entry::Input(Input::Finished { outcome, .. }) => {
                matches!(outcome, Outcome::Called(_) | Outcome::Ran(_))
            }
            Entry::Input(input) => !matches!(input, Input::Noted(_)),
            Entry::Requested { effect, .. } => {
                matches!(effect, Effect::Shell(_) | Effect::Track(_) | Effect::Propose(_))
            }
            Entry::Event(event) => matches!(event, Event::Stopped(_)),
        }
    }
}
