//! One folder of a commit and the machine, as an ecosystem sees them.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use super::Tree;
use crate::paths::{is_in_product, parent};
use crate::without_bom;

/// Paths are relative to its folder.
pub(super) struct Project<'a> {
    tree: &'a dyn Tree,
    installed: &'a dyn Fn(&str) -> bool,
    /// Empty, or ending in `/`.
    prefix: String,
    paths: BTreeSet<&'a str>,
    automation: OnceCell<Vec<String>>,
    /// The repository's CI workflows, by their paths from its root.
    pub workflows: Vec<&'a str>,
}

impl<'a> Project<'a> {
    pub fn root(tree: &'a dyn Tree, installed: &'a dyn Fn(&str) -> bool) -> Self {
        const MOST_WORKFLOWS: usize = 20;
        let paths: BTreeSet<_> = tree.paths().iter().map(String::as_str).collect();
        let workflows = paths.iter().copied().filter(|path| parent(path) == ".github/workflows");
        let workflows = workflows.take(MOST_WORKFLOWS).collect();
        Self { tree, installed, prefix: String::new(), paths, automation: OnceCell::new(), workflows }
    }

    pub fn inside(&self, folder: &str) -> Self {
        let folder = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        Self {
            paths: self.paths().filter_map(|path| path.strip_prefix(&folder)).collect(),
            prefix: format!("{}{folder}", self.prefix),
            automation: OnceCell::new(),
            workflows: self.workflows.clone(),
            ..*self
        }
    }

    pub fn is_root(&self) -> bool {
        self.prefix.is_empty()
    }

    pub fn paths(&self) -> impl Iterator<Item = &'a str> {
        self.paths.iter().copied()
    }

    /// The subfolders that hold a part of the product with one of these files.
    pub fn folders_with(&self, names: &[&str]) -> BTreeSet<&'a str> {
        let is_marker = |path: &&str| path.rsplit_once('/').is_some_and(|(_, name)| names.contains(&name));
        self.paths().filter(is_marker).filter(|path| is_in_product(path)).map(parent).collect()
    }

    pub fn has(&self, path: &str) -> bool {
        self.paths.contains(path)
    }

    pub fn has_any(&self, paths: &[&str]) -> bool {
        paths.iter().any(|path| self.has(path))
    }

    pub fn installed(&self, program: &str) -> bool {
        (self.installed)(program)
    }

    /// Empty when the file is absent.
    pub fn text(&self, path: &str) -> String {
        let text = self.has(path).then(|| self.tree.read(&format!("{}{path}", self.prefix))).flatten();
        without_bom(&text.unwrap_or_default()).to_owned()
    }

    /// Empty when the file is absent or broken; the project's own tool has the better message for that.
    pub fn toml(&self, path: &str) -> serde_json::Value {
        toml::from_str(&self.text(path)).unwrap_or_default()
    }

    /// The lines of CI workflows, task runners and commit hooks that hold `words`.
    pub fn automated<'s>(&'s self, words: &'s str) -> impl Iterator<Item = &'s str> {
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
        let lines = self.automation.get_or_init(|| {
            let workflows = self.workflows.iter().filter_map(|path| self.tree.read(path));
            let text =
                workflows.chain(FILES.iter().map(|path| self.text(path))).collect::<Vec<_>>().join("\n");
            text.lines().map(str::trim).filter(|line| !line.starts_with('#')).map(str::to_owned).collect()
        });
        lines.iter().map(String::as_str).filter(move |line| line.contains(words))
    }

    pub fn automates(&self, words: &str) -> bool {
        self.automated(words).next().is_some()
    }
}
