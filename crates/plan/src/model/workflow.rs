//! A validated workflow.

use serde::{Deserialize, Serialize};

use super::{Access, Template};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Workflow {
    pub name: String,
    pub description: String,
    pub steps: Vec<Step>,
}

/// Work, and the gates that it must pass, in order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// Unique in the workflow. Where the file gives none, it is made from the role or the kind of step.
    pub id: String,
    pub action: Action,
    pub gates: Vec<Gate>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Agent(Agent),
    /// A shell command. What it changes in the workspace becomes part of the work.
    Run(Template),
    /// Gates that stand alone, with no author to send findings to.
    Judge,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Agent {
    /// A key of the plan's `roles`.
    pub role: String,
    /// The lesser of what the step and the role allow.
    pub access: Access,
    pub prompt: Template,
    pub expects: Vec<Expect>,
}

/// A report field that a call owes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Expect {
    Verdict,
    Tasks,
    Criteria,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gate {
    pub judge: Judge,
    /// The rejection that exhausts the gate. At least 1.
    pub rounds: u32,
    pub exhausted: Exhausted,
}

impl Gate {
    /// Three fixes.
    pub const DEFAULT_ROUNDS: u32 = 4;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Judge {
    Check(Checks),
    Review(Review),
    Ask(Template),
    /// A shell command that must exit 0. What it changes is thrown away.
    Run(Template),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Checks {
    /// Every check but the final ones.
    All,
    Named(Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Review {
    /// Keys of the plan's `roles`. They run together.
    pub roles: Vec<String>,
    /// What to look at, besides the task.
    pub prompt: Option<Template>,
    /// Statements that the reviewers must answer. A lone `{{ ID.criteria }}` gives one for each criterion.
    pub claims: Vec<Template>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exhausted {
    #[default]
    Pause,
    /// Go on with the findings open, and list the gate under `waived`.
    Continue,
}
