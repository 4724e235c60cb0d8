//! Findings, claims and waivers. Their ids share one namespace with the names of checks.

use gatecrew_report::Remark;
use serde::{Deserialize, Serialize};

use super::Blob;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// `f1` and so on; a red check's name; or the id of a claim that was not met.
    pub id: String,
    /// The role, check or rule that raised it.
    pub source: String,
    #[serde(flatten)]
    pub remark: Remark,
    /// The whole output behind a failed command.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log: Option<Blob>,
}

/// A statement that a reviewer, or failing that the person, must answer.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Claim {
    pub id: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Waiver {
    pub id: String,
    pub what: String,
    pub reason: String,
}

/// Something that was settled during the run, which authors and reviewers both go by.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exchange {
    /// Absent for a comment that nobody asked for.
    pub question: Option<String>,
    pub answer: super::Text,
    pub by: String,
}
