//! Finding the user's repository, and the facts about it that are read once.

use std::collections::HashMap;
use std::hash::Hasher;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use crate::commit::Signatures;
use crate::coprocess::Coprocess;
use crate::error::{At, Error, Result};
use crate::git::{self, Git};
use crate::listing::LastListing;
use crate::objects::Objects;
use crate::private_git::ShownRefs;
use crate::seal::Seal;

/// The user's repository. Clones are cheap and share their caches.
#[derive(Clone, Debug)]
pub struct Repository(pub(crate) Arc<Facts>);

#[derive(Debug)]
pub(crate) struct Facts {
    root: PathBuf,
    common_dir: PathBuf,
    id: String,
    pub git_dir: PathBuf,
    pub object_format: String,
    pub config: Config,
    pub seal: Option<Seal>,
    /// Settings that stand in for the missing parts of the user's identity.
    pub identity: Vec<String>,
    /// Why signing failed, once it has.
    pub unsigned: OnceLock<String>,
    pub signatures: Mutex<Option<Signatures>>,
    pub objects: Arc<Objects>,
    pub commit_writer: Coprocess,
    pub tree_writer: Coprocess,
    pub ref_writer: Coprocess,
    pub shown_refs: ShownRefs,
    pub last_listing: LastListing,
    trees: Mutex<HashMap<String, String>>,
}

/// A repository's effective git config, in git's order. A key may have several values.
#[derive(Debug)]
pub(crate) struct Config(pub Vec<(String, String)>);

impl Config {
    pub fn read(git_dir: &Path) -> Result<Self> {
        let listed = Git::in_store(git_dir, "config").args(["-z", "--list"]).run()?;
        let pair = |record| {
            let record = String::from_utf8_lossy(record);
            let (key, value) = record.split_once('\n').unwrap_or((&record, "true"));
            (key.to_owned(), value.to_owned())
        };
        Ok(Self(git::records(&listed).map(pair).collect()))
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        let last = self.0.iter().rfind(|(name, _)| name == key);
        last.map(|(_, value)| value.as_str()).filter(|value| !value.is_empty())
    }

    pub fn is_on(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| !["false", "no", "off", "0"].contains(&&*value.to_lowercase()))
    }
}

impl Repository {
    /// The repository that `folder` lies in.
    pub fn discover(folder: &Path) -> Result<Self> {
        require_version()?;
        let asked = ["--is-bare-repository", "--show-object-format", "--path-format=absolute"];
        let places = ["--git-dir", "--git-common-dir", "--show-toplevel"];
        let output = Git::new(folder, &[], "rev-parse").args(asked).args(places).end()?.output;
        let lines: Vec<_> = output.stdout.split(|&byte| byte == b'\n').collect();
        let [_, format, git_dir, common_dir, root, _] = lines[..] else {
            return Err(match lines[0] {
                b"true" => Error::Bare(folder.to_owned()),
                _ => Error::NoRepository { folder: folder.to_owned(), detail: git::text(&output.stderr) },
            });
        };
        let (git_dir, common_dir) = (git::path(git_dir), git::path(common_dir));
        let common_dir = common_dir.canonicalize().at(&common_dir)?;
        let config = Config::read(&git_dir)?;
        let mut identity = Vec::new();
        if config.get("user.name").is_none() {
            identity.push("user.name=gatecrew".to_owned());
        }
        if config.get("user.email").is_none() && std::env::var_os("EMAIL").is_none() {
            identity.push("user.email=gatecrew@localhost".to_owned());
        }
        Ok(Self(Arc::new(Facts {
            root: git::path(root),
            id: format!("{:016x}", stable_hash(&common_dir)),
            object_format: git::text(format),
            seal: Seal::read(&common_dir)?,
            unsigned: OnceLock::new(),
            signatures: Mutex::default(),
            objects: Arc::new(Objects::new(&git_dir)),
            commit_writer: Coprocess::default(),
            tree_writer: Coprocess::default(),
            ref_writer: Coprocess::default(),
            shown_refs: ShownRefs::default(),
            last_listing: LastListing::default(),
            trees: Mutex::default(),
            common_dir,
            git_dir,
            config,
            identity,
        })))
    }

    /// The same repository, but the trees and commits that are made through it are thrown away with it.
    pub fn scratch(&self) -> Result<Self> {
        let Facts { root, common_dir, id, git_dir, object_format, config, identity, .. } = &*self.0;
        Ok(Self(Arc::new(Facts {
            root: root.clone(),
            common_dir: common_dir.clone(),
            id: id.clone(),
            git_dir: git_dir.clone(),
            object_format: object_format.clone(),
            config: Config(config.0.clone()),
            seal: self.0.seal.clone(),
            identity: identity.clone(),
            unsigned: OnceLock::new(),
            signatures: Mutex::default(),
            objects: Arc::new(Objects::on_top_of(git_dir, &common_dir.join("objects"))?),
            commit_writer: Coprocess::default(),
            tree_writer: Coprocess::default(),
            ref_writer: Coprocess::default(),
            shown_refs: ShownRefs::default(),
            last_listing: LastListing::default(),
            trees: Mutex::default(),
        })))
    }

    /// The top folder of the user's checkout.
    pub fn root(&self) -> &Path {
        &self.0.root
    }

    /// The git directory that all worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.0.common_dir
    }

    /// Sixteen hex digits that are the same in all worktrees, for keying state.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// The commit that a ref, an id or any other revision names.
    pub fn resolve(&self, name: &str) -> Result<String> {
        self.find(name)?.ok_or_else(|| Error::UnknownRef(name.to_owned()))
    }

    /// Like [`resolve`](Self::resolve), with `None` for an unknown name.
    pub fn find(&self, name: &str) -> Result<Option<String>> {
        if name.contains(['\0', '\n']) {
            return Ok(None);
        }
        let asked = format!("{name}^{{commit}}\n");
        // A git of its own, since one that stays remembers commits that have been pruned since.
        match self.git("cat-file").args(["--batch-check=%(objectname)"]).input(asked.as_bytes()).line() {
            // Git dies of a form such as `@{upstream}` that leads nowhere.
            Err(Error::Git { .. }) if name.contains("@{") => Ok(None),
            answer => Ok(Some(answer?).filter(|commit| git::id(commit).is_ok())),
        }
    }

    /// The tree of a commit id. Free for commits that this process has made or seen.
    pub fn tree_of(&self, commit: &str) -> Result<String> {
        if let Some(tree) = self.0.trees.lock().expect("no panic under this lock").get(commit) {
            return Ok(tree.clone());
        }
        self.peel(commit, "^{commit}^{tree}").inspect(|tree| self.remember(commit, tree))
    }

    pub(crate) fn remember(&self, commit: &str, tree: &str) {
        self.0.trees.lock().expect("no panic under this lock").insert(commit.to_owned(), tree.to_owned());
    }

    /// The object that an id leads to by a suffix such as `^{tree}`.
    pub(crate) fn peel(&self, id: &str, suffix: &str) -> Result<String> {
        let header = self.0.objects.header([git::id(id)?, suffix].concat().as_bytes())?;
        header.map(|header| header.id).ok_or_else(|| Error::UnknownRef(id.to_owned()))
    }

    pub(crate) fn git<'a>(&self, verb: &'static str) -> Git<'a> {
        Git::new(self.root(), &self.0.identity, verb).storing_in(self.0.objects.scratch())
    }
}

/// A hash of a path that is the same in every release.
pub(crate) fn stable_hash(path: &Path) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(path.as_os_str().as_bytes());
    hasher.finish()
}

fn require_version() -> Result<()> {
    let said = Git::new(Path::new("/"), &[], "version").line()?;
    let numbers = said.split([' ', '.']).filter_map(|word| word.parse::<u32>().ok());
    if numbers.take(2).ge([2, 38]) { Ok(()) } else { Err(Error::OldGit(said)) }
}
