//! Keeps known secrets out of every commit, by taking them out of the files first.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use gatecrew_process::Secrets;

use crate::error::{At, Result};
use crate::junk::{LeftOut, Why};
use crate::{Repository, Workspace, disk, git};

/// Starts the mark that stands in a file where a secret was. The rest of the work is kept.
const MARK: &str = "[secret removed by gatecrew";

fn mark(origin: &str) -> String {
    format!("{MARK}: {origin}]")
}

/// For each mark in `text`, the origin of the secret that it stands for. One that an author has edited may give none.
pub fn removed_secrets(text: &str) -> Vec<&str> {
    let ends = text.split(MARK).skip(1).map(|rest| rest.lines().next()?.strip_prefix(": ")?.split_once(']'));
    ends.map(|end| end.unwrap_or_default().0).collect()
}

impl Repository {
    /// The paths of the files in `commit` that hold `text`.
    pub fn files_holding(&self, commit: &str, text: &[u8]) -> Result<Vec<PathBuf>> {
        self.files_matching(commit, "-lzF", text)
    }

    fn files_matching(&self, commit: &str, options: &str, text: &[u8]) -> Result<Vec<PathBuf>> {
        let search = self.git("grep").args([options, "--no-textconv", "-f", "-", git::id(commit)?, "--"]);
        let found = search.input(text).answer()?.unwrap_or_default();
        Ok(git::records(&found).map(|record| git::path(&record[commit.len() + 1..])).collect())
    }

    /// Each of `words` that a text file in `commit` has as a word of its own, with that file.
    pub fn files_naming(&self, commit: &str, words: &[String]) -> Result<Vec<(String, PathBuf)>> {
        let options = ["-zFIow", "--no-textconv", "--no-color", "--no-line-number", "--no-column", "-f", "-"];
        let search = self.git("grep").args(options).args([git::id(commit)?, "--"]);
        // A mark names a variable too. The longer match is taken, and then passed over.
        let patterns: String = words.iter().map(|word| format!("{word}\n{}\n", mark(word))).collect();
        let found = search.input(patterns.as_bytes()).answer()?.unwrap_or_default();
        let named = found.split(|&byte| byte == b'\n').filter_map(|line| {
            let mut parts = line.strip_prefix(commit.as_bytes())?.get(1..)?.split(|&byte| byte == 0);
            let path = git::path(parts.next()?);
            Some((git::text(parts.next()?), path))
        });
        Ok(named.filter(|(word, _)| words.contains(word)).collect())
    }

    /// Adds the checkout's files at `paths` to an `index`, with marks in the place of the secrets that `search`
    /// finds, so that git never stores one. Returns the files that had any.
    pub(crate) fn add_without_secrets(
        &self,
        index: &Path,
        paths: &[PathBuf],
        search: &mut Search<'_>,
    ) -> Result<Vec<LeftOut>> {
        let git = |verb| self.git(verb).env("GIT_INDEX_FILE", index);
        let (mut plain, mut entries, mut marked) = (Vec::new(), Vec::new(), Vec::new());
        for path in paths {
            let place = self.root().join(path);
            let Some(Cleaned { bytes, origins }) = search.cleaned_file(&place)? else {
                git::push_record(&mut plain, "", path);
                continue;
            };
            let blob =
                git("hash-object").args(["-w", "--stdin", "--path"]).args([path]).input(&bytes).line()?;
            let runs = place.metadata().at(&place)?.mode() & 0o100 != 0;
            git::push_record(&mut entries, &format!("{} {blob}\t", if runs { 100755 } else { 100644 }), path);
            marked.push(LeftOut { path: path.clone(), why: Why::Known(origins) });
        }
        let adding = ["--remove", "--add", "--replace", "-z", "--stdin"];
        for (options, input) in [(&adding[..], plain), (&["-z", "--index-info"], entries)] {
            if !input.is_empty() {
                git("update-index").args(options).input(&input).run()?;
            }
        }
        Ok(marked)
    }
}

/// Text that has had secrets taken out.
pub(crate) struct Cleaned {
    bytes: Vec<u8>,
    pub origins: String,
}

/// Looks for the secrets that a commit doesn't have already, as it may have a password for its tests.
pub(crate) struct Search<'a> {
    repository: &'a Repository,
    commit: &'a str,
    secrets: Secrets,
    is_new: HashMap<Vec<u8>, bool>,
}

impl<'a> Search<'a> {
    pub fn new(repository: &'a Repository, commit: &'a str) -> Self {
        Self { repository, commit, secrets: Secrets::known(), is_new: HashMap::new() }
    }

    /// One that finds nothing.
    pub fn idle(repository: &'a Repository) -> Self {
        Self { secrets: Secrets::default(), ..Self::new(repository, "") }
    }

    /// `bytes` without new secrets. `None` if they have none.
    fn cleaned(&mut self, bytes: &[u8]) -> Option<Cleaned> {
        let Self { repository, commit, secrets, is_new } = self;
        // Secrets are found in any case, so they are excused in any.
        let is_held =
            |text: &[u8]| repository.files_matching(commit, "-lzFi", text).is_ok_and(|it| !it.is_empty());
        let mut origins = BTreeSet::new();
        let bytes = secrets.replace(bytes, |secret, found| {
            let value = secret.value.as_bytes();
            let is_absent = || !(is_held(value) || !found.eq_ignore_ascii_case(value) && is_held(found));
            is_new.entry(found.to_vec()).or_insert_with(is_absent).then(|| {
                origins.insert(secret.origin.clone());
                mark(&secret.origin)
            })
        });
        (!origins.is_empty()).then(|| Cleaned { bytes, origins: Vec::from_iter(origins).join(", ") })
    }

    /// What the regular file at `place` would be without new secrets. `None` if it has none.
    pub fn cleaned_file(&mut self, place: &Path) -> Result<Option<Cleaned>> {
        if self.secrets.is_empty() || !disk::look(place)?.is_some_and(|meta| meta.is_file()) {
            return Ok(None);
        }
        if !File::open(place).and_then(|file| self.secrets.are_read_from(file)).at(place)? {
            return Ok(None);
        }
        Ok(self.cleaned(&fs::read(place).at(place)?))
    }

    /// The origins of the new secrets that are part of `path`.
    pub fn in_name(&mut self, path: &Path) -> Option<String> {
        self.cleaned(path.as_os_str().as_bytes()).map(|cleaned| cleaned.origins)
    }
}

impl Workspace {
    /// Rewrites those of the files that hold a new secret.
    pub(crate) fn remove_secrets<'a>(&self, paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
        let mut search = Search::new(&self.repository, &self.state.commit);
        for place in paths.into_iter().map(|path| self.path.join(path)) {
            let folder = place.parent().unwrap_or(&self.path);
            if let Some(meta) = disk::look(&place)?.filter(|meta| meta.is_file()) {
                disk::open_up(&place, &meta)?;
            }
            if let Some(origins) = fs::read_link(&place).ok().and_then(|target| search.in_name(&target)) {
                fs::remove_file(&place)
                    .and_then(|()| std::os::unix::fs::symlink(mark(&origins), &place))
                    .at(&place)?;
            } else if let Some(cleaned) = search.cleaned_file(&place)? {
                // A new file, since this one may be a hard link to another.
                let mut draft = tempfile::NamedTempFile::new_in(folder).at(&place)?;
                draft.write_all(&cleaned.bytes).at(&place)?;
                fs::set_permissions(&draft, place.metadata().at(&place)?.permissions()).at(&place)?;
                draft.persist(&place).map_err(|error| error.error).at(&place)?;
            }
        }
        Ok(())
    }
}
