//! Remembers, for a repository, the checks that a role has proposed and a run has passed with.

use std::fs;

use gatecrew_error::{At, Result};
use gatecrew_journal::Home;
use gatecrew_plan::{Catalog, Config, Detected, Detection};
use gatecrew_protocol::{FoundChecks, Status};
use gatecrew_workspace::Repository;
use serde::{Deserialize, Serialize};

use crate::perform::{detect_commands, with_tree};

#[derive(Serialize, Deserialize)]
struct Memory {
    /// A hash of what it was in place of. Once that changes, it no longer holds.
    about: String,
    /// `None` if the role had nothing better to offer.
    found: Option<FoundChecks>,
}

/// What detection has to say of a commit, and what has been remembered in its place.
pub(crate) struct Lookup {
    pub detection: Detection,
    pub found: Option<FoundChecks>,
    /// The role has been asked about these very files, in vain.
    is_hopeless: bool,
}

impl Lookup {
    /// Puts remembered commands in the place of those in `detected`.
    pub fn new(home: &Home, repository: &Repository, commit: &str, detected: &mut Detected) -> Result<Self> {
        let detection = with_tree(repository, commit, |tree| Detection {
            has_tests: gatecrew_project::has_tests(tree),
            guides: gatecrew_project::guides(tree.paths()).into_iter().map(str::to_owned).collect(),
            ..Detection::default()
        })?;
        // A file that can't be read costs one more call, and is then written again.
        let text = fs::read_to_string(home.found_checks(repository.id())).unwrap_or_default();
        let mut lookup = Self { detection, found: None, is_hopeless: false };
        if let Ok(Memory { about, found }) = serde_json::from_str(&text)
            && about == self::about(repository, commit, &lookup.detection, found.is_some())?
        {
            (lookup.is_hopeless, lookup.found) = (found.is_none(), found);
        }
        if let Some(found) = &lookup.found {
            (detected.checks, detected.setup) = (found.checks.clone(), found.setup());
        }
        Ok(lookup)
    }

    /// For a plan that calls agents anyway.
    pub fn add_finder(&mut self, catalog: &Catalog, config: &Config) {
        let finder = catalog.role(Detection::FINDER).ok().filter(|_| !self.is_hopeless);
        self.detection.finder = finder.map(|role| config.adjust(role.clone()));
    }
}

/// A proposal holds for as long as detection says the same, and the lack of one for as long as the guides do.
fn about(repository: &Repository, commit: &str, detection: &Detection, is_found: bool) -> Result<String> {
    let mut hasher = blake3::Hasher::new();
    hasher.update(&serde_json::to_vec(&detect_commands(repository, commit)?)?);
    if !is_found {
        let is_guide =
            |path: &std::path::Path| detection.guides.iter().any(|guide| path.as_os_str() == guide.as_str());
        for file in repository.files(commit)?.iter().filter(|file| is_guide(&file.path)) {
            hasher.update(file.blob.as_bytes());
        }
    }
    Ok(hasher.finalize().to_string())
}

/// Keeps what a run that has stopped found out. A proposal is kept only if the run passed, claim and all.
pub(crate) fn remember(record: &gatecrew_journal::Record, repository: &Repository) -> Result<()> {
    let (summary, path) = (&record.summary, record.home.found_checks(repository.id()));
    let Some(found) = summary.found_checks.clone() else { return Ok(()) };
    if found.is_some() && summary.status != Status::Passed {
        return Ok(());
    }
    let about =
        about(repository, &summary.start.base.commit, &summary.start.plan.detection, found.is_some())?;
    path.parent().map(fs::create_dir_all).transpose().at(&path)?;
    fs::write(&path, serde_json::to_vec_pretty(&Memory { about, found })?).at(&path)
}
