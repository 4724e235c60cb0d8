//! Reads the files that the user attaches to a request.

use std::fs;
use std::path::{Path, PathBuf};

use gatecrew_error::{Error, Result};
use gatecrew_journal::Blobs;
use gatecrew_plan::{Attachment, is_code};
use gatecrew_process::Secrets;

const MOST: usize = 50;
const MOST_MIB: u64 = 100;

/// Each with its content, less any known secret. `root` is the top of the repository.
pub(crate) fn read(files: &[PathBuf], root: &Path) -> Result<Vec<(Attachment, Vec<u8>)>> {
    let too_much =
        || Error::usage(format!("a run takes at most {MOST} attachments, of {MOST_MIB} MiB in all"));
    if files.len() > MOST {
        return Err(too_much().hint("pack them into one archive"));
    }
    let (mut attached, mut room) = (Vec::new(), MOST_MIB << 20);
    for file in files {
        let unread = |why: String| Error::usage(format!("{} can't be attached: {why}", file.display()));
        let meta = file.metadata().map_err(|error| unread(error.to_string()))?;
        if !meta.is_file() {
            return Err(unread("it is not a file".into()).hint("give --attach once for each file"));
        }
        room = room
            .checked_sub(meta.len())
            .ok_or_else(|| too_much().hint("attach only the part that matters"))?;
        let content = Secrets::known().redact(&fs::read(file).map_err(|error| unread(error.to_string()))?);
        let real = file.canonicalize().unwrap_or_default();
        let path = real.strip_prefix(root).unwrap_or(file.file_name().unwrap_or_default().as_ref());
        let attachment =
            Attachment { path: path.to_string_lossy().into_owned(), blob: Blobs::name(&content).0 };
        if attached.iter().all(|(other, _)| *other != attachment) {
            attached.push((attachment, content));
        }
    }
    Ok(attached)
}

/// Those of `files` that lie in the repository, by their paths from its `root`. Code is part of the work all the same.
pub(crate) fn not_for_the_work(files: &[PathBuf], root: &Path) -> Vec<PathBuf> {
    let inside =
        files.iter().filter_map(|file| Some(file.canonicalize().ok()?.strip_prefix(root).ok()?.to_owned()));
    inside.filter(|path| !is_code(&path.to_string_lossy())).collect()
}
