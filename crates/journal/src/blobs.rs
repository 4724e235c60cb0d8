//! A run's long texts, which the journal names by hash. Each is a file, so that it can be shown to an agent.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use gatecrew_error::{At, Result};
use gatecrew_protocol::{Blob, Part};

#[derive(Clone, Debug)]
pub struct Blobs(pub PathBuf);

impl Blobs {
    pub fn path(&self, blob: &Blob) -> PathBuf {
        self.0.join(&blob.0)
    }

    /// The name that `content` gets.
    pub fn name(content: &[u8]) -> Blob {
        name(&blake3::hash(content))
    }

    /// It is on the disk when this returns.
    pub fn put(&self, content: &(impl AsRef<[u8]> + ?Sized)) -> Result<Blob> {
        let blob = Self::name(content.as_ref());
        let path = self.path(&blob);
        if !path.exists() {
            write_whole(&path, content.as_ref())?;
        }
        Ok(blob)
    }

    /// Takes in a finished file without copying it.
    pub fn link(&self, file: &Path) -> Result<Blob> {
        let blob =
            name(&blake3::Hasher::new().update_reader(File::open(file).at(file)?).at(file)?.finalize());
        match fs::hard_link(file, self.path(&blob)) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(blob),
            linked => linked.at(file).and_then(|()| sync(file)).and_then(|()| sync(&self.0)).map(|()| blob),
        }
    }

    pub fn part(&self, part: &Part, task: &str) -> Result<String> {
        match part {
            Part::Written(text) | Part::Value(text) => Ok(text.clone()),
            Part::Blob(blob) => self.text(blob),
            Part::Task => Ok(task.to_owned()),
        }
    }

    pub fn text(&self, blob: &Blob) -> Result<String> {
        let path = self.path(blob);
        Ok(String::from_utf8_lossy(&fs::read(&path).at(&path)?).into_owned())
    }
}

fn name(hash: &blake3::Hash) -> Blob {
    Blob(hash.to_hex()[..32].to_owned())
}

/// Writes a file so that nobody, even after a power cut, finds a part of it.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    let mut file = tempfile::NamedTempFile::new_in(folder).at(path)?;
    file.write_all(bytes).and_then(|()| file.as_file().sync_data()).at(path)?;
    file.persist(path).at(path).and_then(|_| sync(folder))
}

/// Waits until a file, or a folder's list of entries, is on the disk.
fn sync(path: &Path) -> Result<()> {
    File::open(path).and_then(|file| file.sync_all()).at(path)
}
