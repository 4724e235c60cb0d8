//! The concerns about a whole change. Some can't be told from one file: a suppression may have come from another,
//! and an ignore rule matters only for what it covers.

use std::collections::{BTreeMap, HashSet};

use super::patches::{self, Redefinition};
use super::suppressions::Suppressions;
use super::wording::{Claim, claims};
use super::{Concern, ConcernKind, concerns, edits, ignores, is_sample, named_by};
use crate::paths::{is_requirements, is_test_path, path_to_judge};
use crate::{Tree, without_bom};

/// Takes the changed files one at a time, and keeps none of their code.
#[derive(Default)]
pub struct Inspection<'a> {
    commands: &'a [&'a str],
    included: &'a [String],
    found: Vec<(String, Concern)>,
    suppressions: Suppressions,
    /// The changed ignore files, with their old texts.
    ignore_files: BTreeMap<String, String>,
    redefinitions: Vec<(String, Redefinition)>,
}

impl<'a> Inspection<'a> {
    /// `commands` are those of the checks and the setup. `included` is as for [`path_to_judge`].
    pub fn new(commands: &'a [&'a str], included: &'a [String]) -> Self {
        Self { commands, included, ..Self::default() }
    }

    /// The texts are as for [`concerns`].
    pub fn add(&mut self, path: &str, old: Option<&str>, new: Option<&str>) {
        let mut found = concerns(path_to_judge(path, self.included), old, new);
        if found.is_empty()
            && !is_requirements(path)
            && let Some(command) = self.commands.iter().find(|command| named_by(command, path))
        {
            found.push(Concern { kind: ConcernKind::Script, what: format!("`{command}` runs") });
        }
        let (before, after) = (without_bom(old.unwrap_or_default()), without_bom(new.unwrap_or_default()));
        // A change to settings is answered for as a whole.
        if found.iter().all(|concern| concern.kind == ConcernKind::Test) {
            self.suppressions.add(path, before, after);
        }
        if found.is_empty() && is_test_path(path) && !is_sample(path) {
            found.extend(
                patches::added(path, before, after).map(|what| Concern { kind: ConcernKind::Patch, what }),
            );
            if old.is_none() {
                self.redefinitions
                    .extend(patches::redefinitions(path, after).into_iter().map(|it| (path.to_owned(), it)));
            }
        }
        if ignores::is_ignore_file(path) && !is_sample(path) {
            self.ignore_files.insert(path.to_owned(), before.to_owned());
        }
        self.found.extend(found.into_iter().map(|concern| (path.to_owned(), concern)));
    }

    /// Adds that agents are instructed by a changed file, which its name doesn't tell.
    pub fn add_instructions(&mut self, path: &str) {
        let kind = ConcernKind::Instructions;
        if !self.found.iter().any(|(known, concern)| known == path && concern.kind == kind) {
            self.found.push((
                path.to_owned(),
                Concern { kind, what: "instructions or settings lead to it".into() },
            ));
        }
    }

    /// Whether [`Self::compare_with`] has anything to do, since listing a large tree takes time.
    pub fn needs_tree(&self) -> bool {
        !self.ignore_files.is_empty() || !self.redefinitions.is_empty()
    }

    /// Finds the concerns that depend on the other files of the changed `tree`.
    pub fn compare_with(&mut self, tree: &dyn Tree) {
        for (path, what) in ignores::newly_covered(&std::mem::take(&mut self.ignore_files), tree) {
            self.found.push((path, Concern { kind: ConcernKind::IgnoreRule, what }));
        }
        let files: HashSet<_> = tree.paths().iter().collect();
        for (path, Redefinition { name, files: originals, unless }) in self.redefinitions.drain(..) {
            let original = originals.iter().find(|file| files.contains(file));
            if let Some(original) = original.filter(|_| !unless.is_some_and(|file| files.contains(&file))) {
                let what = format!("redefines {} of {}", edits::shown(&name), edits::shown(original));
                self.found.push((path, Concern { kind: ConcernKind::Patch, what }));
            }
        }
    }

    pub fn claims(mut self) -> Vec<Claim> {
        let silenced = self.suppressions.phrases().into_iter();
        self.found
            .extend(silenced.map(|(path, what)| (path, Concern { kind: ConcernKind::Suppression, what })));
        claims(self.found)
    }
}
