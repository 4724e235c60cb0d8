//! Tells whether a command leaves some of its work undone when a test fails.

use std::sync::LazyLock;

use regex::Regex;

use super::{Command, Follower, Shell};
use crate::Tree;
use crate::detect::Project;

/// They can't find anything wrong with the code.
const HELPERS: &[&str] = &[
    ".", ":", "[", "cd", "cp", "echo", "exit", "export", "mkdir", "popd", "printf", "pushd", "rm", "set",
    "source", "test", "true", "unset",
];

/// Whether `command` is told to stop at a failure, or has more to run after its first tests, as `a && b` has. It is
/// followed into the scripts and tasks of `tree`.
pub fn stops_at_a_failure(tree: &dyn Tree, command: &str) -> bool {
    let root = Project::root(tree, &|_| false);
    let commands = Follower::new(&root).commands(command, Shell::default());
    let all: Vec<&Command> = commands.iter().flat_map(Command::all).collect();
    let programs: Vec<_> =
        all.iter().filter(|it| it.inner.is_empty() && !HELPERS.contains(&it.name())).collect();
    let first_tests = programs.iter().position(|program| may_run_tests(program)).unwrap_or_default();
    programs.len() > first_tests + 1 || all.iter().any(|command| is_told_to_stop(command))
}

fn may_run_tests(command: &Command) -> bool {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        crate::pattern(r"test|spec\b|jest|mocha|unit\b|^(ava|tap|bats|pest|prove|tox|nox|verify)$")
    });
    let first_operand = command.words.iter().skip(1).find(|word| !word.starts_with('-'));
    WORDS.is_match(command.name()) || first_operand.is_some_and(|word| WORDS.is_match(word))
}

/// Runners that say so when they have stopped, as pytest and Cargo do, are left to say it.
fn is_told_to_stop(command: &Command) -> bool {
    static OPTIONS: LazyLock<Regex> =
        LazyLock::new(|| crate::pattern(r"^--?(bail|(test\.)?fail-?fast|stop-on-.*|abort-on-.*)(=|$)"));
    let has_tasks_left = match command.name() {
        "gradle" => !command.has("--continue"),
        // The integration tests come after the others.
        "mvn" => command.has("verify") || command.has("install"),
        _ => false,
    };
    has_tasks_left || command.words.iter().any(|word| OPTIONS.is_match(word))
}
