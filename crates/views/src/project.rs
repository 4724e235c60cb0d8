//! A checkout in which runs have started, or can.

use std::path::{Path, PathBuf};

use gatecrew_error::Result;
use gatecrew_plan::{Places, WorkflowText, workflow_names};
use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Project {
    name: String,
    /// Its top folder, in words.
    pub root: String,
    #[serde(skip)]
    pub folder: PathBuf,
}

impl Project {
    pub fn at(root: &Path) -> Self {
        let name = root.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Self { name, root: root.to_string_lossy().into_owned(), folder: root.to_owned() }
    }

    /// Each workflow's name and description.
    pub fn workflows(&self) -> Result<Vec<(String, String)>> {
        let places = Places::from_env(&self.folder);
        let files =
            workflow_names(&places)?.into_iter().filter_map(|name| WorkflowText::find(&name, &places).ok());
        Ok(files.map(|file| (file.name, file.description)).collect())
    }
}
