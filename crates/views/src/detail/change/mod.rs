//! A change as a list of its files, each with what was said about it. A file's lines are read only when asked for.

mod edits;
mod file;

use std::collections::{HashMap, HashSet, VecDeque};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use gatecrew_error::Result;
use gatecrew_plan::Problem;
use gatecrew_project::{is_generated, is_lockfile, is_test_path};
use gatecrew_protocol::{Finding, Mutant, Source};
use gatecrew_workspace::{Change, ComparedFile, Mode, Repository};
use serde::Serialize;
use serde_json::{Value, json};

use super::claims::ShownClaim;
use super::findings::ShownFinding;
use super::text::lines::spelled;
use crate::InHand;
use crate::words::short_id;

pub use self::file::Context;
pub(super) use self::file::picture;

/// How many changes are kept.
const KEPT: usize = 4;

/// What has been said about a change.
#[derive(Clone, Default)]
pub(super) struct Remarks {
    pub findings: Vec<Finding>,
    pub claims: Vec<ShownClaim>,
    /// Those that no test noticed.
    pub mutants: Vec<Mutant>,
    /// Files that no test runs, and those whose last change no reviewer saw.
    pub untested: HashSet<String>,
    pub unreviewed: HashSet<String>,
    /// If the claims may lag behind the files: the paths that the workflow includes, for finding them afresh.
    pub uninspected: Option<Vec<String>>,
}

/// The changes that were listed last, so that reading one of their files needn't compare the commits again.
#[derive(Default)]
pub struct Listings(Mutex<VecDeque<Arc<Listing>>>);

struct Listing {
    /// Work in hand lasts only as long as this.
    repository: Repository,
    files: HashMap<String, ComparedFile>,
}

#[derive(Serialize)]
struct Listed<'a> {
    /// Differs whenever either version does.
    key: String,
    path: String,
    renamed_from: Option<String>,
    /// Each version's id, which a comment on one of its lines keeps.
    old: Option<&'a str>,
    new: Option<&'a str>,
    notes: Vec<&'static str>,
    added: u64,
    removed: u64,
    is_generated: bool,
    is_test: bool,
    is_untested: bool,
    is_unreviewed: bool,
    findings: Vec<ShownFinding<'a>>,
    /// Indices of the change's claims.
    claims: Vec<usize>,
    mutants: Vec<&'a Mutant>,
}

fn file_of(finding: &Finding) -> Option<&str> {
    finding.remark.file.as_ref().map(|file| file.trim_start_matches("./"))
}

fn name(path: &Path) -> String {
    spelled(path.as_os_str().as_bytes())
}

fn key(file: &ComparedFile) -> String {
    let Change { path, old_blob, new_blob, old_mode, new_mode } = &file.change;
    let [old, new] = [(old_blob, old_mode), (new_blob, new_mode)].map(|(blob, mode)| {
        format!("{}.{:o}", blob.as_deref().map_or("", short_id), mode.map_or(0, |mode| mode as u32))
    });
    format!("{old}-{new}-{}", name(path))
}

impl Remarks {
    /// The lines of the new version of `path` that something is said about.
    pub fn lines_in(&self, path: &Path) -> Vec<usize> {
        self.places().filter(|(file, _)| Path::new(file) == path).map(|(_, line)| line as usize).collect()
    }

    fn places(&self) -> impl Iterator<Item = (&str, u32)> {
        let findings = self.findings.iter().filter_map(|finding| file_of(finding).zip(finding.remark.line));
        findings.chain(self.mutants.iter().map(|mutant| (&*mutant.file, mutant.line)))
    }
}

impl Listings {
    /// Edited tests come first, then other files that need a look, changed or not. Generated ones are last.
    pub(super) fn list(&self, change: InHand, remarks: &Remarks) -> Result<Value> {
        let InHand { repository, base, commit, is_ahead } = change;
        let mut files = repository.compare(&base, &commit)?;
        let mut remarks = remarks.clone();
        if let Some(included) = &remarks.uninspected {
            edits::notice(&mut remarks.claims, &repository, &files, included)?;
        }
        let remarks = &remarks;
        let mut unchanged: HashSet<&Path> = remarks.places().map(|(file, _)| Path::new(file)).collect();
        files.iter().for_each(|file| _ = unchanged.remove(&*file.change.path));
        if !unchanged.is_empty() {
            let named = repository.files(&commit)?.into_iter().filter(|file| unchanged.contains(&*file.path));
            files.extend(named.map(|file| {
                let (blob, mode) = (Some(file.blob), Some(file.mode));
                let change = Change {
                    path: file.path,
                    old_blob: blob.clone(),
                    new_blob: blob,
                    old_mode: mode,
                    new_mode: mode,
                };
                ComparedFile { change, renamed_from: None, lines: Some((0, 0)) }
            }));
        }
        let mut listed: Vec<Listed> = files.iter().map(|file| Listed::of(file, remarks)).collect();
        listed.sort_by_key(|file| {
            let claims = || file.claims.iter().map(|&index| &remarks.claims[index]);
            (
                !claims().any(ShownClaim::edits_tests),
                !claims().any(ShownClaim::needs_a_look),
                file.findings.is_empty() && file.mutants.is_empty() && !file.is_untested,
                file.is_generated,
            )
        });
        let is_listed = |file: &str| files.iter().any(|listed| listed.change.path == Path::new(file));
        let elsewhere = remarks.findings.iter().filter(|finding| !file_of(finding).is_some_and(is_listed));
        let findings: Vec<_> = elsewhere.map(ShownFinding::of).collect();
        let value =
            json!({"files": listed, "findings": findings, "claims": remarks.claims, "is_ahead": is_ahead});

        let files = files.into_iter().map(|file| (key(&file), file)).collect();
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        kept.truncate(KEPT - 1);
        kept.push_front(Arc::new(Listing { repository, files }));
        Ok(value)
    }

    /// The lines of the file with this key. `change` is asked for only if its list is no longer kept. A `!`
    /// before the key has a binary file read as text.
    pub(super) fn lines(
        &self,
        key: &str,
        change: impl FnOnce() -> Result<InHand>,
        (remarks, context): (&Remarks, Context),
    ) -> Result<Value> {
        let (key, as_text) = key.strip_prefix('!').map_or((key, false), |key| (key, true));
        let find = || {
            let kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            kept.iter().find(|listing| listing.files.contains_key(key)).cloned()
        };
        if find().is_none() {
            self.list(change()?, remarks)?;
        }
        let listing = find().ok_or_else(|| Problem::new("the file has changed since it was listed"))?;
        let file = &listing.files[key];
        Ok(json!(file::read(
            &listing.repository,
            &file.change,
            (context, as_text),
            &remarks.lines_in(&file.change.path)
        )?))
    }
}

impl<'a> Listed<'a> {
    fn of(file: &'a ComparedFile, remarks: &'a Remarks) -> Self {
        let (change, (added, removed)) = (&file.change, file.lines.unwrap_or_default());
        let (path, renamed_from) = (name(&change.path), file.renamed_from.as_deref().map(name));
        let is_here = |named: &str| Path::new(named) == change.path;
        let mutants: Vec<&Mutant> = remarks.mutants.iter().filter(|mutant| is_here(&mutant.file)).collect();
        let is_a_mutant = |finding: &Finding| {
            finding.source == Source::Mutation
                && mutants.iter().any(|it| Some(it.line) == finding.remark.line)
        };
        let findings =
            remarks.findings.iter().filter(|it| file_of(it).is_some_and(is_here) && !is_a_mutant(it));
        let is_about =
            |claim: &ShownClaim| [&path].into_iter().chain(&renamed_from).any(|path| claim.is_about(path));
        Self {
            key: key(file),
            old: change.old_blob.as_deref(),
            new: change.new_blob.as_deref(),
            notes: notes(file),
            added,
            removed,
            is_generated: is_generated(&path) || is_lockfile(&path),
            is_test: is_test_path(&path),
            is_untested: remarks.untested.contains(&*change.path.to_string_lossy()),
            is_unreviewed: remarks.unreviewed.contains(&*change.path.to_string_lossy()),
            findings: findings.map(ShownFinding::of).collect(),
            claims: (0..remarks.claims.len()).filter(|&index| is_about(&remarks.claims[index])).collect(),
            mutants,
            path,
            renamed_from,
        }
    }
}

/// What the lines don't tell.
fn notes(file: &ComparedFile) -> Vec<&'static str> {
    let Change { old_mode, new_mode, old_blob, new_blob, .. } = &file.change;
    let is_moved = file.renamed_from.is_some();
    let fate = match (old_blob, new_blob) {
        (None, _) => Some("new"),
        (_, None) => Some("deleted"),
        _ if is_moved => Some("renamed"),
        _ => ((old_blob, old_mode) == (new_blob, new_mode)).then_some("unchanged"),
    };
    let kind = match (*old_mode, *new_mode) {
        (Some(old), Some(new)) if old != new => Some(match (old, new) {
            (_, Mode::Symlink) => "now a symbolic link",
            (_, Mode::Submodule) => "now a submodule",
            (Mode::File, Mode::Executable) => "now executable",
            (Mode::Executable, _) => "no longer executable",
            (Mode::Symlink, Mode::File) => "no longer a symbolic link",
            (_, Mode::Executable) => "now an executable file",
            _ => "now a file",
        }),
        (None, Some(Mode::Executable)) => Some("executable"),
        (Some(Mode::Symlink), _) | (_, Some(Mode::Symlink)) => Some("symbolic link"),
        (Some(Mode::Submodule), _) | (_, Some(Mode::Submodule)) => Some("submodule"),
        _ => None,
    };
    [fate, kind, file.lines.is_none().then_some("binary")].into_iter().flatten().collect()
}
