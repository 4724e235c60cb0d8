//! `go test`, plain or with `-json`. It names a package after its tests.

use serde::Deserialize;

use super::groups;
use crate::pattern;
use crate::tally::{Runner, Status, Tallies, WITHIN, shortened};

const MOST_WAITING: usize = 250_000;

#[derive(Default)]
pub(super) struct Go {
    /// The tests of the package that is yet to be named.
    waiting: Vec<(String, Status)>,
    has_summary: bool,
    is_verbose: bool,
    /// A package was called ok although its tests gave no summary. Without `-v`, none does.
    lacks_a_summary: bool,
    has_untested_package: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    action: String,
    package: String,
    test: Option<String>,
}

impl Go {
    pub fn read(&mut self, line: &str, tallies: &mut Tallies) {
        if let Some([status, name]) = groups(pattern!(r"--- (PASS|FAIL): (\S+) \([0-9.]+s\)$"), line) {
            if self.waiting.len() < MOST_WAITING {
                self.waiting
                    .push((shortened(name), if status == "PASS" { Status::Passed } else { Status::Failed }));
            }
        } else if line == "PASS" || line == "FAIL" {
            self.has_summary = true;
        } else if line.starts_with("=== RUN ") {
            self.is_verbose = true;
        } else if let Some([verdict, package]) = groups(pattern!(r"^(ok  |FAIL)\t(\S+)"), line) {
            self.close(package, verdict == "FAIL", tallies);
        } else if line.starts_with("?   \t") && line.ends_with("[no test files]") {
            self.has_untested_package = true;
        } else if line.starts_with("{\"Time\":")
            && let Ok(event) = serde_json::from_str(line)
        {
            read_event(event, tallies);
        }
    }

    fn close(&mut self, package: &str, has_failed: bool, tallies: &mut Tallies) {
        let has_summary = std::mem::take(&mut self.has_summary);
        if !has_failed && !has_summary {
            self.lacks_a_summary = true;
            return self.waiting.clear();
        }
        // In a package that is ok, some test has only printed these.
        self.waiting.retain(|(_, status)| has_failed || *status != Status::Failed);
        let tally = tallies.of(Runner::Go);
        // It didn't build, or a panic or a timeout kept its other tests from running.
        if has_failed && (!has_summary || self.waiting.iter().all(|(_, status)| *status == Status::Passed)) {
            tally.add(package, Status::Failed);
            tally.has_stopped = true;
        }
        self.waiting
            .drain(..)
            .for_each(|(name, status)| tally.add(&format!("{package}{WITHIN}{name}"), status));
        tally.finish();
    }

    pub fn finish(&mut self, tallies: &mut Tallies) {
        self.waiting.drain(..).for_each(|(name, status)| tallies.of(Runner::Go).add(&name, status));
        if self.is_verbose && self.lacks_a_summary {
            tallies.of(Runner::Go).cut_short();
        } else if self.has_untested_package && !self.lacks_a_summary && !self.is_verbose {
            tallies.of(Runner::Go).finish();
        }
    }
}

fn read_event(Event { action, package, test }: Event, tallies: &mut Tallies) {
    let status = match action.as_str() {
        "pass" => Status::Passed,
        "fail" => Status::Failed,
        _ => return,
    };
    let tally = tallies.of(Runner::Go);
    let start = format!("{package}{WITHIN}");
    match test {
        Some(test) => tally.add(&(start + &test), status),
        None => {
            if status == Status::Failed && !tally.failed.names.iter().any(|name| name.starts_with(&start)) {
                tally.add(&package, status);
            }
            tally.finish();
        }
    }
}
