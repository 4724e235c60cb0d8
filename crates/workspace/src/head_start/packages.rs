//! Installed packages that a workspace starts from: `node_modules` and virtual environments, on top of which setup then
//! has little left to do.

use std::collections::HashSet;
use std::fs::{self, File, Metadata};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Listing, copy, list, reproduce};
use crate::builds::is_installed;
use crate::error::Result;
use crate::junk::name;
use crate::{Workspace, disk};

/// Other hidden folders in `node_modules` are caches of the project's own builds, which may hold its secrets.
const HIDDEN_PACKAGES: [&str; 6] = [".bin", ".bun", ".deno", ".pnpm", ".prisma", ".store"];
/// A larger file is no script or note that names its own place.
const LARGEST_MOVED: u64 = 256 << 10;

/// Packages that were installed somewhere else.
pub(super) struct Elsewhere<'a> {
    /// What holds the `folders` now.
    pub root: &'a Path,
    pub folders: &'a [PathBuf],
    /// Paths in the first of these have to lead into the second.
    pub moves: (&'a Path, &'a Path),
    /// Files that are known to hold such a path.
    pub naming: &'a HashSet<PathBuf>,
    pub pnpm_store: Option<&'a Path>,
}

impl Elsewhere<'_> {
    fn may_name_place(&self, path: &Path, meta: &Metadata) -> bool {
        let (parent, name) = (path.parent().unwrap_or(path), name(path));
        let is_top = |folder: &Path| self.folders.iter().any(|it| it == folder);
        let is_note = name.ends_with(".pth") || name.starts_with('_') && name.contains("editable");
        let is_script =
            parent.ends_with(".bin") || parent.ends_with("bin") && parent.parent().is_some_and(is_top);
        !meta.is_dir() && meta.len() <= LARGEST_MOVED && (is_note || is_script || is_top(parent))
            || self.naming.contains(path)
    }

    /// Copies into `workspace` all that is `copied`, and of what an overlay shows as `stacked`, the files that differ there.
    pub fn lay(&self, workspace: &Path, stacked: &Listing, copied: &Listing) -> Result<()> {
        let (from, to) = self.moves;
        let leads_there = |path: &Path| self.root.join(path).read_link().is_ok_and(|it| it.starts_with(from));
        let moved = stacked
            .iter()
            .filter(|(path, meta)| self.may_name_place(path, meta) || meta.is_symlink() && leads_there(path));
        let moved = moved.map(|(path, _)| path).chain(self.folders);
        let on_the_way: HashSet<&Path> = moved.flat_map(|path| path.ancestors()).collect();
        self.folders.iter().try_for_each(|folder| disk::remove(&workspace.join(folder)).map(drop))?;
        let here = stacked.iter().filter(|(path, _)| on_the_way.contains(path.as_path())).chain(copied);
        reproduce(here, (self.root, workspace), self.moves, |original, made, meta| {
            copy(original, made, meta)?;
            let is_text = self.may_name_place(original.strip_prefix(self.root).unwrap_or(original), meta);
            let Some(text) = is_text.then(|| fs::read_to_string(made).ok()).flatten() else { return Ok(()) };
            let mut new = moved_text(&text, from, to);
            if let Some(store) = self.pnpm_store.filter(|_| made.ends_with(".modules.yaml")) {
                new = with_store(&new, store).unwrap_or(new);
            }
            if new == text {
                return Ok(());
            }
            fs::write(made, new)?;
            // With its old time and size, Python would go on using the bytecode that has the old path.
            File::open(made)?.set_modified(meta.modified()? - Duration::from_secs(1))
        })
    }
}

impl Workspace {
    /// Gives the workspace those of the checkout's `folders` that hold installed packages, unless it has some already,
    /// and says whether it has. With `stacks`, they aren't copied, and jobs see them through an overlay. pnpm will
    /// have the store in `pnpm_store`. Call it when setup has begun.
    pub fn borrow_packages(
        &mut self,
        folders: &[PathBuf],
        stacks: bool,
        pnpm_store: Option<&Path>,
    ) -> Result<bool> {
        let is_here = |path: &Path| self.path.join(path).symlink_metadata().is_ok_and(|meta| meta.is_dir());
        if self.state.borrowed.packages.iter().all(|path| is_here(path.as_ref()))
            && folders.iter().any(|it| is_here(it))
        {
            return Ok(self.has_borrowed_packages());
        }
        self.return_packages()?;
        let checkout = self.repository.root().to_owned();
        let is_on_offer = |folder: &&PathBuf| {
            let users = checkout.join(folder);
            users.symlink_metadata().is_ok_and(|meta| meta.is_dir())
                && is_installed(&users)
                && self.is_plain_way(&self.path.join(folder))
        };
        let folders: Vec<PathBuf> = folders.iter().filter(is_on_offer).cloned().collect();
        let (mut copied, mut stacked) = (Listing::new(), Listing::new());
        for folder in &folders {
            // An overlay can't rename a folder that both of its layers have, such as one package of several.
            let is_above = |other: &PathBuf| {
                other.parent() != folder.parent() && folder.starts_with(other.with_file_name(""))
            };
            let listing = if stacks && !folders.iter().any(is_above) { &mut stacked } else { &mut copied };
            list(&checkout, folder, is_of_packages, listing)?;
        }
        self.state.borrowed.packages = folders.iter().map(Into::into).collect();
        self.state.borrowed.beneath = (!stacked.is_empty()).then(|| self.frozen_path(&checkout, &stacked));
        match &self.state.borrowed.beneath {
            Some(frozen) => self.freeze(&checkout, &stacked, frozen)?,
            None => self.slot.write_state(&self.state)?,
        }
        let (moves, naming) = ((&*checkout, &*self.path), &HashSet::new());
        Elsewhere { root: &checkout, folders: &folders, moves, naming, pnpm_store }
            .lay(&self.path, &stacked, &copied)?;
        Ok(!folders.is_empty())
    }

    pub fn has_borrowed_packages(&self) -> bool {
        !self.state.borrowed.packages.is_empty()
    }

    /// Whether a job sees packages here that the workspace itself doesn't hold.
    pub fn is_stacked(&self) -> bool {
        self.state.borrowed.beneath.is_some()
    }

    /// Takes the borrowed packages away, with all that was added to them. Setup then has to run again.
    pub fn return_packages(&mut self) -> Result<()> {
        if !self.has_borrowed_packages() {
            return Ok(());
        }
        self.set_note(None)?;
        for folder in self.state.borrowed.packages.iter().map(|folder| self.path.join(folder)) {
            if self.is_plain_way(&folder) {
                disk::remove(&folder)?;
            }
        }
        let borrowed = &mut self.state.borrowed;
        (borrowed.packages, borrowed.beneath, borrowed.shared) = Default::default();
        self.slot.write_state(&self.state)
    }
}

fn is_of_packages(path: &Path, meta: &Metadata) -> bool {
    let is_hidden =
        meta.is_dir() && name(path).starts_with('.') && path.with_file_name("").ends_with("node_modules");
    !is_hidden || HIDDEN_PACKAGES.contains(&&*name(path))
}

/// `text`, with each path in the folder `from` leading into `to`.
fn moved_text(text: &str, from: &Path, to: &Path) -> String {
    let (from, to) = (from.to_string_lossy(), to.to_string_lossy());
    let mut pieces = text.split(&*from);
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, rest| {
        let is_other_name = rest.starts_with(|c: char| c.is_alphanumeric() || "-_.".contains(c));
        text + if is_other_name { &from } else { &to } + rest
    })
}

/// pnpm's note of its store, in YAML or JSON, naming another. It would install everything again if that had moved.
fn with_store(note: &str, store: &Path) -> Option<String> {
    let line = note.lines().find(|line| line.trim_start_matches([' ', '"']).starts_with("storeDir"))?;
    let (old, _version) = line[line.find('/')?..].rsplit_once('/')?;
    Some(note.replacen(line, &line.replacen(old, &store.to_string_lossy(), 1), 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_paths_in_the_checkout_are_moved() {
        let text = "#!/src/app/.venv/bin/python\n/src/app\n/src/app2/lib:/src/app-old";
        let moved = "#!/w/.venv/bin/python\n/w\n/src/app2/lib:/src/app-old";
        assert_eq!(moved_text(text, "/src/app".as_ref(), "/w".as_ref()), moved);
    }

    #[test]
    fn pnpm_finds_its_store_where_the_note_says() {
        let moved = |note| with_store(note, "/ours".as_ref());
        assert_eq!(moved("a: /b\nstoreDir: /home/store/v3\n").unwrap(), "a: /b\nstoreDir: /ours/v3\n");
        assert_eq!(moved(r#"  "storeDir": "/store/v10","#).unwrap(), r#"  "storeDir": "/ours/v10","#);
        assert_eq!(moved("layoutVersion: 5"), None);
    }
}
