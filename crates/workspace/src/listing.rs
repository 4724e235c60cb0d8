//! All the files of a commit. Many parts of a run ask for them, so the last answer is kept, and the next is made from it.

use std::collections::HashSet;
use std::ops::Deref;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::{Arc, Mutex};

use crate::error::Result;
use crate::{File, Repository};

/// A tree's files, in git's order. Clones share them.
#[derive(Clone, Debug)]
pub struct Listing(Arc<[File]>);

#[derive(Debug, Default)]
pub(crate) struct LastListing(Mutex<Option<(String, Listing)>>);

impl Deref for Listing {
    type Target = [File];

    fn deref(&self) -> &[File] {
        &self.0
    }
}

impl Listing {
    /// `path` must be spelt as git spells it, with no `.` and no slash at its end.
    pub fn file(&self, path: &Path) -> Option<&File> {
        self.binary_search_by_key(&bytes(path), |file| bytes(&file.path)).ok().map(|at| &self[at])
    }

    pub fn below(&self, folder: &Path) -> &[File] {
        let folder = folder.join("");
        let rest = &self[self.partition_point(|file| bytes(&file.path) < bytes(&folder))..];
        &rest[..rest.partition_point(|file| bytes(&file.path).starts_with(bytes(&folder)))]
    }
}

fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

impl Repository {
    pub fn files(&self, commit: &str) -> Result<Vec<File>> {
        Ok(self.listing(commit)?.to_vec())
    }

    /// The same, without a copy.
    pub fn listing(&self, commit: &str) -> Result<Listing> {
        let tree = self.peel(commit, "^{tree}")?;
        // Whoever asks meanwhile most likely wants the same.
        let mut last = self.0.last_listing.0.lock().expect("no panic under this lock");
        let mut files = match &*last {
            Some((old, files)) if *old == tree => return Ok(files.clone()),
            // The old tree may have been pruned.
            Some((old, files)) if let Ok(changes) = self.0.objects.changes(old, &tree) => {
                let changed: HashSet<_> = changes.iter().map(|change| change.path.as_os_str()).collect();
                let mut files =
                    Vec::from_iter(files.iter().filter(|it| !changed.contains(it.path.as_os_str())).cloned());
                files.extend(changes.into_iter().filter_map(|change| {
                    Some(File { path: change.path, blob: change.new_blob?, mode: change.new_mode? })
                }));
                files
            }
            _ => self.files_under(&tree, &[] as &[&Path])?,
        };
        files.sort_by(|one, other| bytes(&one.path).cmp(bytes(&other.path)));
        Ok(last.insert((tree, Listing(files.into()))).1.clone())
    }
}
