//! gatecrew's own refs and branches.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use crate::error::{Error, Result};
use crate::git::{self, id};
use crate::{Repository, disk};

const OURS: &str = "refs/gatecrew/";

/// Git holds a ref's lock for milliseconds, so one that stays this long has lost its owner.
const STALE_LOCK: Duration = Duration::from_secs(3);

/// What came of moving a branch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BranchMove {
    Moved,
    /// Not moved: the worktree at this path has it checked out, or is rebasing or bisecting it.
    CheckedOut(PathBuf),
    /// Not moved: someone else has put it at this commit.
    Elsewhere(String),
}

impl Repository {
    /// Points a ref under `refs/gatecrew/`, given by its whole name, at a commit.
    pub fn save(&self, name: &str, commit: &str) -> Result<()> {
        self.update_ref(ours(name)?, commit, None)
    }

    /// The names and commits of the refs at or below `prefix`, such as `refs/gatecrew/RUN`.
    pub fn saved(&self, prefix: &str) -> Result<Vec<(String, String)>> {
        let prefix = prefix.trim_end_matches('/');
        ours(&format!("{prefix}/any"))?;
        self.list_refs(prefix)
    }

    /// Deletes refs under `refs/gatecrew/`. One that doesn't exist is no error.
    pub fn delete_saved(&self, names: &[impl AsRef<str>]) -> Result<()> {
        let mut orders = String::new();
        for name in names {
            self.clear_stale_lock(ours(name.as_ref())?)?;
            orders += &format!("delete {}\n", name.as_ref());
        }
        self.transact(&orders)
    }

    /// The name that [`create_branch`](Self::create_branch) would pick now: `wish`, then `wish-2` and so
    /// on. Where a branch is in the way of a folder, a dash takes the place of that slash.
    pub fn free_branch(&self, wish: &str) -> Result<String> {
        let branches = self.list_refs("refs/heads/")?;
        Ok(free_name(well_formed(wish)?, branches.iter().map(|(name, _)| &name["refs/heads/".len()..])))
    }

    /// Creates a branch under a free name, which it returns. No two callers get the same one.
    pub fn create_branch(&self, wish: &str, commit: &str) -> Result<String> {
        let mut name = self.free_branch(wish)?;
        while let Err(error) = self.update_ref(&format!("refs/heads/{name}"), commit, Some("")) {
            let next = self.free_branch(wish)?;
            if next == name {
                return Err(error);
            }
            name = next;
        }
        Ok(name)
    }

    /// The commit of a local branch.
    pub fn branch_tip(&self, name: &str) -> Result<Option<String>> {
        Ok(self.branch(name)?.map(|(tip, _)| tip))
    }

    /// The same, but `name` may also be a remote's branch, such as `origin/main`.
    pub fn own_or_remote_tip(&self, name: &str) -> Result<Option<String>> {
        self.branch_tip(name)?.map_or_else(|| self.find(&format!("refs/remotes/{name}")), |tip| Ok(Some(tip)))
    }

    /// Moves a branch from `from` to `to`. Safe to repeat, and a deleted branch is made again.
    pub fn move_branch(&self, name: &str, from: &str, to: &str) -> Result<BranchMove> {
        let full = format!("refs/heads/{}", well_formed(name)?);
        let busy = self.worktree_busy_with(name);
        // With nobody on the branch, git's own comparison with `from` is all the care that it needs.
        if busy.is_none() && !self.may_be_checked_out(&full) && self.update_ref(&full, to, Some(from)).is_ok()
        {
            return Ok(BranchMove::Moved);
        }
        let expected = match self.branch(name)? {
            Some((tip, _)) if tip == to => return Ok(BranchMove::Moved),
            Some((tip, _)) if tip != from => return Ok(BranchMove::Elsewhere(tip)),
            Some((_, Some(worktree))) => return Ok(BranchMove::CheckedOut(worktree)),
            Some(_) => from,
            None => "",
        };
        if let Some(worktree) = busy {
            return Ok(BranchMove::CheckedOut(worktree));
        }
        match self.update_ref(&full, to, Some(expected)) {
            Ok(()) => Ok(BranchMove::Moved),
            Err(error) => match self.branch_tip(name)? {
                Some(tip) if tip == to => Ok(BranchMove::Moved),
                Some(tip) if tip != from => Ok(BranchMove::Elsewhere(tip)),
                _ => Err(error),
            },
        }
    }

    /// A branch's commit, and the worktree whose HEAD it is.
    fn branch(&self, name: &str) -> Result<Option<(String, Option<PathBuf>)>> {
        let full = format!("refs/heads/{}", well_formed(name)?);
        let format = "--format=%(refname) %(objectname) %(worktreepath)";
        let listed = self.git("for-each-ref").args([format, &full]).run()?;
        let ([found, tip], worktree) = git::fields(listed.strip_suffix(b"\n").unwrap_or_default());
        Ok((found == full).then(|| (tip, (!worktree.is_empty()).then(|| git::path(worktree)))))
    }

    /// The git directory of each worktree.
    fn git_dirs(&self) -> impl Iterator<Item = PathBuf> {
        let linked = fs::read_dir(self.common_dir().join("worktrees")).into_iter().flatten().flatten();
        linked.map(|entry| entry.path()).chain([self.common_dir().to_owned()])
    }

    /// False only if each worktree's HEAD file plainly names something else. With reftables it names `.invalid`.
    fn may_be_checked_out(&self, full: &str) -> bool {
        self.git_dirs().any(|git_dir| {
            let head = fs::read_to_string(git_dir.join("HEAD")).unwrap_or_default();
            match head.trim_end().strip_prefix("ref: ") {
                Some(branch) => branch.eq_ignore_ascii_case(full) || well_formed(branch).is_err(),
                None => id(head.trim_end()).is_err(),
            }
        })
    }

    /// The worktree that will return to the branch when its rebase or bisection ends.
    fn worktree_busy_with(&self, name: &str) -> Option<PathBuf> {
        let git_dir = self.git_dirs().find(|git_dir| {
            let marks = ["rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"];
            let mut heads = marks.iter().filter_map(|mark| fs::read_to_string(git_dir.join(mark)).ok());
            heads.any(|head| head.trim_end().trim_start_matches("refs/heads/") == name)
        })?;
        worktree_of(git_dir)
    }

    /// The folder of each worktree.
    pub(crate) fn worktrees(&self) -> impl Iterator<Item = PathBuf> {
        let has_one = |git_dir: &PathBuf| git_dir.ends_with(".git") || git_dir.join("gitdir").exists();
        self.git_dirs().filter(has_one).filter_map(worktree_of)
    }

    pub(crate) fn list_refs(&self, prefix: &str) -> Result<Vec<(String, String)>> {
        let listed = self.git("for-each-ref").args(["--format=%(refname) %(objectname)", prefix]).line()?;
        let pairs = listed.lines().filter_map(|line| line.split_once(' '));
        Ok(pairs.map(|(name, commit)| (name.to_owned(), commit.to_owned())).collect())
    }

    /// `expected` is the commit that the ref must be at, or empty if it must not exist.
    fn update_ref(&self, name: &str, commit: &str, expected: Option<&str>) -> Result<()> {
        self.clear_stale_lock(name)?;
        let order = match expected {
            Some("") => format!("create {name} {}", id(commit)?),
            Some(old) => format!("update {name} {} {}", id(commit)?, id(old)?),
            None => format!("update {name} {}", id(commit)?),
        };
        self.transact(&format!("{order}\n"))
    }

    /// Carries out all of these lines of `git update-ref --stdin`, or none.
    fn transact(&self, orders: &str) -> Result<()> {
        let start = || self.git("update-ref").args(["--no-deref", "-m", "gatecrew", "--stdin"]);
        let request = format!("start\n{orders}commit\n");
        // Each of the two commands is confirmed by a line. Git dies of an order that it can't carry out.
        self.0.ref_writer.talk(start, |git| git.ask(request.as_bytes()).and_then(|_| git.line()).map(drop))
    }

    fn clear_stale_lock(&self, name: &str) -> Result<()> {
        let lock = self.common_dir().join(format!("{name}.lock"));
        let Some(first) = disk::look(&lock)? else { return Ok(()) };
        let age = first.modified().ok().and_then(|time| time.elapsed().ok()).unwrap_or_default();
        let released = || Ok(disk::look(&lock)?.is_none_or(|now| disk::ctime(&now) != disk::ctime(&first)));
        if !disk::wait_until(STALE_LOCK.saturating_sub(age), released)? {
            disk::found(fs::remove_file(&lock), &lock)?;
        }
        Ok(())
    }
}

fn worktree_of(git_dir: PathBuf) -> Option<PathBuf> {
    let dot_git = match fs::read(git_dir.join("gitdir")) {
        Ok(link) => git_dir.join(git::path(link.trim_ascii_end())),
        Err(_) => git_dir,
    };
    dot_git.parent().map(Into::into)
}

/// A branch name like `wish` that can exist beside these.
pub(crate) fn free_name<'a>(wish: &str, branches: impl Iterator<Item = &'a str>) -> String {
    // Without case, because many file systems can't keep such names apart.
    let taken: Vec<_> = branches.map(str::to_lowercase).collect();
    let mut stem = String::new();
    for part in wish.split('/') {
        if !stem.is_empty() {
            stem.push(if taken.contains(&stem.to_lowercase()) { '-' } else { '/' });
        }
        stem += part;
    }
    let is_free = |name: &String| {
        let name = name.to_lowercase();
        let mut rests = taken.iter().filter_map(|branch| branch.strip_prefix(&name));
        !rests.any(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let mut names = (1..).map(|n| if n == 1 { stem.clone() } else { format!("{stem}-{n}") });
    names.find(is_free).expect("branches are finite")
}

/// `name`, if it is a ref that gatecrew may overwrite.
pub(crate) fn ours(name: &str) -> Result<&str> {
    if !name.starts_with(OURS) {
        return Err(Error::BadName { name: name.to_owned(), expected: "a ref under refs/gatecrew/" });
    }
    well_formed(name)
}

/// The rules of `git check-ref-format`, checked here because names become paths and patterns first.
pub(crate) fn well_formed(name: &str) -> Result<&str> {
    let bad_part = |part: &str| part.is_empty() || part.starts_with('.') || part.ends_with(".lock");
    let bad = name.split('/').any(bad_part)
        || name.contains(|c: char| c.is_ascii_control() || " ~^:?*[\\".contains(c))
        || ["..", "@{"].iter().any(|pair| name.contains(pair))
        || name.starts_with('-')
        || name.ends_with('.');
    if bad {
        Err(Error::BadName { name: name.to_owned(), expected: "a valid git ref name" })
    } else {
        Ok(name)
    }
}
