//! Making trees and commits. No ref moves here.

use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};

use crate::error::{At, Error, Result};
use crate::git::{self, Git, id};
use crate::start::ScratchIndex;
use crate::{Mode, Repository};

const SIGNING_DEADLINE: Duration = Duration::from_secs(10);

/// A commit for the user's branch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Committed {
    pub id: String,
    /// Why it has no signature although the user signs their commits.
    pub unsigned_because: Option<String>,
}

/// What to put at a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Replacement {
    Remove,
    Blob {
        id: String,
        mode: Mode,
    },
    /// These bytes as they are, with no filter. An executable file stays executable.
    Bytes(Vec<u8>),
}

const SIGNERS: [&str; 2] = ["author", "committer"];

/// How git names the [`SIGNERS`]: `Name <address> seconds zone`.
#[derive(Debug)]
pub(crate) struct Signatures([String; 2]);

impl Signatures {
    /// Their lines in a commit, with the present time unless the environment fixes the date.
    fn now(&self) -> String {
        let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs().to_string();
        let line = |(who, signature): (&&str, &String)| {
            let fixed = std::env::var_os(format!("GIT_{}_DATE", who.to_uppercase()));
            let mut words: Vec<&str> = signature.split(' ').collect();
            if let ([.., seconds, _zone], None) = (&mut words[..], fixed.filter(|date| !date.is_empty())) {
                *seconds = &now;
            }
            format!("{who} {}\n", words.join(" "))
        };
        SIGNERS.iter().zip(&self.0).map(line).collect()
    }
}

impl Repository {
    /// Takes in the objects of a pack file that a job has written, once git has found them sound.
    pub fn unpack(&self, pack: &std::path::Path) -> Result<()> {
        let is_a_file = pack.symlink_metadata().at(pack)?.is_file();
        let bytes = if is_a_file { std::fs::read(pack).at(pack)? } else { Vec::new() };
        self.git("unpack-objects").args(["-q", "--strict"]).input(&bytes).run().map(drop)
    }

    /// Commits as the user, signed if they sign. After signing has failed once it isn't tried again.
    pub fn commit(&self, tree: &str, parents: &[&str], message: &str) -> Result<Committed> {
        if self.0.config.is_on("commit.gpgsign") && self.0.unsigned.get().is_none() {
            let message = whole_message(message);
            let sign = self.git("commit-tree").args(["-S", id(tree)?]).input(message.as_bytes());
            let sign =
                parents.iter().try_fold(sign, |git, parent| id(parent).map(|id| git.args(["-p", id])))?;
            let cause = match sign.end_within(SIGNING_DEADLINE)?.map(|ended| ended.line()) {
                Some(Ok(id)) => return Ok(Committed { id, unsigned_because: None }),
                Some(Err(Error::Git { detail, .. })) => format!("signing failed: {detail}"),
                Some(Err(error)) => return Err(error),
                None => "signing took over 10 seconds; it may be waiting for a passphrase".to_owned(),
            };
            // If this fails too, signing wasn't the cause.
            let id = self.commit_unsigned(tree, parents, &message)?;
            return Ok(Committed {
                id,
                unsigned_because: Some(self.0.unsigned.get_or_init(|| cause).clone()),
            });
        }
        let id = self.commit_unsigned(tree, parents, message)?;
        Ok(Committed { id, unsigned_because: self.0.unsigned.get().cloned() })
    }

    /// Commits as the user and never signs: for commits that stay off the branch.
    pub fn commit_unsigned(&self, tree: &str, parents: &[&str], message: &str) -> Result<String> {
        // `hash-object` looks at a commit's form only, so what it names is looked up here.
        let mut text = format!("tree {}\n", self.peel(tree, "^{tree}")?);
        for (position, parent) in parents.iter().enumerate() {
            self.tree_of(parent)?;
            text.extend((!parents[..position].contains(parent)).then(|| format!("parent {parent}\n")));
        }
        text += &format!("{}\n{}", self.signed_now()?, whole_message(message));
        let place = std::env::temp_dir();
        let mut file = tempfile::NamedTempFile::with_prefix("gatecrew-commit-").at(&place)?;
        file.write_all(text.as_bytes()).at(&place)?;
        let start = || self.git("hash-object").args(["-w", "-t", "commit", "--no-filters", "--stdin-paths"]);
        let request = [file.path().as_os_str().as_bytes(), b"\n"].concat();
        let commit = self.0.commit_writer.talk(start, |git| git.ask(&request))?;
        self.remember(&commit, tree);
        Ok(commit)
    }

    fn signed_now(&self) -> Result<String> {
        let mut known = self.0.signatures.lock().expect("no panic under this lock");
        let ask = |who: &str| self.git("var").args([format!("GIT_{}_IDENT", who.to_uppercase())]).line();
        Ok(match &*known {
            Some(signatures) => signatures.now(),
            None => known.insert(Signatures([ask(SIGNERS[0])?, ask(SIGNERS[1])?])).now(),
        })
    }

    /// The hooks that `git commit` would run for the user, and gatecrew doesn't.
    pub fn commit_hooks(&self) -> Result<Vec<String>> {
        // The last value is the one that switches hooks off for every git that we start.
        let values = self.git("config").args(["-z", "--path", "--get-all", "core.hooksPath"]).run()?;
        let values: Vec<_> = git::records(&values).collect();
        let folder = match values[..] {
            [.., users, _] => self.root().join(git::path(users)),
            _ => self.common_dir().join("hooks"),
        };
        let active = |name: &&str| folder.join(name).metadata().is_ok_and(|meta| meta.mode() & 0o111 != 0);
        let hooks = ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"];
        Ok(hooks.into_iter().filter(active).map(Into::into).collect())
    }

    /// The tree of `commit` with some paths replaced.
    pub fn tree_with(&self, commit: &str, replacements: &[(PathBuf, Replacement)]) -> Result<String> {
        let written = replacements.iter().filter(|(_, new)| matches!(new, Replacement::Bytes(_)));
        let written: Vec<_> = written.map(|(path, _)| path).collect();
        let before = if written.is_empty() { Vec::new() } else { self.files_under(commit, &written)? };
        let mut entries = Vec::new();
        for (path, replacement) in replacements {
            let (mode, blob) = match replacement {
                Replacement::Remove => (0, id(commit)?.to_owned()),
                Replacement::Blob { id: blob, mode } => (*mode as u32, id(blob)?.to_owned()),
                Replacement::Bytes(bytes) => {
                    let runs = before.iter().any(|file| file.path == *path && file.mode == Mode::Executable);
                    let store = self.git("hash-object").args(["-w", "--no-filters", "--stdin"]);
                    (if runs { Mode::Executable } else { Mode::File } as u32, store.input(bytes).line()?)
                }
            };
            git::push_record(&mut entries, &format!("{mode:o} {blob}\t"), path);
        }
        let index = ScratchIndex::new()?;
        let whole = ["core.sparseCheckout=false".to_owned()];
        let git = |verb| Git::new(self.root(), &whole, verb).env("GIT_INDEX_FILE", index.path());
        git("read-tree").args([id(commit)?]).run()?;
        let updated = git("update-index").args(["-z", "--index-info"]).input(&entries).end()?;
        // Git skips a path that it won't store with only a remark.
        if !updated.output.status.success() || !updated.output.stderr.is_empty() {
            return Err(updated.error());
        }
        git("write-tree").line()
    }
}

fn whole_message(message: &str) -> String {
    format!("{}\n", message.replace('\0', "").trim_end())
}
