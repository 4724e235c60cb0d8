//! What it takes to continue a conversation, and to tell one call's usage from the running total.

use std::hash::{DefaultHasher, Hash, Hasher};

use gatecrew_report::Usage;
use serde::{Deserialize, Serialize};

/// A conversation that a program has stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    program: String,
    id: String,
    /// A hash of the role's instructions. If a release hashes otherwise, they are only sent once more.
    role: u64,
    total: Usage,
}

fn hash(instructions: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    instructions.hash(&mut hasher);
    hasher.finish()
}

impl Conversation {
    /// `None` if `id`, which the program printed, is not fit to be an argument.
    pub(crate) fn new(program: &str, id: &str, instructions: &str, total: Usage) -> Option<Self> {
        let fit = id.len() <= 128
            && id.starts_with(|c: char| c.is_ascii_alphanumeric())
            && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
        fit.then(|| Self { program: program.to_owned(), id: id.to_owned(), role: hash(instructions), total })
    }

    pub(crate) fn id(&self) -> &str {
        &self.id
    }

    pub(crate) fn total(&self) -> Usage {
        self.total
    }

    pub(crate) fn is_with(&self, program: &str) -> bool {
        self.program == program
    }

    pub(crate) fn knows(&self, instructions: &str) -> bool {
        self.role == hash(instructions)
    }

    pub(crate) fn set_total(&mut self, total: Usage) {
        self.total = total;
    }
}
