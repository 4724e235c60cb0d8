//! All the files of a commit. Many parts of a run ask for them, so the last answer is kept, and the next is made from it.

use std::collections::HashSet;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::{Arc, Mutex};

use crate::error::Result;
use crate::{File, Repository};

/// A tree, and its files in git's order.
#[derive(Debug, Default)]
pub(crate) struct LastListing(Mutex<Option<(String, Arc<[File]>)>>);

impl Repository {
    pub fn files(&self, commit: &str) -> Result<Vec<File>> {
        Ok(self.listing(commit)?.to_vec())
    }

    /// The same, without a copy.
    pub fn listing(&self, commit: &str) -> Result<Arc<[File]>> {
        let last = || self.0.last_listing.0.lock().expect("no panic under this lock");
        let (tree, known) = (self.peel(commit, "^{tree}")?, last().clone());
        let files = match known {
            Some((old, files)) if old == tree => return Ok(files),
            // The old tree may have been pruned.
            Some((old, files)) if let Ok(changes) = self.0.objects.changes(&old, &tree) => {
                let changed: HashSet<_> = changes.iter().map(|change| change.path.as_os_str()).collect();
                let mut files =
                    Vec::from_iter(files.iter().filter(|it| !changed.contains(it.path.as_os_str())).cloned());
                files.extend(changes.into_iter().filter_map(|change| {
                    Some(File { path: change.path, blob: change.new_blob?, mode: change.new_mode? })
                }));
                files.sort_by(|one, other| {
                    one.path.as_os_str().as_bytes().cmp(other.path.as_os_str().as_bytes())
                });
                files
            }
            _ => self.files_under(&tree, &[] as &[&Path])?,
        };
        Ok(last().insert((tree, files.into())).1.clone())
    }
}
