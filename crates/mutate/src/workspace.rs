//! All that mutation testing needs of the machine: copies of the project, and a way to run commands in them.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::time::{Duration, SystemTime};

use gatecrew_process::{Exit, Watcher};

use crate::Error;

pub trait Workspaces: Sync {
    /// A workspace at the commit, with setup done. Several are leased at once, each with its own number.
    fn lease(&self, number: usize) -> Result<Box<dyn Workspace + '_>, Error>;
}

/// A script for `sh -c` in the root of a workspace.
#[derive(Clone, Debug, Default)]
pub struct Command {
    pub script: String,
    /// Added to the environment that checks have.
    pub env: Vec<(String, String)>,
    pub deadline: Duration,
    /// With this, stdin starts with these bytes and stays open for the watcher's `Flow::Send`.
    pub stdin: Option<Vec<u8>>,
}

pub trait Workspace: Send {
    fn root(&self) -> &Path;

    /// A folder outside the project that commands may write.
    fn scratch(&self) -> &Path;

    /// Never gives `Exit::Stopped`: that is [`Error::Stopped`].
    fn run(&mut self, command: &Command, watcher: &mut dyn Watcher) -> Result<Exit, Error>;

    /// Puts the tracked files back, and leaves all others.
    fn restore(&mut self) -> Result<(), Error>;

    /// Replaces a file of the project so that no build takes it for the one before. Put a Python file back this
    /// way too: bytecode can't tell two versions of one size and second apart.
    fn write(&mut self, path: &str, text: &str) -> Result<(), Error> {
        replace(self.root(), path, text).map_err(|source| Error::Write { path: path.to_owned(), source })
    }
}

/// This runs outside the sandbox, so it follows no link that the project's code has left.
fn replace(root: &Path, path: &str, text: &str) -> io::Result<()> {
    let file = root.canonicalize()?.join(path);
    let is_real = |folder: &Path| folder.canonicalize().is_ok_and(|real| real == folder);
    if !file.parent().is_some_and(is_real) {
        return Err(io::Error::other("its folder is gone, or has become a link"));
    }
    let permissions = match file.symlink_metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        old => {
            fs::remove_file(&file)?;
            Some(old?).filter(fs::Metadata::is_file).map(|old| old.permissions())
        }
    };
    let mut new = File::create_new(&file)?;
    new.write_all(text.as_bytes())?;
    permissions.map_or(Ok(()), |permissions| new.set_permissions(permissions))?;
    // The file system's own clock is coarse enough to give it the time of the last build's output.
    new.set_modified(SystemTime::now())?;

    let cache = file.with_file_name("__pycache__");
    if is_real(&cache) {
        for entry in fs::read_dir(&cache)? {
            let bytecode = entry?.path();
            if bytecode.file_prefix() == file.file_prefix() {
                fs::remove_file(bytecode)?;
            }
        }
    }
    Ok(())
}
