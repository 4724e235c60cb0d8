//! The effects that run the project's commands, or a workflow's own.

use gatecrew_plan::{Access, Check};
use serde::{Deserialize, Serialize};

use crate::git::{Snapshot, Work};
use crate::test_results::{SortedFailures, Tests};
use crate::text::{Blob, Text};
use crate::tree::Tree;

/// Runs `setup` and then every check, in order, in one workspace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunChecks {
    pub at: Snapshot,
    pub setup: Option<String>,
    pub checks: Vec<Check>,
    /// A clean pass: the workspace is first made as a new clone would be.
    #[serde(default)]
    pub is_clean: bool,
    /// The names of earlier checks that have run on these files, and may have built something that these need.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<String>,
    /// The results are only to be compared with, so an earlier run's green ones will do.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub may_be_remembered: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Checked {
    Ran(Vec<CheckResult>),
    SetupFailed(Box<CheckResult>),
}

impl Checked {
    /// The commands that ran: the checks, or else the setup that failed.
    pub fn results(&self) -> &[CheckResult] {
        match self {
            Self::Ran(results) => results,
            Self::SetupFailed(setup) => std::slice::from_ref(&**setup),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CheckResult {
    pub name: String,
    pub command: String,
    /// The files that it ran on. It says nothing about any others.
    pub tree: Tree,
    pub passed: bool,
    /// A new clone might say otherwise, since the workspace held something that none has. A clean pass settles it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_provisional: bool,
    /// It is an earlier run's, so it is no verdict and blames nobody.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_remembered: bool,
    /// Its name says that it only reads, but it has made files, which a later check may use.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_built: bool,
    /// What tells this failure from another: the names of the failing tests, or else its diagnostics without
    /// whatever differs from run to run. Empty if the command failed in silence. A green result has them if the
    /// exit code hid failing tests.
    pub failures: Vec<String>,
    /// What the engine has made of those failures, and of the base's.
    #[serde(skip_serializing_if = "SortedFailures::is_empty")]
    pub sorted: SortedFailures,
    /// `None` for a command that is no check.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tests: Option<Tests>,
    /// The output, cut to the failures.
    pub excerpt: String,
    /// The files that the output blames, likeliest first.
    pub files: Vec<String>,
    /// What gatecrew or the machine has put in its way, if it is red.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub obstacles: Vec<Obstacle>,
    /// If it skipped tests: the withheld variables that they may have wanted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skipped_without: Vec<Obstacle>,
    pub log: Option<Blob>,
    pub millis: u64,
}

/// A reason for a failure that is no fault of the code, such as a path that the sandbox has closed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Obstacle {
    pub cause: String,
    pub cure: String,
}

/// Runs the tests that a change adds against the code without it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Probe {
    pub base: Snapshot,
    pub at: Snapshot,
    /// Another change to `base`, whose code they are run against instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub onto: Option<Snapshot>,
    pub setup: Option<String>,
    pub checks: Vec<Check>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Probed {
    pub tests: Vec<NewTest>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NewTest {
    pub file: String,
    pub name: String,
    /// `None` when the runner's output doesn't say.
    pub fails_on_base: Option<bool>,
    /// No check ran it, even with the change.
    #[serde(default)]
    pub never_ran: bool,
}

/// Makes source files unusable, and runs checks until one shows a failure that it didn't have.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spoil {
    pub at: Snapshot,
    pub target: Target,
    pub setup: Option<String>,
    pub checks: Vec<Check>,
    /// What they said of the files as they are. One that isn't here was green.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub before: Vec<Unspoiled>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unspoiled {
    pub check: String,
    /// If any check does, only such checks can vouch for code.
    pub runs_tests: bool,
    pub is_green: bool,
    pub failures: Vec<String>,
    pub passed_tests: u64,
    pub millis: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// The test files, all at once.
    Tests,
    /// These, all at once.
    Files(Vec<String>),
    /// The project's own code that differs from this commit.
    ChangedSince(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spoiled {
    /// The files with which no test failed.
    pub unnoticed: Vec<String>,
}

/// What a role has proposed in the place of the detected commands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FoundChecks {
    pub by: String,
    /// Empty for none.
    pub setup: String,
    pub checks: Vec<Check>,
}

impl FoundChecks {
    pub fn setup(&self) -> Option<String> {
        Some(self.setup.clone()).filter(|setup| !setup.trim().is_empty())
    }

    /// `name: command` for each, the setup first.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        let checks = self.checks.iter().map(|check| format!("{}: `{}`", check.name, check.run));
        self.setup().map(|setup| format!("setup: `{setup}`")).into_iter().chain(checks)
    }
}

/// Runs the tests that a change adds, to see which of them fail.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prove {
    /// Tests that were added between here and `base` may fail too, so they are left out.
    pub origin: Snapshot,
    pub base: Snapshot,
    pub at: Snapshot,
    pub setup: Option<String>,
    pub checks: Vec<Check>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Proved {
    pub tests: Vec<TriedTest>,
    /// The work, less the files whose new tests all prove nothing.
    pub tree: Tree,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TriedTest {
    pub file: String,
    pub name: String,
    /// The check in which it was seen to fail.
    pub failure: Option<CheckResult>,
}

/// A workflow's own shell command.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shell {
    pub script: Text,
    /// The setup command, or an empty one, in the place of the plan's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub setup: Option<String>,
    pub at: Snapshot,
    /// With write access its files are the work, and it is never repeated without the person's word.
    pub access: Access,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ran {
    /// `None` when it was interrupted.
    pub result: Option<CheckResult>,
    pub stdout: Option<Blob>,
    pub work: Option<Work>,
}
