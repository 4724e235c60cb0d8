//! Folders and files that are part of the work even where git ignores them.
//!
//! Only what ignores the folder is set aside. Junk stays out, and so does a file that git would ignore in any
//! folder, such as `*.pem`.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{At, Result};
use crate::git::{self, Git};
use crate::secrets::Search;
use crate::start::ScratchIndex;
use crate::{Repository, Start, disk, junk};

/// A folder that no rule is about, in which a file is ignored only for its own name.
const ANYWHERE: &str = "gatecrew-included";

impl Repository {
    /// `start`, with these folders as the checkout has them. What that adds is a commit of its own, which the
    /// user has asked for, so it doesn't count as uncommitted changes.
    pub fn start_including(&self, start: Start, folders: &[String]) -> Result<Start> {
        let files = files(self.root(), folders, self.git("check-ignore"))?;
        if files.is_empty() {
            return Ok(start);
        }
        let index = ScratchIndex::new()?;
        let git = |verb| self.git(verb).env("GIT_INDEX_FILE", index.path());
        git("read-tree").args([&start.tree]).run()?;
        let marked = self.add_without_secrets(&index.path(), &files, &mut Search::new(self, &start.head))?;
        let tree = git("write-tree").line()?;
        if tree == start.tree {
            return Ok(start);
        }
        let has_files = |folder: &&str| files.iter().any(|file| file.starts_with(folder));
        let folders: Vec<&str> = folders.iter().map(String::as_str).filter(has_files).collect();
        let commit = self.commit(&tree, &[&start.commit], &format!("Add {}", folders.join(", ")))?.id;
        let mut marked = [start.marked, marked].concat();
        marked.sort();
        marked.dedup();
        Ok(Start { commit, tree, marked, ..start })
    }
}

/// The files in `folders` that may be committed, as paths from `root`. Nothing there is changed.
pub(crate) fn files(root: &Path, folders: &[String], check_ignore: Git) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for folder in folders {
        let named = Path::new(folder);
        let (folder, only) = match named.parent() {
            Some(parent) if root.join(named).is_file() => (parent, named.file_name().map(Path::new)),
            _ => (named, None),
        };
        let files = walk(root, folder, only)?.into_iter();
        found.extend(files.map(|file| (folder.join(&file), Path::new(ANYWHERE).join(file))));
    }
    if found.is_empty() {
        return Ok(Vec::new());
    }
    let mut asked = Vec::new();
    git::push_record(&mut asked, "", Path::new(ANYWHERE));
    found.iter().for_each(|(_, elsewhere)| git::push_record(&mut asked, "", elsewhere));
    let ignored = check_ignore.args(["--no-index", "-z", "--stdin"]).input(&asked).answer()?;
    let ignored: HashSet<PathBuf> = git::records(&ignored.unwrap_or_default()).map(git::path).collect();
    // Rules that ignore everything and then list exceptions say nothing about names.
    let all = ignored.contains(Path::new(ANYWHERE));
    Ok(found
        .into_iter()
        .filter(|(_, elsewhere)| all || !ignored.contains(elsewhere))
        .map(|(path, _)| path)
        .collect())
}

/// The regular files in a folder that aren't junk, as paths from it. No link is followed, on the way or inside.
/// With `only`, every other entry is passed over.
fn walk(root: &Path, folder: &Path, only: Option<&Path>) -> Result<Vec<PathBuf>> {
    for step in folder.ancestors().filter(|step| !step.as_os_str().is_empty()) {
        if !root.join(step).symlink_metadata().is_ok_and(|meta| meta.is_dir()) {
            return Ok(Vec::new());
        }
    }
    let (top, mut files, mut pending) = (root.join(folder), Vec::new(), vec![PathBuf::new()]);
    while let Some(inner) = pending.pop() {
        // What can't be read is not ours to open up, and stays ignored.
        let Ok(entries) = fs::read_dir(top.join(&inner)) else { continue };
        for entry in entries {
            let path = inner.join(entry.at(&top)?.file_name());
            let place = top.join(&path);
            match disk::look(&place) {
                _ if only.is_some_and(|only| only != path) => {}
                _ if path.ends_with(".git") || junk::is_litter(&path) => {}
                Ok(Some(meta)) if meta.is_dir() && !junk::is_build_cache(&place, &meta) => pending.push(path),
                Ok(Some(meta)) if meta.is_file() && matches!(junk::objection(&place, &meta), Ok(None)) => {
                    files.push(path);
                }
                _ => {}
            }
        }
    }
    Ok(files)
}
