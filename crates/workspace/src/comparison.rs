//! A change as a person reads it: with renames found, and each file's lines counted.

use std::path::PathBuf;

use crate::error::Result;
use crate::{Change, Mode, Repository, git};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ComparedFile {
    /// For a rename, the old side is that of `renamed_from`.
    pub change: Change,
    pub renamed_from: Option<PathBuf>,
    /// The lines added and removed. `None` for a binary file.
    pub lines: Option<(u64, u64)>,
}

impl Repository {
    /// The files that differ between two commits, in git's order.
    pub fn compare(&self, base: &str, commit: &str) -> Result<Vec<ComparedFile>> {
        let listed = self.diff(base, commit, &["--raw", "--numstat", "-M", "-z"])?.run()?;
        let (mut records, mut files) = (git::records(&listed).peekable(), Vec::new());
        while let Some(record) = records.next_if(|record| record.starts_with(b":")) {
            let ([old_mode, new_mode, old_blob, new_blob, status], _) = git::fields(&record[1..]);
            let side =
                |mode: &str, blob| Mode::parse(mode).filter(|_| mode != "000000").zip(Some(blob)).unzip();
            let ((old_mode, old_blob), (new_mode, new_blob)) =
                (side(&old_mode, old_blob), side(&new_mode, new_blob));
            let mut next_path = || git::path(records.next().unwrap_or_default());
            let renamed_from = status.starts_with('R').then(&mut next_path);
            let change = Change { path: next_path(), old_blob, new_blob, old_mode, new_mode };
            files.push(ComparedFile { change, renamed_from, lines: None });
        }
        for file in &mut files {
            let ([added, removed], _) = git::fields(records.next().unwrap_or_default());
            file.lines = added.parse().ok().zip(removed.parse().ok());
            // The counts of a rename have both of its paths after them.
            if file.renamed_from.is_some() {
                records.nth(1);
            }
        }
        Ok(files)
    }
}
