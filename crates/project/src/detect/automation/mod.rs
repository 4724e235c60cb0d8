//! Reads what a project's CI, commit hooks and task runners run. It judges nothing: `runs.rs` says which of the
//! commands are checks.

mod command;
mod expression;
mod follow;
mod github;
mod hooks;
mod pipelines;
mod shell;
mod stopping;
mod tox;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::LazyLock;

use regex::Regex;

pub(super) use self::command::Command;
pub(super) use self::follow::Follower;
pub(super) use self::shell::Shell;
pub use self::stopping::stops_at_a_failure;
use super::Project;

/// Stands in a word for what only a running job knows, such as a secret or another program's output.
pub(super) const UNKNOWN: &str = "\u{fffd}";

type Variables = BTreeMap<String, String>;

/// Who runs a job, the best witness first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Source {
    #[default]
    Ci,
    Hook,
    /// A task that is there to be run by hand. Nothing shows that it passes.
    Task,
}

/// The circumstances of a job.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Setting {
    pub source: Source,
    /// It tries what a developer's machine isn't: a nightly compiler, the oldest dependencies, another processor.
    pub is_unusual: bool,
    /// It is one of several in a matrix, so the versions that it installs are one choice among others.
    pub varies: bool,
    pub has_services: bool,
    /// It may not have run for years, so today's linters may disagree with the code that it passed.
    pub is_dated: bool,
    /// The Rust toolchain that it asks for.
    pub toolchain: String,
}

pub(super) struct Job {
    pub setting: Setting,
    pub commands: Vec<Command>,
}

/// A job as its file gives it, before its scripts are read.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Draft {
    setting: Setting,
    steps: Vec<Step>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Step {
    script: String,
    folder: String,
    variables: Variables,
    is_conditional: bool,
}

/// Whether this file tells a CI service what to run.
pub(crate) fn is_ci_file(path: &str) -> bool {
    github::is_workflow(path) || pipelines::FILES.contains(&path)
}

/// The repository's jobs, the most telling first. Those of task runners are looked for in `folders`.
pub(super) fn jobs(root: &Project, folders: &BTreeSet<&str>) -> Vec<Job> {
    let mut drafts = github::drafts(root);
    // A project that has moved to GitHub often leaves the old service's file behind.
    if drafts.is_empty() {
        drafts = pipelines::drafts(root);
    }
    let mut by_hand = |source, folder: &str, script: &str| {
        let step = Step { script: script.to_owned(), folder: folder.to_owned(), ..Step::default() };
        drafts.push(Draft { setting: Setting { source, ..Setting::default() }, steps: vec![step] });
    };
    by_hand(Source::Hook, "", "sh .husky/pre-commit; sh .husky/pre-push");
    // At a commit, pre-commit sees only the files that changed. A `ci` table shows that pre-commit.ci runs it on all.
    let is_enforced = root.yaml(hooks::FILE)["ci"].is_object();
    by_hand(if is_enforced { Source::Hook } else { Source::Task }, "", "pre-commit run");
    for folder in folders {
        by_hand(Source::Task, folder, TASKS);
    }
    let mut seen = HashSet::new();
    drafts.retain(|draft| seen.insert(draft.clone()));
    drafts.sort_by_key(|draft| (draft.setting.source, draft.setting.is_unusual));
    let follower = Follower::new(root);
    let read = |step: &Step| {
        let exported = step.variables.keys().filter(|name| is_for_any_machine(name)).cloned().collect();
        let shell = Shell {
            folder: step.folder.clone(),
            variables: step.variables.clone(),
            exported,
            is_conditional: step.is_conditional,
        };
        follower.commands(&step.script, shell)
    };
    let job = |mut draft: Draft| {
        let mut commands: Vec<_> = draft.steps.iter().flat_map(read).collect();
        draft.setting.is_unusual |=
            commands.iter().any(|command| command.is("configure") && command.has("--host"));
        if draft.setting.source != Source::Ci {
            commands.retain(|command| !command.inner.is_empty());
        }
        Job { setting: draft.setting, commands }
    };
    drafts.into_iter().map(job).collect()
}

/// The usual ways to ask a task runner for checks. Those that a folder doesn't have lead nowhere.
const TASKS: &str = "tox; composer test; make test lint typecheck; just test lint typecheck; \
                     sh scripts/check; sh scripts/lint; sh scripts/lint.sh";

/// Whether a variable of the CI service says how to test, rather than where: the others name its databases,
/// compilers and displays.
fn is_for_any_machine(name: &str) -> bool {
    const NAMES: &[&str] = &[
        "DJANGO_SETTINGS_MODULE",
        "DJANGO_CONFIGURATION",
        "DJANGO_SECRET_KEY",
        "SECRET_KEY",
        "PYTHONPATH",
        "PYTHONHASHSEED",
        "MPLBACKEND",
        "QT_QPA_PLATFORM",
        "NODE_OPTIONS",
        "RAILS_ENV",
        "RACK_ENV",
        "APP_ENV",
        "RUST_TEST_THREADS",
        "RUST_MIN_STACK",
        "TZ",
    ];
    NAMES.contains(&name)
}

/// Whether the name of a job, or a value of its matrix, shows it to be `Setting::is_unusual`.
fn sounds_unusual(name: &str) -> bool {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        crate::pattern(concat!(
            r"(?i)(^|[^a-z])(nightly|beta|canary|experimental|pre-?release|min|minimal|minimum|mindeps|lowest|oldest",
            r"|msrv|pypy\d*|jruby|truffleruby|downstream|miri|[atm]san|ubsan|sanitizers?|valgrind|fuzz\w*|bench\w*",
            r"|codspeed|wasm|wasi|cross|qemu|android|ios|mingw|cygwin|\w*bsd)([^a-z]|$)",
        ))
    });
    WORDS.is_match(name)
}

/// A scalar as a shell would see it.
fn plain(value: &serde_json::Value) -> String {
    match value {
        serde_json::Value::String(text) => text.clone(),
        serde_json::Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// The items of a list, or a lone value as the only one.
fn items(value: &serde_json::Value) -> &[serde_json::Value] {
    match value {
        serde_json::Value::Array(items) => items,
        serde_json::Value::Null => &[],
        lone => std::slice::from_ref(lone),
    }
}

fn entries(table: &serde_json::Value) -> impl Iterator<Item = (&String, &serde_json::Value)> {
    table.as_object().into_iter().flatten()
}
