//! Making the tracked files of a checkout those of another tree, touching no more than must change.

use crate::checkout::Checkout;
use crate::disk;
use crate::error::Result;
use crate::index::Index;
use crate::scan::Scan;

impl Checkout<'_> {
    pub fn switch(&self, index: &Index, scan: &Scan, tree: &str) -> Result<()> {
        // The index's tree may be unknown, or pruned from the repository.
        let changes = index.tree.as_ref().and_then(|old| self.objects.changes(old, tree).ok());
        let attributes = changes.iter().flatten().filter(|change| change.path.ends_with(".gitattributes"));
        let governed: Vec<_> = attributes.filter_map(|change| change.path.parent()).collect();
        if let (Some(old), Some(_)) = (&index.tree, &changes)
            && !scan.tracked_files_differ()
            && governed.is_empty()
        {
            // Given both trees, git looks only at the files that differ between them.
            return self.git("read-tree").args(["--reset", "-u", old, tree]).run().map(drop);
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
}
