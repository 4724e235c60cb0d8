//! Lets a workspace start from what has been installed and built elsewhere, so that nobody waits for that again. An
//! agent's starts from the user's checkout, and one for checks from the base's setup.
//!
//! No job reaches the checkout's files. It gets copies, or sees a frozen copy: a folder of hard links to them, which
//! nothing writes to.

mod crates;
mod packages;
mod shared;

use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use self::shared::SharedPackages;
use crate::error::{At, Result};
use crate::repository::stable_hash;
use crate::slot::Lock;
use crate::{Workspace, disk};

/// The folder, beside the workspaces, that holds the frozen copies and the shared packages.
pub(crate) const FROZEN: &str = "frozen";

/// Paths from some folder, each folder before what it holds.
type Listing = Vec<(PathBuf, Metadata)>;

/// What a workspace has from elsewhere.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Borrowed {
    /// The folders of installed packages.
    packages: Vec<OsString>,
    /// The frozen copy that jobs see through the workspace, which itself has only a few of those packages' files.
    pub beneath: Option<PathBuf>,
    /// The shared packages that they are, if they aren't the checkout's.
    #[serde(default)]
    shared: Option<PathBuf>,
    /// The frozen copy to which Cargo's target folder has links.
    pub crates: Option<PathBuf>,
}

impl Workspace {
    /// Where the frozen copy of these entries of `from` belongs.
    fn frozen_path(&self, from: &Path, listing: &Listing) -> PathBuf {
        let stamp = |(path, meta): &(PathBuf, Metadata)| {
            stable_hash(path)
                ^ meta.ino().rotate_left(32)
                ^ (meta.mtime() ^ meta.mtime_nsec()).cast_unsigned()
        };
        let stamp = listing.iter().map(stamp).fold(stable_hash(from), u64::wrapping_add);
        self.slot.job_folder.with_file_name(FROZEN).join(format!("{stamp:016x}"))
    }

    /// Makes it, unless another workspace has. Name it in the state first, or it may be removed as unused.
    fn freeze(&self, from: &Path, listing: &Listing, frozen: &Path) -> Result<()> {
        self.slot.write_state(&self.state)?;
        let _turn = Lock::wait(&self.slot.freezing_lock())?;
        if frozen.exists() {
            return Ok(());
        }
        let draft = frozen.with_extension("new");
        disk::remove(&draft)?;
        fs::create_dir_all(&draft).at(&draft)?;
        reproduce(listing, (from, &draft), (from, &draft), |original, link, meta| {
            fs::hard_link(original, link).or_else(|_| copy(original, link, meta))
        })?;
        fs::rename(&draft, frozen).at(frozen)
    }

    /// Whether the way to `path` in the workspace leads through real folders only.
    pub(crate) fn is_plain_way(&self, path: &Path) -> bool {
        path.parent().is_some_and(|parent| parent.canonicalize().is_ok_and(|real| real == parent))
    }
}

/// Adds `path` in `root`, and all that it holds, but for the entries that aren't `wanted`.
fn list(
    root: &Path,
    path: &Path,
    wanted: impl Fn(&Path, &Metadata) -> bool,
    listing: &mut Listing,
) -> Result<()> {
    let mut pending = Vec::from_iter(disk::look(&root.join(path))?.map(|meta| (path.to_owned(), meta)));
    while let Some((path, meta)) = pending.pop() {
        if meta.is_dir() {
            pending.extend(
                disk::children(root, &path, &meta)?.into_iter().filter(|(it, meta)| wanted(it, meta)),
            );
        }
        listing.push((path, meta));
    }
    Ok(())
}

/// Makes the listed folders and links of `from` in `to`, and has `file` make each file. A link into `old` leads into `new`.
pub(crate) fn reproduce<'a>(
    listing: impl IntoIterator<Item = &'a (PathBuf, Metadata)>,
    (from, to): (&Path, &Path),
    (old, new): (&Path, &Path),
    file: impl Fn(&Path, &Path, &Metadata) -> std::io::Result<()>,
) -> Result<()> {
    let mut folders = Vec::new();
    for (path, meta) in listing {
        let (original, made) = (from.join(path), to.join(path));
        if meta.is_dir() {
            fs::create_dir_all(&made).at(&made)?;
            folders.push((made, meta));
        } else if meta.is_symlink() {
            let target = original.read_link().at(&original)?;
            symlink(target.strip_prefix(old).map_or(target.clone(), |it| new.join(it)), &made).at(&made)?;
        } else if meta.is_file() {
            file(&original, &made, meta).at(&made)?;
        }
    }
    folders.iter().try_for_each(|(folder, meta)| keep_time(folder, meta).at(folder))
}

/// It is a clone where the disk has them.
pub(crate) fn copy(original: &Path, copy: &Path, meta: &Metadata) -> std::io::Result<()> {
    fs::copy(original, copy).and_then(|_| keep_time(copy, meta))
}

/// Tools tell what is up to date by its age.
fn keep_time(path: &Path, original: &Metadata) -> std::io::Result<()> {
    File::open(path)?.set_modified(original.modified()?)
}
