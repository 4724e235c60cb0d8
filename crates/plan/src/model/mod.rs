//! The plan: everything that is frozen when a run starts.
//!
//! The journal stores these types as JSON, so a new field needs a serde default.

mod role;
mod settings;
mod template;
mod workflow;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use role::*;
pub use settings::{Backend, Check, Limits, Sandbox, Settings, Workspace};
pub use template::{Field, Piece, Reference, Template};
pub use workflow::{Action, Agent, Checks, Exhausted, Expect, Gate, Judge, Review, Step, Workflow};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// The request, verbatim.
    pub task: String,
    /// The workflow's inputs, with `--set` applied over their defaults.
    pub inputs: BTreeMap<String, String>,
    pub workflow: Workflow,
    /// Each role that the workflow can call, under the name that its steps use.
    pub roles: BTreeMap<String, Role>,
    pub settings: Settings,
}
