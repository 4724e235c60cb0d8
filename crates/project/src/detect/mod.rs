//! Finds the checks and the setup that a project has evidently adopted. Each ecosystem has a file of its
//! own and an entry in `ECOSYSTEMS`. It asks `Runs` how the project's CI runs its tools, and guesses only where
//! that tells nothing.

mod automation;
mod cargo;
mod dart;
mod dotnet;
mod elixir;
mod go;
mod java;
mod native;
mod node;
mod other;
mod other_tests;
mod php;
mod programs;
mod project;
mod python;
mod ruby;
mod runs;
mod swift;
mod tasks;

use std::borrow::Cow;
use std::collections::BTreeSet;

pub(crate) use self::automation::is_ci_file;
pub use self::automation::stops_at_a_failure;
pub use self::other_tests::{OtherTests, other_tests};
pub use self::programs::missing_programs;
use self::project::Project;
use self::runs::{Run, Runs, Tool};
use crate::paths::{file_name, is_in_product, parent};

/// The files of a commit.
pub trait Tree {
    fn paths(&self) -> &[String];
    fn read(&self, path: &str) -> Option<String>;
}

/// Commands for `sh -c` in the root of a workspace.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Detected {
    /// Names and commands, in the order to run them.
    pub checks: Vec<(String, String)>,
    pub setup: Option<String>,
}

struct Ecosystem {
    name: &'static str,
    detect: fn(&Project, &Runs) -> Option<Commands>,
    /// The files that make a subfolder a project. A `*` stands for any start of a name.
    markers: &'static [&'static str],
    /// Each manifest's file name, with those of its lockfiles.
    manifests: &'static [(&'static str, &'static [&'static str])],
    /// Whether another file decides what setup installs.
    steers_setup: fn(&str) -> bool,
    /// The programs that make its checks. A command is taken for the first that fits, and for the tests the first is
    /// preferred.
    tools: &'static [Tool],
}

impl Ecosystem {
    fn is_marker(&self, name: &str) -> bool {
        // Each of a project's files is asked about, and the last letter rules out most.
        let mut alike =
            self.markers.iter().filter(|marker| marker.as_bytes().last() == name.as_bytes().last());
        alike.any(|marker| marker.strip_prefix('*').map_or(name == *marker, |end| name.ends_with(end)))
    }
}

const ECOSYSTEMS: &[Ecosystem] = &[
    cargo::CARGO,
    go::GO,
    java::JAVA,
    native::NATIVE,
    ruby::RUBY,
    php::PHP,
    elixir::ELIXIR,
    dotnet::DOTNET,
    swift::SWIFT,
    dart::DART,
    node::NODE,
    python::PYTHON,
];
const CHECKS: [&str; 4] = ["build", "types", "lint", "test"];

#[derive(Default)]
struct Commands {
    setup: Option<String>,
    /// What each check starts with, to find the tools that setup installed.
    enter: &'static str,
    build: Option<String>,
    types: Option<String>,
    lint: Option<String>,
    test: Option<String>,
    /// Words that show a task runner's target to run the same tests, so that it may stand in for `test`.
    runners: &'static [&'static str],
    reach: Reach,
}

/// Which of the same ecosystem's projects in subfolders these commands check too.
#[derive(Default)]
enum Reach {
    #[default]
    None,
    All,
    /// Those that have none of these files.
    Without(&'static [&'static str]),
}

impl Commands {
    /// In the order of `CHECKS`.
    fn checks(&self) -> [&Option<String>; 4] {
        [&self.build, &self.types, &self.lint, &self.test]
    }

    /// With what each check needs before it.
    fn completed(mut self, project: &Project, runs: &Runs) -> Self {
        let build = self.build.as_deref().unwrap_or_default();
        self.test = self.test.map(|test| runs.prepared(project, test, build, false));
        for check in [&mut self.build, &mut self.types, &mut self.lint, &mut self.test].into_iter().flatten()
        {
            check.insert_str(0, self.enter);
        }
        self
    }

    fn has_checks(&self) -> bool {
        self.checks().iter().any(|command| command.is_some())
    }
}

/// One ecosystem in one folder.
struct Part<'a> {
    folder: &'a str,
    name: &'static str,
    commands: Commands,
}

impl Part<'_> {
    fn in_place(&self, command: &str) -> String {
        match self.folder {
            "" => command.to_owned(),
            folder => format!("cd {} && {command}", quote(folder)),
        }
    }
}

/// The project's checks, named `build`, `types`, `lint` and `test`. Where several parts have the same check,
/// each name gets the part's folder or ecosystem as a suffix: `test-cargo`, `test-frontend`.
pub fn detect(tree: &dyn Tree, installed: impl Fn(&str) -> bool) -> Detected {
    let mut parts = parts(&Project::root(tree, &installed));
    // With no checks at all, those that the user or an agent names will need the project's packages.
    let has_any = parts.iter().any(|part| part.commands.has_checks());
    parts.retain(|part| part.commands.has_checks() || !has_any && part.folder.is_empty());
    let mut checks: Vec<(String, String)> = Vec::new();
    for (at, check) in CHECKS.into_iter().enumerate() {
        let having: Vec<_> =
            parts.iter().filter_map(|part| Some((part, part.commands.checks()[at].as_ref()?))).collect();
        for (part, command) in &having {
            let folder = part.folder.replace(|c: char| !c.is_ascii_alphanumeric(), "-").to_lowercase();
            let mut name = match folder.as_str() {
                _ if having.len() == 1 => check.to_owned(),
                "" => format!("{check}-{}", part.name),
                folder => format!("{check}-{folder}"),
            };
            while checks.iter().any(|(taken, _)| *taken == name) {
                name = format!("{name}-{}", part.name);
            }
            checks.push((name, part.in_place(command)));
        }
    }
    let setups = parts.iter().filter_map(|part| {
        let setup = part.in_place(part.commands.setup.as_ref()?);
        Some(if part.folder.is_empty() { setup } else { format!("({setup})") })
    });
    Detected { checks, setup: chain(setups) }
}

/// The projects in the tree, each before those inside it.
fn parts<'a>(root: &Project<'a>) -> Vec<Part<'a>> {
    /// A project inside another, without tests, is likely a site or a tool unless it has such a name.
    const SIDES: &[&str] = &["frontend", "client", "web", "webapp", "ui", "app", "backend", "server", "api"];
    let is_marker = |path: &&str| {
        let name = file_name(path);
        ECOSYSTEMS.iter().any(|ecosystem| ecosystem.is_marker(name)) || tasks::is_task_file(name)
    };
    let marked = root.paths().filter(is_marker).filter(|path| is_in_product(path)).map(parent);
    let folders: BTreeSet<_> = marked.chain([""]).collect();
    let jobs = automation::jobs(root, &folders);
    let everywhere = Run::all(&jobs);
    let mut parts: Vec<Part> = Vec::new();
    let mut left_out = BTreeSet::<(&str, &str)>::new();
    for folder in &folders {
        let project = root.inside(folder);
        let outer = || parts.iter().filter(|part| is_inside(folder, part.folder));
        let is_nested = outer().any(|part| part.commands.has_checks());
        let is_reached = |ecosystem: &Ecosystem| {
            outer().filter(|part| part.name == ecosystem.name).any(|part| match part.commands.reach {
                Reach::None => false,
                Reach::All => true,
                Reach::Without(files) => !project.has_any(files),
            })
        };
        let found: Vec<_> = ECOSYSTEMS
            .iter()
            .filter(|ecosystem| {
                folder.is_empty()
                    || (project.paths().any(|path| !path.contains('/') && ecosystem.is_marker(path))
                        && !is_reached(ecosystem))
            })
            .filter_map(|ecosystem| {
                let runs = Runs::new(&everywhere, folder, ecosystem.tools);
                let commands = (ecosystem.detect)(&project, &runs)?.completed(&project, &runs);
                Some(Part { folder, name: ecosystem.name, commands })
            })
            .map(|mut part| {
                if is_nested && part.commands.test.is_none() && !SIDES.contains(&file_name(folder)) {
                    // It stays for now, so that what it reaches is left out with it.
                    left_out.insert((folder, part.name));
                    part.commands = Commands { reach: part.commands.reach, ..Commands::default() };
                }
                part
            })
            .collect();
        parts.extend(found);
    }
    parts.retain(|part| !left_out.contains(&(part.folder, part.name)));
    for folder in folders {
        tasks::adopt(root, folder, &everywhere, &mut parts);
    }
    if !parts.iter().any(|part| part.folder.is_empty() && part.commands.test.is_some()) {
        let commands = other::detect(root, &Runs::new(&everywhere, "", other::TOOLS));
        // A Makefile in the root mostly runs the tests of the subfolders.
        let is_new = |commands: &Commands| {
            parts.iter().all(|part| part.commands.test.is_none())
                || !commands.test.iter().any(|test| test.contains("make "))
        };
        let part = commands.filter(is_new).map(|commands| Part { folder: "", name: "ci", commands });
        parts.extend(part);
    }
    parts
}

fn is_inside(path: &str, folder: &str) -> bool {
    path != folder
        && (folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/')))
}

/// Whether setup must run again when this file changes: a manifest, a lockfile or the like.
pub fn is_manifest(path: &str) -> bool {
    let name = file_name(path);
    ECOSYSTEMS.iter().any(|ecosystem| {
        (ecosystem.steers_setup)(path)
            || ecosystem.manifests.iter().any(|(manifest, locks)| *manifest == name || locks.contains(&name))
    })
}

pub fn is_lockfile(path: &str) -> bool {
    let mut manifests = ECOSYSTEMS.iter().flat_map(|ecosystem| ecosystem.manifests);
    manifests.any(|(_, locks)| locks.contains(&file_name(path)))
}

/// Where this manifest's lockfile may be: beside it, or in any folder above, as the members of a workspace
/// share one.
pub fn lockfiles_of(manifest_path: &str) -> Vec<String> {
    let mut manifests = ECOSYSTEMS.iter().flat_map(|ecosystem| ecosystem.manifests);
    let Some((_, locks)) = manifests.find(|(name, _)| *name == file_name(manifest_path)) else {
        return Vec::new();
    };
    let above = manifest_path.rmatch_indices('/').map(|(at, _)| &manifest_path[..=at]).chain([""]);
    above.flat_map(|folder| locks.iter().map(move |lock| format!("{folder}{lock}"))).collect()
}

/// Runs each command in its folder, and fails if any does. The heading says whose output follows.
fn in_folders(commands: &[(&str, String)]) -> Option<String> {
    chain(commands.chunk_by(|a, b| a.1 == b.1).map(|same| {
        let folders = same.iter().map(|(folder, _)| quote(folder)).collect::<Vec<_>>().join(" ");
        let command = &same[0].1;
        format!(r#"(s=0; for d in {folders}; do echo "Entering $d"; (cd "$d" && {command}) || s=1; done; exit $s)"#)
    }))
}

/// Makes a folder that git ignores, whatever the project's rules.
fn hidden_folder(folder: &str) -> String {
    format!("mkdir -p {folder} && echo '*' >{folder}/.gitignore")
}

fn chain(commands: impl IntoIterator<Item = String>) -> Option<String> {
    commands.into_iter().reduce(|all, next| format!("{all} && {next}"))
}

/// One shell word, which no program takes for an option.
fn quote(word: &str) -> String {
    let word = if word.starts_with('-') { format!("./{word}") } else { word.to_owned() };
    // Quoting fails only on a NUL, which no path or package name holds.
    shlex::try_quote(&word).map_or_else(|_| "''".to_owned(), Cow::into_owned)
}
