//! Where local branches are, read from git's own files, so that listing runs starts no process for each.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::git::{Git, id};

/// It remembers what it has read, so it is for one look and not for keeping.
#[derive(Default)]
pub struct BranchTips(HashMap<PathBuf, Branches>);

struct Branches {
    /// The git directory that has them as files. `None` if they are kept in another way, as in reftables.
    store: Option<PathBuf>,
    /// A line for each that has no file of its own, once one of those has been asked for.
    listed: Option<String>,
}

impl BranchTips {
    /// `None` if the branch or the checkout at `root` is gone.
    pub fn of(&mut self, root: &Path, branch: &str) -> Option<String> {
        let first = || Branches { store: store_of(root), listed: None };
        let Branches { store, listed } = self.0.entry(root.to_owned()).or_insert_with(first);
        let loose = store.as_ref().and_then(|store| line_in(&store.join("refs/heads").join(branch)));
        loose
            .or_else(|| tip_in(listed.get_or_insert_with(|| list(root, store.as_deref())), branch))
            .filter(|tip| id(tip).is_ok())
    }
}

fn line_in(file: &Path) -> Option<String> {
    Some(fs::read_to_string(file).ok()?.trim_end().to_owned())
}

fn store_of(root: &Path) -> Option<PathBuf> {
    let dot_git = root.join(".git");
    let own = match line_in(&dot_git) {
        Some(link) => root.join(link.strip_prefix("gitdir: ")?),
        None => dot_git,
    };
    let shared = own.join(line_in(&own.join("commondir")).unwrap_or_default());
    (shared.is_dir() && !shared.join("reftable").exists()).then_some(shared)
}

fn list(root: &Path, store: Option<&Path>) -> String {
    let lines = match store {
        Some(store) => fs::read(store.join("packed-refs")).ok(),
        None => Git::new(root, &[], "for-each-ref")
            .args(["--format=%(objectname) %(refname)", "refs/heads/"])
            .run()
            .ok(),
    };
    String::from_utf8_lossy(&lines.unwrap_or_default()).into_owned()
}

fn tip_in(lines: &str, branch: &str) -> Option<String> {
    let (before, _) = lines.split_once(&format!(" refs/heads/{branch}\n"))?;
    before.rsplit('\n').next().map(Into::into)
}
