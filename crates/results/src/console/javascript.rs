//! Bun and Node's `spec` reporter; and Jest, Vitest and Mocha where the hook doesn't reach them.

use super::{counted, groups, number};
use crate::pattern;
use crate::tally::{Runner, Status, Tallies, WITHIN, shortened};

const DEEPEST: usize = 32;
const MOST_WAITING: usize = 250_000;

#[derive(Default)]
pub(super) struct JavaScript {
    /// The file that Jest or Bun is telling of.
    file: Option<String>,
    /// Node's open suites, each with its indentation.
    suites: Vec<(usize, String)>,
    /// Mocha prints lines like Node's, so these count only once Node's summary follows.
    waiting: Vec<(String, Status)>,
    is_repeating_failures: bool,
    /// The file of the failure that Node is about to repeat.
    place: Option<String>,
    /// How many of Mocha's failures are yet to be listed, and the lines of the title that is being read.
    unlisted: u64,
    title: Vec<String>,
}

/// Node reports a file in which it saw no test as a test of its own.
pub(super) fn is_file(name: &str) -> bool {
    pattern!(r"^(?:/.*|\S*)\.[cm]?[jt]s$").is_match(name)
}

impl JavaScript {
    pub fn read(&mut self, line: &str, tallies: &mut Tallies) {
        self.jest(line, tallies);
        self.bun(line, tallies);
        self.mocha(line, tallies);
        self.node(line, tallies);
    }

    fn in_file(&self, name: &str) -> String {
        self.file.as_ref().map_or_else(|| name.to_owned(), |file| format!("{file}{WITHIN}{name}"))
    }

    fn jest(&mut self, line: &str, tallies: &mut Tallies) {
        // A monorepo's task runner may put the package before each line.
        let summary = pattern!(
            r"(?:^|[ :])Tests:? +((?:[0-9]+ [a-z ]+(?:, | \| ))*[0-9]+ (?:total|[a-z ]+ \([0-9]+\)))$"
        );
        if let Some([summary]) = groups(summary, line) {
            tallies.of(Runner::Jest).sum_up(counted(summary, &["passed"]), counted(summary, &["failed"]));
        } else if let Some([name]) = groups(pattern!(r"^ FAIL  (.+ > .+|\S+)(?: \[ .* \])?$"), line) {
            tallies.of(Runner::Jest).fail_once(name);
        } else if let Some([file]) = groups(pattern!(r"^ ?FAIL +(?:\./)?(.+?)(?: \([0-9.]+ m?s\))?$"), line) {
            self.file = Some(shortened(file));
        } else if let Some((name, file)) = line.strip_prefix("  ● ").zip(self.file.as_ref()) {
            match name {
                "Console" => {}
                "Test suite failed to run" => tallies.of(Runner::Jest).fail_once(file),
                _ => tallies.of(Runner::Jest).fail_once(&self.in_file(&name.replace(" › ", WITHIN))),
            }
        }
    }

    fn bun(&mut self, line: &str, tallies: &mut Tallies) {
        if line.starts_with("bun test v") {
            self.is_repeating_failures = false;
            tallies.of(Runner::Bun).go_on();
        } else if let Some([status, name]) =
            groups(pattern!(r"^\((pass|fail)\) (.+?)(?: \[[0-9.]+m?s\])?$"), line)
        {
            if !self.is_repeating_failures {
                let status = if status == "pass" { Status::Passed } else { Status::Failed };
                tallies.of(Runner::Bun).add(&self.in_file(name), status);
            }
        } else if !tallies.is_open(Runner::Bun) {
        } else if let Some([file]) = groups(pattern!(r"^(?:::group::)?(\S+\.[cm]?[jt]sx?):$"), line) {
            self.file = Some(shortened(file));
        } else if pattern!(r"^[0-9]+ tests? failed:$").is_match(line) {
            self.is_repeating_failures = true;
        } else if let Some([passed]) = groups(pattern!(r"^ *([0-9]+) pass$"), line) {
            tallies.of(Runner::Bun).sum_up(number(passed), 0);
        }
    }

    fn mocha(&mut self, line: &str, tallies: &mut Tallies) {
        if let Some([passed]) = groups(pattern!(r"^  ([0-9]+) passing(?: \([0-9]+[a-z]+\))$"), line) {
            self.waiting.clear();
            tallies.of(Runner::Mocha).sum_up(number(passed), 0);
        } else if let Some([failed]) = groups(pattern!(r"^  ([0-9]+) failing$"), line) {
            self.unlisted = number(failed);
            tallies.of(Runner::Mocha).sum_up(0, self.unlisted);
        } else if self.unlisted > 0 {
            let first = groups(pattern!(r"^  [0-9]+\) (.+)$"), line).map(|[first]| first);
            let Some(part) = first.or((!self.title.is_empty()).then(|| line.trim())) else { return };
            self.title.push(shortened(part.strip_suffix(':').unwrap_or(part)));
            if part.ends_with(':') || self.title.len() == DEEPEST {
                tallies.of(Runner::Mocha).add(&std::mem::take(&mut self.title).join(WITHIN), Status::Failed);
                self.unlisted -= 1;
            }
        }
    }

    fn node(&mut self, line: &str, tallies: &mut Tallies) {
        let text = line.trim_start();
        let indent = line.len() - text.len();
        if pattern!(r"^ℹ tests [0-9]+$").is_match(line) {
            let tally = tallies.of(Runner::NodeSpec);
            self.waiting.drain(..).for_each(|(name, status)| tally.add(&name, status));
            tally.finish();
        } else if line == "✖ failing tests:" || line.starts_with("test at ") {
            self.is_repeating_failures = true;
            self.place =
                groups(pattern!(r"^test at (?:file://)?(.+):[0-9]+:[0-9]+$"), line).map(|[it]| it.into());
        } else if let Some([sign, name, time]) = groups(pattern!(r"^([✔✖▶]) (.+?)( \([0-9.]+ms\))?$"), text)
        {
            if sign == "✖" && std::mem::take(&mut self.is_repeating_failures) {
                if let Some(file) = self.place.take() {
                    tallies.of(Runner::NodeSpec).place_failure(name, &file);
                }
                return;
            }
            self.suites.retain(|(outer, _)| *outer < indent);
            if sign == "▶" && time.is_empty() && self.suites.len() < DEEPEST {
                self.suites.push((indent, shortened(name)));
            } else if sign != "▶" && !time.is_empty() && self.waiting.len() < MOST_WAITING {
                let status = match sign {
                    "✖" => Status::Failed,
                    _ if is_file(name) => Status::Skipped,
                    _ => Status::Passed,
                };
                let parts: Vec<&str> =
                    self.suites.iter().map(|(_, name)| name.as_str()).chain([name]).collect();
                self.waiting.push((shortened(&parts.join(WITHIN)), status));
            }
        }
    }
}
