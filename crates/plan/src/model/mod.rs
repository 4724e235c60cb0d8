//! The plan: everything that is frozen when a run starts.
//!
//! The journal stores these types as JSON, so a new field needs a serde default.

mod answers;
mod condition;
mod detection;
mod dispatch;
mod ladder;
mod paths;
mod role;
mod settings;
mod template;
mod tracker;
mod workflow;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub(crate) use condition::matches;
pub use condition::{Condition, Test, TestKind, Values};
pub use detection::Detection;
pub use dispatch::{CodeProfile, is_code};
pub use ladder::{Effort, Rung};
pub use paths::{Paths, TESTS};
pub use role::*;
pub use settings::{Backend, Check, Cluster, Limits, Protocol, Sandbox, Service, Settings, Workspace};
pub use template::{Field, ItemField, Piece, Reference, Template};
pub use tracker::{IssueUse, Tag, Tracker, TrackerKind};
pub use workflow::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// The request, verbatim.
    pub task: String,
    /// The folder of the repository that the request was made in. Empty for its top.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub folder: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
    /// The workflow's inputs, with `--set` applied over their defaults.
    pub inputs: BTreeMap<String, String>,
    pub workflow: Workflow,
    /// Each role that the workflow can call, under the name that its steps use.
    pub roles: BTreeMap<String, Role>,
    pub settings: Settings,
    /// The default where a config gives the checks.
    #[serde(default)]
    pub detection: Detection,
    /// With several candidates, the key in `roles` of the one that chooses among them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selector: Option<String>,
}

/// A file that the user gave with the request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attachment {
    /// Its path from the top of the repository, or just its name if it lay outside.
    pub path: String,
    /// The run's blob with its content.
    pub blob: String,
}

impl Plan {
    /// Those of the workflow, and the one that may be asked for checks.
    pub fn all_roles(&self) -> impl Iterator<Item = &Role> + Clone {
        self.roles.values().chain(&self.detection.finder)
    }

    pub fn role(&self, name: &str) -> Option<&Role> {
        self.roles.get(name).or(self.detection.finder.as_ref().filter(|finder| finder.name == name))
    }
}
