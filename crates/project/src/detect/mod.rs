//! Finds the checks and the setup that a project has evidently adopted. Each ecosystem has a file of its
//! own and an entry in `ECOSYSTEMS`.

mod cargo;
mod node;
mod python;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashSet;

use crate::paths::{file_name, parent};
use crate::without_bom;

/// The files of a commit.
pub trait Tree {
    fn paths(&self) -> &[String];
    fn read(&self, path: &str) -> Option<String>;
}

/// Commands for `sh -c` in the root of a workspace, with `CI=true`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Detected {
    /// Names and commands, in the order to run them.
    pub checks: Vec<(String, String)>,
    pub setup: Option<String>,
}

struct Ecosystem {
    name: &'static str,
    detect: fn(&Project) -> Option<Commands>,
    /// Each manifest's file name, with those of its lockfiles.
    manifests: &'static [(&'static str, &'static [&'static str])],
    /// Whether another file decides what setup installs.
    steers_setup: fn(&str) -> bool,
}

const ECOSYSTEMS: &[Ecosystem] = &[cargo::CARGO, node::NODE, python::PYTHON];

#[derive(Default)]
struct Commands {
    setup: Option<String>,
    build: Option<String>,
    types: Option<String>,
    lint: Option<String>,
    test: Option<String>,
}

impl Commands {
    fn checks(&self) -> [(&'static str, &Option<String>); 4] {
        [("build", &self.build), ("types", &self.types), ("lint", &self.lint), ("test", &self.test)]
    }
}

/// The project's checks, named `build`, `types`, `lint` and `test`. Where several ecosystems have the same
/// check, each name gets a suffix: `test-cargo`, `test-node`.
pub fn detect(tree: &dyn Tree, installed: impl Fn(&str) -> bool) -> Detected {
    let project = Project {
        tree,
        installed: &installed,
        paths: tree.paths().iter().map(String::as_str).collect(),
        automation: OnceCell::new(),
    };
    let found: Vec<_> = ECOSYSTEMS
        .iter()
        .filter_map(|ecosystem| Some((ecosystem.name, (ecosystem.detect)(&project)?)))
        .filter(|(_, commands)| commands.checks().iter().any(|(_, command)| command.is_some()))
        .collect();
    let mut checks = Vec::new();
    for (at, (check, _)) in Commands::default().checks().into_iter().enumerate() {
        let commands: Vec<_> =
            found.iter().filter_map(|(name, all)| Some((name, all.checks()[at].1.clone()?))).collect();
        let shared = commands.len() > 1;
        checks.extend(commands.into_iter().map(|(ecosystem, command)| {
            (if shared { format!("{check}-{ecosystem}") } else { check.to_owned() }, command)
        }));
    }
    Detected { checks, setup: chain(found.into_iter().filter_map(|(_, commands)| commands.setup)) }
}

/// Whether setup must run again when this file changes: a manifest, a lockfile or the like.
pub fn is_manifest(path: &str) -> bool {
    let name = file_name(path);
    ECOSYSTEMS.iter().any(|ecosystem| {
        (ecosystem.steers_setup)(path)
            || ecosystem.manifests.iter().any(|(manifest, locks)| *manifest == name || locks.contains(&name))
    })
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

/// A commit and a machine, as an ecosystem sees them.
struct Project<'a> {
    tree: &'a dyn Tree,
    installed: &'a dyn Fn(&str) -> bool,
    paths: HashSet<&'a str>,
    automation: OnceCell<Vec<String>>,
}

impl Project<'_> {
    fn paths(&self) -> impl Iterator<Item = &str> {
        self.tree.paths().iter().map(String::as_str)
    }

    fn has(&self, path: &str) -> bool {
        self.paths.contains(path)
    }

    fn has_any(&self, paths: &[&str]) -> bool {
        paths.iter().any(|path| self.has(path))
    }

    fn installed(&self, program: &str) -> bool {
        (self.installed)(program)
    }

    /// Empty when the file is absent.
    fn text(&self, path: &str) -> String {
        let text = self.has(path).then(|| self.tree.read(path)).flatten();
        without_bom(&text.unwrap_or_default()).to_owned()
    }

    /// Empty when the file is absent or broken; the project's own tool has the better message for that.
    fn toml(&self, path: &str) -> serde_json::Value {
        toml::from_str(&self.text(path)).unwrap_or_default()
    }

    /// The lines of CI workflows, task runners and commit hooks that hold `words`.
    fn automated<'s>(&'s self, words: &'s str) -> impl Iterator<Item = &'s str> {
        const FILES: &[&str] = &[
            ".gitlab-ci.yml",
            ".circleci/config.yml",
            ".pre-commit-config.yaml",
            "Makefile",
            "justfile",
            "Justfile",
            "tox.ini",
            "noxfile.py",
            "scripts/check",
            "scripts/lint",
            "scripts/lint.sh",
        ];
        const MOST_WORKFLOWS: usize = 20;
        let lines = self.automation.get_or_init(|| {
            let workflows = self.paths().filter(|path| parent(path) == ".github/workflows");
            let files = workflows.take(MOST_WORKFLOWS).chain(FILES.iter().copied());
            let text = files.map(|path| self.text(path)).collect::<Vec<_>>().join("\n");
            text.lines().map(str::trim).filter(|line| !line.starts_with('#')).map(str::to_owned).collect()
        });
        lines.iter().map(String::as_str).filter(move |line| line.contains(words))
    }

    fn automates(&self, words: &str) -> bool {
        self.automated(words).next().is_some()
    }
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
