//! Decides what is closed to the jobs of an evaluation.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use gatecrew_error::{Error, Result};
use gatecrew_workspace::Seal;
use serde::{Serialize, Serializer};

use crate::bench::Bench;
use crate::published;

/// What the user wants closed besides. Results that were got with something else closed don't count.
#[derive(Serialize)]
pub(crate) struct Closing {
    #[serde(serialize_with = "as_bytes")]
    hidden: BTreeSet<PathBuf>,
    is_offline: bool,
}

/// A path needn't be text.
fn as_bytes<S: Serializer>(paths: &BTreeSet<PathBuf>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.iter().map(|path| path.as_os_str()))
}

impl Closing {
    pub fn new(bench: &Bench, hide: &[PathBuf], is_offline: bool) -> Result<Self> {
        let real = |path: &PathBuf| {
            path.canonicalize().map_err(|error| Error::usage(format!("--hide {}: {error}", path.display())))
        };
        let hidden = hide.iter().map(real).collect::<Result<BTreeSet<_>>>()?;
        let named = hidden.iter().map(PathBuf::as_path);
        if let Some(path) = named.chain([bench.repository.root()]).find(|path| bench.is_needed(path)) {
            let error = format!(
                "{} can't be hidden from agents: it holds your home folder, or gatecrew's",
                path.display()
            );
            return Err(Error::usage(error).hint("hide only the folders with this project's files"));
        }
        Ok(Self { hidden, is_offline })
    }
}

impl Bench {
    /// For replaying `commits`, which lead to `head`.
    pub fn seal(&self, closing: &Closing, head: &str, commits: &[&str]) -> Result<Seal> {
        let mut hidden = self.repository.whereabouts(&[commits, &[head]].concat())?;
        hidden.extend(published::copies(&self.repository, head)?);
        // A target folder that is kept outside the checkout has later builds.
        let builds = ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"].into_iter().filter_map(std::env::var_os);
        hidden.extend(builds.filter_map(|folder| self.repository.root().join(folder).canonicalize().ok()));
        hidden.extend(closing.hidden.iter().cloned());
        // Our own folder is hidden anyway, and a rule inside it would open what it hides.
        hidden.retain(|path| !self.is_needed(path) && !path.starts_with(self.home.path()));

        let forges = self.repository.remotes().filter_map(|remote| remote.host()).flat_map(|host| {
            let files = (host == "github.com").then(|| "*.githubusercontent.com".to_owned());
            [format!("*.{host}"), host].into_iter().chain(files)
        });
        let barred = if closing.is_offline { vec!["*".into()] } else { forges.collect() };
        Ok(Seal { checkout: self.repository.root().to_owned(), hidden, barred })
    }

    /// Whether no job could run with this folder hidden.
    fn is_needed(&self, folder: &Path) -> bool {
        let users = std::env::home_dir().and_then(|home| home.canonicalize().ok());
        self.home.path().starts_with(folder) || users.is_some_and(|home| home.starts_with(folder))
    }
}
