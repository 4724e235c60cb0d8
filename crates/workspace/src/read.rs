//! Reading files, changes and history from commits.

use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::git::{self, Git, id};
use crate::{Replacement, Repository};

/// A larger file isn't read as text.
const LARGEST_TEXT: u64 = 4 << 20;
/// Edits are read this many at a time, which bounds the memory that a huge change takes.
const BATCH: usize = 64;

/// What kind of thing a path is in a tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    File = 0o100644,
    Executable = 0o100755,
    Symlink = 0o120000,
    Submodule = 0o160000,
}

impl Mode {
    /// `None` for a folder. Old trees hold modes such as 100664, which git reads as it does here.
    pub(crate) fn parse(octal: &str) -> Option<Self> {
        let bits = u32::from_str_radix(octal, 8).ok()?;
        match bits >> 12 {
            0o04 => None,
            0o10 => Some(if bits & 0o100 == 0 { Self::File } else { Self::Executable }),
            0o12 => Some(Self::Symlink),
            _ => Some(Self::Submodule),
        }
    }
}

/// A file in a commit. For a submodule, `blob` is its commit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    pub path: PathBuf,
    pub blob: String,
    pub mode: Mode,
}

/// A path that differs between two commits. A rename is a deletion and an addition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub path: PathBuf,
    /// `None` if the file was added.
    pub old_blob: Option<String>,
    /// `None` if the file was deleted.
    pub new_blob: Option<String>,
    pub old_mode: Option<Mode>,
    pub new_mode: Option<Mode>,
}

impl Change {
    /// What puts the file back as it was.
    pub fn undone(self) -> (PathBuf, Replacement) {
        let old = self.old_blob.zip(self.old_mode).map(|(id, mode)| Replacement::Blob { id, mode });
        (self.path, old.unwrap_or(Replacement::Remove))
    }
}

/// A changed file's two texts. `None` is a file that doesn't exist.
pub struct Edit<'a> {
    pub change: &'a Change,
    pub path: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

/// How many lines of a file changed. Both counts are 0 for a binary file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LineCount {
    pub path: PathBuf,
    pub added: u64,
    pub removed: u64,
    pub binary: bool,
}

/// A commit in a log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Logged {
    pub id: String,
    pub subject: String,
}

impl Repository {
    /// The files at or below `paths`, which are literal; all files if there are none.
    pub fn files_under(&self, commit: &str, paths: &[impl AsRef<Path>]) -> Result<Vec<File>> {
        let list =
            self.git("ls-tree").env("GIT_LITERAL_PATHSPECS", "1").args(["-r", "-z", id(commit)?, "--"]);
        let listed = list.args(paths.iter().map(AsRef::as_ref)).run()?;
        let file = |record: &[u8]| {
            let (head, path) = record.split_at(record.iter().position(|&byte| byte == b'\t')?);
            let head = str::from_utf8(head).ok()?;
            let (mode, blob) = (head.split_once(' ')?.0, head.rsplit_once(' ')?.1);
            Some(File { path: git::path(&path[1..]), blob: blob.to_owned(), mode: Mode::parse(mode)? })
        };
        Ok(git::records(&listed).filter_map(file).collect())
    }

    /// The contents of blobs, in order. `None` for one that is missing or over `limit` bytes.
    pub fn read_blobs(&self, blobs: &[impl AsRef<str>], limit: u64) -> Result<Vec<Option<Vec<u8>>>> {
        self.0.objects.blobs(&blobs.iter().map(|blob| id(blob.as_ref())).collect::<Result<Vec<_>>>()?, limit)
    }

    /// The texts of blobs, in order. For one that is missing or too large, it is the words `unread` and its id.
    pub fn read_texts(&self, blobs: &[&String], unread: &str) -> Result<Vec<String>> {
        let text = |(bytes, blob): (Option<Vec<u8>>, _)| match bytes {
            Some(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
            None => format!("{unread}: {blob}"),
        };
        Ok(self.read_blobs(blobs, LARGEST_TEXT)?.into_iter().zip(blobs).map(text).collect())
    }

    /// Shows `each` the texts of each change, in order. `unread` is as for [`read_texts`](Self::read_texts).
    pub fn read_edits(&self, changes: &[Change], unread: &str, mut each: impl FnMut(Edit<'_>)) -> Result<()> {
        for batch in changes.chunks(BATCH) {
            let blobs = batch.iter().flat_map(|change| change.old_blob.iter().chain(&change.new_blob));
            let mut texts = self.read_texts(&Vec::from_iter(blobs), unread)?.into_iter();
            for change in batch {
                let [old, new] =
                    [&change.old_blob, &change.new_blob].map(|it| it.as_ref().and_then(|_| texts.next()));
                each(Edit { change, path: change.path.to_string_lossy().into_owned(), old, new });
            }
        }
        Ok(())
    }

    /// The contents of files at a commit, in order. `None` for one that is missing or over `limit` bytes.
    pub fn read_files(
        &self,
        commit: &str,
        paths: &[impl AsRef<Path>],
        limit: u64,
    ) -> Result<Vec<Option<Vec<u8>>>> {
        let prefix = format!("{}:", id(commit)?);
        let name = |path: &Path| [prefix.as_bytes(), path.as_os_str().as_bytes()].concat();
        paths.iter().map(|path| self.0.objects.blob(&name(path.as_ref()), limit)).collect()
    }

    /// What differs between two commits or trees.
    pub fn changes(&self, base: &str, commit: &str) -> Result<Vec<Change>> {
        self.0.objects.changes(&self.peel(base, "^{tree}")?, &self.peel(commit, "^{tree}")?)
    }

    /// Lines added and removed in each changed file.
    pub fn line_counts(&self, base: &str, commit: &str) -> Result<Vec<LineCount>> {
        let counted = self.diff(base, commit, &["--numstat", "-z", "--no-renames"])?.run()?;
        let count = |record| {
            let ([added, removed], path) = git::fields(record);
            let number = |field: &str| field.parse().unwrap_or_default();
            let binary = added == "-";
            LineCount { path: git::path(path), added: number(&added), removed: number(&removed), binary }
        };
        Ok(git::records(&counted).map(count).collect())
    }

    /// Streams the patch between two commits, with renames found and `context` lines around each change.
    pub fn write_patch(&self, base: &str, commit: &str, context: u32, to: &mut dyn Write) -> Result<()> {
        let diff = self.diff(base, commit, &["-p", "-M", &format!("-U{context}")])?;
        diff.stream(|patch| io::copy(patch, to).map(drop))
    }

    /// A diff that sees no `.gitattributes`, since those can declare any file binary. Its working tree
    /// is the refs folder, where no name starts with a dot, and its index doesn't exist.
    pub(crate) fn diff(&self, base: &str, commit: &str, form: &[&str]) -> Result<Git<'static>> {
        let nowhere = self.common_dir().join("refs");
        let git = Git::new(&nowhere, &[], "diff-tree").storing_in(self.0.objects.scratch());
        let git = git.env("GIT_DIR", &self.0.git_dir);
        let git = git.env("GIT_WORK_TREE", &nowhere).env("GIT_INDEX_FILE", nowhere.join(".none"));
        let plain = ["-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"];
        Ok(git.args(plain).args(form).args([id(base)?, id(commit)?, "--"]))
    }

    /// Up to `limit` commits that lead to `commit` and not to `since`, newest first.
    pub fn log(&self, since: Option<&str>, commit: &str, limit: usize) -> Result<Vec<Logged>> {
        let form = ["--no-commit-header", "--format=%H %s", &format!("--max-count={limit}"), id(commit)?];
        let since = since.map(id).transpose()?.map(|since| format!("^{since}"));
        let listed = self.git("rev-list").args(form).args(since).args(["--"]).line()?;
        let logged = |line: &str| {
            let ([id], subject) = git::fields(line.as_bytes());
            Logged { id, subject: git::text(subject) }
        };
        Ok(listed.lines().map(logged).collect())
    }

    /// Whether `ancestor` is `commit` or leads to it.
    pub fn is_ancestor(&self, ancestor: &str, commit: &str) -> Result<bool> {
        Ok(self.git("merge-base").args(["--is-ancestor", id(ancestor)?, id(commit)?]).answer()?.is_some())
    }

    /// The best common ancestor; `None` for unrelated histories, or if a shallow clone lacks it.
    pub fn merge_base(&self, one: &str, other: &str) -> Result<Option<String>> {
        Ok(self.git("merge-base").args([id(one)?, id(other)?]).answer()?.map(|line| git::text(&line)))
    }
}
