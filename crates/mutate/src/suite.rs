//! Which of a project's checks build it and which test it. Linters are left out: they never kill a mutant.

use std::path::Path;

use crate::javascript::Runner;
use crate::{Language, Source};

const BUILDS: &str = "build compile types type typecheck typing tsc mypy pyright";
const LINTS: &str = "lint lints linter format fmt style clippy eslint prettier biome ruff flake8 pylint black \
                     isort vet gofmt rustfmt golangci checkstyle shellcheck audit";
const TESTS: &str = "test tests unit unittest pytest doctest doctests nextest ctest jest vitest mocha rspec spec \
                     specs e2e integration acceptance smoke regression";

/// Shell commands, each list in the order to run them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Suite {
    /// A mutant that fails one of these is unviable.
    pub builds: Vec<String>,
    /// A mutant that fails one of these is killed, unless it is the compiler that complains.
    pub tests: Vec<String>,
}

impl Suite {
    /// The builds to run before the tests, and those that only a survivor has to pass. Python, Vitest and Jest run
    /// whatever a type checker says, and asking one about every mutant would take longer than the tests.
    pub(crate) fn builds_for(&self, source: &Source, root: &Path) -> (Vec<&String>, Vec<&String>) {
        let checks_types = |build: &str| match source.language {
            Some(Language::Python) => {
                ["mypy", "pyright", "pytype", "pyrefly", "ty check"].iter().any(|tool| build.contains(tool))
            }
            Some(Language::JavaScript | Language::TypeScript) => {
                Runner::of(self, root).is_some_and(|runner| runner.only_checks_types(build))
            }
            _ => false,
        };
        self.builds.iter().partition(|build| !checks_types(build))
    }

    /// Sorts checks by their names, or else by their commands. Those that tell nothing are the tests only if
    /// there are no others.
    pub fn of<'c>(checks: impl IntoIterator<Item = (&'c str, &'c str)>) -> Self {
        let (mut suite, mut unknown) = (Self::default(), Vec::new());
        for (name, command) in checks {
            match kinds(name)
                .next()
                .or_else(|| kinds(command).min_by_key(|kind| *kind != LINTS && *kind != TESTS))
            {
                Some(BUILDS) => suite.builds.push(command.to_owned()),
                Some(TESTS) => suite.tests.push(command.to_owned()),
                Some(_) => {}
                None => unknown.push(command.to_owned()),
            }
        }
        if suite.tests.is_empty() {
            suite.tests = unknown;
        }
        // These compile what they test, so a build before them would only double the work.
        for (build, test) in [("cargo build", "cargo test"), ("go build", "go test")] {
            if suite.tests.iter().all(|command| command.starts_with(test)) {
                suite.builds.retain(|command| !command.starts_with(build) || command.contains(['&', ';']));
            }
        }
        suite
    }
}

/// The list that each telling word of `text` is in.
fn kinds(text: &str) -> impl Iterator<Item = &'static str> {
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter_map(|word| {
        [BUILDS, LINTS, TESTS]
            .into_iter()
            .find(|list| list.split(' ').any(|one| one.eq_ignore_ascii_case(word)))
    })
}
