//! The user's environment, as it would be if the workspace were their checkout. Agents and checks get the same.

mod cargo;
mod paths;
mod python;
mod trust;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::Workspace;
use crate::error::Result;

struct Variables(BTreeMap<OsString, OsString>);

impl Variables {
    fn get(&self, name: &str) -> Option<&OsStr> {
        self.0.get(OsStr::new(name)).map(OsString::as_os_str).filter(|value| !value.is_empty())
    }

    fn path(&self, name: &str) -> Option<PathBuf> {
        self.get(name).map(PathBuf::from)
    }

    fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.0.insert(name.into(), value.into());
    }

    fn program(&self, name: &str) -> Option<PathBuf> {
        let path = [("PATH".into(), self.get("PATH").unwrap_or_default().into())];
        gatecrew_process::find_program(name.as_ref(), &path, Path::new("/"))
    }
}

impl Workspace {
    /// What a job gets for the `users` variables. Ask anew for each job, since it depends on what setup has made.
    pub fn environment(&self, users: &[(OsString, OsString)]) -> Result<Vec<(OsString, OsString)>> {
        let mut variables = Variables(users.iter().cloned().collect());
        variables.0.remove(OsStr::new("OLDPWD"));
        let users_path = variables.get("PATH").map(OsStr::to_owned);
        let roots = self.checkout_paths(&variables);
        self.move_paths(&mut variables, &roots)?;
        self.lead_python_here(&mut variables, &roots)?;
        if let Some(path) = users_path.filter(|path| variables.get("PATH") != Some(path)) {
            variables.set(gatecrew_process::PROGRAM_PATH, path);
        }
        self.part_cargo_builds(&mut variables);
        self.carry_trust(&mut variables)?;
        for name in ["TMP", "TEMP"] {
            if variables.get(name).is_some() {
                variables.set(name, self.tmp());
            }
        }
        // Compose names containers and volumes after the folder, which would make them the user's own.
        if variables.get("COMPOSE_PROJECT_NAME").is_none() {
            variables.set("COMPOSE_PROJECT_NAME", format!("work{}", self.slot()));
        }
        variables.set("PWD", self.path());
        variables.set("TMPDIR", self.tmp());
        self.ports.iter().for_each(|(name, port)| variables.set(name, port.to_string()));
        variables.set("GATECREW_SLOT", self.slot().to_string());
        Ok(variables.0.into_iter().collect())
    }
}
