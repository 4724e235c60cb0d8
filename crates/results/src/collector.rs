//! Puts together what a command's runners printed and what they reported.

use std::io::BufRead;

use serde::{Deserialize, Serialize};

use crate::console::Console;
use crate::names::{number, steady};
use crate::reports::{self, Unreadable};
use crate::tally::{Runner, Tallies, Tally};

/// The tests of one command.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Results {
    /// Sorted. Where tests share a name, the second is `name (2)`.
    pub passed: Vec<String>,
    /// Likewise. A file that didn't load is here under its own name.
    pub failed: Vec<String>,
    /// How many more passed, which the runner only counted.
    pub unnamed_passed: u64,
    pub unnamed_failed: u64,
    /// Some runner reached its summary.
    pub has_finished: bool,
    /// Some runner began, and didn't.
    pub is_cut_short: bool,
    /// Some runner gave up at a failure, and so may not have run all of its tests.
    pub has_stopped: bool,
    /// There is no sign of a runner, and a build tool says that it had nothing to do.
    pub is_cached: bool,
    /// Some test was left out, or seems to have been.
    #[serde(skip)]
    pub has_skipped: bool,
}

impl Results {
    /// Whether there is any sign of a runner.
    pub fn are_seen(&self) -> bool {
        self.has_finished || self.is_cut_short || self.count_passed() > 0 || self.count_failed() > 0
    }

    /// Whether a test of this name passed too. It was tried again, or is another test that can't be told from it.
    pub fn has_also_passed(&self, failed: &str) -> bool {
        self.passed.binary_search_by(|name| name.as_str().cmp(failed)).is_ok()
    }

    pub fn count_passed(&self) -> u64 {
        self.unnamed_passed.saturating_add(self.passed.len() as u64)
    }

    pub(crate) fn count_all(&self) -> u64 {
        self.count_passed().saturating_add(self.count_failed())
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &String> {
        self.passed.iter().chain(&self.failed)
    }

    pub fn count_failed(&self) -> u64 {
        self.unnamed_failed.saturating_add(self.failed.len() as u64)
    }
}

/// Takes an output of any length line by line, and any number of reports.
pub struct Collector {
    root: String,
    console: Console,
    printed: Tallies,
    reported: Tallies,
}

impl Collector {
    /// `root` is the folder in which the command ran. It is left out of names.
    pub fn new(root: &str) -> Self {
        let (console, printed, reported) = Default::default();
        Self { root: format!("{}/", root.trim_end_matches('/')), console, printed, reported }
    }

    pub fn push_line(&mut self, line: &str) {
        let shown = line.trim_end().rsplit('\r').next().unwrap_or_default();
        if shown.contains('\x1b') {
            self.console.read(anstream::adapter::strip_str(shown).to_string().trim_end(), &mut self.printed);
        } else {
            self.console.read(shown, &mut self.printed);
        }
    }

    /// Reads a file that has appeared in the reports' folder of a [`crate::Request`].
    pub fn read_requested(&mut self, file_name: &str, report: impl BufRead) {
        reports::read_requested(file_name, report, &mut self.reported);
    }

    /// Reads a fresh report from one of the [`crate::report_folders`].
    pub fn read_found(&mut self, report: impl BufRead) -> Result<(), Unreadable> {
        reports::read_xml(report, self.reported.of(Runner::Jvm))
    }

    /// Reads a fresh JUnit report that the check's settings name. Such reports alone then give the tests.
    pub fn read_configured(&mut self, report: impl BufRead) -> Result<(), Unreadable> {
        let tally = self.reported.of(Runner::Configured);
        reports::read_xml(report, tally).inspect_err(|_| tally.cut_short())
    }

    pub fn finish(mut self) -> Results {
        self.console.finish(&mut self.printed);
        let mut tallies = self.reported.0;
        for (runner, printed) in self.printed.0 {
            let tally = match tallies.remove(&runner) {
                Some(reported) => reconciled(reported, printed),
                None => printed,
            };
            tallies.insert(runner, tally);
        }
        let mut results =
            Results { is_cut_short: tallies.values().any(Tally::is_cut_short), ..Results::default() };
        results.has_stopped =
            self.console.mentions_stopping || tallies.values().any(|tally| tally.has_stopped);
        results.has_skipped =
            self.console.mentions_skipping || tallies.values().any(|tally| tally.has_skipped);
        if tallies.get(&Runner::Configured).is_some_and(|tally| tally.has_finished) {
            tallies.retain(|runner, _| *runner == Runner::Configured);
        }
        for tally in tallies.into_values() {
            results.has_finished |= tally.has_finished;
            for (from, names, unnamed) in [
                (tally.passed, &mut results.passed, &mut results.unnamed_passed),
                (tally.failed, &mut results.failed, &mut results.unnamed_failed),
            ] {
                *unnamed = unnamed.saturating_add(from.total() - from.names.len() as u64);
                names.extend(from.names.into_iter().map(|name| steady(&name, &self.root)));
            }
        }
        results.is_cached = self.console.mentions_a_cache && !results.are_seen();
        number(&mut results.passed);
        number(&mut results.failed);
        results
    }
}

/// A report is the better account, since tests can print anything. But one run of several may have left none.
fn reconciled(mut reported: Tally, printed: Tally) -> Tally {
    reported.has_stopped |= printed.has_stopped;
    reported.has_skipped |= printed.has_skipped;
    let is_whole = reported.passed.total() >= printed.passed.counted()
        && reported.failed.total() >= printed.failed.counted();
    if !is_whole || !reported.has_finished {
        reported.passed.complete(printed.passed);
        reported.failed.complete(printed.failed);
        reported.has_finished |= printed.has_finished;
    }
    reported
}
