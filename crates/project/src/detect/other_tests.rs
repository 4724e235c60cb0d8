//! The test commands of a project's CI that its checks don't stand for.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::automation::{self, Command, Follower, Shell, Source, UNKNOWN};
use super::project::joined;
use super::runs::{Kind, Run, Tool, Use, preparation};
use super::tasks::is_fit;
use super::{ECOSYSTEMS, Project, Tree, chain, is_inside, other, quote};
use crate::paths::is_test_path;

/// Each costs every round its time.
const MOST_TRIED: usize = 4;

/// The options with which a runner builds other code or runs other tests than without. One that takes a value ends
/// in `=`. Any others are taken to run the same tests in another way, or fewer of them.
#[rustfmt::skip]
const WIDENING: &[&str] = &[
    "--no-default-features", "--all-features", "--features=", "--ignored", "--include-ignored", "--examples", "--manifest-path=",
    "-tags=", "--doctest-modules", "--doctest-glob=", "--settings=", "--ds=", "--config=",
];
/// Those that choose tests by a mark. They matter if the checks choose too.
const CHOOSING: &[&str] = &["-m", "--tag", "--testsuite", "--project"];

/// Runners that no ecosystem makes a check of.
const RUNNERS: &[&str] =
    &["doctest", "behave", "cucumber", "cucumber-js", "playwright test", "cypress run", "karma start"];
const INTERPRETERS: &[&str] = &["node", "tsx", "ts-node", "perl", "lua", "luajit", "zsh", "julia", "Rscript"];
/// They make an environment of their own, for which the checks' stands in.
const ENVIRONMENTS: &[&str] = &["tox", "nox", "hatch", "pre-commit", "prek"];
const TASK_RUNNERS: &[&str] = &[
    "make", "just", "task", "rake", "gradle", "composer", "poe", "pdm", "hatch", "nox", "tox", "npm", "pnpm",
    "yarn", "bun", "turbo", "nx",
];

#[derive(Debug, Default, PartialEq, Eq)]
pub struct OtherTests {
    /// Names and commands that may work here. Only running them can tell.
    pub to_try: Vec<(String, String)>,
    /// Those that need what only CI has, as CI writes them.
    pub not_run: Vec<String>,
}

/// `checks` are the names and commands that the project has been given.
pub fn other_tests(tree: &dyn Tree, checks: &[(&str, &str)], installed: impl Fn(&str) -> bool) -> OtherTests {
    let root = &Project::root(tree, &installed);
    let follower = Follower::new(root);
    let own: Vec<_> = checks.iter().flat_map(|(_, run)| follower.commands(run, Shell::default())).collect();
    let own = Own { root, commands: own.iter().flat_map(Command::all).collect() };
    let jobs = automation::jobs(root, &BTreeSet::new());
    let runs = Run::all(&jobs);

    let (mut found, mut seen, mut taken) = (OtherTests::default(), BTreeSet::new(), Vec::<&Command>::new());
    let mut names: Vec<String> = checks.iter().map(|(name, _)| (*name).to_owned()).collect();
    let mut by_ci: Vec<_> = runs.iter().filter(|run| run.job.setting.source == Source::Ci).collect();
    by_ci.sort_by_key(|run| (run.job.setting.is_unusual, run.job.setting.has_services));
    for run in by_ci {
        let (command, setting) = (run.command(), &run.job.setting);
        let is_settled = |outer: &Command| own.has(outer) || taken.iter().any(|it| std::ptr::eq(*it, outer));
        if run.lineage().any(is_settled) || !own.lacks_tests_of(command) {
            continue;
        }
        let is_usable = command.is_known()
            && !ENVIRONMENTS.contains(&command.name())
            && is_fit(&command.all().into_iter().map(Command::line).collect::<Vec<_>>());
        // A part of a package's script needs the programs that only the script has on its path.
        if !is_usable && command.script.is_none() && command.inner.iter().any(|it| own.lacks_tests_of(it)) {
            continue;
        }
        taken.push(command);
        if !seen.insert(within(&command.folder, plain_line(command))) {
            continue;
        }
        let is_like_here = !(setting.is_unusual || setting.has_services || command.is_conditional);
        if is_usable && is_like_here && found.to_try.len() < MOST_TRIED {
            let name = free_name(command, &names);
            names.push(name.clone());
            found.to_try.push((name, own.check_for(run)));
        } else {
            found.not_run.push(within(&command.folder, command.line()).replace(UNKNOWN, "…"));
        }
    }
    found
}

/// All that the checks run.
struct Own<'a> {
    root: &'a Project<'a>,
    commands: Vec<&'a Command>,
}

impl Own<'_> {
    fn has(&self, command: &Command) -> bool {
        let is_same = |own: &&Command| match &command.script {
            Some(script) => own.script.as_ref() == Some(script),
            None => own.name() == command.name() && own.words[1..] == command.words[1..],
        };
        self.commands.iter().filter(|own| own.folder == command.folder).any(is_same)
    }

    /// Whether the command runs tests that the checks don't.
    fn lacks_tests_of(&self, command: &Command) -> bool {
        if self.has(command) {
            return false;
        }
        let inner = || command.inner.iter();
        if inner().flat_map(Command::all).any(|it| self.is_for_tests(it)) {
            return inner().any(|it| self.lacks_tests_of(it));
        }
        self.is_for_tests(command) && !self.commands.iter().any(|own| self.stands_for(own, command))
    }

    fn is_for_tests(&self, command: &Command) -> bool {
        let is_test_file = |word: &String| {
            let path = joined(&command.folder, word);
            self.root.has(&path) && (is_test_path(&path) || is_test_word(command.name())) && !is_chore(&path)
        };
        let name = command.name();
        match &command.script {
            Some(script) => is_test_word(script),
            None if TASK_RUNNERS.contains(&name) => test_task(command).is_some(),
            None if INTERPRETERS.contains(&name) && runner(command).is_none() => {
                operands(command).next().is_some_and(is_test_file)
            }
            // Maven's is a word for all that it does.
            None if name == "mvn" => false,
            None if runner(command).is_some() => {
                !["--no-run", "--version", "--collect-only"].iter().any(|it| command.has(it))
            }
            None => RUNNERS.iter().any(|start| command.is(start)) || is_test_file(&command.words[0]),
        }
    }

    fn stands_for(&self, own: &Command, command: &Command) -> bool {
        if own.folder != command.folder && !is_inside(&command.folder, &own.folder) {
            return false;
        }
        // The checks have their own way to the usual task, wherever that can't be followed.
        if let Some(task) =
            test_task(command).filter(|_| command.script.is_none() && command.inner.is_empty())
        {
            return ["test", "tests", "spec"].contains(&task) && self.is_for_tests(own);
        }
        let Some(((ours, own_tool), (theirs, tool))) = runner(own).zip(runner(command)) else { return false };
        // An ecosystem's runners mostly find the same tests, but each of Node's has files of its own.
        let is_same_runner = own_tool.start == tool.start || ours == theirs && !matches!(ours, "node" | "");
        let has = |option: &&str| match option.strip_suffix('=') {
            Some("--features") if own.has("--all-features") => true,
            Some(name) => command.values(name).all(|value| own.values(name).any(|it| it == value)),
            None => !command.has(option) || own.has(option),
        };
        let chosen = |command: &Command, option: &str| -> Vec<String> {
            let bare = Command { words: command.words.clone(), ..Command::default() };
            bare.values(option).map(str::to_owned).collect()
        };
        let chooses_alike = |option: &&str| {
            let (ours, theirs) = (chosen(own, option), chosen(command, option));
            ours.is_empty() || theirs.is_empty() || ours == theirs
        };
        let (reached, wanted) = (self.targets(own, own_tool), self.targets(command, tool));
        let is_reached = |path: &String| reached.iter().any(|it| it == path || is_inside(path, it));
        is_same_runner
            && WIDENING.iter().all(has)
            && CHOOSING.iter().all(chooses_alike)
            && (reached.is_empty() || wanted.iter().all(is_reached))
    }

    /// From the repository's root.
    fn targets(&self, command: &Command, tool: &Tool) -> Vec<String> {
        let targets =
            Use::targets_of(&self.root.inside(&command.folder), command, &tool.arguments(command).0);
        targets.iter().map(|target| joined(&command.folder, target)).collect()
    }

    /// The command for a check that does what `run` does in CI.
    fn check_for(&self, run: &Run) -> String {
        let command = run.command();
        let is_activation = |own: &&&Command| {
            own.is(". .venv/bin/activate")
                && (own.folder == command.folder || is_inside(&command.folder, &own.folder))
        };
        let enter = self.commands.iter().find(is_activation);
        let enter = enter.map(|own| format!(". {}", quote(&joined(&own.folder, ".venv/bin/activate"))));
        let built = self.commands.iter().find(|own| own.is("script build")).map_or("", |_| " build");
        let steps = preparation(&self.root.inside(&command.folder), run, built, false);
        let tests = within(
            &command.folder,
            chain(steps.into_iter().chain([plain_line(command)])).unwrap_or_default(),
        );
        // Such tests write what they get over what is expected, and leave the verdict to git.
        let compares = |it: &Command| it.is("git diff") && (it.has("--exit-code") || it.has("--quiet"));
        let verdict = run.after().iter().any(compares).then(|| "git diff --exit-code".to_owned());
        chain(enter.into_iter().chain([tests]).chain(verdict)).unwrap_or_default()
    }
}

/// The known test runner that the command starts, with its ecosystem's name.
fn runner(command: &Command) -> Option<(&'static str, &'static Tool)> {
    let tools = ECOSYSTEMS.iter().map(|it| (it.name, it.tools)).chain([("", other::TOOLS)]);
    let mut tools = tools.flat_map(|(name, tools)| tools.iter().map(move |tool| (name, tool)));
    tools.find(|(_, tool)| tool.kind == Kind::Test && command.script.is_none() && command.is(tool.start))
}

fn operands(command: &Command) -> impl Iterator<Item = &String> {
    command.words.iter().skip(1).filter(|word| !word.starts_with('-') && !word.contains('='))
}

/// The task for tests that the command asks a task runner for.
fn test_task(command: &Command) -> Option<&str> {
    let installs = operands(command).any(|word| ["install", "i", "add", "require"].contains(&word.as_str()));
    let left_out = |word: &&String| command.values("-x").any(|it| it == *word);
    let task = operands(command).filter(|word| is_test_word(word) && !left_out(word)).last();
    task.filter(|_| TASK_RUNNERS.contains(&command.name()) && !installs).map(String::as_str)
}

fn is_test_word(name: &str) -> bool {
    static TESTS: LazyLock<Regex> = LazyLock::new(|| {
        crate::pattern(r"(?:^|[^a-z])(?:(?:unit|doc|run|self)?[Tt]ests?|specs?|e2e)(?:[^a-z]|$)|[a-z]Test$")
    });
    TESTS.is_match(name) && !is_chore(name)
}

/// What only serves the tests, or is another kind of check.
fn is_chore(name: &str) -> bool {
    static CHORES: LazyLock<Regex> = LazyLock::new(|| {
        crate::pattern(concat!(
            r"(?i)(^|[^a-z])(install|setup|prepare|pre|post|deps|download|fetch|gen|generate|build|compile|clean|start|stop",
            r"|server|report|update|lint|format|types?|typescript|bench\w*)(\.\w+)?$|^(install|setup|prepare|build)[^a-z]+tests?",
        ))
    });
    CHORES.is_match(name)
}

/// The command without the options for CI's reports, and with the checks' own Python in the place of any other.
fn plain_line(command: &Command) -> String {
    let words = match runner(command) {
        Some((_, tool)) => {
            let start = command.words.iter().take(tool.start.split(' ').count());
            command.written(start.chain(&tool.arguments(command).0))
        }
        None => command.written(&command.words),
    };
    let has = |start: &str| command.launcher.iter().any(|word| word.starts_with(start));
    match () {
        () if (has("python") || has("coverage")) && has("-m") => format!("python3 -B -m {words}"),
        () if command.name().ends_with(".py") => format!("python3 -B {words}"),
        () if ["uv", "poetry", "pipenv", "coverage", "exec"].contains(&command.program()) => words,
        () => format!("{} {words}", command.written(&command.launcher)).trim_start().to_owned(),
    }
}

fn within(folder: &str, line: String) -> String {
    if folder.is_empty() { line } else { format!("cd {} && {line}", quote(folder)) }
}

/// Such as `test-integration`, from the last words of the command.
fn free_name(command: &Command, taken: &[String]) -> String {
    const FILLERS: &[&str] =
        &["test", "tests", "run", "sh", "py", "js", "npm", "pnpm", "yarn", "cargo", "make"];
    const MOST_WORDS: usize = 3;
    let line = command.words.join(" ").to_lowercase();
    let words =
        line.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| it.len() > 1 && !FILLERS.contains(it));
    let words: Vec<_> = words.take(MOST_WORDS).collect();
    let wish = format!("test-{}", if words.is_empty() { "ci".to_owned() } else { words.join("-") });
    let numbered = (2..).map(|number| format!("{wish}-{number}"));
    [wish.clone()].into_iter().chain(numbered).find(|name| !taken.contains(name)).unwrap_or(wish)
}
