//! Gives a confined program a folder of its own in place of the one in the user's home.
//!
//! Programs mix conversations with settings, hooks and plugins that would later run outside the sandbox, and Landlock
//! can't open a folder for new files while closing some names in it. So the user's folder stays read-only,
//! and the stand-in links to what the program needs from it.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};

use gatecrew_process::Job;
use serde_json::{Value, json};
use tempfile::{Builder, NamedTempFile};

use crate::Env;
use crate::request::variable;

/// No count of usage is near this size.
const FILE_BYTES: u64 = 1 << 20;

/// What a program keeps in the user's home. The paths need not exist.
#[derive(Clone, Debug)]
pub struct State {
    /// The program's folder, which no agent may write.
    pub folder: PathBuf,
    /// The files that hold its login, of which its own calls get a copy. Hide them from checks and other backends.
    pub login: Vec<PathBuf>,
    /// The user's own conversations, which a confined call never needs.
    pub conversations: Vec<PathBuf>,
    /// The variable that moves the folder.
    pub(crate) variable: &'static str,
    /// Files that the program only reads.
    pub(crate) settings: Vec<PathBuf>,
    pub(crate) copied: Vec<Copied>,
    /// The folder's name, if `variable` names its parent.
    pub(crate) inner: Option<&'static str>,
    /// Whether other tools find their own folders in that parent.
    pub(crate) shares_parent: bool,
    /// The variables for other folders that the program must write.
    pub(crate) scratch: &'static [&'static str],
}

/// A file whose changes are dropped.
#[derive(Clone, Debug)]
pub(crate) enum Copied {
    /// With the text that stands for a missing one.
    Plain(PathBuf, &'static str),
    /// JSON settings that no flag can overrule. The edit is told whether the call is confined.
    Edited(PathBuf, fn(&mut Value, bool)),
}

impl Copied {
    fn original(&self) -> &Path {
        let (Self::Plain(original, _) | Self::Edited(original, _)) = self;
        original
    }

    fn bytes(&self, confined: bool) -> io::Result<Vec<u8>> {
        let found = match fs::read(self.original()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            found => Some(found?),
        };
        Ok(match self {
            Self::Plain(_, blank) => found.unwrap_or(blank.as_bytes().to_vec()),
            Self::Edited(original, edit) => {
                let mut settings = parse_settings(&found.unwrap_or_default(), original.display())?;
                edit(&mut settings, confined);
                settings.to_string().into_bytes()
            }
        })
    }
}

/// JSON with comments and trailing commas. `source` is for the error.
pub(crate) fn parse_settings(bytes: &[u8], source: impl Display) -> io::Result<Value> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    if bytes.trim_ascii().is_empty() {
        return Ok(json!({}));
    }
    serde_json_lenient::from_slice(bytes)
        .map_err(|error| io::Error::other(format!("{source} is not valid JSON: {error}")))
}

/// Sets a nested key, whatever was in its way.
pub(crate) fn put(mut settings: &mut Value, keys: &[&str], value: impl Into<Value>) {
    for key in keys {
        if !settings.is_object() {
            *settings = json!({});
        }
        settings = &mut settings[key];
    }
    *settings = value.into();
}

impl State {
    /// Where the user may have given the program or its servers a key. Every job can read these.
    pub fn files_of_settings(&self) -> Vec<PathBuf> {
        let mut files = self.paths(&["settings.json", "config.toml", "mcp-config.json", ".env"]);
        files.push(self.folder.with_extension("json"));
        files
    }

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
            inner: None,
            shares_parent: false,
            scratch: &[],
        }
    }

    /// The same, for the folder `inner` inside that one.
    pub(crate) fn inside(name: &'static str, default: PathBuf, inner: &'static str, env: &Env) -> Self {
        let parent = Self::at(name, default, env);
        Self { folder: parent.folder.join(inner), inner: Some(inner), ..parent }
    }

    /// Such a program needs a stand-in even without a sandbox.
    pub(crate) fn edits_settings(&self) -> bool {
        self.copied.iter().any(|copied| matches!(copied, Copied::Edited(..)))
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
    /// Sets up `root` and points `job` at it. Settings that an earlier agent left there are replaced.
    pub fn prepare(state: State, root: PathBuf, job: &mut Job) -> io::Result<Self> {
        let folder = state.inner.map_or(root.clone(), |inner| root.join(inner));
        fs::create_dir_all(&folder)?;
        let this = Self { state, folder };
        for original in &this.state.settings {
            this.link(original)?;
        }
        for copied in &this.state.copied {
            replace(&this.twin(copied.original()), &copied.bytes(job.confinement.is_some())?)?;
        }
        let parent = this.state.folder.parent().filter(|_| this.state.shares_parent);
        for sibling in parent.into_iter().flat_map(fs::read_dir).flatten().flatten() {
            let twin = root.join(sibling.file_name());
            if fs::symlink_metadata(&twin).is_err() {
                symlink(sibling.path(), twin)?;
            }
        }
        job.env.push((this.state.variable.into(), root.clone().into()));
        job.env.extend(this.state.scratch.iter().map(|name| (name.into(), this.folder.join(name).into())));
        if let Some(confinement) = &mut job.confinement {
            confinement.read_only.push(this.state.folder.clone());
            // Never writable, or the agent could swap the inner folder for a link that we then write through.
            confinement.readable.extend(this.state.inner.map(|_| root));
            confinement.writable.push(this.folder.clone());
        }
        Ok(this)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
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

pub(crate) fn read_agents_file(path: &Path) -> Option<Vec<u8>> {
    read_plain_file(path, FILE_BYTES)
}

/// The first bytes of a plain file at a path that the agent controls, which may be a link to a secret, or a pipe.
pub fn read_plain_file(path: &Path, most: u64) -> Option<Vec<u8>> {
    let file =
        File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path).ok()?;
    file.metadata().ok().filter(fs::Metadata::is_file)?;
    let mut bytes = Vec::new();
    file.take(most).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

/// Writes a private file without following a link that is already at `path`.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
