//! Edits to tests, checks and instructions in a change that no gate has looked at yet.

use gatecrew_error::Result;
use gatecrew_project::{Inspection, NOT_READ};
use gatecrew_workspace::{ComparedFile, Mode, Repository};

use crate::detail::claims::ShownClaim;

/// As in a run, a larger file isn't read.
const LARGEST: u64 = 4 << 20;
/// How many files are in memory at once.
const BATCH: usize = 64;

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
    for batch in files.chunks(BATCH) {
        let blobs = batch.iter().flat_map(|file| file.change.old_blob.iter().chain(&file.change.new_blob));
        let mut contents = repository.read_blobs(&Vec::from_iter(blobs), LARGEST)?.into_iter();
        let mut text = |blob: &Option<String>| {
            let unread = format!("{NOT_READ}: {}", blob.as_ref()?);
            Some(contents.next().flatten().map_or(unread, |bytes| String::from_utf8_lossy(&bytes).into()))
        };
        for ComparedFile { change, renamed_from, .. } in batch {
            let (mut old, new) = (text(&change.old_blob), text(&change.new_blob));
            if let Some(from) = renamed_from {
                inspection.add(&from.to_string_lossy(), old.take().as_deref(), None);
            }
            inspection.add(&change.path.to_string_lossy(), old.as_deref(), new.as_deref());
        }
    }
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
