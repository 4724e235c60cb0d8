//! The report as the journal stores it. Reading an agent's looser spelling of it is not done here.

use serde::{Deserialize, Serialize};

/// How a call ended, in the agent's own account.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub status: Status,
    /// For any status but `done`, this holds the question or the reason.
    pub summary: String,
    /// The commit message that an author proposes for its whole change.
    pub commit: Option<String>,
    pub verdict: Option<Verdict>,
    /// A tester's word that the work doesn't conform, that tests failed, or that none ran.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_failed: bool,
    /// A tester's word that tests ran, and that all of them passed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_passed: bool,
    /// The one finding is the whole text of a review that had no JSON report.
    pub in_words: bool,
    pub findings: Vec<ReportedFinding>,
    pub claims: Vec<ClaimAnswer>,
    /// What a reviewer's summary leaves out.
    pub omitted: Option<String>,
    /// The ids of other reviewers' findings that this one holds to be wrong, each with the reason.
    pub dismissed: Vec<(String, String)>,
    /// The ids of findings that an author holds to be wrong, each with the evidence.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub disputed: Vec<(String, String)>,
    /// The id of the candidate that it has chosen, or `none`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub choice: Option<String>,
    /// Mutants that it proposes.
    pub breaks: Vec<Break>,
    /// The setup command that it proposes, and the checks, each a name and a command.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub setup: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<(String, String)>,
    pub criteria: Option<Vec<String>>,
    pub tasks: Option<Vec<Task>>,
    pub cost_usd: Option<f64>,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Done,
    Blocked,
    DesignFlaw,
    SpecGap,
    Unclear,
    Contradiction,
    Question,
    GaveUp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Approve,
    Revise,
}

/// A finding as a reviewer wrote it, before the engine gives it an id.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ReportedFinding {
    pub severity: Severity,
    /// No severity could be read, so it has the default.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_ungraded: bool,
    pub confidence: Option<String>,
    pub kind: Option<Kind>,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// The lowest and the highest line, where it names more than one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub span: Option<(u32, u32)>,
    pub title: String,
    pub detail: String,
    /// Its place hasn't changed since this reviewer last saw it. No agent can say so.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_on_seen_lines: bool,
}

/// S1 cosmetic, S2 readability, S3 bad structure, S4 wrong or error-prone behaviour, S5 critical.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema,
)]
pub enum Severity {
    S1,
    S2,
    /// The default, so that a finding without a severity blocks.
    #[default]
    S3,
    S4,
    S5,
}

impl ReportedFinding {
    /// What it counts as wherever a lesser one is let by. Only a severity that was read is below S4.
    pub fn gravity(&self) -> Severity {
        if self.is_ungraded { Severity::S4 } else { self.severity }
    }
}

impl Severity {
    /// Whether a finding this severe keeps a review from passing.
    pub fn blocks(self) -> bool {
        self >= Self::S3
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Bug,
    DesignFlaw,
    Unclear,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClaimAnswer {
    pub id: String,
    pub result: ClaimResult,
    #[serde(default)]
    pub evidence: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClaimResult {
    Met,
    NotMet,
    CannotTell,
}

/// A way to break the code, for mutation testing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Break {
    pub file: String,
    /// Where `original` starts.
    pub line: u32,
    pub original: String,
    pub replacement: String,
    /// A replacement that ends the program, to show whether any test executes the place.
    pub abort: String,
}

/// A unit of parallel work, as a planning role proposes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Task {
    pub id: String,
    pub agent: String,
    pub brief: String,
    pub why: String,
    /// Globs that the task may change. None means anything.
    pub paths: Vec<String>,
    pub reads: Vec<String>,
    pub after: Vec<String>,
    pub criteria: Vec<String>,
    /// It is for a person to do.
    pub manual: bool,
    /// Only a tracker gives a task these. No report can.
    #[serde(rename = "ticket")]
    pub issue: Option<Issue>,
    /// The name wanted for a branch of its own.
    pub branch: Option<String>,
    /// What the person has to decide before it starts.
    pub question: Option<String>,
}

/// An issue in a tracker.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Issue {
    /// The tracker's own id, which outlasts a move to another team.
    pub id: String,
    /// What people call it, such as `SKY-45`.
    pub key: String,
    pub url: String,
    /// The state that the run last saw or set. Any other is a person's doing.
    pub state: String,
}

/// What one call used. `None` is unknown, which is not the same as zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// Input tokens that were not read from the provider's cache.
    pub input: Option<u64>,
    /// Input tokens that were.
    pub cached: Option<u64>,
    pub output: Option<u64>,
    pub cost_usd: Option<f64>,
}
