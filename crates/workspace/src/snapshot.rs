//! Recording the files in a workspace as a commit in the user's repository.

use std::fs::Metadata;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::checkout::Checkout;
use crate::error::Result;
use crate::ignored::Ignored;
use crate::index::Index;
use crate::junk::{self, LeftOut, Why};
use crate::scan::Scan;
use crate::secrets::Search;
use crate::service_data::Later;
use crate::{Workspace, disk, git, include, spelling};

/// Kept free in a path, since the same file has to fit into workspaces and checkouts with longer names.
const SPARE_PATH_BYTES: usize = 64;

type Found = Vec<(PathBuf, Metadata)>;

/// The files of a workspace at one moment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    /// An unsigned child of the leased commit, or that commit itself if nothing changed.
    pub commit: String,
    pub tree: String,
    /// What is in the workspace, isn't ignored, and isn't in the commit. Sorted by path.
    pub left_out: Vec<LeftOut>,
}

/// Untracked files, without those that nobody needs to hear of.
#[derive(Default)]
pub(crate) struct Sorted {
    pub work: Vec<PathBuf>,
    left_out: Vec<LeftOut>,
    /// What git ignores. Such a folder is named, and not its contents.
    ignored: Vec<Ignored>,
    /// What may be a service's or the author's.
    unclear: Vec<PathBuf>,
}

impl Workspace {
    /// Records the files as they are now, whatever has become of the private `.git`. No ref holds the
    /// commit; [`save`](Self::save) does both.
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        let (tree, left_out) = self.record()?;
        let commit = match &self.last_snapshot {
            _ if tree == self.repository.tree_of(&self.state.commit)? => self.state.commit.clone(),
            Some(last) if last.tree == tree => last.commit.clone(),
            _ => self.repository.commit_unsigned(&tree, &[&self.state.commit], "Work in progress")?,
        };
        Ok(self.last_snapshot.insert(Snapshot { commit, tree, left_out }).clone())
    }

    /// Writes the tree of the files. Work that was begun for a ref also has its ignored source kept beside that.
    pub(crate) fn record(&self) -> Result<(String, Vec<LeftOut>)> {
        let checkout = Checkout::project(self);
        let (index, mut scan) = checkout.survey()?;
        let Sorted { work, mut left_out, ignored, unclear } =
            self.sort_out(&checkout, std::mem::take(&mut scan.extra))?;
        self.submodule_edits(&checkout, &index, &scan, &mut left_out)?;
        let edited = scan.changed.iter().map(|(position, _)| index.entry(*position).path());
        let written: Vec<_> = edited.chain(work.iter().cloned()).collect();
        if self.state.mark.is_some() {
            self.remove_secrets(&written)?;
        }
        let work = self.as_git_spells(work);
        let tree = match &index.tree {
            Some(tree) if work.is_empty() && !scan.tracked_files_differ() => tree.clone(),
            _ => {
                let refused = update_index(&checkout, &index, &scan, work)?;
                left_out.extend(refused.into_iter().map(|path| LeftOut { path, why: Why::ReservedName }));
                let tree = checkout.git("write-tree").line()?;
                self.slot.tick()?;
                tree
            }
        };
        if let Some(mark) = &self.state.mark {
            self.keep_ignored_source(&checkout, (ignored, unclear), &written, mark)?;
        }
        left_out.sort();
        Ok((tree, left_out))
    }

    /// On macOS git stores accented names in one form, whichever the disk lists, but not those that it is fed.
    fn as_git_spells(&self, paths: Vec<PathBuf>) -> Vec<PathBuf> {
        if !self.repository.0.config.is_on("core.precomposeunicode") {
            return paths;
        }
        let is_found = |path: &PathBuf| self.path().join(path).symlink_metadata().is_ok();
        paths.into_iter().map(|path| spelling::composed(&path).filter(is_found).unwrap_or(path)).collect()
    }

    pub(crate) fn sort_out(&self, checkout: &Checkout, extra: Vec<(PathBuf, Metadata)>) -> Result<Sorted> {
        let is_cache =
            |path: &PathBuf, meta: &Metadata| junk::is_build_cache(&checkout.folder.join(path), meta);
        let Later { work, others } = self.among_service_data(checkout, &extra)?;
        let mut sorted = Sorted { work, unclear: others, ..Sorted::default() };
        let mut usable = |found| {
            let (fit, long) = self.within_reach(checkout, found);
            sorted.left_out.extend(long.into_iter().map(|(path, _)| LeftOut { path, why: Why::PathTooLong }));
            self.noteworthy(checkout, fit)
        };
        // Git is asked twice: about what was found, then about everything in the folders that remain.
        let mut found = usable(extra)?;
        let included = self.included(checkout, &found)?;
        let mut rules = checkout.ignored(found.iter().map(|(path, _)| path))?;
        let (top, mut next) = (found.len(), 0);
        while let Some((path, meta)) = found.get(next) {
            if meta.is_dir() && !rules.contains_key(path) && !is_cache(path, meta) {
                found.extend(usable(disk::children(&checkout.folder, path, meta)?)?);
            }
            next += 1;
        }
        rules.extend(checkout.ignored(found[top..].iter().map(|(path, _)| path))?);
        sorted.left_out.retain(|long| !long.path.parent().is_some_and(|folder| rules.contains_key(folder)));

        let mut candidates = Vec::new();
        for (path, meta) in found {
            match rules.get(&path) {
                Some(_) if path.parent().is_some_and(|folder| rules.contains_key(folder)) => {}
                // A tool that makes a folder often gives it a `.gitignore` that ignores all of it, and so itself.
                Some(rule) if rules.contains_key(&rule.file) => {}
                Some(rule) => sorted.ignored.push(Ignored { path, meta, rule: rule.clone() }),
                None if meta.is_dir() && !is_cache(&path, &meta) => {}
                None => candidates.push((path, meta)),
            }
        }
        let mut search = Search::new(&self.repository, &self.state.commit);
        for (path, meta) in candidates {
            let place = checkout.folder.join(&path);
            let objection = match meta.file_type() {
                kind if kind.is_dir() && ignores_itself(&place) => continue,
                kind if kind.is_dir() => Some(Why::Dependencies),
                _ if let Some(origins) = search.in_name(&path) => Some(Why::Known(origins)),
                kind if kind.is_file() => {
                    disk::open_up(&place, &meta)?;
                    junk::objection(&place, &meta)?
                }
                _ => None,
            };
            match objection {
                Some(Why::TooLarge) if self.repository.is_in_lfs(checkout.git("check-attr"), &path)? => {
                    sorted.work.push(path)
                }
                Some(why) => sorted.left_out.push(LeftOut { path, why }),
                None => sorted.work.push(path),
            }
        }
        sorted.work.extend(included);
        sorted.work.sort();
        sorted.work.dedup();
        Ok(sorted)
    }

    /// What has a path that the system takes, and what hasn't.
    pub(crate) fn within_reach(&self, checkout: &Checkout, found: Found) -> (Found, Found) {
        let top = checkout.folder.as_os_str().len().max(self.repository.root().as_os_str().len());
        let fits = |path: &PathBuf| top + SPARE_PATH_BYTES + path.as_os_str().len() < libc::PATH_MAX as usize;
        found.into_iter().partition(|(path, _)| fits(path))
    }

    /// The files of the included folders that are among or below the `untracked` paths.
    fn included(&self, checkout: &Checkout, untracked: &[(PathBuf, Metadata)]) -> Result<Vec<PathBuf>> {
        if self.state.include.is_empty() || !checkout.prefix.as_os_str().is_empty() {
            return Ok(Vec::new());
        }
        let mut files = include::files(&checkout.folder, &self.state.include, checkout.git("check-ignore"))?;
        files.retain(|file| {
            untracked.iter().any(|(path, _)| file.starts_with(path))
                && !file.ancestors().any(|path| self.state.copies.contains(path.as_os_str()))
        });
        Ok(files)
    }

    /// Drops what is left out in silence, and deletes special files that git would try to read.
    pub(crate) fn noteworthy(
        &self,
        checkout: &Checkout,
        found: Vec<(PathBuf, Metadata)>,
    ) -> Result<Vec<(PathBuf, Metadata)>> {
        let mut kept = Vec::new();
        for (path, meta) in found {
            let (place, whole) = (checkout.folder.join(&path), checkout.prefix.join(&path));
            if !(meta.is_dir() || meta.is_file() || meta.is_symlink()) {
                // Git would wait for ever on a FIFO named .gitignore or .gitattributes.
                if path.file_name().is_some_and(|name| name.as_bytes().starts_with(b".git")) {
                    disk::remove(&place)?;
                }
                continue;
            }
            if meta.is_dir() {
                disk::open_up(&place, &meta)?;
            }
            let from_setup = self.setup.is_intact(&whole, &meta)
                && (!meta.is_dir() || junk::is_build_cache(&place, &meta));
            let given =
                [&self.state.copies, &self.state.inherited].iter().any(|set| set.contains(whole.as_os_str()));
            if !(from_setup
                || given
                || self.is_service_data(&whole)
                || path.ends_with(".git")
                || junk::is_litter(&path))
            {
                kept.push((path, meta));
            }
        }
        Ok(kept)
    }

    fn submodule_edits(
        &self,
        parent: &Checkout,
        index: &Index,
        scan: &Scan,
        to: &mut Vec<LeftOut>,
    ) -> Result<()> {
        let is_missing = |name| scan.missing.iter().any(|&position| index.entry(position).name == name);
        for entry in index.submodules().filter(|entry| !is_missing(entry.name)) {
            let checkout = parent.submodule(entry)?;
            let (index, mut scan) = checkout.survey()?;
            let Sorted { work: mut paths, left_out, .. } =
                self.sort_out(&checkout, std::mem::take(&mut scan.extra))?;
            paths.extend(left_out.into_iter().map(|left| left.path));
            let touched = scan.changed.iter().map(|(position, _)| position).chain(&scan.missing);
            paths.extend(touched.map(|&position| index.entry(position).path()).filter(|path| {
                // An edit that was undone is no edit. Only git can tell, since filters may apply.
                let compare = checkout.git("diff-files").env("GIT_LITERAL_PATHSPECS", "1");
                let patch = compare.args(["-p", "--no-ext-diff", "--no-textconv", "--"]).args([path]).run();
                !patch.is_ok_and(|patch| patch.is_empty())
            }));
            to.extend(
                paths.iter().map(|path| LeftOut { path: checkout.prefix.join(path), why: Why::Submodule }),
            );
            self.submodule_edits(&checkout, &index, &scan, to)?;
        }
        Ok(())
    }
}

/// Whether a folder has a `.gitignore` that ignores all of it, as virtual environments do.
fn ignores_itself(folder: &std::path::Path) -> bool {
    let file = folder.join(".gitignore");
    file.symlink_metadata().is_ok_and(|meta| meta.is_file() && meta.len() < 4096)
        && std::fs::read_to_string(file).is_ok_and(|rules| rules.lines().any(|rule| rule == "*"))
}

/// Brings the index up to the files. Returns the new paths that git refused.
fn update_index(
    checkout: &Checkout,
    index: &Index,
    scan: &Scan,
    mut work: Vec<PathBuf>,
) -> Result<Vec<PathBuf>> {
    let (mut entries, mut files) = (Vec::new(), Vec::new());
    for entry in scan.missing.iter().map(|&position| index.entry(position)) {
        git::push_record(&mut entries, &format!("0 {}\t", entry.id()), &entry.path());
    }
    for (position, meta) in &scan.changed {
        let entry = index.entry(*position);
        disk::open_up(&checkout.folder.join(entry.path()), meta)?;
        // Entered anew it has no times, so git has to read the file.
        if entry.looks_untouched_to_git(meta) {
            git::push_record(&mut entries, &format!("{:o} {}\t", entry.mode(), entry.id()), &entry.path());
        }
        git::push_record(&mut files, "", &entry.path());
    }
    work.iter().for_each(|path| git::push_record(&mut files, "", path));
    if !entries.is_empty() {
        checkout.git("update-index").args(["-z", "--index-info"]).input(&entries).run()?;
    }
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let ended =
        checkout.git("update-index").args(["--add", "--replace", "-z", "--stdin"]).input(&files).end()?;
    let remarked = !ended.output.stderr.is_empty();
    ended.stdout()?;
    if !remarked {
        return Ok(Vec::new());
    }
    let index = checkout.index()?;
    work.retain(|path| index.find(index.all(), path.as_os_str().as_bytes()).is_none());
    Ok(work)
}
