//! One folder of a commit and the machine, as an ecosystem sees them.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use serde_json::Value;

use super::Tree;
use crate::paths::{is_in_product, parent};
use crate::without_bom;

/// Paths are relative to its folder.
pub(super) struct Project<'a> {
    tree: &'a dyn Tree,
    installed: &'a dyn Fn(&str) -> bool,
    /// Empty, or ending in `/`.
    prefix: String,
    /// Sorted.
    paths: Vec<&'a str>,
    /// The files that were read, by their paths from the repository's root.
    texts: Rc<RefCell<HashMap<String, String>>>,
}

impl<'a> Project<'a> {
    pub fn root(tree: &'a dyn Tree, installed: &'a dyn Fn(&str) -> bool) -> Self {
        let mut paths: Vec<_> = tree.paths().iter().map(String::as_str).collect();
        paths.sort_unstable();
        Self { tree, installed, prefix: String::new(), paths, texts: Rc::default() }
    }

    pub fn inside(&self, folder: &str) -> Self {
        let folder = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let inside = || self.starting_with(&folder).map(|path| &path[folder.len()..]).collect();
        Self {
            paths: if folder.is_empty() { self.paths.clone() } else { inside() },
            prefix: format!("{}{folder}", self.prefix),
            texts: self.texts.clone(),
            ..*self
        }
    }

    pub fn is_root(&self) -> bool {
        self.prefix.is_empty()
    }

    /// From the repository's root.
    pub fn folder(&self) -> &str {
        self.prefix.trim_end_matches('/')
    }

    pub fn paths(&self) -> impl Iterator<Item = &'a str> {
        self.paths.iter().copied()
    }

    pub fn starting_with<'s>(&'s self, start: &'s str) -> impl Iterator<Item = &'a str> + 's {
        let from = self.paths.partition_point(|path| *path < start);
        self.paths[from..].iter().copied().take_while(move |path| path.starts_with(start))
    }

    /// The subfolders that hold a part of the product with one of these files.
    pub fn folders_with(&self, names: &[&str]) -> BTreeSet<&'a str> {
        let is_marker = |path: &&str| path.rsplit_once('/').is_some_and(|(_, name)| names.contains(&name));
        self.paths().filter(is_marker).filter(|path| is_in_product(path)).map(parent).collect()
    }

    pub fn has(&self, path: &str) -> bool {
        self.paths.binary_search(&path).is_ok()
    }

    pub fn has_any(&self, paths: &[&str]) -> bool {
        paths.iter().any(|path| self.has(path))
    }

    pub fn has_folder(&self, folder: &str) -> bool {
        self.starting_with(&format!("{folder}/")).next().is_some()
    }

    /// The files in the folder itself whose names end in one of these ways.
    pub fn ending_in<'s>(&'s self, endings: &'s [&str]) -> impl Iterator<Item = &'a str> + 's {
        self.paths().filter(|path| !path.contains('/') && endings.iter().any(|ending| path.ends_with(ending)))
    }

    /// The test files with this extension.
    pub fn tests(&self, extension: &str) -> Vec<&'a str> {
        self.paths().filter(|path| path.ends_with(extension) && crate::is_test_path(path)).collect()
    }

    pub fn installed(&self, program: &str) -> bool {
        (self.installed)(program)
    }

    /// Empty when the file is absent.
    pub fn text(&self, path: &str) -> String {
        if !self.has(path) {
            return String::new();
        }
        let read = |path: &String| without_bom(&self.tree.read(path).unwrap_or_default()).to_owned();
        self.texts.borrow_mut().entry(format!("{}{path}", self.prefix)).or_insert_with_key(read).clone()
    }

    /// Empty when the file is absent or broken; the project's own tool has the better message for that.
    pub fn toml(&self, path: &str) -> Value {
        toml::from_str(&self.text(path)).unwrap_or_default()
    }

    /// As `toml`.
    pub fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.text(path)).unwrap_or_default()
    }

    /// As `toml`.
    pub fn yaml(&self, path: &str) -> Value {
        // GitHub's `on` and CMake's `OFF` are words.
        let options = serde_saphyr::options! { strict_booleans: true };
        serde_saphyr::from_str_with_options(&self.text(path), options).unwrap_or_default()
    }
}

/// Where `path` leads from `folder`. What lies outside the repository gets a name that no file in it has.
pub(super) fn joined(folder: &str, path: &str) -> String {
    let mut parts = Vec::from_iter(path.starts_with(['/', '~']).then_some(".."));
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
