//! Where the files are looked for.

use std::env;
use std::path::{Path, PathBuf};

use crate::Problem;
use crate::source::Source;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Places {
    /// The repository's root.
    pub project: PathBuf,
    pub home: Option<PathBuf>,
    /// The user's own gatecrew folder, such as `~/.config/gatecrew`.
    pub user_config: Option<PathBuf>,
}

impl Places {
    pub fn from_env(project: impl Into<PathBuf>) -> Self {
        let folder = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let home = folder("HOME");
        let configs = folder("XDG_CONFIG_HOME").or_else(|| Some(home.as_ref()?.join(".config")));
        Self { project: project.into(), home, user_config: configs.map(|configs| configs.join("gatecrew")) }
    }

    /// The project's `.gatecrew`.
    pub fn project_config(&self) -> PathBuf {
        self.project.join(".gatecrew")
    }

    /// What messages call a path: the project's files go by their path from its root.
    pub(crate) fn name(&self, path: &Path) -> String {
        path.strip_prefix(&self.project).unwrap_or(path).display().to_string()
    }

    pub(crate) fn read(&self, path: &Path) -> Result<Option<Source>, Problem> {
        Source::read(path, self.name(path))
    }
}
