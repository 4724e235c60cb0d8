//! What CI does so that its tests can pass: the variables that it sets, and the files that it makes first.

use std::sync::LazyLock;

use regex::Regex;

use super::Run;
use crate::detect::automation::{Command, UNKNOWN};
use crate::detect::programs::is_at_hand;
use crate::detect::tasks::{is_fit, is_task_file};
use crate::detect::{Project, project::joined};

/// The commands to run before the tests. `covered` is a check that runs before them anyway.
pub(in crate::detect) fn preparation(
    project: &Project,
    run: &Run,
    covered: &str,
    builds: bool,
) -> Vec<String> {
    // A package's script is run whole, with all that it does on the way to its tests.
    let run = run.outermost_script().unwrap_or_else(|| run.clone());
    let is_wanted = |command: &&Command| {
        let is_covered =
            command.script.as_ref().is_some_and(|script| covered.ends_with(&format!(" {script}")));
        command.folder == project.folder()
            && !command.is_conditional
            && command.is_known()
            && !is_covered
            && (makes_files(project, command) || builds && is_building(project, command))
    };
    let can_run = |command: &&Command| {
        is_fit(&command.all().into_iter().map(Command::line).collect::<Vec<_>>())
            && (command.script.is_some()
                // Without it no test can run, and the failure should name it.
                || command.is("autoreconf")
                || command.all().into_iter().all(|own| is_at_hand(project, own)))
    };
    let line = |command: &Command| match command.name() {
        "mkdir" if !command.has("-p") => command.line().replacen("mkdir", "mkdir -p", 1),
        // The checks' own environment stands in for the one that `uv run` or the like would enter.
        _ => match command.launcher.iter().rposition(|word| word.starts_with("python")) {
            Some(at) => format!(
                "python3 {}",
                command.written(command.launcher[at + 1..].iter().chain(&command.words))
            ),
            None => command.line(),
        },
    };
    let variables: Vec<_> = (run.command().variables.iter())
        .filter(|(name, value)| carries_over(name, value))
        .map(|(name, value)| format!("{name}={}", run.command().written([value])))
        .collect();
    let exports = (!variables.is_empty()).then(|| format!("export {}", variables.join(" ")));
    exports.into_iter().chain(run.before().into_iter().filter(is_wanted).filter(can_run).map(line)).collect()
}

/// Where no Makefile is committed, a script at the project's top writes it, whatever its name.
fn is_building(project: &Project, command: &Command) -> bool {
    let script = command.words.get(usize::from(command.is("perl"))).map(|word| joined("", word));
    let is_at_top = |script: String| project.has(&script) && !script.contains('/');
    matches!(command.name(), "make" | "autoreconf")
        || script.is_some_and(is_at_top) && !project.paths().any(is_task_file)
}

fn makes_files(project: &Project, command: &Command) -> bool {
    static MAKING: LazyLock<Regex> = LazyLock::new(|| {
        crate::pattern(
            r"(^|[^a-z])(gen|generate|codegen|autogen|configure|compile(messages)?|collectstatic|build)([^a-z]|$)",
        )
    });
    static ASIDE: LazyLock<Regex> =
        LazyLock::new(|| crate::pattern(r"doc|site|release|dist|example|bench|storybook"));
    let operands: Vec<_> = command.words[1..].iter().filter(|word| !word.starts_with('-')).collect();
    let is_inside = |path: &&String| !joined("", path).starts_with("..");
    let names = [
        command.name(),
        command.script.as_deref().or(operands.first().map(|word| word.as_str())).unwrap_or_default(),
    ];
    let is_own =
        command.script.is_some() || !command.inner.is_empty() || project.has(&joined("", &command.words[0]));
    match (command.name(), &operands[..]) {
        ("mkdir", folders) => folders.iter().all(is_inside),
        ("cp", [from, to]) => {
            project.has(&joined("", from)) && is_inside(to) && !project.has(&joined("", to))
        }
        _ => {
            (is_own || command.name() == "configure")
                && names.iter().any(|name| MAKING.is_match(name))
                && !names.iter().any(|name| ASIDE.is_match(name))
        }
    }
}

/// A variable that points at a server could point the tests at the user's own database, and one that turns on more
/// tests counts on what only CI has.
fn carries_over(name: &str, value: &str) -> bool {
    static ELSEWHERE: LazyLock<Regex> = LazyLock::new(|| {
        crate::pattern(concat!(
            r"(?i)URL|URI|DSN|HOST|PORT|DB_|DATABASE|^PG|RUN_|ONLINE|NETWORK|INTEGRATION|SLOW",
            r"|COLOR|COV|WARN|PIP_|UV_|TOX|VIRTUAL_?ENV|FLAGS|PREFIX|BYTECODE|^(PATH|HOME|CI|CC|CXX)$",
        ))
    });
    static NAME: LazyLock<Regex> = LazyLock::new(|| crate::pattern(r"^[A-Za-z_][A-Za-z0-9_]*$"));
    NAME.is_match(name)
        && !ELSEWHERE.is_match(name)
        && !value.contains(UNKNOWN)
        && !value.contains("://")
        && !value.starts_with('/')
}
