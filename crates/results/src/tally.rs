//! What one kind of runner has said of its tests.

use crate::names::placed;

/// Tests beyond these are only counted, which bounds the memory that a log can take.
const MOST_NAMES: usize = 250_000;
const LONGEST_NAME: usize = 300;

/// Stands between a test's file or suites and its own name, where the runner has no such sign.
pub(crate) const WITHIN: &str = " > ";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Runner {
    Cargo,
    CTest,
    Dart,
    DotNet,
    ExUnit,
    Go,
    /// Also Vitest, which reports in the same format.
    Jest,
    Bun,
    Jvm,
    Meson,
    Minitest,
    Mocha,
    /// One file of `node --test`, of which the hook tells only whether it ran to its end.
    Node,
    NodeSpec,
    PhpUnit,
    Pytest,
    RSpec,
    Swift,
    Tap,
    TestUnit,
    Unittest,
    /// Whatever wrote the reports that the check's `junit` names.
    Configured,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Status {
    Passed,
    Failed,
    /// Also a test that is expected to fail.
    Skipped,
}

#[derive(Debug, Default)]
pub(crate) struct Tally {
    pub passed: Names,
    pub failed: Names,
    pub has_finished: bool,
    /// It gave up at a failure.
    pub has_stopped: bool,
    pub has_skipped: bool,
    is_open: bool,
    was_cut_short: bool,
}

/// The tests with one status.
#[derive(Debug, Default)]
pub(crate) struct Names {
    pub names: Vec<String>,
    seen: u64,
    /// How many there are by the runner's summaries.
    counted: u64,
}

impl Names {
    pub fn total(&self) -> u64 {
        self.seen.max(self.counted)
    }

    pub fn counted(&self) -> u64 {
        self.counted
    }

    fn push(&mut self, name: &str) {
        self.seen += 1;
        if self.names.len() < MOST_NAMES {
            self.names.push(shortened(name));
        }
    }

    /// Adds the names that only `other` has. Both are accounts of the same tests.
    pub fn complete(&mut self, other: Self) {
        let known: std::collections::HashSet<&String> = self.names.iter().collect();
        let more: Vec<&String> = other.names.iter().filter(|name| !known.contains(name)).collect();
        more.into_iter().for_each(|name| self.push(name));
        self.counted = self.counted.max(other.counted);
    }
}

impl Tally {
    pub fn add(&mut self, name: &str, status: Status) {
        match status {
            Status::Passed => self.passed.push(name),
            Status::Failed => self.failed.push(name),
            Status::Skipped => self.has_skipped = true,
        }
    }

    /// For a runner that may tell of one failure several times.
    pub fn fail_once(&mut self, name: &str) {
        const RECENT: usize = 1_000;
        if !self.failed.names.iter().rev().take(RECENT).any(|known| *known == shortened(name)) {
            self.failed.push(name);
        }
    }

    /// Adds its file to the first failure that has this name, alone or within suites, and has none yet.
    pub fn place_failure(&mut self, name: &str, file: &str) {
        const RECENT: usize = 1_000;
        let (name, names) = (shortened(name), &mut self.failed.names);
        let is_it = |known: &&mut String| {
            known.strip_suffix(&name).is_some_and(|suites| suites.is_empty() || suites.ends_with(WITHIN))
        };
        let old = names.len().saturating_sub(RECENT);
        if let Some(known) = names[old..].iter_mut().find(is_it).filter(|_| !file.ends_with(&name)) {
            *known = placed(known, file);
        }
    }

    /// A run has begun, and so owes a summary.
    pub fn begin(&mut self) {
        self.was_cut_short |= std::mem::replace(&mut self.is_open, true);
    }

    /// Like [`Self::begin`], for a sign that a run gives many times.
    pub fn go_on(&mut self) {
        self.is_open = true;
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    pub fn finish(&mut self) {
        (self.is_open, self.has_finished) = (false, true);
    }

    /// A run has ended with a summary that gives these numbers.
    pub fn sum_up(&mut self, passed: u64, failed: u64) {
        self.passed.counted = self.passed.counted.saturating_add(passed);
        self.failed.counted = self.failed.counted.saturating_add(failed);
        self.finish();
    }

    pub fn cut_short(&mut self) {
        self.was_cut_short = true;
    }

    pub fn is_cut_short(&self) -> bool {
        self.was_cut_short || self.is_open
    }
}

/// The name on one line. A long one keeps both ends, where its file and its parameters are.
pub(crate) fn shortened(name: &str) -> String {
    let mut name = name.trim().replace(char::is_control, " ");
    if name.len() > LONGEST_NAME {
        let half = LONGEST_NAME / 2;
        name.replace_range(name.floor_char_boundary(half)..name.ceil_char_boundary(name.len() - half), "…");
    }
    name
}

#[derive(Debug, Default)]
pub(crate) struct Tallies(pub std::collections::BTreeMap<Runner, Tally>);

impl Tallies {
    pub fn of(&mut self, runner: Runner) -> &mut Tally {
        self.0.entry(runner).or_default()
    }

    pub fn is_open(&self, runner: Runner) -> bool {
        self.0.get(&runner).is_some_and(Tally::is_open)
    }
}
