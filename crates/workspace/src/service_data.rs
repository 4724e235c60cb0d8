//! What services keep in a workspace, and what an author writes among it.

use std::fs::Metadata;
use std::path::{Path, PathBuf};

use crate::checkout::Checkout;
use crate::error::Result;
use crate::ignored::MOST_FILES;
use crate::{Workspace, disk, junk, source};

/// The files that have been written among services' data since those were ready.
#[derive(Default)]
pub(crate) struct Later {
    /// Code and pages, which are an author's.
    pub work: Vec<PathBuf>,
    /// These may be anybody's.
    pub others: Vec<PathBuf>,
}

/// The files at or below `path` that have changed since `time`. Their writer is still running, so a folder that can't
/// be read counts as one.
fn changed_since(time: i64, root: &Path, start: (PathBuf, Metadata)) -> impl Iterator<Item = PathBuf> {
    let mut pending = vec![start];
    std::iter::from_fn(move || {
        while let Some((path, meta)) = pending.pop() {
            if !meta.is_dir() && disk::ctime(&meta) >= time {
                return Some(path);
            }
            if meta.is_dir() && !junk::is_build_cache(&root.join(&path), &meta) {
                let Ok(inside) = disk::children(root, &path, &meta) else { return Some(path) };
                pending.extend(inside);
            }
        }
        None
    })
}

impl Workspace {
    /// Runs `start`, which starts services and waits for them. The untracked files that they write meanwhile, and the
    /// untracked folders around those, are taken for their data. That is never committed, and is kept only for the same
    /// holder.
    pub fn starting_services<T>(&mut self, start: impl FnOnce(&Self) -> T) -> Result<T> {
        let began = self.slot.tick()?;
        let started = start(self);
        let (_, scan) = Checkout::project(self).survey()?;
        for (path, meta) in scan.extra {
            let is_ours = self.state.copies.contains(path.as_os_str()) || junk::is_litter(&path);
            if !is_ours && changed_since(began, &self.path, (path.clone(), meta)).next().is_some() {
                self.state.inherited.insert(path.clone().into());
                self.state.service_data.insert(path.into());
            }
        }
        self.state.services_ready = self.slot.tick()?;
        self.slot.write_state(&self.state).map(|()| started)
    }

    pub(crate) fn is_service_data(&self, path: &Path) -> bool {
        let data = &self.state.service_data;
        !data.is_empty() && path.ancestors().any(|part| data.contains(part.as_os_str()))
    }

    pub(crate) fn among_service_data(
        &self,
        checkout: &Checkout,
        untracked: &[(PathBuf, Metadata)],
    ) -> Result<Later> {
        let data =
            untracked.iter().filter(|(path, _)| self.is_service_data(&checkout.prefix.join(path))).cloned();
        let later = data.flat_map(|start| changed_since(self.state.services_ready, &checkout.folder, start));
        let (mut work, mut others): (Vec<_>, Vec<_>) = later.partition(|path| {
            let file = checkout.folder.join(path);
            source::is_code_or_page(path)
                && file.symlink_metadata().is_ok_and(|meta| source::is_worth_keeping(&file, &meta))
        });
        others.truncate(MOST_FILES);
        let ignored = checkout.ignored(work.iter())?;
        others.extend(work.extract_if(.., |path| ignored.contains_key(path)));
        Ok(Later { work, others })
    }
}
