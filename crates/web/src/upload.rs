//! A new run as the page sends it, with the content of its attachments.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use gatecrew_error::{At, Error, Result};
use gatecrew_views::Overview;
use gatecrew_views::actions::{Action, Actions, Start};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Upload {
    start: Start,
    files: Vec<File>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    name: String,
    base64: String,
}

impl Upload {
    /// The files are on disk only until the run has its own copies.
    pub fn start(self, actions: &Actions) -> Result<Overview> {
        let Self { start, files } = self;
        if !start.attach.is_empty() {
            return Err(Error::usage("The page attaches files by their content, and not by their paths."));
        }
        let folder = tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o700)).tempdir();
        let folder = folder.at(&std::env::temp_dir())?;
        // Each has a folder of its own, since two may share a name.
        let saved =
            files.iter().enumerate().map(|(index, file)| file.save(&folder.path().join(index.to_string())));
        actions.perform(&Action::Start(Start { attach: saved.collect::<Result<_>>()?, ..start }))
    }
}

impl File {
    /// Returns its path.
    fn save(&self, folder: &Path) -> Result<String> {
        let unfit = |why: &str| Error::usage(format!("{:?} can't be attached: {why}", self.name));
        if Path::new(&self.name).file_name().is_none_or(|name| name != self.name.as_str()) {
            return Err(unfit("that is not a file's name"));
        }
        let content = BASE64_STANDARD.decode(&self.base64).map_err(|_| unfit("its content is not Base64"))?;
        let path = folder.join(&self.name);
        fs::create_dir(folder).at(folder)?;
        fs::write(&path, content).map_err(|error| unfit(&error.to_string()))?;
        Ok(path.to_string_lossy().into_owned())
    }
}
