//! Names for things that are too large to pass around.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Names an effect or a question by its place in the workflow, so that it means the same in every release.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key(pub String);

impl Key {
    /// The checks on the base run beside the workflow, and say nothing about the work.
    pub fn is_on_base(&self) -> bool {
        self.0.starts_with("base/")
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Stored text, named by a hash of its content.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Blob(pub String);

/// A commit and its tree. Verdicts belong to the tree.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    pub commit: String,
    pub tree: String,
}

/// A filled-in template. The parts stay apart so that a shell can be given only the first kind as code.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Text(pub Vec<Part>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    /// The workflow file's own words.
    Written(String),
    Value(String),
    Blob(Blob),
    /// The run's request.
    Task,
}
