//! A program as the user would start it at their prompt.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::request::variable;
use crate::{Backend, Env};

#[derive(Clone)]
pub(crate) struct User {
    pub env: Vec<(OsString, OsString)>,
    pub home: PathBuf,
    /// The program's own folder.
    pub folder: PathBuf,
    /// The words that start the program.
    pub command: Vec<OsString>,
    /// The model that the call asks for.
    pub model: Option<String>,
}

impl User {
    /// `None` for a command backend, or without a `HOME`.
    pub fn new(backend: &Backend, env: &Env, model: Option<&str>) -> Option<Self> {
        let name = backend.program?.name();
        let job = backend.command(Path::new("/"), env);
        let command = match backend.speaks_acp {
            false => [vec![job.program], job.args].concat(),
            true if Path::new(&job.program).ends_with(name) => vec![job.program],
            true => vec![name.into()],
        };
        Some(Self {
            env: job.env,
            home: variable(env, "HOME")?.into(),
            folder: backend.state(env)?.folder,
            command,
            model: model.map(str::to_owned),
        })
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        variable(&self.env, name)?.to_str()
    }

    pub fn is_on(&self, name: &str) -> bool {
        let value = self.variable(name).unwrap_or_default().trim().to_lowercase();
        ["1", "true", "yes", "on"].contains(&value.as_str())
    }

    /// The file that the variable names, or else the one at this path from the home folder.
    pub fn file(&self, name: &str, default: &str) -> PathBuf {
        self.path(self.variable(name).unwrap_or(default))
    }

    /// The files that these variables name.
    pub fn files(&self, names: &[&str]) -> Vec<PathBuf> {
        names.iter().filter_map(|name| Some(self.path(self.variable(name)?))).collect()
    }

    pub fn path(&self, written: &str) -> PathBuf {
        self.home.join(written.strip_prefix("~/").unwrap_or(written))
    }

    /// With variables from the program's settings, which win over the user's own.
    pub fn with<'a>(&self, variables: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let mut user = self.clone();
        user.env.extend(variables.into_iter().map(|(name, value)| (name.into(), value.into())));
        user
    }
}
