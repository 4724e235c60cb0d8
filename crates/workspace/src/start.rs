//! The commit that a run starts from.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::error::{At, Error, Result};
use crate::junk::{self, LeftOut, Why};
use crate::secrets::Search;
use crate::spelling::Folding;
use crate::{Repository, disk, git};

/// Where a run starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Start {
    /// What the run builds on. No ref holds it yet if `uncommitted`, so [`Repository::save`] it.
    pub commit: String,
    pub tree: String,
    /// `commit` without the uncommitted changes: HEAD, or the base that was asked for.
    pub head: String,
    /// The checked-out branch, or the branch that the base names (`main`, `origin/main`).
    pub branch: Option<String>,
    /// Whether `commit` was made from uncommitted changes.
    pub uncommitted: bool,
    /// The untracked files and folders that `commit` doesn't hold.
    pub left_out: Vec<LeftOut>,
    /// The files that `commit` holds with a mark in the place of a known secret.
    pub marked: Vec<LeftOut>,
}

/// An index file that is gone when this is dropped.
pub(crate) struct ScratchIndex(TempDir);

impl ScratchIndex {
    pub fn new() -> Result<Self> {
        TempDir::with_prefix("gatecrew-index-").at(&std::env::temp_dir()).map(Self)
    }

    pub fn path(&self) -> PathBuf {
        self.0.path().join("index")
    }
}

impl Repository {
    /// HEAD plus uncommitted changes and untracked files, as a commit of their own; or `base` alone.
    pub fn start(&self, base: Option<&str>) -> Result<Start> {
        self.start_without(base, &[])
    }

    /// The same, without those of the files `aside` that are untracked. Their paths are from the root.
    pub fn start_without(&self, base: Option<&str>, aside: &[PathBuf]) -> Result<Start> {
        match base {
            Some(base) => self.start_at(base),
            None => self.start_from_checkout(true, aside),
        }
    }

    /// The checkout's files with any secret still in them, for a commit that no ref will hold.
    pub(crate) fn checkout_as_it_is(&self) -> Result<Start> {
        self.start_from_checkout(false, &[])
    }

    fn start_at(&self, base: &str) -> Result<Start> {
        let Some(head) = self.find(base)? else {
            return Err(if base == "HEAD" { Error::NoCommits } else { Error::UnknownRef(base.to_owned()) });
        };
        let options = ["--verify", "--symbolic-full-name", "--end-of-options", base];
        let name = self.git("rev-parse").args(options).line()?;
        let branch = name.strip_prefix("refs/heads/").or(name.strip_prefix("refs/remotes/")).map(Into::into);
        let (commit, tree) = (head.clone(), self.tree_of(&head)?);
        Ok(Start { commit, tree, head, branch, uncommitted: false, left_out: Vec::new(), marked: Vec::new() })
    }

    fn start_from_checkout(&self, hides_secrets: bool, aside: &[PathBuf]) -> Result<Start> {
        let form = ["--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"];
        let status = self.git("status").args(form).args(["-uall", "--ignore-submodules=dirty"]).run()?;
        let (mut head, mut branch, mut dirty) = (String::new(), None, false);
        let (mut deleted, mut staged, mut edited, mut untracked) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for record in git::records(&status) {
            match record[0] {
                b'#' => match git::fields(record) {
                    ([_, key], b"(initial)") if key == "branch.oid" => return Err(Error::NoCommits),
                    (_, b"(detached)") => {}
                    ([_, key], value) if key == "branch.oid" => head = git::text(value),
                    ([_, key], value) if key == "branch.head" => branch = Some(git::text(value)),
                    _ => {}
                },
                b'u' => return Err(Error::Unresolved(git::path(git::fields::<10>(record).1))),
                b'1' => {
                    dirty = true;
                    let ([_, states, ..], path) = git::fields::<8>(record);
                    match states.as_bytes()[1] {
                        b'.' if states.starts_with('D') => {}
                        b'.' => staged.push(git::path(path)),
                        b'D' => git::push_record(&mut deleted, "", &git::path(path)),
                        _ => edited.push(git::path(path)),
                    }
                }
                // A folder here is another repository, which git would record as a dangling link.
                b'?' if !record.ends_with(b"/") => untracked.push(git::path(&record[2..])),
                _ => {}
            }
        }
        untracked.retain(|path| !aside.contains(path));
        let mut search = if hides_secrets { Search::new(self, &head) } else { Search::idle(self) };
        let (new, left_out) = self.sort_out(&mut search, untracked)?;
        dirty |= !new.is_empty();
        let mut written = [self.really_edited(edited)?, new].concat();
        for path in staged {
            if search.cleaned_file(&self.root().join(&path))?.is_some() {
                written.push(path);
            }
        }
        let head_tree = self.tree_of(&head)?;
        let (tree, marked) = match dirty {
            true => self.tree_of_checkout(&deleted, &written, &mut search)?,
            false => (head_tree.clone(), Vec::new()),
        };
        let uncommitted = tree != head_tree;
        let commit = match uncommitted {
            true => self.commit_unsigned(&tree, &[&head], "Uncommitted changes")?,
            false => head.clone(),
        };
        Ok(Start { commit, tree, head, branch, uncommitted, left_out, marked })
    }

    /// Whether Git LFS would store the file, so that only a pointer is committed.
    pub(crate) fn is_in_lfs(&self, check_attr: git::Git, path: &Path) -> Result<bool> {
        let attribute = check_attr.args(["-z", "filter", "--"]).args([path]).run()?;
        Ok(attribute.ends_with(b"\0lfs\0") && self.0.config.get("filter.lfs.clean").is_some())
    }

    /// Parts the user's untracked files as an author's are parted. Nothing in the checkout is changed.
    fn sort_out(
        &self,
        search: &mut Search<'_>,
        untracked: Vec<PathBuf>,
    ) -> Result<(Vec<PathBuf>, Vec<LeftOut>)> {
        let (mut work, mut left_out) = (Vec::new(), Vec::<LeftOut>::new());
        let mut caches = HashMap::new();
        let mut is_cache = |folder: &&Path| {
            let place = self.root().join(folder);
            let look = || place.symlink_metadata().is_ok_and(|meta| junk::is_build_cache(&place, &meta));
            folder.parent().is_some() && *caches.entry(folder.to_path_buf()).or_insert_with(look)
        };
        for path in untracked.into_iter().filter(|path| !path.ancestors().any(junk::is_litter)) {
            let place = self.root().join(&path);
            let cache = path.ancestors().skip(1).filter(&mut is_cache).last();
            let why = match (cache, disk::look(&place)?) {
                (Some(_), _) => Some(Why::Dependencies),
                _ if let Some(origins) = search.in_name(&path) => Some(Why::Known(origins)),
                (None, Some(meta)) if meta.is_file() => match junk::objection(&place, &meta)? {
                    Some(Why::TooLarge) if self.is_in_lfs(self.git("check-attr"), &path)? => None,
                    None => search.cleaned_file(&place)?.map(|cleaned| Why::Known(cleaned.origins)),
                    why => why,
                },
                _ => None,
            };
            match why {
                Some(why) => left_out.push(LeftOut { path: cache.unwrap_or(&path).to_owned(), why }),
                None => work.push(path),
            }
        }
        left_out.dedup();
        Ok((work, left_out))
    }

    /// Where `README` and `readme` are both tracked and the disk has one file for the two, git always calls at least
    /// one of them edited. The file was edited only if it is like neither, and then it is the last that git wrote.
    fn really_edited(&self, edited: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
        if edited.is_empty() || !self.0.config.is_on("core.ignorecase") {
            return Ok(edited);
        }
        let mut spellings: HashMap<_, _> =
            edited.iter().map(|path| (Folding::ALL.key(path), Vec::new())).collect();
        for path in git::records(&self.git("ls-files").args(["-z"]).run()?).map(git::path) {
            spellings.entry(Folding::ALL.key(&path)).and_modify(|all| all.push(path));
        }
        let file = |path: &Path| self.root().join(path).symlink_metadata().map(|meta| meta.ino()).ok();
        let all: HashSet<_> = edited.iter().collect();
        let is_real = |path: &&PathBuf| {
            let others = spellings[&Folding::ALL.key(path)].iter().filter(|other| other != path);
            let mut twins = others.filter(|other| file(other) == file(path));
            twins.all(|twin| all.contains(twin) && twin.as_os_str() < path.as_os_str())
        };
        Ok(edited.iter().filter(is_real).cloned().collect())
    }

    fn tree_of_checkout(
        &self,
        deleted: &[u8],
        written: &[PathBuf],
        search: &mut Search<'_>,
    ) -> Result<(String, Vec<LeftOut>)> {
        let index = ScratchIndex::new()?;
        copy_index(&self.0.git_dir.join("index"), &index.path())?;
        let git = |verb| self.git(verb).env("GIT_INDEX_FILE", index.path());
        if !deleted.is_empty() {
            git("update-index").args(["--force-remove", "-z", "--stdin"]).input(deleted).run()?;
        }
        let marked = self.add_without_secrets(&index.path(), written, search)?;
        Ok((git("write-tree").line()?, marked))
    }
}

/// Copies an index, if there is one. Git tells from its age which entries are too recent to trust.
fn copy_index(from: &Path, to: &Path) -> Result<()> {
    let Some(mut source) = disk::found(File::open(from), from)? else { return Ok(()) };
    let mut copy = File::create_new(to).at(to)?;
    io::copy(&mut source, &mut copy).and_then(|_| copy.set_modified(source.metadata()?.modified()?)).at(to)
}
