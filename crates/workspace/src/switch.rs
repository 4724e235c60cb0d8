//! Making the tracked files of a checkout those of another tree, touching no more than must change.

use std::fs;

use crate::checkout::Checkout;
use crate::error::Result;
use crate::index::Index;
use crate::read::{RAW, parse_changes};
use crate::scan::Scan;
use crate::{Change, Mode, disk, git};

/// Up to this many changed files, naming them to git beats having it walk both trees.
const FEW: usize = 2000;

impl Checkout<'_> {
    pub fn switch(&self, index: &Index, scan: &Scan, tree: &str) -> Result<()> {
        // The index's tree may be unknown, or pruned from the repository.
        let changes = index.tree.as_ref().and_then(|old| self.changes(old, tree).ok());
        let attributes = changes.iter().flatten().filter(|change| change.path.ends_with(".gitattributes"));
        let governed: Vec<_> = attributes.filter_map(|change| change.path.parent()).collect();
        let plain = |change: &Change| ![change.old_mode, change.new_mode].contains(&Some(Mode::Submodule));
        if let Some(changes) = &changes
            && !scan.tracked_files_differ()
            && governed.is_empty()
            && changes.len() <= FEW
            && changes.iter().all(plain)
        {
            return self.apply(changes, tree);
        }

        // Git writes a missing file anew, whatever it would have made of the one that was there.
        let mut stale: Vec<_> =
            scan.changed.iter().map(|(position, _)| index.entry(*position).path()).collect();
        if !governed.is_empty() {
            // New attributes can change line ends and filters for files that are otherwise the same.
            let present = index.all().filter(|position| scan.missing.binary_search(position).is_err());
            let files = present.map(|position| index.entry(position)).filter(|entry| !entry.is_submodule());
            let paths = files.map(|entry| entry.path());
            stale.extend(paths.filter(|path| governed.iter().any(|folder| path.starts_with(folder))));
        }
        for file in stale.iter().map(|path| self.folder.join(path)) {
            disk::remove(&file)?;
            // Bytecode is matched to its source by size and whole seconds only.
            if file.extension().is_some_and(|ending| ending == "py") {
                disk::remove(&file.with_file_name("__pycache__"))?;
            }
        }
        self.git("read-tree").args(["--reset", "-u", tree]).run().map(drop)
    }

    fn changes(&self, old: &str, new: &str) -> Result<Vec<Change>> {
        // Without an index to load, the cost is that of the difference alone.
        let diff = self.git("diff-tree").env("GIT_INDEX_FILE", self.index_file.with_extension("none"));
        Ok(parse_changes(&diff.args(RAW).args(["-r", "--ignore-submodules=none", old, new, "--"]).run()?))
    }

    fn apply(&self, changes: &[Change], tree: &str) -> Result<()> {
        let (mut removals, mut additions, mut files) = (Vec::new(), Vec::new(), Vec::new());
        for Change { path, new_blob, new_mode, .. } in changes {
            if let (Some(blob), Some(mode)) = (new_blob, new_mode) {
                git::push_record(&mut additions, &format!("{:o} {blob}\t", *mode as u32), path);
                git::push_record(&mut files, "", path);
            } else {
                git::push_record(&mut removals, &format!("0 {tree}\t"), path);
                disk::remove(&self.folder.join(path))?;
                let mut folders = path.ancestors().skip(1).filter(|folder| folder.file_name().is_some());
                // Up to the first that isn't empty.
                let _ = folders.try_for_each(|folder| fs::remove_dir(self.folder.join(folder)));
            }
        }
        self.git("update-index").args(["-z", "--index-info"]).input(&[removals, additions].concat()).run()?;
        self.git("checkout-index").args(["--force", "--index", "-z", "--stdin"]).input(&files).run()?;
        // This notes the tree in the index. It differs only if git skipped something, or rewrote an odd tree.
        if self.git("write-tree").line()? != tree {
            self.git("read-tree").args(["--reset", "-u", tree]).run()?;
        }
        Ok(())
    }
}
