//! Copies of a repository as it once was, which have no object, ref or remote that leads to anything later.
//!
//! A copy carries a [`Seal`] in its git directory, so every process that opens it keeps its jobs from the rest.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{At, Result};
use crate::git::{self, Git, id};
use crate::{Mode, Repository, disk, private_git};

const FILE: &str = "gatecrew-seal.json";

/// What the jobs of a copy must not reach.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Seal {
    /// The checkout that the copy stands for.
    pub checkout: PathBuf,
    /// Real paths.
    pub hidden: Vec<PathBuf>,
    /// The hosts that are closed to agents, written as in the config.
    pub barred: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PastCommit {
    pub id: String,
    pub parents: Vec<String>,
    pub message: String,
}

impl Seal {
    pub(crate) fn read(git_dir: &Path) -> Result<Option<Self>> {
        let file = git_dir.join(FILE);
        let parse = |bytes: Vec<u8>| serde_json::from_slice(&bytes).map_err(std::io::Error::other).at(&file);
        disk::found(fs::read(&file), &file)?.map(parse).transpose()
    }
}

impl Repository {
    pub fn seal(&self) -> Option<&Seal> {
        self.0.seal.as_ref()
    }

    /// Up to `limit` commits that lead to `commit`, newest first and each before its parents.
    pub fn history(&self, commit: &str, limit: usize) -> Result<Vec<PastCommit>> {
        history(self.common_dir(), commit, limit)
    }

    /// The folders of this machine that are known to hold this repository: its worktrees, object stores and local
    /// remotes, and the clones beside it that have one of these `commits`.
    pub fn whereabouts(&self, commits: &[&str]) -> Result<Vec<PathBuf>> {
        let mut folders = private_git::sources(self)?;
        let checkouts: Vec<_> = folders
            .iter()
            .filter(|it| it.ends_with(".git"))
            .filter_map(|it| Some(it.parent()?.to_owned()))
            .collect();
        folders.extend(checkouts);
        let beside = self.root().parent().and_then(|parent| parent.read_dir().ok());
        for folder in
            beside.into_iter().flatten().flatten().filter_map(|entry| entry.path().canonicalize().ok())
        {
            let store =
                [folder.join(".git"), folder.clone()].into_iter().find(|it| it.join("HEAD").is_file());
            if !folders.contains(&folder) && store.is_some_and(|store| has_any(&store, commits)) {
                folders.push(folder);
            }
        }
        folders.sort();
        folders.dedup();
        Ok(folders)
    }

    /// Makes a repository in `folder` with `commit` checked out, and about `depth` commits that lead to it.
    pub fn sealed_copy(&self, commit: &str, depth: usize, folder: &Path, seal: &Seal) -> Result<Self> {
        self.copy_to(commit, depth, folder)?;
        let file = folder.join(".git").join(FILE);
        disk::replace(&file, &serde_json::to_vec(seal).map_err(std::io::Error::other).at(&file)?)?;
        Self::discover(folder)
    }

    /// Takes in these blobs of `other`, and nothing else.
    pub fn take_blobs(&self, other: &Self, blobs: &[&str]) -> Result<()> {
        let wanted = blobs.iter().map(|blob| Ok(format!("{}\n", id(blob)?))).collect::<Result<String>>()?;
        let pack = other.git("pack-objects").args(["--stdout", "--quiet"]).input(wanted.as_bytes()).run()?;
        self.git("unpack-objects").args(["-q"]).input(&pack).run().map(drop)
    }

    fn copy_to(&self, commit: &str, depth: usize, folder: &Path) -> Result<()> {
        fs::create_dir_all(folder).at(folder)?;
        let (git, git_dir) = (|verb| Git::new(folder, &[], verb), folder.join(".git"));
        let format = format!("--object-format={}", self.0.object_format);
        git("init").args(["-q", "--template=", "--initial-branch=main", &format]).run()?;
        git("config").args(["commit.gpgsign", "false"]).run()?;

        let listed = self.history(commit, depth)?;
        let whole: HashSet<&str> = listed.iter().map(|past| past.id.as_str()).collect();
        let users = fs::read_to_string(self.common_dir().join("shallow")).unwrap_or_default();
        let parents = listed.iter().flat_map(|past| &past.parents).map(String::as_str);
        let mut ends: Vec<&str> = parents.filter(|parent| !whole.contains(parent)).collect();
        ends.extend(users.lines().filter(|end| whole.contains(end)));
        ends.sort_unstable();
        ends.dedup();
        if !ends.is_empty() {
            disk::replace(&git_dir.join("shallow"), (ends.join("\n") + "\n").as_bytes())?;
        }
        let wanted: String = ends.iter().map(|end| format!("--shallow {end}\n")).collect();
        private_git::export(self.common_dir(), &format!("{wanted}{commit}\n"), &git_dir)?;
        git("update-ref").args(["HEAD", commit]).run()?;
        git("read-tree").env("GIT_LFS_SKIP_SMUDGE", "1").args(["--reset", "-u", commit]).run()?;

        for file in self.files(commit)?.into_iter().filter(|file| file.mode == Mode::Submodule) {
            let users = self.root().join(&file.path);
            let inner = Self::discover(&users).ok().filter(|inner| inner.root() == users);
            if let Some(inner) = inner.filter(|inner| has_any(inner.common_dir(), &[&file.blob])) {
                inner.copy_to(&file.blob, 1, &folder.join(&file.path))?;
            }
        }
        Ok(())
    }
}

fn history(store: &Path, commit: &str, limit: usize) -> Result<Vec<PastCommit>> {
    let form =
        ["--date-order", "--no-commit-header", "--format=%H %P%n%B%x00", &format!("--max-count={limit}")];
    // A replaced commit is packed as it is stored.
    let list = Git::in_store(store, "rev-list").env("GIT_NO_REPLACE_OBJECTS", "1");
    let listed = list.args(form).args([id(commit)?, "--"]).run()?;
    let past = |record| {
        let record = git::text(record);
        let (ids, message) = record.split_once('\n').unwrap_or((&record, ""));
        let mut ids = ids.split_whitespace().map(str::to_owned);
        Some(PastCommit { id: ids.next()?, parents: ids.collect(), message: message.trim().to_owned() })
    };
    Ok(git::records(&listed).map(<[u8]>::trim_ascii_start).filter_map(past).collect())
}

fn has_any(store: &Path, commits: &[&str]) -> bool {
    let asked = commits.join("\n") + "\n";
    let ask =
        Git::in_store(store, "cat-file").env("GIT_NO_LAZY_FETCH", "1").args(["--batch-check=%(objecttype)"]);
    ask.input(asked.as_bytes()).line().is_ok_and(|said| said.lines().any(|line| line == "commit"))
}
