//! The engine's view of the files of one repository in a workspace: the project, or one of its submodules.
//!
//! Git runs with the user's git directory, for its objects, config and excludes, and with an index that
//! lies outside the workspace. It never reads the `.git` that the agent has.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use crate::error::Result;
use crate::git::{self, Git};
use crate::ignored::Rule;
use crate::index::{Entry, Index};
use crate::objects::Objects;
use crate::repository::{Config, stable_hash};
use crate::scan::Scan;
use crate::slot::Slot;
use crate::{Workspace, disk};

/// The user's choices that suit their own checkout only.
const WHOLE_AND_EXACT: &[&str] = &[
    "core.sparseCheckout=false",
    "core.untrackedCache=false",
    "core.ignoreStat=false",
    "core.trustCtime=true",
    "core.checkStat=default",
    "index.sparse=false",
    "index.version=2",
    "checkout.workers=0",
];

pub(crate) struct Checkout<'a> {
    workspace: &'a Workspace,
    /// Its place in the workspace: empty for the project itself.
    pub prefix: PathBuf,
    pub folder: PathBuf,
    pub index_file: PathBuf,
    pub objects: Arc<Objects>,
    /// `None` for a submodule that the user doesn't have.
    git_dir: Option<PathBuf>,
    settings: Vec<String>,
}

/// For a repository whose checkout is at `root`.
pub(crate) fn settings(root: &Path, config: &Config) -> Vec<String> {
    WHOLE_AND_EXACT.iter().map(|&setting| setting.to_owned()).chain(filters_run_from(root, config)).collect()
}

pub(crate) fn index_file(slot: &Slot, prefix: &Path) -> PathBuf {
    slot.records().join(format!("index-{:x}", stable_hash(prefix)))
}

impl<'a> Checkout<'a> {
    pub fn project(workspace: &'a Workspace) -> Self {
        let facts = &workspace.repository.0;
        Self::new(workspace, PathBuf::new(), Some(facts.git_dir.clone()), &facts.config)
    }

    pub fn submodule(&self, entry: Entry) -> Result<Self> {
        let prefix = self.prefix.join(entry.path());
        let users = self.workspace.repository.root().join(&prefix);
        let linked = fs::read(users.join(".git"))
            .ok()
            .and_then(|link| Some(users.join(git::path(link.strip_prefix(b"gitdir: ")?.trim_ascii_end()))));
        let parents = self.git_dir.as_deref().into_iter().chain([self.workspace.repository.common_dir()]);
        let stored = parents.map(|parent| parent.join("modules").join(entry.path()));
        let mut places = linked.into_iter().chain([users.join(".git")]).chain(stored);
        let git_dir = places.find(|place| place.join("HEAD").is_file());
        let config = git_dir.as_deref().map_or(Ok(Config(Default::default())), Config::read)?;
        Ok(Self::new(self.workspace, prefix, git_dir, &config))
    }

    fn new(workspace: &'a Workspace, prefix: PathBuf, git_dir: Option<PathBuf>, config: &Config) -> Self {
        let settings = settings(&workspace.repository.root().join(&prefix), config);
        let index_file = index_file(&workspace.slot, &prefix);
        // By components, since a closing slash would make the system follow a link.
        let folder = workspace.path().join(&prefix).components().collect();
        let own = git_dir.as_deref().filter(|_| !prefix.as_os_str().is_empty());
        let objects =
            own.map_or_else(|| workspace.repository.0.objects.clone(), |own| Objects::new(own).into());
        Self { workspace, prefix, folder, index_file, objects, git_dir, settings }
    }

    pub fn git<'b>(&'b self, verb: &'static str) -> Git<'b> {
        // Git reads again every file that is as young as its index, which after a checkout is most of
        // them. The scan has exact times and needs no such care, so the index is made to look younger.
        if self.prefix.as_os_str().is_empty()
            && let Ok(index) = fs::File::open(&self.index_file)
        {
            let _ = index.set_modified(SystemTime::now() + Duration::from_secs(2));
        }
        let git_dir = self.git_dir.as_ref().unwrap_or(&self.workspace.repository.0.git_dir);
        // Hashing is half of an index write. `write-tree` follows this one, and its index has the hash,
        // without which older git libraries refuse the agent's copy.
        let unhashed = format!("index.skipHash={}", verb == "update-index");
        Git::new(&self.folder, &[&self.settings[..], &[unhashed]].concat(), verb)
            .env("GIT_DIR", git_dir)
            .env("GIT_WORK_TREE", &self.folder)
            .env("GIT_INDEX_FILE", &self.index_file)
            .tether(&self.workspace.tether.0)
    }

    pub fn index(&self) -> Result<Index> {
        Index::read(&self.index_file, &self.workspace.repository.0.object_format)
    }

    /// The index, and how the folder differs from it.
    pub fn survey(&self) -> Result<(Index, Scan)> {
        disk::ensure_folder(&self.folder)?;
        // The tether shows that no git is running here.
        disk::remove(&self.index_file.with_extension("lock"))?;
        let index = self.index()?;
        let mut scan = Scan::of(&self.folder, &index)?;
        if self.prefix.as_os_str().is_empty() {
            scan.extra.retain(|(path, _)| path != Path::new(".git"));
        }
        Ok((index, scan))
    }

    /// The tree of a submodule's commit, if the user has it.
    pub fn local_tree(&self, commit: &str) -> Result<Option<String>> {
        if self.git_dir.is_none() {
            return Ok(None);
        }
        let parse = self.git("rev-parse").env("GIT_NO_LAZY_FETCH", "1").args(["--verify", "--quiet"]);
        Ok(parse.args([format!("{commit}^{{tree}}")]).answer()?.map(|line| git::text(&line)))
    }

    /// Those of `paths` that git ignores, each with the rule that has it so.
    pub fn ignored<'p>(&self, paths: impl Iterator<Item = &'p PathBuf>) -> Result<HashMap<PathBuf, Rule>> {
        // With `./` in front, a name that starts with a colon isn't read as a pattern.
        let mut input = Vec::new();
        paths.for_each(|path| git::push_record(&mut input, "./", path));
        if input.is_empty() {
            return Ok(HashMap::new());
        }
        let check = self.git("check-ignore").args(["--no-index", "--verbose", "-z", "--stdin"]);
        let answer = check.input(&input).answer()?.unwrap_or_default();
        let fields: Vec<_> = git::records(&answer).collect();
        let matches = fields.as_chunks().0.iter().filter(|[_, _, pattern, _]| !pattern.starts_with(b"!"));
        let rule = |[file, line, pattern, path]: &[&[u8]; 4]| {
            let rule = Rule { file: git::path(file), line: git::text(line), pattern: git::text(pattern) };
            (git::path(&path[2..]), rule)
        };
        Ok(matches.map(rule).collect())
    }
}

/// Settings that start the user's filters in the user's checkout. In the workspace, a filter such as
/// `./tools/strip.sh` would be the agent's copy, run outside the sandbox.
fn filters_run_from(checkout: &Path, config: &Config) -> Vec<String> {
    let folder = checkout.to_string_lossy();
    let folder = shlex::try_quote(&folder).expect("a path has no NUL").replace('%', "%%");
    let moved = |(key, command): &(String, String)| {
        let (_, stage) = key.strip_prefix("filter.")?.rsplit_once('.')?;
        // Git LFS runs nothing from the working tree, and looks there for the file that it is given.
        if command.is_empty() || command.starts_with("git-lfs ") {
            return None;
        }
        match stage {
            "clean" | "smudge" => Some(format!("{key}=cd {folder} || exit; {command}")),
            // Git expands no percent signs in this one.
            "process" => Some(format!("{key}=cd {} || exit; {command}", folder.replace("%%", "%"))),
            _ => None,
        }
    };
    config.0.iter().filter_map(moved).collect()
}
