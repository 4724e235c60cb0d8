//! Merging two commits into a tree.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::error::Result;
use crate::git::{self, id};
use crate::{Mode, Repository};

/// The mode of a folder in a tree.
const FOLDER: u32 = 0o40000;

/// The outcome of a merge.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Merged {
    /// Holds conflict markers if there are `conflicts`.
    pub tree: String,
    pub conflicts: Vec<PathBuf>,
}

impl Repository {
    /// Merges two commits, from `base` or else from their own merge base.
    pub fn merge(&self, ours: &str, theirs: &str, base: Option<&str>) -> Result<Merged> {
        if let Some(base) = base
            && let Some(tree) =
                self.side_by_side([&self.tree_of(base)?, &self.tree_of(ours)?, &self.tree_of(theirs)?])?
        {
            return Ok(Merged { tree, conflicts: Vec::new() });
        }
        // `--merge-base` needs git 2.40; stand-ins whose only parent is the base do the same.
        let side = |commit: &str, name| match base {
            Some(base) => self.commit_unsigned(&self.tree_of(commit)?, &[base], name),
            None => id(commit).map(Into::into),
        };
        let form = ["--write-tree", "-z", "--name-only", "--no-messages"];
        let ended =
            self.git("merge-tree").args(form).args([side(ours, "ours")?, side(theirs, "theirs")?]).end()?;
        let mut records = git::records(&ended.output.stdout);
        let tree = records.next().map(git::text);
        let conflicts: Vec<_> = records.map(git::path).collect();
        match (ended.output.status.code(), tree) {
            (Some(0), Some(tree)) => Ok(Merged { tree, conflicts }),
            // Some conflicts between renamed folders belong to no file.
            (Some(1), Some(tree)) if conflicts.is_empty() => Ok(Merged { tree, conflicts: vec![".".into()] }),
            (Some(1), Some(tree)) => Ok(Merged { tree, conflicts }),
            _ => Err(ended.error()),
        }
    }

    /// The merge of three trees, if the two sides have changed different files and folders. Tasks mostly do, and they
    /// merge one after another, so each would wait for all the others' git to start. Even the same change on both sides is
    /// left to git, since it may be half of two different renames.
    fn side_by_side(&self, trees: [&str; 3]) -> Result<Option<String>> {
        let [base, ours, theirs] = trees.map(|tree| self.0.objects.entries(tree));
        let (all, mut request) = ([base?, ours?, theirs?], Vec::new());
        for name in BTreeSet::from_iter(all.iter().flat_map(|entries| entries.keys())) {
            let merged = match all.each_ref().map(|entries| entries.get(name)) {
                [base, ours, theirs] if base == theirs => ours.cloned(),
                [base, ours, theirs] if base == ours => theirs.cloned(),
                [Some((None, base)), Some((None, ours)), Some((None, theirs))] => {
                    let Some(tree) = self.side_by_side([base, ours, theirs])? else { return Ok(None) };
                    Some((None, tree))
                }
                _ => return Ok(None),
            };
            let Some((mode, id)) = merged else { continue };
            let kind = match mode {
                None => "tree",
                Some(Mode::Submodule) => "commit",
                Some(_) => "blob",
            };
            let mode = mode.map_or(FOLDER, |mode| mode as u32);
            git::push_record(&mut request, &format!("{mode:o} {kind} {id}\t"), &git::path(name));
        }
        // Git keeps no empty folder.
        if request.is_empty() {
            return Ok(None);
        }
        request.push(0);
        // In a partial clone, looking for each blob would fetch it.
        let start = || self.git("mktree").args(["-z", "--batch", "--missing"]);
        self.0.tree_writer.talk(start, |git| git.ask(&request)).map(Some)
    }
}
