//! File operations that hold up in folders which an agent has had: no link is ever followed.

use std::fs::{self, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::error::{At, Result};

const PATH_MAX: usize = libc::PATH_MAX as usize;
const NAME_MAX: usize = 255;

/// Turns "not there" into `None`.
pub(crate) fn found<T>(result: io::Result<T>, path: &Path) -> Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        result => result.map(Some).at(path),
    }
}

pub(crate) fn look(path: &Path) -> Result<Option<Metadata>> {
    found(fs::symlink_metadata(path), path)
}

/// When the inode last changed, in nanoseconds. Unlike the modification time, no program can set it.
pub(crate) fn ctime(meta: &Metadata) -> i64 {
    meta.ctime() * 1_000_000_000 + meta.ctime_nsec()
}

/// Gives the owner back the access to a file or folder that git and cleaning need.
pub(crate) fn open_up(path: &Path, meta: &Metadata) -> Result<()> {
    let needed = if meta.is_dir() { 0o700 } else { 0o400 };
    if meta.is_symlink() || meta.mode() & needed == needed {
        return Ok(());
    }
    fs::set_permissions(path, Permissions::from_mode(meta.mode() | needed)).at(path)
}

/// What the folder `root/folder` holds, as paths from `root`. Nothing, if its own path is too long to open.
pub(crate) fn children(root: &Path, folder: &Path, meta: &Metadata) -> Result<Vec<(PathBuf, Metadata)>> {
    let place = root.join(folder);
    if place.as_os_str().len() >= PATH_MAX {
        return Ok(Vec::new());
    }
    open_up(&place, meta)?;
    let child = |entry: io::Result<fs::DirEntry>| {
        let entry = entry?;
        Ok((folder.join(entry.file_name()), entry.metadata()?))
    };
    fs::read_dir(&place).and_then(|entries| entries.map(child).collect()).at(&place)
}

/// Removes whatever is at `path`, and returns the bytes that it took up.
pub fn remove(path: &Path) -> Result<u64> {
    let Some(meta) = look(path)? else { return Ok(0) };
    let mut bytes = 0;
    let (mut pending, mut folders) = (vec![(path.to_owned(), meta)], Vec::new());
    let top = path;
    while let Some((mut path, meta)) = pending.pop() {
        bytes += meta.blocks() * 512;
        if meta.is_dir() {
            // What is in here might have a path that the system refuses, so the folder moves up first.
            if path.as_os_str().len() + NAME_MAX + 1 >= PATH_MAX && path != top {
                let near = top.join(format!(".deep-{}", meta.ino()));
                open_up(&path, &meta)?;
                fs::rename(&path, &near).at(&near)?;
                path = near;
            }
            pending.extend(children(Path::new(""), &path, &meta)?);
            folders.push(path);
        } else {
            fs::remove_file(&path).at(&path)?;
        }
    }
    folders.iter().rev().try_for_each(|folder| fs::remove_dir(folder).at(folder))?;
    Ok(bytes)
}

/// The bytes that `path` takes up, as far as they can be seen. A file with several names counts a share for each.
pub fn size(path: &Path) -> u64 {
    sizes(path).sum()
}

/// Whether the `paths` together take up more than `bytes`. It looks no further than it has to.
pub(crate) fn exceed(paths: impl IntoIterator<Item = PathBuf>, bytes: u64) -> bool {
    paths.into_iter().flat_map(|path| sizes(&path)).try_fold(bytes, u64::checked_sub).is_none()
}

fn sizes(path: &Path) -> impl Iterator<Item = u64> + use<> {
    let mut pending = Vec::from_iter(path.symlink_metadata().map(|meta| (path.to_owned(), meta)));
    std::iter::from_fn(move || {
        let (path, meta) = pending.pop()?;
        if meta.is_dir() {
            let entries = fs::read_dir(&path).into_iter().flatten().flatten();
            pending.extend(entries.filter_map(|entry| Some((entry.path(), entry.metadata().ok()?))));
        }
        Some(meta.blocks() * 512 / if meta.is_dir() { 1 } else { meta.nlink().max(1) })
    })
}

/// Makes `path` a real, usable folder, whatever is there now.
pub(crate) fn ensure_folder(path: &Path) -> Result<()> {
    match look(path)? {
        Some(meta) if meta.is_dir() => open_up(path, &meta),
        _ => remove(path).and_then(|_| fs::create_dir(path).at(path)),
    }
}

/// Does that for each step of the `way` from `root`.
pub(crate) fn ensure_way(root: &Path, way: &Path) -> Result<()> {
    let mut folder = root.to_owned();
    ensure_folder(&folder)?;
    way.iter().try_for_each(|step| {
        folder.push(step);
        ensure_folder(&folder)
    })
}

/// Makes `path` a real folder that holds nothing but the `folders`, which are listed outermost first.
/// Those that exist are kept, since freeing a folder's block can wait for the disk.
pub(crate) fn clear(path: &Path, folders: &[&str]) -> Result<()> {
    for folder in [""].iter().chain(folders).map(Path::new) {
        // By components, since a closing slash would make the system follow a link.
        let place: PathBuf = path.join(folder).components().collect();
        ensure_folder(&place)?;
        for entry in fs::read_dir(&place).at(&place)? {
            let name = folder.join(entry.at(&place)?.file_name());
            if !folders.iter().any(|kept| name == Path::new(kept)) {
                remove(&path.join(name))?;
            }
        }
    }
    Ok(())
}

/// Writes a file so that a crash leaves the old contents or the new.
pub(crate) fn replace(path: &Path, contents: &[u8]) -> Result<()> {
    // Some file systems wait for the disk when one file takes the place of another.
    if fs::read(path).is_ok_and(|old| old == contents) {
        return Ok(());
    }
    let draft = path.with_extension("new");
    fs::write(&draft, contents).and_then(|()| fs::rename(&draft, path)).at(path)
}

/// Polls until `done`, and says whether that came in time.
pub(crate) fn wait_until(limit: Duration, mut done: impl FnMut() -> Result<bool>) -> Result<bool> {
    let began = Instant::now();
    while !done()? {
        if began.elapsed() > limit {
            return Ok(false);
        }
        std::thread::sleep(
            (began.elapsed() / 4).clamp(Duration::from_micros(200), Duration::from_millis(50)),
        );
    }
    Ok(true)
}
