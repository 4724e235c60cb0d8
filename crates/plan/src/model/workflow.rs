//! A validated workflow. Its inputs have been filled in, and the workflows that it uses are inlined.

use std::collections::BTreeMap;

use gatecrew_report::{Kind, Severity, Status};
use serde::{Deserialize, Serialize};

use super::{Access, Condition, Template};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Workflow {
    pub name: String,
    pub description: String,
    pub steps: Vec<Step>,
    /// The role that answers each status. Any other goes to the person.
    pub escalate: BTreeMap<Status, String>,
    /// Every call is told this.
    pub context: Option<Template>,
    /// Folders and files that are part of the work even where git ignores them.
    pub include: Vec<String>,
    pub handoff: Option<NextWorkflow>,
    /// The steps that the inputs have ruled out, in words.
    pub ruled_out: Vec<String>,
    /// The gates that the inputs have ruled out and the report must list, each with the reason.
    pub left_out: Vec<(String, String)>,
    /// Red checks are listed as waived, and block nothing.
    pub advisory: bool,
}

/// The workflow that `handoff` starts once this one has passed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NextWorkflow {
    pub workflow: String,
    pub inputs: BTreeMap<String, Template>,
}

/// Work, and the gates that it must pass, in order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Step {
    /// Unique in the workflow. Where the file gives none, it is made from the role or the kind of step.
    pub id: String,
    pub action: Action,
    pub gates: Vec<Gate>,
    pub when: Option<Condition>,
    /// Who gets the findings that belong to none of the step's authors: the first that `owns` the file, or
    /// else the first.
    pub fixers: Vec<Agent>,
    /// How many rejections its gates may send back between them, within their own rounds.
    pub fixes: Option<u32>,
    /// Writes the step's document and open findings to the trail, under this name.
    pub save: Option<String>,
    /// With no author, it hears all of its gates before it fails the run.
    pub hears_all: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Agent(Agent),
    /// A shell command. What it changes in the workspace becomes part of the work.
    Run(Template),
    /// The engine writes a file of the work itself.
    Write {
        path: String,
        text: Template,
    },
    Tracker(Tracking),
    /// Steps whose authors answer to the same gates.
    Group(Vec<Step>),
    Each(Each),
    Repeat(Repeat),
    /// Gates that stand alone, with no author of their own.
    #[default]
    Judge,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Agent {
    pub role: RoleRef,
    /// The most that the step allows. The role may allow less.
    pub access: Access,
    pub prompt: Template,
    pub expects: Vec<Expect>,
    /// What it may change. Empty means anything.
    pub paths: Vec<String>,
    /// It is skipped when its attempts are used up.
    pub optional: bool,
    /// Changing nothing is a fair result.
    pub may_change_nothing: bool,
    pub max_criteria: Option<u32>,
    pub hides: Option<Hidden>,
    /// Its findings count only with a new test that fails, and only such tests are kept.
    pub proves: bool,
}

impl Agent {
    /// Whether its work is a change that several authors could each make. A plan or a test report is none.
    pub fn takes_candidates(&self) -> bool {
        self.access == Access::Write && !self.may_change_nothing && !self.proves && self.expects.is_empty()
    }
}

/// What a blind role can't read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Hidden {
    /// Earlier steps: what they said, and the files that they changed.
    pub steps: Vec<String>,
    pub paths: Vec<String>,
}

/// Something done in the issue tracker: inside `each` to the task's issue, and elsewhere to the one that was read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tracking<T = Template> {
    /// Reads an issue, and reports its open sub-issues as tasks. With `untagged`, agents take those without a tag.
    Read {
        issue: String,
        untagged: bool,
    },
    Move(Progress),
    Comment(T),
    /// Adds to the description.
    Append(T),
    /// Creates sub-issues: for the tasks of this step, or else for the task at hand.
    Create(Option<String>),
    /// Goes on only if no person has cancelled the issue. The engine does this before each merge.
    Confirm,
    /// Pauses until a person has closed the issue.
    Wait,
}

/// The config gives each of these its name in the tracker.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Progress {
    InProgress,
    InReview,
    Testing,
    Done,
}

impl<T> Tracking<T> {
    pub fn map<U>(&self, fill: impl FnOnce(&T) -> U) -> Tracking<U> {
        match self {
            Self::Read { issue, untagged } => Tracking::Read { issue: issue.clone(), untagged: *untagged },
            Self::Move(to) => Tracking::Move(*to),
            Self::Comment(text) => Tracking::Comment(fill(text)),
            Self::Append(text) => Tracking::Append(fill(text)),
            Self::Create(source) => Tracking::Create(source.clone()),
            Self::Confirm => Tracking::Confirm,
            Self::Wait => Tracking::Wait,
        }
    }
}

/// How a step names its role.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RoleRef {
    /// A key of the plan's `roles`.
    Role(String),
    /// The roles that a pattern names, to be chosen from by their scope.
    Family(Family),
    /// The role that the task names.
    #[default]
    Item,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Family {
    pub pattern: String,
    pub scoped: Vec<String>,
    /// The member that is named without the prefix.
    pub unscoped: Option<String>,
}

/// Steps for each task, in a workspace of its own, merged through a queue.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Each {
    /// The step that reports the tasks, or [`Self::SUBSYSTEMS`].
    pub source: String,
    pub steps: Vec<Step>,
    /// Run for each task after its merge.
    pub merged: Vec<Step>,
    /// Tasks of these roles that name no dependency run after all others, in this order.
    pub last: Vec<String>,
    /// How many tasks may be added while it runs.
    pub more: u32,
}

impl Each {
    pub const DEFAULT_MORE: u32 = 20;
    /// A task for each part of the project, worked out from its files.
    pub const SUBSYSTEMS: &str = "project.subsystems";
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repeat {
    /// With `until`, the most iterations before the run pauses. Without, the number of iterations.
    pub times: u32,
    pub until: Option<Condition>,
    pub steps: Vec<Step>,
}

/// A report field that a call owes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Expect {
    Verdict,
    Tasks,
    Criteria,
    Tests,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gate {
    pub judge: Judge,
    /// The rejection that exhausts the gate. At least 1.
    pub rounds: u32,
    pub exhausted: Exhausted,
    /// Rejected work is set aside and not patched: these steps run, and the author starts afresh. In a review
    /// with claims of its own, only one of those being unmet rewinds.
    #[serde(default)]
    pub rewind: Option<Vec<Step>>,
    /// It is an `ask` that `--yes` doesn't answer.
    #[serde(default)]
    pub manual: bool,
}

impl Gate {
    /// Three fixes.
    pub const DEFAULT_ROUNDS: u32 = 4;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Judge {
    Check(Checks, WasRed),
    Review(Review),
    Ask(Template),
    /// A shell command that must exit 0. What it changes is thrown away.
    Run(Template),
    Mutate(Mutation),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Mutation {
    /// Empty means the changed lines.
    pub paths: Vec<String>,
    /// The role that may dismiss survivors, and that proposes breaks where there is no grammar.
    pub judge: Option<String>,
}

impl Mutation {
    pub fn is_advisory(&self) -> bool {
        !self.paths.is_empty()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Checks {
    /// Every check but the final ones.
    All,
    Named(Vec<String>),
}

/// What becomes of a check that was red on the base too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WasRed {
    /// It goes to the author once, and then to the person.
    #[default]
    Ask,
    /// Mending it is the job, so it is a failure like any other.
    Fix,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Review {
    /// They run together.
    pub roles: Vec<RoleRef>,
    /// What to look at, besides the task.
    pub prompt: Option<Template>,
    /// Statements that the reviewers must answer. A lone `{{ ID.criteria }}` gives one for each criterion.
    pub claims: Vec<Template>,
    /// The paths that its one role may write as it judges. Without any, what it writes is thrown away.
    pub writes: Vec<String>,
    /// Who hears a finding of each kind before, or in place of, the author.
    pub route: BTreeMap<Kind, Handler>,
    /// A reviewer whose attempts are used up is skipped.
    pub optional: bool,
    /// Findings are reported and block nothing.
    pub advisory: bool,
    /// A rejection with nothing worse than S2 is waived.
    pub minor_passes: bool,
    /// It sits only if there is a change that no reviewer has seen, or a claim that none has found met.
    pub only_unseen: bool,
    /// A finding this severe goes to the person before the author.
    pub ask_at: Option<Severity>,
    pub hides: Option<Hidden>,
    /// Patterns for the names of checks whose whole output the reviewers get, red or green.
    pub logs: Vec<String>,
}

impl Review {
    pub fn gets_log_of(&self, check: &str) -> bool {
        self.logs.iter().any(|pattern| super::matches(pattern, check))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Handler {
    Role(String),
    Person,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Exhausted {
    #[default]
    Pause,
    /// Go on with the findings open, and list the gate under `waived`.
    Continue,
    /// End the run as failed.
    Fail,
}

impl Workflow {
    /// The first step that hides something from a role.
    pub fn blind_step(&self) -> Option<&Step> {
        let blind = |gate: &Gate| matches!(&gate.judge, Judge::Review(review) if review.hides.is_some());
        let mut steps = self.all_steps().into_iter();
        steps.find(|step| step.agents().any(|agent| agent.hides.is_some()) || step.gates.iter().any(blind))
    }

    /// Every step, each before the steps inside it.
    pub fn all_steps(&self) -> Vec<&Step> {
        self.steps.iter().flat_map(Step::with_inner).collect()
    }
}

impl Step {
    /// The steps directly inside this one.
    pub fn inner(&self) -> Vec<&Step> {
        let mut inner: Vec<&Step> = match &self.action {
            Action::Group(steps) | Action::Repeat(Repeat { steps, .. }) => steps.iter().collect(),
            Action::Each(each) => each.steps.iter().chain(&each.merged).collect(),
            _ => Vec::new(),
        };
        inner.extend(self.gates.iter().flat_map(|gate| gate.rewind.iter().flatten()));
        inner
    }

    pub fn with_inner(&self) -> Vec<&Step> {
        [self].into_iter().chain(self.inner().into_iter().flat_map(Self::with_inner)).collect()
    }

    /// The step's own author and its fixers.
    pub fn agents(&self) -> impl Iterator<Item = &Agent> {
        let own = if let Action::Agent(agent) = &self.action { Some(agent) } else { None };
        own.into_iter().chain(&self.fixers)
    }
}
