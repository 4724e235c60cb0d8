//! Work that the person does themselves.

use serde::{Deserialize, Serialize};

use crate::git::{Snapshot, Work};
use crate::place::Place;

/// What the person has left in an author's workspace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub author: Place,
    /// The files that they began with.
    pub from: Snapshot,
    pub work: Work,
    /// The messages of the commits that they made there.
    pub message: Option<String>,
}

/// A change that the person has made to the work, on the branch or in a workspace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UsersChange {
    pub from: Snapshot,
    pub to: Snapshot,
}

impl Edit {
    /// The subject of its commit, if the person gave none.
    pub const SUBJECT: &str = "Edit the work by hand";

    pub fn change(&self) -> UsersChange {
        UsersChange { from: self.from.clone(), to: self.work.snapshot.clone() }
    }
}
