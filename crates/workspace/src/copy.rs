//! Copying untracked files, such as `.env`, from the user's checkout into a workspace.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use crate::checkout::Checkout;
use crate::error::{At, Error, Result};
use crate::{Workspace, disk, git};

impl Workspace {
    /// Copies the untracked files that match these paths, folders or globs, and returns them. They are
    /// never committed. Cleaning removes them, so call this for each lease, before setup.
    pub fn copy_in(&mut self, patterns: &[impl AsRef<str>]) -> Result<Vec<PathBuf>> {
        if patterns.is_empty() {
            return Ok(Vec::new());
        }
        let refuse = |path: &Path, why| Error::Copy { path: path.to_owned(), why };
        let mut list = self.repository.git("ls-files").args(["-z", "--others", "--"]);
        for pattern in patterns.iter().map(AsRef::as_ref) {
            let inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
            if pattern.is_empty() || !Path::new(pattern).components().all(inside) {
                return Err(refuse(Path::new(pattern), "it isn't a path inside the checkout"));
            }
            list = list.args([format!(":(glob){pattern}")]);
        }
        let (listed, index) = (list.run()?, Checkout::project(self).index()?);
        let mut paths: Vec<_> = git::records(&listed).map(git::path).collect();
        let root = self.repository.root().canonicalize().at(self.repository.root())?;
        paths.retain(|path| {
            root.join(path).is_file() && index.find(index.all(), path.as_os_str().as_bytes()).is_none()
        });
        // On record first, so that work salvaged after a crash doesn't hold them.
        self.state.copies.extend(paths.iter().map(Into::into));
        self.slot.write_state(&self.state)?;
        for path in &paths {
            let source = root.join(path).canonicalize().at(path)?;
            if !source.starts_with(&root) {
                return Err(refuse(path, "it is a link that leads out of the checkout"));
            }
            let mut folder = self.path.clone();
            for part in path.parent().into_iter().flatten() {
                folder.push(part);
                match disk::look(&folder)? {
                    None => fs::create_dir(&folder).at(&folder)?,
                    Some(meta) if meta.is_dir() => {}
                    Some(_) => return Err(refuse(path, "one of its folders is a link or a file there")),
                }
            }
            let target = self.path.join(path);
            disk::remove(&target)?;
            fs::copy(source, &target).at(&target)?;
        }
        Ok(paths)
    }
}
