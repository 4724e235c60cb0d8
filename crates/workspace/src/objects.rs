//! Reading a repository's objects through one `git cat-file`, and comparing its trees.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::coprocess::{Coprocess, Running};
use crate::error::{At, Error, Result};
use crate::git::{self, Git, id};
use crate::{Change, Mode};

/// So many requests fit in any pipe, so sending them never waits for an answer to be read.
const AT_ONCE: usize = 48;

#[derive(Debug)]
pub(crate) struct Objects {
    git_dir: PathBuf,
    /// Where new objects go, if not into the repository.
    scratch: Option<TempDir>,
    reader: Coprocess,
}

pub(crate) struct Header {
    pub id: String,
    kind: String,
    size: u64,
}

impl Header {
    fn is_blob_within(&self, limit: u64) -> bool {
        self.kind == "blob" && self.size <= limit
    }
}

/// A tree's entry: its mode and name, then its id.
type Entry<'a> = (&'a [u8], &'a [u8]);

/// An entry's mode, which is `None` for a folder, and its id.
pub(crate) type Side = (Option<Mode>, String);

impl Objects {
    pub fn new(git_dir: &Path) -> Self {
        Self { git_dir: git_dir.to_owned(), scratch: None, reader: Coprocess::default() }
    }

    /// All that are in `store`, and new ones that last only as long as this.
    pub fn on_top_of(git_dir: &Path, store: &Path) -> Result<Self> {
        let scratch = TempDir::with_prefix("gatecrew-objects-").at(&std::env::temp_dir())?;
        let info = scratch.path().join("info");
        fs::create_dir(&info)
            .and_then(|()| fs::write(info.join("alternates"), store.as_os_str().as_bytes()))
            .at(&info)?;
        Ok(Self { scratch: Some(scratch), ..Self::new(git_dir) })
    }

    pub fn scratch(&self) -> Option<&Path> {
        self.scratch.as_ref().map(TempDir::path)
    }

    /// What `name` is. `None` if it is missing.
    pub fn header(&self, name: &[u8]) -> Result<Option<Header>> {
        self.talk(|git| ask(git, "info", name))
    }

    /// The contents of a blob. `None` if it is missing or over `limit` bytes.
    pub fn blob(&self, name: &[u8], limit: u64) -> Result<Option<Vec<u8>>> {
        self.header(name)?.filter(|it| it.is_blob_within(limit)).map_or(Ok(None), |it| self.contents(&it.id))
    }

    /// The same for blobs by their ids. Git is asked about many at a time, which saves waiting for each answer.
    pub fn blobs(&self, ids: &[&str], limit: u64) -> Result<Vec<Option<Vec<u8>>>> {
        let mut all = Vec::new();
        for ids in ids.chunks(AT_ONCE) {
            all.extend(self.talk(|git| {
                let ask_all = |git: &mut Running, command: &str, ids: &mut dyn Iterator<Item = &str>| {
                    git.tell(ids.flat_map(|id| [command, " ", id, "\0"]).collect::<String>().as_bytes())
                };
                ask_all(git, "info", &mut ids.iter().copied())?;
                let fits = |header: &Header| header.is_blob_within(limit);
                let headers = ids.iter().map(|_| git.line().map(|line| header(&line).filter(fits)));
                let headers: Vec<_> = headers.collect::<io::Result<_>>()?;
                ask_all(git, "contents", &mut headers.iter().flatten().map(|header| header.id.as_str()))?;
                let read = |_| git.line().and_then(|line| header(&line).map(|it| body(git, &it)).transpose());
                let read: Vec<_> = headers.iter().flatten().map(read).collect::<io::Result<_>>()?;
                let mut read = read.into_iter();
                Ok(Vec::from_iter(headers.iter().map(|header| header.as_ref().and_then(|_| read.next()?))))
            })?);
        }
        Ok(all)
    }

    /// What differs between two trees, in git's order. Only folders that differ are read.
    pub fn changes(&self, old: &str, new: &str) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        let mut pending = vec![(PathBuf::new(), [old, new].map(|tree| Some((None, tree.to_owned()))))];
        let id_bytes = id(old).and(id(new))?.len() / 2;
        while let Some((path, sides)) = pending.pop() {
            if sides.iter().flatten().any(|(mode, _)| mode.is_some()) {
                let [(old_mode, old_blob), (new_mode, new_blob)] = sides.map(Option::unzip);
                let (old_mode, new_mode) = (old_mode.flatten(), new_mode.flatten());
                changes.push(Change { path, old_blob, new_blob, old_mode, new_mode });
            } else if sides[0] != sides[1] {
                let [old, new] = sides.map(|side| side.map_or(Ok(Vec::new()), |(_, tree)| self.tree(&tree)));
                let differing = differing(&old?, &new?, id_bytes).into_iter().rev();
                pending.extend(differing.map(|(name, sides)| {
                    (path.join(git::path(name.strip_suffix(b"/").unwrap_or(&name))), sides)
                }));
            }
        }
        Ok(changes)
    }

    /// What a tree holds, by name: each entry's mode, which is `None` for a folder, and its id.
    pub fn entries(&self, tree: &str) -> Result<BTreeMap<Vec<u8>, Side>> {
        let named = |(head, id): Entry| {
            let ([mode], name) = git::fields(head);
            (name.to_vec(), (Mode::parse(&mode), git::hex(id)))
        };
        Ok(entries(&self.tree(tree)?, id(tree)?.len() / 2).map(named).collect())
    }

    fn tree(&self, tree: &str) -> Result<Vec<u8>> {
        let missing =
            || Error::Git { verb: "cat-file".into(), detail: format!("the tree {tree} is missing") };
        self.contents(tree)?.ok_or_else(missing)
    }

    pub fn contents(&self, object: &str) -> Result<Option<Vec<u8>>> {
        self.talk(|git| ask(git, "contents", object.as_bytes())?.map(|header| body(git, &header)).transpose())
    }

    fn talk<T>(&self, talk: impl FnOnce(&mut Running) -> io::Result<T>) -> Result<T> {
        let start = || {
            Git::in_store(&self.git_dir, "cat-file")
                .storing_in(self.scratch())
                .args(["--batch-command", "-z"])
        };
        self.reader.talk(start, talk)
    }
}

fn ask(git: &mut Running, command: &str, name: &[u8]) -> io::Result<Option<Header>> {
    // A second request must not hide in the name.
    if name.contains(&0) {
        return Ok(None);
    }
    let answer = git.ask(&[command.as_bytes(), b" ", name, b"\0"].concat())?;
    if let Some(header) = header(&answer) {
        return Ok(Some(header));
    }
    // The answer repeats a missing name, line breaks included.
    if answer.as_bytes().starts_with(name.split(|&byte| byte == b'\n').next().unwrap_or_default()) {
        name.iter().filter(|&&byte| byte == b'\n').try_for_each(|_| git.line().map(drop))?;
    }
    Ok(None)
}

fn header(answer: &str) -> Option<Header> {
    let ([object, kind, size], _) = git::fields(answer.as_bytes());
    id(&object).ok()?;
    Some(Header { id: object, kind, size: size.parse().ok()? })
}

fn body(git: &mut Running, header: &Header) -> io::Result<Vec<u8>> {
    let mut contents = vec![0; header.size as usize];
    git.answers().read_exact(&mut contents)?;
    git.line().map(|_| contents)
}

/// The entries that two trees don't share. A folder's name ends in a slash, which is how git sorts it.
fn differing(old: &[u8], new: &[u8], id_bytes: usize) -> BTreeMap<Vec<u8>, [Option<Side>; 2]> {
    let mut found = BTreeMap::<_, [_; 2]>::new();
    let mut trees = [old, new].map(|tree| entries(tree, id_bytes).peekable());
    loop {
        let next = trees.each_mut().map(|tree| tree.peek().copied());
        if next[0].is_some() && next[0] == next[1] {
            trees.iter_mut().for_each(|tree| _ = tree.next());
            continue;
        }
        let named = next.into_iter().enumerate().filter_map(|(side, entry)| Some((parse(entry?), side)));
        let Some(((name, entry), side)) = named.min_by(|((one, _), _), ((other, _), _)| one.cmp(other))
        else {
            break;
        };
        trees[side].next();
        found.entry(name).or_default()[side] = Some(entry);
    }
    found.retain(|_, [old, new]| old != new);
    found
}

fn entries(mut tree: &[u8], id_bytes: usize) -> impl Iterator<Item = Entry<'_>> {
    std::iter::from_fn(move || {
        let (head, rest) = tree.split_at(tree.iter().position(|&byte| byte == 0)?);
        let (id, rest) = rest[1..].split_at_checked(id_bytes)?;
        tree = rest;
        Some((head, id))
    })
}

fn parse((head, id): Entry) -> (Vec<u8>, Side) {
    let ([mode], name) = git::fields(head);
    let mode = Mode::parse(&mode);
    ([name, if mode.is_none() { b"/" } else { b"" }].concat(), (mode, git::hex(id)))
}
