//! `cargo test` and nextest.

use std::collections::BTreeSet;

use super::{counted, groups};
use crate::pattern;
use crate::tally::{Runner, Status, Tallies, WITHIN, shortened};

const MOST_UNDECIDED: usize = 10_000;

#[derive(Default)]
pub(super) struct Rust {
    /// Tests whose own output has come between their name and their result.
    undecided: BTreeSet<String>,
    failed: BTreeSet<String>,
    is_listing_failures: bool,
    is_in_nextest: bool,
    /// What stands before the names of the test program that is running.
    program: String,
}

impl Rust {
    pub fn read(&mut self, line: &str, tallies: &mut Tallies) {
        self.nextest(line, tallies);
        if self.is_in_nextest {
            return;
        }
        let program = pattern!(r"^ +Running (unittests )?(.+\.rs) \(.*[/\\]([^/\\]+)-[0-9a-f]+(?:\.\w+)?\)$");
        if let Some([unit, file, target]) = groups(program, line) {
            // Most crates of a workspace keep their unit tests under the same file name.
            self.program =
                if unit.is_empty() { format!("{file}{WITHIN}") } else { format!("{target} {file}{WITHIN}") };
        } else if line.starts_with("   Doc-tests ") {
            self.program.clear();
        } else if pattern!(r"^running [0-9]+ tests?$").is_match(line) {
            *self = Self { program: std::mem::take(&mut self.program), ..Self::default() };
            tallies.of(Runner::Cargo).begin();
        } else if let Some([summary]) = groups(pattern!(r"^test result: (?:ok|FAILED)\. (.*)"), line) {
            let tally = tallies.of(Runner::Cargo);
            self.undecided
                .difference(&self.failed)
                .for_each(|name| tally.add(&self.named(name), Status::Passed));
            tally.sum_up(counted(summary, &["passed"]), counted(summary, &["failed"]));
            *self = Self::default();
        } else if let Some([name, result]) =
            groups(pattern!(r"^test (.+?)(?: - should panic)? \.\.\.(?: (.*))?$"), line)
        {
            match result {
                "ok" => tallies.of(Runner::Cargo).add(&self.named(name), Status::Passed),
                "FAILED" => self.fail(name, tallies),
                _ if result.starts_with("ignored") || self.undecided.len() == MOST_UNDECIDED => {}
                _ => drop(self.undecided.insert(shortened(name))),
            }
        } else if line.starts_with("error: test failed, to rerun") {
            tallies.of(Runner::Cargo).has_stopped = true;
        } else if pattern!(r"^error: [0-9]+ targets? failed:$").is_match(line) {
            // It says this only when it has tried them all.
            tallies.of(Runner::Cargo).has_stopped = false;
        } else if line == "failures:" {
            self.is_listing_failures = tallies.is_open(Runner::Cargo);
        } else if let Some(name) = line.strip_prefix("    ").filter(|_| self.is_listing_failures) {
            self.fail(name, tallies);
        } else {
            self.is_listing_failures = false;
        }
    }

    fn named(&self, name: &str) -> String {
        format!("{}{}", self.program, timeless(name))
    }

    fn fail(&mut self, name: &str, tallies: &mut Tallies) {
        if self.failed.len() == MOST_UNDECIDED || self.failed.insert(shortened(name)) {
            tallies.of(Runner::Cargo).add(&self.named(name), Status::Failed);
        }
    }

    /// Failures are taken from the list after the summary, which leaves out those that passed on a retry.
    fn nextest(&mut self, line: &str, tallies: &mut Tallies) {
        let result = pattern!(r"^ *(?:TRY [0-9]+ )?([A-Z][A-Z+ -]*) \[ *[0-9.]+s\] (?:\([^)]*\) )?(\S+ .+)$");
        if pattern!(r"^ +Starting [0-9]+ tests? across ").is_match(line) {
            *self = Self { is_in_nextest: true, ..Self::default() };
            tallies.of(Runner::Cargo).begin();
        } else if let Some([summary]) = groups(pattern!(r"^ +Summary \[ *[0-9.]+s\] .* run: (.*)"), line) {
            self.is_in_nextest = false;
            tallies
                .of(Runner::Cargo)
                .sum_up(counted(summary, &["passed"]), counted(summary, &["failed", "timed"]));
        } else if let Some([status, name]) = groups(result, line) {
            match status {
                "PASS" | "LEAK" if self.is_in_nextest => tallies.of(Runner::Cargo).add(name, Status::Passed),
                "PASS" | "LEAK" | "SLOW" | "SKIP" => {}
                _ if self.is_in_nextest => {}
                _ => self.fail(name, tallies),
            }
        }
    }
}

/// A doc test is named by its line, which any edit above it changes.
fn timeless(name: &str) -> &str {
    name.rsplit_once("(line ").map_or(name, |(start, _)| start.trim_end_matches([' ', '-']))
}
