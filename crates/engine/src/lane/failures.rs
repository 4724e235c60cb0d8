//! Tells one failure of a command from another, so that a waiver covers only the one that was shown.

use std::collections::{BTreeMap, BTreeSet};

use gatecrew_protocol::{CheckResult, TestsEnding};

/// Red results that are accounted for: the person has waived them, or they were there before.
#[derive(Clone, Default)]
pub(crate) struct KnownFailures(Vec<CheckResult>);

impl KnownFailures {
    pub fn add(&mut self, results: impl IntoIterator<Item = CheckResult>) {
        for red in results.into_iter().filter(|result| !result.passed) {
            if !self.0.contains(&red) {
                self.0.push(red);
            }
        }
    }

    /// Whether `red` shows nothing that isn't among them.
    pub fn resemble(&self, red: &CheckResult) -> bool {
        let mut known = self.of(&red.name);
        match red.failures.as_slice() {
            _ if self.has_seen(red) => true,
            [] => known.any(|known| known.failures.is_empty()),
            failures => {
                let known_errors: BTreeSet<String> = known.clone().flat_map(errors).collect();
                failures.iter().all(|failure| known.clone().any(|known| known.failures.contains(failure)))
                    && errors(red).is_subset(&known_errors)
            }
        }
    }

    /// Whether it is sure to be among them. On other files that takes tests seen one by one: a command that stops
    /// at its first complaint, or fails in silence, may hide anything.
    pub fn cover(&self, red: &CheckResult) -> bool {
        self.has_seen(red) || (hides_nothing(red) && self.resemble(red) && self.news(red).is_empty())
    }

    /// What the output of `red` has that theirs hadn't: kinds of error, or else the reasons that it gives. One test
    /// can fail in several ways.
    pub fn news(&self, red: &CheckResult) -> BTreeSet<String> {
        let new = |find: fn(&CheckResult) -> BTreeSet<String>| {
            &find(red) - &self.of(&red.name).flat_map(find).collect()
        };
        // Which reasons a shortened output keeps is a matter of chance.
        let are_whole = self.of(&red.name).chain([red]).all(|it| !it.excerpt.contains("[…]"));
        Some(new(errors)).filter(|kinds| !kinds.is_empty() || !are_whole).unwrap_or_else(|| new(reasons))
    }

    /// Whether the command is known to fail on these very files.
    pub fn has_seen(&self, red: &CheckResult) -> bool {
        self.of(&red.name).any(|known| known.tree == red.tree)
    }

    pub fn of<'a>(&'a self, check: &'a str) -> impl Iterator<Item = &'a CheckResult> + Clone {
        self.0.iter().filter(move |known| known.name == check)
    }

    pub fn any_of(&self, check: &str) -> bool {
        self.of(check).next().is_some()
    }

    pub fn merge(&mut self, other: &Self) {
        self.add(other.0.iter().cloned());
    }
}

/// A result that an earlier release stored has only its `failures` to go by.
fn hides_nothing(red: &CheckResult) -> bool {
    !red.failures.is_empty()
        && red.tests.as_ref().is_none_or(|tests| {
            let are_all_named = tests.names_failures && tests.failed == red.failures.len() as u64;
            tests.ending == TestsEnding::Finished && tests.passed > 0 && are_all_named
        })
        && blind_spot(red).is_none()
}

/// Why a test that the work has broken may be missing from these failures.
pub(crate) fn blind_spot(red: &CheckResult) -> Option<&'static str> {
    let tests = red.tests.as_ref()?;
    match () {
        () if tests.has_stopped => Some("stops at a failure"),
        () if tests.lacks_failures => Some("doesn't name every failure"),
        () if tests.has_namesakes => Some("gives several tests one name"),
        () => None,
    }
}

/// The kinds of error that its output names, such as `SyntaxError`.
fn errors(red: &CheckResult) -> BTreeSet<String> {
    let is_a_kind = |word: &&str| {
        word.starts_with(char::is_uppercase)
            && ["Error", "Exception"].iter().any(|end| word.len() > end.len() && word.ends_with(end))
    };
    red.excerpt.split(|c: char| !c.is_alphanumeric()).filter(is_a_kind).map(str::to_owned).collect()
}

/// The first line of each failed assertion, with `#` for the words that may differ from run to run.
fn reasons(red: &CheckResult) -> BTreeSet<String> {
    let starts = ["AssertionError", "assert ", "assertion "];
    let lines = red.excerpt.lines().map(|line| line.trim_start_matches("E ").trim_start());
    let steady = |line: &str| {
        let is_unsteady = |word: &str| word.contains(|c: char| c.is_ascii_digit() || "/'\"".contains(c));
        let mut words =
            Vec::from_iter(line.split_whitespace().map(|it| if is_unsteady(it) { "#" } else { it }));
        words.dedup();
        words.join(" ")
    };
    lines.filter(|line| starts.iter().any(|start| line.starts_with(start))).map(steady).collect()
}

/// Diagnostics as a person would list them: without the blanks for their line numbers, and each once.
pub(crate) fn readable(diagnostics: &[String]) -> Vec<String> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for line in diagnostics {
        let numbered = line.strip_suffix(')').and_then(|rest| rest.rsplit_once(" ("));
        let first = numbered.filter(|(_, nth)| nth.parse::<u32>().is_ok()).map(|(first, _)| first);
        *counts.entry(first.unwrap_or(line)).or_default() += 1;
    }
    let times = |count: usize| if count > 1 { format!(" ({count} times)") } else { String::new() };
    counts
        .into_iter()
        .map(|(line, count)| line.replace(":#", "").replace("(#,#)", "") + &times(count))
        .collect()
}
