//! Edits to tests, checks and instructions in a change that no gate has looked at yet.

use gatecrew_error::Result;
use gatecrew_project::{Inspection, NOT_READ};
use gatecrew_workspace::{ComparedFile, Edit, Mode, Repository};

use crate::detail::claims::ShownClaim;

/// Adds the claims that these files would raise. An answer stays only if it was about the files as they are.
pub(super) fn notice(
    claims: &mut Vec<ShownClaim>,
    repository: &Repository,
    files: &[ComparedFile],
    included: &[String],
) -> Result<()> {
    let mut inspection = Inspection::new(&[], included);
    let files = Vec::from_iter(files.iter().filter(|file| {
        [file.change.old_mode, file.change.new_mode].iter().all(|mode| *mode != Some(Mode::Submodule))
    }));
    let changes = Vec::from_iter(files.iter().map(|file| file.change.clone()));
    let mut former_paths = files.iter().map(|file| &file.renamed_from);
    repository.read_edits(&changes, NOT_READ, |Edit { path, mut old, new, .. }| {
        if let Some(Some(from)) = former_paths.next() {
            inspection.add(&from.to_string_lossy(), old.take().as_deref(), None);
        }
        inspection.add(&path, old.as_deref(), new.as_deref());
    })?;
    for found in inspection.claims() {
        let own = files.iter().filter(|file| found.paths.iter().any(|path| file.change.path == **path));
        let blobs = Vec::from_iter(own.filter_map(|file| file.change.new_blob.as_deref()));
        let noticed = ShownClaim::noticed(&found);
        if !claims.iter().any(|known| known.stands_for(&noticed, &blobs)) {
            claims.retain(|known| !known.gives_way_to(&noticed));
            claims.push(noticed);
        }
    }
    Ok(())
}
