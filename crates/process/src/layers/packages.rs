//! Shows a package cache in a layer, where no overlay can: with folders of its own for new downloads, and links
//! to what the user has, which a job can read and not patch.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, FileType};
use std::io;
use std::os::unix::fs::symlink;
use std::path::Path;

use crate::Linking;
use crate::rules::{Access, Rules};

/// Tools rewrite their notes and locks in place, and those are small.
const LARGEST_COPY: u64 = 4 << 10;

/// Adds what `layer` lacks or has an older copy of, and takes away the links to what the user no longer has.
pub(super) fn link(shared: &Path, layer: &Path, linking: Linking, rules: &Rules) -> io::Result<()> {
    let mut present = entries(layer);
    // `mvn install` writes over what it installed before.
    let is_installed =
        linking == Linking::Archives && shared.with_file_name("maven-metadata-local.xml").exists();
    let is_copied =
        |file: &Path| is_installed || file.metadata().is_ok_and(|meta| meta.len() <= LARGEST_COPY);
    for (name, kind) in entries(shared) {
        let (from, to) = (shared.join(&name), layer.join(&name));
        let mut own = present.remove(&name);
        if own.take_if(|own| own.is_file() && kind.is_file() && is_newer(&from, &to)).is_some() {
            fs::remove_file(&to)?;
        }
        match (own, rules.access(&from)) {
            (_, Access::Hidden) => {}
            // Go embeds no file through a link, so it is left to unpack the archive again.
            _ if linking == Linking::Archives && kind.is_dir() && is_go_module(&name) => {}
            (Some(own), _) if own.is_dir() && kind.is_dir() => link(&from, &to, linking, rules)?,
            (Some(_), _) => {}
            (None, Access::Write) => symlink(from, to)?,
            (None, _) if kind.is_dir() && (linking == Linking::Archives || !is_package(&from)) => {
                fs::create_dir(&to)?;
                link(&from, &to, linking, rules)?;
            }
            (None, _) if kind.is_file() && is_copied(&from) => {
                // The user's tool may have just removed it.
                let _ = fs::copy(&from, &to);
            }
            (None, _) => symlink(from, to)?,
        }
    }
    let is_ours =
        |name: &OsString| layer.join(name).read_link().is_ok_and(|target| target == shared.join(name));
    let mut gone = present.into_iter().filter(|(name, kind)| kind.is_symlink() && is_ours(name));
    gone.try_for_each(|(name, _)| fs::remove_file(layer.join(name)))
}

fn entries(folder: &Path) -> HashMap<OsString, FileType> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| Some((entry.file_name(), entry.file_type().ok()?))).collect()
}

fn is_newer(file: &Path, other: &Path) -> bool {
    let time = |file: &Path| file.metadata().and_then(|meta| meta.modified()).ok();
    time(file) > time(other)
}

/// Such as `text@v0.3.0`.
fn is_go_module(name: &OsStr) -> bool {
    name.to_string_lossy().find("@v").is_some_and(|at| at > 0)
}

/// Whether the folder is one version of a package, unpacked. Nothing is ever added to such a one.
fn is_package(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let version = name.rsplit('-').next().unwrap_or_default();
    version.starts_with(|c: char| c.is_ascii_digit()) && version.contains('.')
        || folder.join(".cargo-ok").exists()
}
