//! The effects that look at a commit without running any of it.

use std::collections::BTreeMap;

use gatecrew_plan::{Check, CodeProfile};
use gatecrew_report::Task;
use serde::{Deserialize, Deserializer, Serialize};

use crate::git::Snapshot;

/// Looks at a change without running any of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inspect {
    pub base: Snapshot,
    pub at: Snapshot,
    /// Also detect the checks of `at`.
    pub detect: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Inspected {
    pub changed: Vec<String>,
    /// Files that have gained conflict markers.
    pub marked: Vec<String>,
    /// Files that have gained the mark of a removed secret.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub had_secrets: Vec<String>,
    /// For those files, what the secrets are called.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub secret_origins: BTreeMap<String, String>,
    pub concerns: Vec<Concern>,
    pub adds_tests: bool,
    /// Changed files that are tests, or in which only tests have changed.
    pub only_tests: Vec<String>,
    /// Each changed lockfile, with each manifest that it may belong to.
    pub lockfiles: Vec<(String, String)>,
    pub checks: Vec<Check>,
    pub setup: Option<String>,
}

/// Looks at what a commit holds, to choose roles and to validate tasks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Survey {
    pub at: Snapshot,
    /// Describe the files within these paths. Empty means all of them, and `None` that nobody asks.
    pub within: Option<Vec<String>>,
    /// Files that should exist.
    pub needed: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Surveyed {
    #[serde(alias = "ground")]
    pub profile: CodeProfile,
    /// Each needed file that doesn't exist, with the nearest name that does.
    pub missing: Vec<(String, Option<String>)>,
}

/// A change by which an author could steer its judges.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Concern {
    /// Journal format 1 has a single `path`.
    #[serde(alias = "path", deserialize_with = "one_or_many")]
    pub paths: Vec<String>,
    /// Differs whenever the content of any of the files does.
    pub version: String,
    /// What a reviewer has to confirm.
    pub claim: String,
}

fn one_or_many<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Paths {
        One(String),
        Many(Vec<String>),
    }
    Ok(match Paths::deserialize(from)? {
        Paths::One(path) => vec![path],
        Paths::Many(paths) => paths,
    })
}

/// Splits the project into subsystems.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Split {
    pub at: Snapshot,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Parts {
    pub tasks: Vec<Task>,
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json, to_value};

    use super::Concern;

    #[test]
    fn a_stored_concern_with_one_path_still_loads() {
        let stored: Concern = from_value(json!({"path": "a.py", "version": "1", "claim": "c"})).unwrap();
        assert_eq!(stored.paths, ["a.py"]);
        assert_eq!(from_value::<Concern>(to_value(&stored).unwrap()).unwrap(), stored);
    }
}
