//! Making trees and commits. No ref moves here.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::Duration;

use crate::error::{Error, Result};
use crate::git::{self, Git, id};
use crate::start::ScratchIndex;
use crate::{Mode, Repository};

const SIGNING_DEADLINE: Duration = Duration::from_secs(10);

/// A commit for the user's branch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Committed {
    pub id: String,
    /// Why it has no signature although the user signs their commits.
    pub unsigned_because: Option<String>,
}

/// The outcome of a merge.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Merged {
    /// Holds conflict markers if there are `conflicts`.
    pub tree: String,
    pub conflicts: Vec<PathBuf>,
}

/// What to put at a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Replacement {
    Remove,
    Blob {
        id: String,
        mode: Mode,
    },
    /// These bytes as they are, with no filter. An executable file stays executable.
    Bytes(Vec<u8>),
}

impl Repository {
    /// Commits as the user, signed if they sign. After signing has failed once it isn't tried again.
    pub fn commit(&self, tree: &str, parents: &[&str], message: &str) -> Result<Committed> {
        if self.0.config.is_on("commit.gpgsign") && self.0.unsigned.get().is_none() {
            let message = whole_message(message);
            let sign = self.commit_tree(tree, parents)?.args(["-S"]).input(message.as_bytes());
            let cause = match sign.end_within(SIGNING_DEADLINE)?.map(|ended| ended.line()) {
                Some(Ok(id)) => return Ok(Committed { id, unsigned_because: None }),
                Some(Err(Error::Git { detail, .. })) => format!("signing failed: {detail}"),
                Some(Err(error)) => return Err(error),
                None => "signing took over 10 seconds; it may be waiting for a passphrase".to_owned(),
            };
            // If this fails too, signing wasn't the cause.
            let id = self.commit_unsigned(tree, parents, &message)?;
            return Ok(Committed {
                id,
                unsigned_because: Some(self.0.unsigned.get_or_init(|| cause).clone()),
            });
        }
        let id = self.commit_unsigned(tree, parents, message)?;
        Ok(Committed { id, unsigned_because: self.0.unsigned.get().cloned() })
    }

    /// Commits as the user and never signs: for commits that stay off the branch.
    pub fn commit_unsigned(&self, tree: &str, parents: &[&str], message: &str) -> Result<String> {
        let message = whole_message(message);
        let commit = self.commit_tree(id(tree)?, parents)?.input(message.as_bytes()).line()?;
        self.remember(&commit, tree);
        Ok(commit)
    }

    fn commit_tree<'a>(&self, tree: &str, parents: &[&str]) -> Result<Git<'a>> {
        let git = self.git("commit-tree").args([id(tree)?]);
        parents.iter().try_fold(git, |git, parent| Ok(git.args(["-p", id(parent)?])))
    }

    /// The hooks that `git commit` would run for the user, and gatecrew doesn't.
    pub fn commit_hooks(&self) -> Result<Vec<String>> {
        // The last value is the one that switches hooks off for every git that we start.
        let values = self.git("config").args(["-z", "--path", "--get-all", "core.hooksPath"]).run()?;
        let values: Vec<_> = git::records(&values).collect();
        let folder = match values[..] {
            [.., users, _] => self.root().join(git::path(users)),
            _ => self.common_dir().join("hooks"),
        };
        let active = |name: &&str| folder.join(name).metadata().is_ok_and(|meta| meta.mode() & 0o111 != 0);
        let hooks = ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"];
        Ok(hooks.into_iter().filter(active).map(Into::into).collect())
    }

    /// The tree of `commit` with some paths replaced.
    pub fn tree_with(&self, commit: &str, replacements: &[(PathBuf, Replacement)]) -> Result<String> {
        let written = replacements.iter().filter(|(_, new)| matches!(new, Replacement::Bytes(_)));
        let written: Vec<_> = written.map(|(path, _)| path).collect();
        let before = if written.is_empty() { Vec::new() } else { self.files_under(commit, &written)? };
        let mut entries = Vec::new();
        for (path, replacement) in replacements {
            let (mode, blob) = match replacement {
                Replacement::Remove => (0, id(commit)?.to_owned()),
                Replacement::Blob { id: blob, mode } => (*mode as u32, id(blob)?.to_owned()),
                Replacement::Bytes(bytes) => {
                    let runs = before.iter().any(|file| file.path == *path && file.mode == Mode::Executable);
                    let store = self.git("hash-object").args(["-w", "--no-filters", "--stdin"]);
                    (if runs { Mode::Executable } else { Mode::File } as u32, store.input(bytes).line()?)
                }
            };
            git::push_record(&mut entries, &format!("{mode:o} {blob}\t"), path);
        }
        let index = ScratchIndex::new()?;
        let whole = ["core.sparseCheckout=false".to_owned()];
        let git = |verb| Git::new(self.root(), &whole, verb).env("GIT_INDEX_FILE", index.path());
        git("read-tree").args([id(commit)?]).run()?;
        let updated = git("update-index").args(["-z", "--index-info"]).input(&entries).end()?;
        // Git skips a path that it won't store with only a remark.
        if !updated.output.status.success() || !updated.output.stderr.is_empty() {
            return Err(updated.error());
        }
        git("write-tree").line()
    }

    /// Merges two commits, from `base` or else from their own merge base.
    pub fn merge(&self, ours: &str, theirs: &str, base: Option<&str>) -> Result<Merged> {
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
}

fn whole_message(message: &str) -> String {
    format!("{}\n", message.replace('\0', "").trim_end())
}
