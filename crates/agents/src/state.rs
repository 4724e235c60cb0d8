//! Gives a confined program a folder of its own in place of the one in the user's home.
//!
//! Programs mix conversations with settings, hooks and plugins that would later run outside the sandbox, and Landlock
//! can't open a folder for new files while closing some names in it. So the user's folder stays read-only, but for
//! the login, and the stand-in links to what the program needs from it.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};

use gatecrew_process::Job;
use tempfile::{Builder, NamedTempFile};

use crate::Env;
use crate::request::variable;

/// No login is near this size.
const LOGIN_BYTES: u64 = 1 << 20;

/// What a program keeps in the user's home. The paths need not exist.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct State {
    /// The program's folder, which no agent may write.
    pub folder: PathBuf,
    /// The files that its own calls may write, to renew the login. Hide them from checks and other backends.
    pub login: Vec<PathBuf>,
    /// The user's own conversations, which a confined call never needs.
    pub conversations: Vec<PathBuf>,
    /// The variable that moves the folder.
    pub(crate) variable: &'static str,
    /// Files that the program only reads.
    pub(crate) settings: Vec<PathBuf>,
    /// Files that it rewrites, whose changes are dropped, each with the text that stands for a missing one.
    pub(crate) copied: Vec<(PathBuf, &'static str)>,
}

impl State {
    /// An empty description of the folder that `name` points to, or else of `default`.
    pub(crate) fn at(name: &'static str, default: PathBuf, env: &Env) -> Self {
        let folder = variable(env, name).map_or(default, PathBuf::from);
        Self {
            folder,
            login: vec![],
            conversations: vec![],
            variable: name,
            settings: vec![],
            copied: vec![],
        }
    }

    pub(crate) fn paths(&self, names: &[&str]) -> Vec<PathBuf> {
        names.iter().map(|name| self.folder.join(name)).collect()
    }
}

pub(crate) struct StandIn {
    state: State,
    folder: PathBuf,
}

impl StandIn {
    /// Sets up `folder` and points `job` at it. Settings that an earlier agent left there are replaced.
    pub fn prepare(state: State, folder: PathBuf, job: &mut Job) -> io::Result<Self> {
        fs::create_dir_all(&folder)?;
        let this = Self { state, folder };
        // A crash may have kept a renewed login from being handed back.
        this.return_login()?;
        for original in this.state.settings.iter().chain(&this.state.login) {
            this.link(original)?;
        }
        for (original, blank) in &this.state.copied {
            match fs::read(original) {
                Ok(bytes) => replace(&this.twin(original), &bytes)?,
                Err(error) if error.kind() == io::ErrorKind::NotFound => {
                    replace(&this.twin(original), blank.as_bytes())?
                }
                Err(error) => return Err(error),
            }
        }
        job.env.push((this.state.variable.into(), this.folder.clone().into()));
        if let Some(confinement) = &mut job.confinement {
            confinement.read_only.push(this.state.folder.clone());
            confinement.writable.push(this.folder.clone());
            confinement.writable.extend(this.state.login.iter().cloned());
        }
        Ok(this)
    }

    /// A program that saves its login by renaming replaces our link. Renewal retires the old token, so the user would
    /// be logged out unless the new one goes back to their file.
    pub fn return_login(&self) -> io::Result<()> {
        for original in &self.state.login {
            // The agent controls this path: it may be a link to a secret, or a pipe.
            let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
            let Ok(file) = File::options().read(true).custom_flags(flags).open(self.twin(original)) else {
                continue;
            };
            // A user who has logged out stays logged out.
            let (ours, Ok(theirs)) = (file.metadata()?, fs::metadata(original)) else { continue };
            if !ours.is_file() {
                continue;
            }
            let mut bytes = Vec::new();
            file.take(LOGIN_BYTES).read_to_end(&mut bytes)?;
            let is_login =
                serde_json::from_slice::<serde_json::Value>(&bytes).is_ok_and(|json| json.is_object());
            if is_login && ours.modified()? >= theirs.modified()? {
                // In place, because the sandboxes of running calls have opened this very file.
                fs::write(original, bytes)?;
            }
            self.link(original)?;
        }
        Ok(())
    }

    fn twin(&self, original: &Path) -> PathBuf {
        self.folder.join(original.file_name().unwrap_or_default())
    }

    /// Makes the twin a link to `original`, or removes it if there is no original.
    fn link(&self, original: &Path) -> io::Result<()> {
        let twin = self.twin(original);
        if fs::symlink_metadata(&twin).is_ok_and(|found| found.is_dir()) {
            fs::remove_dir_all(&twin)?;
        }
        if original.exists() {
            return Ok(Builder::new()
                .make_in(&self.folder, |path| symlink(original, path))?
                .persist(twin)?);
        }
        fs::remove_file(twin)
            .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
    }
}

/// Writes a private file without following a link that is already at `path`.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
