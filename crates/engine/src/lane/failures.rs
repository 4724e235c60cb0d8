//! Tells one failure of a command from another, so that a waiver covers only the one that was shown.

use std::collections::HashSet;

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
                let known_errors: HashSet<String> = known.clone().flat_map(errors).collect();
                failures.iter().all(|failure| known.clone().any(|known| known.failures.contains(failure)))
                    && errors(red).all(|error| known_errors.contains(&error))
            }
        }
    }

    /// Whether it is sure to be among them. On other files that takes tests seen one by one: a command that stops
    /// at its first complaint, or fails in silence, may hide anything.
    pub fn cover(&self, red: &CheckResult) -> bool {
        self.has_seen(red) || (hides_nothing(red) && self.resemble(red))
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
        () => None,
    }
}

/// The kinds of error that its output names, such as `SyntaxError`. One test can fail for several reasons.
fn errors(red: &CheckResult) -> impl Iterator<Item = String> {
    let is_a_kind = |word: &&str| {
        word.starts_with(char::is_uppercase)
            && ["Error", "Exception"].iter().any(|end| word.len() > end.len() && word.ends_with(end))
    };
    red.excerpt.split(|c: char| !c.is_alphanumeric()).filter(is_a_kind).map(str::to_owned)
}
