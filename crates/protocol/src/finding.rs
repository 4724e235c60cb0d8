//! Findings, claims and waivers, and what has been settled in words.

use std::fmt;

use gatecrew_report::ReportedFinding;
use serde::{Deserialize, Serialize};

use crate::id::{ClaimId, Id};
use crate::place::Place;
use crate::text::{Blob, Text};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// Its own, or that of the red check or unmet claim that it is.
    pub id: Id,
    pub source: Source,
    #[serde(flatten)]
    pub remark: ReportedFinding,
    /// More files that a failed check blames, after the remark's own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<String>,
    /// The whole output behind a failed command.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log: Option<Blob>,
}

/// Who said something.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Role(String),
    /// Several roles found the same thing.
    Roles(Vec<String>),
    Person,
    Check,
    Mutation,
    Merge,
    /// A pull request's CI.
    Ci,
    /// gatecrew's own rules.
    Engine,
}

/// A statement that a reviewer, or failing that the person, must answer.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Claim {
    pub id: ClaimId,
    pub text: String,
}

/// Something that the run went on without.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Waiver {
    pub id: Id,
    pub what: String,
    pub reason: String,
    /// Where it holds. That is one task for a check that was waived there, and else the whole run.
    #[serde(default)]
    pub within: Place,
}

/// Something that was settled during the run, which authors and reviewers both go by.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exchange {
    /// Absent for a comment that nobody asked for.
    pub question: Option<String>,
    pub answer: Text,
    pub by: Source,
}

impl Finding {
    pub fn new(id: Id, source: Source, remark: ReportedFinding) -> Self {
        Self { id, source, remark, also: Vec::new(), log: None }
    }

    /// `src/a.py:12`, if it names a file.
    pub fn location(&self) -> Option<String> {
        let line = self.remark.line.map(|line| format!(":{line}")).unwrap_or_default();
        self.remark.file.as_ref().map(|file| format!("{file}{line}"))
    }
}

impl Source {
    pub fn roles(&self) -> &[String] {
        match self {
            Self::Role(role) => std::slice::from_ref(role),
            Self::Roles(roles) => roles,
            _ => &[],
        }
    }
}

impl Waiver {
    pub fn new(id: Id, what: impl Into<String>, reason: impl Into<String>) -> Self {
        Self { id, what: what.into(), reason: reason.into(), within: Place::default() }
    }

    /// Whether it closes a finding that is open in `scope` now. One that is raised there later is open again.
    pub fn closes(&self, scope: &Place, id: &Id) -> bool {
        self.id == *id && scope.is_within(&self.within)
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Role(_) | Self::Roles(_) => f.write_str(&self.roles().join(", ")),
            Self::Person => f.write_str("the user"),
            Self::Check => f.write_str("check"),
            Self::Mutation => f.write_str("mutation"),
            Self::Merge => f.write_str("merge"),
            Self::Ci => f.write_str("the pull request's CI"),
            Self::Engine => f.write_str("gatecrew"),
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ReportedFinding { severity, title, detail, .. } = &self.remark;
        let location = self.location().map(|location| format!(", {location}")).unwrap_or_default();
        write!(f, "{title} ({}, {severity}, {}{location})", self.id, self.source)?;
        if detail.is_empty() || detail == title { Ok(()) } else { write!(f, ": {detail}") }
    }
}
