//! Copying untracked files, such as `.env`, from the user's checkout into a workspace.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use crate::checkout::Checkout;
use crate::error::{At, Error, Result};
use crate::{Repository, Workspace, disk, git, source};

impl Repository {
    /// Those of `paths` that git ignores in the user's checkout, or would if they were there.
    pub fn ignored_among(&self, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let mut asked = Vec::new();
        paths.iter().for_each(|path| git::push_record(&mut asked, "", path));
        let ignored = self.git("check-ignore").args(["-z", "--stdin"]).input(&asked).answer()?;
        Ok(git::records(&ignored.unwrap_or_default()).map(git::path).collect())
    }

    /// What git ignores in the user's checkout. Such a folder is named, and not its contents.
    pub fn ignored(&self) -> Result<Vec<PathBuf>> {
        let args = ["-z", "--others", "--ignored", "--exclude-standard", "--directory"];
        Ok(git::records(&self.git("ls-files").args(args).run()?).map(git::path).collect())
    }

    /// The checkout's untracked files that match these paths, folders or globs.
    pub fn untracked(&self, patterns: &[impl AsRef<str>]) -> Result<Vec<PathBuf>> {
        if patterns.is_empty() {
            return Ok(Vec::new());
        }
        let mut list = self.git("ls-files").args(["-z", "--others", "--"]);
        for pattern in patterns.iter().map(AsRef::as_ref) {
            let inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
            if pattern.is_empty() || !Path::new(pattern).components().all(inside) {
                return Err(refuse(Path::new(pattern), "it isn't a path inside the checkout"));
            }
            list = list.args([format!(":(glob){pattern}")]);
        }
        Ok(git::records(&list.run()?).map(git::path).collect())
    }
}

fn refuse(path: &Path, why: &'static str) -> Error {
    Error::Copy { path: path.to_owned(), why }
}

impl Workspace {
    /// Copies the untracked files that match these paths, folders or globs, and returns them. They are
    /// never committed. Cleaning removes them, so call this for each lease, before setup.
    pub fn copy_in(&mut self, patterns: &[impl AsRef<str>]) -> Result<Vec<PathBuf>> {
        if patterns.is_empty() {
            return Ok(Vec::new());
        }
        let paths = self.record_copies(self.repository.untracked(patterns)?)?;
        let root = self.repository.root().canonicalize().at(self.repository.root())?;
        for path in &paths {
            if !root.join(path).canonicalize().at(path)?.starts_with(&root) {
                return Err(refuse(path, "it is a link that leads out of the checkout"));
            }
            if !self.copy_file(path)? {
                return Err(refuse(path, "one of its folders is a link or a file there"));
            }
        }
        Ok(paths)
    }

    /// The same for files that the user made, wherever they link to. One is left out if the work is in its way.
    pub fn copy_own(&mut self, paths: Vec<PathBuf>) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        self.record_copies(paths)?.iter().try_for_each(|path| self.copy_file(path).map(drop))
    }

    /// The copies that are no longer as the checkout has them, and are no part of the work.
    pub(crate) fn edited_copies(&self) -> impl Iterator<Item = PathBuf> {
        self.state.copies.iter().map(PathBuf::from).filter(|path| {
            let (ours, users) = (self.path.join(path), self.repository.root().join(path));
            ours.canonicalize().is_ok_and(|real| real == ours)
                && ours.metadata().is_ok_and(|meta| source::is_worth_keeping(&ours, &meta))
                && fs::read(ours).ok() != fs::read(users).ok()
        })
    }

    /// Returns those that are files in the checkout, and no part of the work.
    fn record_copies(&mut self, mut paths: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
        let (root, index) = (self.repository.root(), Checkout::project(self).index()?);
        paths.retain(|path| {
            root.join(path).is_file() && index.find(index.all(), path.as_os_str().as_bytes()).is_none()
        });
        // On record first, so that work salvaged after a crash doesn't hold them.
        self.state.copies.extend(paths.iter().map(Into::into));
        self.slot.write_state(&self.state)?;
        Ok(paths)
    }

    /// False if one of its folders is a link or a file in the workspace.
    fn copy_file(&self, path: &Path) -> Result<bool> {
        let mut folder = self.path.clone();
        for part in path.parent().into_iter().flatten() {
            folder.push(part);
            match disk::look(&folder)? {
                None => fs::create_dir(&folder).at(&folder)?,
                Some(meta) if meta.is_dir() => {}
                Some(_) => return Ok(false),
            }
        }
        let target = self.path.join(path);
        disk::remove(&target)?;
        fs::copy(self.repository.root().join(path), &target).at(&target)?;
        Ok(true)
    }
}
