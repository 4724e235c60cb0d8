//! One of several changes that authors have made apart, for the same piece of work.

use serde::{Deserialize, Serialize};

use crate::git::Snapshot;
use crate::place::Place;
use crate::tree::Tree;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    /// Its author's, within the step.
    pub place: Place,
    /// From 1.
    pub number: u32,
    pub role: String,
    /// The rung of the role's ladder that its author has reached, from 0.
    pub rung: u32,
    /// The files that all of them began with.
    pub start: Snapshot,
    pub at: Snapshot,
    pub standing: Standing,
    /// How it did on the new tests of each other that was left.
    pub trials: Vec<Trial>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Working,
    /// It has passed the checks.
    Left,
    /// With the reason.
    Out(String),
    /// `tree` is the lane's work with it.
    Chosen {
        why: String,
        tree: Tree,
    },
}

/// One candidate's new tests, run on another's change. Those with no result are not named.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// The number of the one that wrote them.
    pub tests_of: u32,
    pub passed: Vec<String>,
    pub failed: Vec<String>,
}

/// A candidate as the selector gets it, with nothing that tells whose it is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Offered {
    pub id: String,
    pub at: Snapshot,
    /// A line on each of its trials.
    pub trials: Vec<String>,
}

impl Offered {
    /// The choice that takes none of them.
    pub const NONE: &str = "none";
}
