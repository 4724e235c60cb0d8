//! The `.git` inside a workspace. It is for the agent's use only, and is written anew for each lease.
//!
//! It answers as the user's does, unless the workspace is closed. Then it has the leased commit's history alone, and no
//! ref or remote that would lead to more.

mod filters;
mod refs;
mod settings;
mod submodules;

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use self::filters::Filters;
use self::refs::Listing;
pub(crate) use self::refs::ShownRefs;
pub(crate) use self::submodules::submodule_stores;
use crate::checkout::Checkout;
use crate::error::{At, Result};
use crate::git::{self, Git};
use crate::repository::Config;
use crate::{Repository, Workspace, disk};

/// What one `.git` is written from.
struct Model<'a> {
    checkout: &'a Checkout<'a>,
    /// The user's git directory, with the objects.
    store: &'a Path,
    config: &'a Config,
    commit: &'a str,
    /// `None` in a closed workspace.
    shown: Option<&'a Listing>,
}

pub(crate) fn write(workspace: &Workspace) -> Result<()> {
    let (repository, checkout) = (&workspace.repository, Checkout::project(workspace));
    let shown = workspace.closed().is_none().then(|| repository.0.shown_refs.get(repository)).transpose()?;
    let (store, config) = (repository.common_dir(), &repository.0.config);
    let model =
        Model { checkout: &checkout, store, config, commit: workspace.commit(), shown: shown.as_deref() };
    let filters = Filters::of(repository);
    model.write(repository, &filters)?;
    filters.copy_keys(&checkout.folder.join(".git"))?;
    submodules::write(workspace, &filters)
}

impl Workspace {
    /// Has its git show all that has changed since `base` as staged. Call it before any job has run in this lease.
    pub fn show_as_staged(&self, base: &str) -> Result<()> {
        let head = self.path().join(".git/HEAD");
        fs::write(&head, format!("{}\n", git::id(base)?)).at(&head)
    }
}

impl Model<'_> {
    fn write(&self, repository: &Repository, filters: &Filters) -> Result<()> {
        let (folder, commit) = (self.checkout.folder.join(".git"), self.commit);
        disk::clear(&folder, &["objects", "objects/info", "objects/pack", "refs", "refs/heads", "info"])?;
        let write = |name: &str, contents: &[u8]| fs::write(folder.join(name), contents).at(&folder);
        let (line, is_submodule) = (format!("{commit}\n"), !self.checkout.prefix.as_os_str().is_empty());
        if is_submodule {
            write("HEAD", line.as_bytes())?;
        } else {
            let branch = self.shown.map_or(refs::WORK, |shown| &shown.work);
            write("HEAD", format!("ref: refs/heads/{branch}\n").as_bytes())?;
            write(&format!("refs/heads/{branch}"), line.as_bytes())?;
        }
        let (root, ignores_case) =
            (repository.root().join(&self.checkout.prefix), folder.join("head").exists());
        write("config", settings::file(repository, self, &root, filters, ignores_case).as_bytes())?;
        for name in ["shallow", "info/exclude", "info/attributes"] {
            let users = self.store.join(name);
            if let Some(contents) = disk::found(fs::read(&users), &users)? {
                write(name, &contents)?;
            }
        }
        match self.shown {
            Some(shown) => {
                write("objects/info/alternates", self.store.join("objects").as_os_str().as_bytes())?;
                shown.write(&folder)?;
            }
            // A library's history can be far larger than the project.
            None if is_submodule => {
                write("shallow", line.as_bytes())?;
                export(self.store, &format!("--shallow {line}{line}"), &folder)?;
            }
            None => export(self.store, &line, &folder)?,
        }
        let index = &self.checkout.index_file;
        write("index", &fs::read(index).at(index)?)
    }
}

/// Packs the objects of `store` that the `wanted` revisions reach, and no others.
pub(crate) fn export(store: &Path, wanted: &str, git_dir: &Path) -> Result<()> {
    let pack = git_dir.join("objects/pack/pack-export.pack");
    let mut file = fs::File::create(&pack).at(&pack)?;
    let git = |verb| Git::in_store(store, verb);
    let objects = git("pack-objects").args(["--revs", "--stdout", "--quiet", "--window=0"]);
    objects.input(wanted.as_bytes()).stream(|packed| std::io::copy(packed, &mut file))?;
    git("index-pack").args([pack]).run().map(drop)
}

/// Every worktree, the git directory, the object stores, and remotes that are folders of this machine.
pub(crate) fn sources(repository: &Repository) -> Result<Vec<PathBuf>> {
    let listed = repository.git("worktree").args(["list", "--porcelain", "-z"]).run()?;
    let worktrees =
        git::records(&listed).filter_map(|record| record.strip_prefix(b"worktree ")).map(git::path);
    let own = [repository.root(), repository.common_dir()].map(Path::to_owned);
    let all =
        own.into_iter().chain(worktrees).chain(repository.local_remotes()).chain(object_stores(repository));
    Ok(all.filter_map(|folder| folder.canonicalize().ok()).collect())
}

/// The user's object store, those that it borrows from, and Git LFS's beside each.
pub(crate) fn object_stores(repository: &Repository) -> Vec<PathBuf> {
    stores_of(repository.common_dir())
}

fn stores_of(git_dir: &Path) -> Vec<PathBuf> {
    let mut stores = vec![git_dir.join("objects")];
    let mut next = 0;
    while let Some(store) = stores.get(next).cloned() {
        let listed = fs::read(store.join("info/alternates")).unwrap_or_default();
        let lines = listed.split(|&byte| byte == b'\n').filter(|line| !line.is_empty());
        for other in lines.filter_map(|line| store.join(git::path(line)).canonicalize().ok()) {
            if !stores.contains(&other) {
                stores.push(other);
            }
        }
        next += 1;
    }
    let large: Vec<_> = stores.iter().map(|store| store.with_file_name("lfs").join("objects")).collect();
    stores.extend(large.into_iter().filter(|store| store.is_dir()));
    stores
}
