//! What runners print. One command may start several of them, so every reader sees every line.

mod go;
mod javascript;
mod jvm;
mod native;
mod python;
mod ruby;
mod rust;
mod summaries;
mod tap;

use regex::Regex;

use crate::pattern;
use crate::tally::Tallies;

#[derive(Default)]
pub(crate) struct Console {
    pub mentions_a_cache: bool,
    pub mentions_stopping: bool,
    pub mentions_skipping: bool,
    go: go::Go,
    javascript: javascript::JavaScript,
    python: python::Python,
    ruby: ruby::Ruby,
    rust: rust::Rust,
    tap: tap::Tap,
}

impl Console {
    pub fn read(&mut self, line: &str, tallies: &mut Tallies) {
        if line.is_empty() {
            return;
        }
        // The words of Turborepo, Nx, Gradle, Bazel and make.
        let cache = pattern!(
            r"FULL TURBO|from the cache instead|[tT]est (?:UP-TO-DATE|FROM-CACHE)|\(cached\) PASSED|' is up to date\.$"
        );
        self.mentions_a_cache |= cache.is_match(line);
        // Those of pytest, nextest, Jest, ExUnit and Maven, when they have given up at a failure.
        let stopping = pattern!(
            r"^!+ .*(?:stopping after|Interrupted: )|^ +Summary .* [0-9]+/[0-9]+ tests? run|^Test Suites: [0-9]+ failed, (?:[0-9]+ passed, )?[0-9]+ of |--max-failures reached|^\[INFO\] .* SKIPPED$"
        );
        self.mentions_stopping |= stopping.is_match(line);
        // Summaries say so in much the same words, and so do Go and TAP of each test.
        let skipping = pattern!(
            r"(?-u:\b)[1-9][0-9]* (?:tests? )?(?:skip|ignored|pending|excluded|omission)|[sS]kipped[:=]? *[1-9]|^ *--- SKIP|# SKIP"
        );
        self.mentions_skipping |= skipping.is_match(line);
        self.go.read(line, tallies);
        self.javascript.read(line, tallies);
        self.python.read(line, tallies);
        self.ruby.read(line, tallies);
        self.rust.read(line, tallies);
        self.tap.read(line, tallies);
        jvm::read(line, tallies);
        native::read(line, tallies);
        summaries::read(line, tallies);
    }

    pub fn finish(&mut self, tallies: &mut Tallies) {
        self.go.finish(tallies);
        self.tap.finish(tallies);
    }
}

/// The pattern's groups, of which one that took no part is empty.
fn groups<'a, const N: usize>(pattern: &Regex, line: &'a str) -> Option<[&'a str; N]> {
    // Matching is much cheaper than capturing, and few lines match.
    let found = pattern.is_match(line).then(|| pattern.captures(line))??;
    Some(std::array::from_fn(|at| found.get(at + 1).map_or("", |group| group.as_str())))
}

fn number(digits: &str) -> u64 {
    digits.parse().unwrap_or_default()
}

/// The sum of the figures that stand before any of `words`, in a summary such as `2 failed, 5 passed`.
fn counted(summary: &str, words: &[&str]) -> u64 {
    let parts: Vec<&str> =
        summary.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()).collect();
    parts
        .windows(2)
        .filter(|pair| words.contains(&pair[1]))
        .map(|pair| number(pair[0]))
        .fold(0, u64::saturating_add)
}

/// Like [`counted`], for a summary such as `Failures: 2, Skipped: 1` or `failures=2, skipped=1`.
fn labelled(summary: &str, labels: &[&str]) -> u64 {
    let pairs = summary.split(',').filter_map(|part| part.split_once([':', '=']));
    let wanted = pairs.filter(|(label, _)| labels.contains(&label.trim()));
    wanted.map(|(_, figure)| number(figure.trim().trim_end_matches('.'))).fold(0, u64::saturating_add)
}
