//! What is known of a check's tests, one by one.

use serde::{Deserialize, Serialize};

use crate::checks::{CheckResult, NewTest};
use crate::git::Snapshot;
use crate::text::Blob;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tests {
    pub ending: TestsEnding,
    pub passed: u64,
    pub failed: u64,
    /// How many of those the runner only counted, and didn't name.
    pub unnamed: u64,
    /// Every name, as JSON.
    pub list: Option<Blob>,
    /// Whether the result's `failures` are tests, rather than diagnostics.
    pub names_failures: bool,
    /// The command gave up at a failure, so what comes after it may not have run.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_stopped: bool,
    /// Some failures are only counted, or lie in a part of the output that wasn't kept.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub lacks_failures: bool,
    /// A failing test has the name of one that passed, so a waiver can't tell them apart.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_namesakes: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TestsEnding {
    /// There was no sign of a runner.
    #[default]
    Unseen,
    /// Likewise, and a build tool said that it had nothing to do.
    Cached,
    /// A runner began, and didn't reach its summary.
    CutShort,
    Finished,
}

impl Tests {
    /// Such as `12 tests passed, 1 failed`. `None` if there was no sign of a runner.
    pub fn tally(&self) -> Option<String> {
        let Self { passed, failed, unnamed, .. } = self;
        let parts = [
            (true, format!("{passed} test{} passed", if *passed == 1 { "" } else { "s" })),
            (*failed > 0, format!("{failed} failed")),
            (*unnamed > 0, format!("{unnamed} not named")),
            (self.ending == TestsEnding::CutShort, "no summary".into()),
            (self.has_stopped, "stopped at a failure".into()),
        ];
        let parts: Vec<String> =
            parts.into_iter().filter_map(|(applies, part)| applies.then_some(part)).collect();
        matches!(self.ending, TestsEnding::Finished | TestsEnding::CutShort).then(|| parts.join(", "))
    }
}

/// A check's failures, sorted by what the base did.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SortedFailures {
    pub new: Vec<String>,
    pub shared: Vec<String>,
    /// Tests that the base fails, and that pass now.
    pub fixed: Vec<String>,
    /// Tests that failed, and didn't when they were tried again.
    pub flaky: Vec<String>,
}

impl SortedFailures {
    /// The lists that aren't empty, each with its heading.
    pub fn lists(&self) -> impl Iterator<Item = (&'static str, &[String])> {
        let all = [
            ("New", &self.new),
            ("Shared with the base", &self.shared),
            ("Fixed", &self.fixed),
            ("Flaky", &self.flaky),
        ];
        all.into_iter()
            .map(|(heading, names)| (heading, names.as_slice()))
            .filter(|(_, names)| !names.is_empty())
    }

    pub fn is_empty(&self) -> bool {
        self.lists().next().is_none()
    }

    /// A line for each list, with its first `most` names.
    pub fn lines(&self, most: usize) -> impl Iterator<Item = String> {
        self.lists()
            .map(move |(heading, names)| format!("{heading}: {}", first_of(names, names.len() as u64, most)))
    }
}

/// The first `most` of `names`, and how many more there are of `count`.
pub fn first_of(names: &[String], count: u64, most: usize) -> String {
    let shown = &names[..names.len().min(most)];
    match count.saturating_sub(shown.len() as u64) {
        0 => shown.join("; "),
        more => format!("{}; and {more} more", shown.join("; ")),
    }
}

impl CheckResult {
    /// The one among `failures` for a runner that didn't reach its summary.
    pub const CUT_SHORT: &str = "the tests ended before their summary";

    pub fn ending(&self) -> Option<TestsEnding> {
        self.tests.as_ref().map(|tests| tests.ending)
    }

    /// Empty where the runner names none.
    pub fn failing_tests(&self) -> &[String] {
        if self.tests.as_ref().is_some_and(|tests| tests.names_failures) { &self.failures } else { &[] }
    }
}

/// Compares the whole lists of tests of two commits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Compare {
    pub base: Snapshot,
    pub at: Snapshot,
    pub checks: Vec<TestLists>,
    /// No other check can have run the change's new tests.
    pub are_all: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TestLists {
    pub check: String,
    pub before: Option<Blob>,
    pub now: Option<Blob>,
    pub is_green: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Compared {
    pub checks: Vec<TestChanges>,
    pub never_ran: Vec<NewTest>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TestChanges {
    pub check: String,
    /// How many ran on the base, and were not seen to run now.
    pub lost: u64,
    /// The first of them, if the runner names them.
    pub lost_names: Vec<String>,
    pub fixed: Vec<String>,
}

/// Brings the repository's waivers of failing tests up to date, and asks for those that hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recall {
    /// Each check whose tests ran to their end on the run's base, with those that failed there.
    pub failing: Vec<(String, Vec<String>)>,
    /// What the person has waived in this run.
    pub waived: Vec<WaivedTests>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recalled {
    /// What was waived in other runs, each with the run's id.
    pub waived: Vec<(String, WaivedTests)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WaivedTests {
    pub check: String,
    pub tests: Vec<String>,
    pub reason: String,
}
