//! Where the files are looked for.

use std::env;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use crate::Problem;
use crate::source::Source;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Places {
    /// The repository's root.
    pub project: PathBuf,
    pub home: Option<UserHome>,
    /// The user's own gatecrew folder, such as `~/.config/gatecrew`.
    pub user_config: Option<PathBuf>,
    /// A config file that is laid over the user's and the project's.
    pub more_config: Option<PathBuf>,
}

/// The user's home, and the folders in which the agent programs keep the user's files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UserHome {
    path: PathBuf,
    pub claude: PathBuf,
    pub(crate) copilot: PathBuf,
    pub(crate) vs_code: PathBuf,
    pub(crate) opencode: Vec<PathBuf>,
    pub(crate) gemini: PathBuf,
    pub(crate) codex: PathBuf,
}

impl UserHome {
    /// `moved` gives the folder that an environment variable names.
    pub fn new(path: PathBuf, moved: impl Fn(&str) -> Option<PathBuf>) -> Self {
        let folder = |variable, default| moved(variable).unwrap_or_else(|| path.join(default));
        let configs = folder("XDG_CONFIG_HOME", ".config");
        let apps = if cfg!(target_os = "macos") {
            path.join("Library/Application Support")
        } else {
            configs.clone()
        };
        Self {
            claude: folder("CLAUDE_CONFIG_DIR", ".claude"),
            copilot: folder("COPILOT_HOME", ".copilot"),
            vs_code: apps.join("Code/User"),
            opencode: moved("OPENCODE_CONFIG_DIR").into_iter().chain([configs.join("opencode")]).collect(),
            gemini: folder("GEMINI_CLI_HOME", "").join(".gemini"),
            codex: folder("CODEX_HOME", ".codex"),
            path,
        }
    }
}

/// A home with every folder in its usual place.
impl<P: Into<PathBuf>> From<P> for UserHome {
    fn from(path: P) -> Self {
        Self::new(path.into(), |_| None)
    }
}

impl Deref for UserHome {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.path
    }
}

impl Places {
    pub fn from_env(project: impl Into<PathBuf>) -> Self {
        let folder = |name: &str| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let home = folder("HOME").map(|home| UserHome::new(home, folder));
        let configs = folder("XDG_CONFIG_HOME").or_else(|| Some(home.as_ref()?.join(".config")));
        let user_config = configs.map(|configs| configs.join("gatecrew"));
        Self { project: project.into(), home, user_config, more_config: None }
    }

    /// The project's `.gatecrew`.
    pub fn project_config(&self) -> PathBuf {
        self.project.join(".gatecrew")
    }

    /// The folders in which the agent programs keep the user's skills and commands.
    pub fn users_folders(&self) -> Vec<PathBuf> {
        let Some(home) = &self.home else { return Vec::new() };
        let own = [&home.claude, &home.codex, &home.gemini, &home.copilot, &home.vs_code];
        own.into_iter().chain(&home.opencode).cloned().chain([home.join(".agents")]).collect()
    }

    /// What messages call a path: the project's files go by their path from its root.
    pub(crate) fn name(&self, path: &Path) -> String {
        path.strip_prefix(&self.project).unwrap_or(path).display().to_string()
    }

    /// A file of the project. One that a link leads out of it is refused: its text goes to agents.
    pub(crate) fn read_inside(&self, path: &str) -> Result<Option<Source>, Problem> {
        let full = self.project.join(path);
        match (full.canonicalize(), self.project.canonicalize()) {
            (Ok(real), Ok(root)) if !real.starts_with(&root) => {
                Err(Problem::new(format!("{path} is a link that leads out of the project")))
            }
            _ => self.read(&full),
        }
    }

    /// The path that a config file means by `written`.
    pub(crate) fn beside(&self, config: &Path, written: &str) -> PathBuf {
        match written.strip_prefix("~/").zip(self.home.as_ref()) {
            Some((below, home)) => home.join(below),
            None => config.with_file_name("").join(written).components().collect(),
        }
    }

    pub(crate) fn read(&self, path: &Path) -> Result<Option<Source>, Problem> {
        Source::read(path, self.name(path))
    }
}
