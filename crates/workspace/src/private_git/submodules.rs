//! A `.git` for each submodule that the user has fetched. Without one, git would answer there for the project, and
//! `git submodule update --init`, which many builds start with, would try to clone into a full folder.

use std::fs;
use std::path::PathBuf;

use super::filters::Filters;
use super::refs::Listing;
use super::{Model, stores_of};
use crate::checkout::Checkout;
use crate::error::Result;
use crate::git::{self, Git};
use crate::repository::Config;
use crate::{Workspace, disk};

const RECORD: &str = "submodule-stores";

pub(super) fn write(workspace: &Workspace, filters: &Filters) -> Result<()> {
    let (mut pending, mut stores) = (vec![Checkout::project(workspace)], Vec::new());
    while let Some(parent) = pending.pop() {
        let index = parent.index()?;
        for entry in index.submodules() {
            let (checkout, commit) = (parent.submodule(entry)?, entry.id());
            if checkout.local_tree(&commit)?.is_none() {
                disk::remove(&checkout.folder.join(".git"))?;
                continue;
            }
            let store =
                checkout.git("rev-parse").args(["--path-format=absolute", "--git-common-dir"]).run()?;
            let store = git::path(store.trim_ascii_end());
            let is_open = workspace.closed().is_none();
            let shown = is_open.then(|| Listing::of(|verb| Git::in_store(&store, verb))).transpose()?;
            let config = &Config::read(&store)?;
            let model =
                Model { checkout: &checkout, store: &store, config, commit: &commit, shown: shown.as_ref() };
            model.write(&workspace.repository, filters)?;
            if is_open {
                stores_of(&store).iter().for_each(|objects| git::push_record(&mut stores, "", objects));
            }
            pending.push(checkout);
        }
    }
    let record = workspace.slot.records().join(RECORD);
    if stores.is_empty() { disk::remove(&record).map(drop) } else { disk::replace(&record, &stores) }
}

/// The user's object stores that the workspace's submodules borrow from.
pub(crate) fn submodule_stores(workspace: &Workspace) -> Vec<PathBuf> {
    let record = fs::read(workspace.slot.records().join(RECORD)).unwrap_or_default();
    git::records(&record).map(git::path).collect()
}
