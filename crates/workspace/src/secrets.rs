//! Keeps known secrets out of every commit, by taking them out of the files first.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use gatecrew_process::Secrets;

use crate::error::{At, Result};
use crate::{Repository, Workspace, disk, git};

/// Stands in a file where a secret was. The rest of the author's work is kept.
pub const REMOVED_SECRET: &str = "[secret removed by gatecrew]";

impl Repository {
    /// The paths of the files in `commit` that hold `text`.
    pub fn files_holding(&self, commit: &str, text: &[u8]) -> Result<Vec<PathBuf>> {
        let search = self.git("grep").args(["-lzF", "--no-textconv", "-f", "-", git::id(commit)?, "--"]);
        let found = search.input(text).answer()?.unwrap_or_default();
        Ok(git::records(&found).map(|record| git::path(&record[commit.len() + 1..])).collect())
    }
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

    /// `bytes` without new secrets. `None` if they have none.
    fn cleaned(&mut self, bytes: &[u8]) -> Option<Vec<u8>> {
        let Self { repository, commit, secrets, is_new } = self;
        let is_absent =
            |found: &[u8]| !repository.files_holding(commit, found).is_ok_and(|it| !it.is_empty());
        let cleaned = secrets.replace(bytes, |found| {
            is_new.entry(found.to_vec()).or_insert_with(|| is_absent(found)).then_some(REMOVED_SECRET)
        });
        (cleaned != bytes).then_some(cleaned)
    }

    /// What the regular file at `place` would be without new secrets. `None` if it has none.
    pub fn cleaned_file(&mut self, place: &Path) -> Result<Option<Vec<u8>>> {
        let Some(meta) = disk::look(place)?.filter(|meta| meta.is_file() && !self.secrets.is_empty()) else {
            return Ok(None);
        };
        disk::open_up(place, &meta)?;
        if !File::open(place).and_then(|file| self.secrets.are_read_from(file)).at(place)? {
            return Ok(None);
        }
        Ok(self.cleaned(&fs::read(place).at(place)?))
    }

    pub fn is_in_name(&mut self, path: &Path) -> bool {
        self.cleaned(path.as_os_str().as_bytes()).is_some()
    }
}

impl Workspace {
    /// Rewrites those of the files that hold a new secret.
    pub(crate) fn remove_secrets<'a>(&self, paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
        let mut search = Search::new(&self.repository, &self.state.commit);
        for place in paths.into_iter().map(|path| self.path.join(path)) {
            let folder = place.parent().unwrap_or(&self.path);
            let target = fs::read_link(&place).ok();
            if target.is_some_and(|target| search.is_in_name(&target)) {
                fs::remove_file(&place)
                    .and_then(|()| std::os::unix::fs::symlink(REMOVED_SECRET, &place))
                    .at(&place)?;
            } else if let Some(cleaned) = search.cleaned_file(&place)? {
                // A new file, since this one may be a hard link to another.
                let mut draft = tempfile::NamedTempFile::new_in(folder).at(&place)?;
                draft.write_all(&cleaned).at(&place)?;
                fs::set_permissions(&draft, place.metadata().at(&place)?.permissions()).at(&place)?;
                draft.persist(&place).map_err(|error| error.error).at(&place)?;
            }
        }
        Ok(())
    }
}
