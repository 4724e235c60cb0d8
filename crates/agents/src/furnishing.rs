//! Fills the folders that a program is pointed at, whatever an earlier agent has left in them.

use std::collections::BTreeMap;
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, io};

use regex::Regex;
use serde_json::Value;
use walkdir::WalkDir;

use crate::state::{parse_settings, replace};

/// A JSON or TOML file of the user's. One that can't be read is left for its program to complain of.
pub(crate) fn read_settings(path: &Path) -> Value {
    let bytes = fs::read(path).unwrap_or_default();
    if path.extension().is_some_and(|end| end == "toml") {
        return toml::from_slice(&bytes).unwrap_or_default();
    }
    parse_settings(&bytes, "").unwrap_or_default()
}

/// Changes a JSON file that has just been put in a stand-in folder.
pub(crate) fn edit_json(path: &Path, edit: impl FnOnce(&mut Value)) -> io::Result<()> {
    let mut settings = read_settings(path);
    edit(&mut settings);
    replace(path, settings.to_string().as_bytes())
}

/// Removes whatever is at `path`, and follows no link.
pub(crate) fn clear(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

/// Makes `folder` a new folder of links to all that is in `original`, except for the paths in it that are `left_out`.
pub(crate) fn mirror(original: &Path, folder: &Path, left_out: &[PathBuf]) -> io::Result<()> {
    clear(folder)?;
    fs::create_dir_all(folder)?;
    for entry in fs::read_dir(original).into_iter().flatten() {
        let name = entry?.file_name();
        let (from, to) = (original.join(&name), folder.join(&name));
        let inner: Vec<PathBuf> =
            left_out.iter().filter_map(|path| path.strip_prefix(&name).ok()).map(Path::to_owned).collect();
        if inner.is_empty() {
            symlink(from, to)?;
        } else if !inner.iter().any(|path| path.as_os_str().is_empty()) {
            mirror(&from, &to, &inner)?;
        }
    }
    Ok(())
}

/// Makes `folder` a new folder with these files, and links to the rest of `original`.
pub(crate) fn mirror_with<'a>(
    original: &Path,
    folder: &Path,
    files: impl IntoIterator<Item = (&'a Path, &'a [u8])>,
) -> io::Result<()> {
    let files: Vec<_> = files.into_iter().collect();
    mirror(original, folder, &Vec::from_iter(files.iter().map(|(path, _)| path.to_path_buf())))?;
    for (path, bytes) in files {
        let file = folder.join(path);
        fs::create_dir_all(file.parent().unwrap_or(folder))?;
        replace(&file, bytes)?;
    }
    Ok(())
}

/// Copies the user's agent files, and then the project's, for a program that passes over a link.
pub(crate) fn copy_agents<'a>(
    users: &Path,
    stand_in: &Path,
    projects: impl Iterator<Item = (&'a Path, &'a [u8])>,
) -> io::Result<()> {
    let original = users.join("agents");
    let read = |file: &Path| Some((file.strip_prefix(&original).ok()?.to_owned(), fs::read(file).ok()?));
    let entries = WalkDir::new(&original).follow_links(true).into_iter().flatten();
    let mut files: BTreeMap<_, _> = entries.filter_map(|entry| read(entry.path())).collect();
    files.extend(projects.map(|(path, bytes)| (path.to_owned(), bytes.to_vec())));
    mirror_with(
        &original,
        &stand_in.join("agents"),
        files.iter().map(|(path, bytes)| (path.as_path(), &bytes[..])),
    )
}

/// Copies the user's instructions and the files beside them that they import, for a program that follows no link
/// out of its folder.
pub(crate) fn copy_instructions(name: &str, users: &Path, stand_in: &Path) -> io::Result<()> {
    static IMPORT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"@(\S+\.md)").expect("a valid pattern"));
    clear(&stand_in.join(name))?;
    let (mut unread, mut texts) = (vec![PathBuf::from(name)], BTreeMap::new());
    while let Some(path) = unread.pop() {
        let path: PathBuf = path.components().filter(|part| *part != Component::CurDir).collect();
        let is_inside = path.components().all(|part| matches!(part, Component::Normal(_)));
        if let Some(text) =
            fs::read_to_string(users.join(&path)).ok().filter(|_| is_inside && !texts.contains_key(&path))
        {
            unread.extend(IMPORT.captures_iter(&text).map(|found| path.with_file_name(&found[1])));
            texts.insert(path, text);
        }
    }
    for (path, text) in texts {
        let folders = Vec::from_iter(path.ancestors().skip(1).map(|folder| stand_in.join(folder)));
        // A folder that is a link is the user's own, and already has the file.
        if !folders.iter().any(|folder| folder.is_symlink()) {
            fs::create_dir_all(&folders[0])?;
            replace(&stand_in.join(path), text.as_bytes())?;
        }
    }
    Ok(())
}
