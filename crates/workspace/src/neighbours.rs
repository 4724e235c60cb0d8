//! Puts a workspace among its checkout's neighbours. The folders above it stand for those above the checkout, and
//! hold a link to each of their entries. So `../shared` leads where it does for the user, whatever names it.

mod copies;

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use gatecrew_process::mirror::{Links, links_to, mirror};

use crate::error::{At, Result};
use crate::{Workspace, disk, job_folder};

/// The outermost of those folders, in a slot's job folder.
pub(crate) const TOP: &str = "at";
const MOST_LEVELS: usize = 4;
const LONGEST_NAME: usize = 32;
/// The folders between keep their names only while the workspace's path is no longer than this.
const LONGEST_PATH: usize = 72;
const STICKY: u32 = 0o1000;

fn user_home() -> Option<PathBuf> {
    std::env::home_dir()?.canonicalize().ok()
}

/// The checkout's parent, and those above it that hold the user's own things.
fn surroundings(checkout: &Path) -> Vec<&Path> {
    let home = user_home();
    let is_users = |folder: &Path| {
        let is_above_home = home.as_ref().is_some_and(|home| home != folder && home.starts_with(folder));
        let is_own = |meta: fs::Metadata| meta.uid() == job_folder::user() && meta.mode() & STICKY == 0;
        folder.parent().is_some() && !is_above_home && folder.metadata().is_ok_and(is_own)
    };
    let mut above = checkout.ancestors().skip(1);
    let parent = above.next();
    parent.into_iter().chain(above.take_while(|folder| is_users(folder))).take(MOST_LEVELS).collect()
}

/// The workspace's path in `job_folder`. Its name is the checkout's, which tools write into lock files and look for in
/// the manifests above.
pub(crate) fn place(checkout: &Path, job_folder: &Path) -> PathBuf {
    let levels = surroundings(checkout).len().max(1);
    let (mut names, mut room) =
        (Vec::new(), LONGEST_PATH.saturating_sub(job_folder.join(TOP).as_os_str().len()));
    for folder in checkout.ancestors().take(levels) {
        let (most, instead) =
            if names.is_empty() { (LONGEST_NAME, "project") } else { (room.saturating_sub(1), "_") };
        let name =
            folder.file_name().filter(|name| name.len() <= most && job_folder::is_plain(Path::new(name)));
        let name = name.unwrap_or(instead.as_ref());
        room = room.saturating_sub(name.len() + 1);
        names.push(name);
    }
    [OsStr::new(TOP)].into_iter().chain(names.into_iter().rev()).collect()
}

impl Workspace {
    /// The workspace, and the folders above it but the outermost.
    fn ways_up(&self) -> impl Iterator<Item = &Path> {
        let top = self.slot.job_folder.join(TOP);
        self.path.ancestors().take_while(move |folder| *folder != top)
    }

    /// Brings the links around the workspace up to date. The repository may have several checkouts, and this need
    /// not be the one that gave the folders their names.
    pub(crate) fn link_neighbours(&mut self) -> Result<()> {
        let (checkout, home) = (self.repository.root(), user_home());
        let around = surroundings(checkout);
        let has_home = |folder: &Path| home.as_ref().is_some_and(|home| home.starts_with(folder));
        let others: Vec<_> = self.repository.worktrees().filter(|other| !has_home(other)).collect();
        let mut folders = HashMap::new();
        for (level, inner) in self.ways_up().enumerate() {
            let (Some(folder), Some(own)) = (inner.parent(), inner.file_name()) else { continue };
            let mut links = Links::new();
            if let Some(&real) = around.get(level) {
                // Jobs can't read the checkout that this one lies in, and tools fail on a manifest that they can't read.
                if !others.iter().any(|other| real.starts_with(other)) {
                    links = links_to(real);
                }
                // Tools would read the settings in the home folder twice, and git would take an outer repository
                // for the workspace's.
                let is_home = home.as_deref() == Some(real);
                links.retain(|name, _| {
                    name != ".git" && !(is_home && name.as_encoded_bytes().starts_with(b"."))
                });
                let real_name = checkout.ancestors().nth(level).and_then(Path::file_name);
                links.extend(real_name.map(|name| (name.to_owned(), PathBuf::from(own))));
            }
            folders.insert(folder.to_owned(), (own.to_owned(), links));
        }
        self.drop_stale_copies(|copy| folders.get(copy.parent()?)?.1.get(copy.file_name()?).cloned())?;
        let copies = self.copied_neighbours()?;
        folders.into_iter().try_for_each(|(folder, (own, links))| {
            mirror(&folder, links, |name| name == own || copies.iter().any(|copy| *copy == folder.join(name)))
                .at(&folder)
        })
    }

    /// Moves a workspace that lies directly in its slot, as those of version 0.1 do, with all its files. Says
    /// whether it did. After a crash it is simply done again.
    pub(crate) fn move_in(&mut self) -> Result<bool> {
        if self.state.place.is_some() {
            return Ok(false);
        }
        let place = place(self.repository.root(), &self.slot.job_folder);
        let (old, new) = (self.path.clone(), self.slot.job_folder.join(&place));
        if disk::look(&new)?.is_none() {
            disk::ensure_way(&self.slot.job_folder, place.parent().unwrap_or(&place))?;
            // Only `mv` crosses from one disk to another.
            let mv = || Command::new("mv").args([&old, &new]).stdout(Stdio::null()).output();
            fs::rename(&old, &new)
                .or_else(|error| if mv()?.status.success() { Ok(()) } else { Err(error) })
                .at(&new)?;
        }
        disk::remove(&old)?;
        (self.state.place, self.state.note, self.path) = (Some(place), None, new);
        disk::ensure_folder(&self.path).map(|()| true)
    }
}
