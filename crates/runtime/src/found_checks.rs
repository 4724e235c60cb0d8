//! Remembers, for a repository, the checks that a role has proposed and a run has passed with.

use std::fs;

use gatecrew_error::{At, Result};
use gatecrew_journal::Home;
use gatecrew_plan::{Catalog, Check, Config, Detected, Detection};
use gatecrew_protocol::{FoundChecks, Status, first_of};
use gatecrew_report::headline;
use gatecrew_views::words::found_checks;
use gatecrew_workspace::Repository;
use serde::{Deserialize, Serialize};

use crate::perform::{detect_commands, installed, with_tree};

/// How many of the test commands that are not run a note names.
const MOST_NAMED: usize = 10;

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
    found: Option<FoundChecks>,
    /// The test commands of the project's CI that can't be checks.
    not_run: Vec<String>,
    /// The role has been asked about these very files, in vain.
    is_hopeless: bool,
}

impl Lookup {
    /// Puts remembered commands in the place of those in `detected`, and adds the further tests of CI.
    pub fn new(home: &Home, repository: &Repository, commit: &str, detected: &mut Detected) -> Result<Self> {
        let detection = with_tree(repository, commit, |tree| Detection {
            guides: gatecrew_project::guides(tree.paths()).into_iter().map(str::to_owned).collect(),
            ..tests_of(tree)
        })?;
        // A file that can't be read costs one more call, and is then written again.
        let text = fs::read_to_string(home.found_checks(repository.id())).unwrap_or_default();
        let mut lookup = Self { detection, found: None, not_run: Vec::new(), is_hopeless: false };
        if let Ok(Memory { about, found }) = serde_json::from_str(&text)
            && about == self::about(repository, commit, &lookup.detection, found.is_some())?
        {
            (lookup.is_hopeless, lookup.found) = (found.is_none(), found);
        }
        if let Some(found) = &lookup.found {
            (detected.checks, detected.setup) = (found.checks.clone(), found.setup());
        }
        let checks: Vec<_> = detected.checks.iter().map(|check| (&*check.name, &*check.run)).collect();
        let others = with_tree(repository, commit, |tree| {
            gatecrew_project::other_tests(tree, &checks, installed(repository))
        })?;
        lookup.detection.tentative = others.to_try.iter().map(|(name, _)| name.clone()).collect();
        detected.checks.extend(others.to_try.into_iter().map(|(name, run)| Check::new(name, run)));
        lookup.not_run = others.not_run;
        Ok(lookup)
    }

    /// What the person should know of the checks.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let commands: Vec<_> = self.not_run.iter().map(|it| format!("`{}`", headline(it, 160))).collect();
        let not_run = (!commands.is_empty()).then(|| {
            format!(
                "These test commands of the project's CI are not run: {}. Any that work here can go under [checks] in \
                 .gatecrew/config.toml.",
                first_of(&commands, commands.len() as u64, MOST_NAMED)
            )
        });
        self.found.iter().map(found_checks).chain(not_run)
    }

    /// For a plan that calls agents anyway.
    pub fn add_finder(&mut self, catalog: &Catalog, config: &Config) {
        let finder = catalog.role(Detection::FINDER).ok().filter(|_| !self.is_hopeless);
        self.detection.finder = finder.map(|role| config.adjust(role.clone()));
    }
}

/// What is known of a project's tests, wherever its checks come from.
pub(crate) fn tests_of(tree: &dyn gatecrew_project::Tree) -> Detection {
    Detection {
        has_tests: gatecrew_project::has_tests(tree),
        test_scripts: gatecrew_project::test_scripts(tree.paths()),
        ..Detection::default()
    }
}

/// A proposal holds for as long as detection says the same, and the lack of one for as long as the guides do.
fn about(repository: &Repository, commit: &str, detection: &Detection, is_found: bool) -> Result<String> {
    let mut hasher = blake3::Hasher::new();
    hasher.update(&serde_json::to_vec(&detect_commands(repository, commit)?)?);
    if !is_found {
        let is_guide =
            |path: &std::path::Path| detection.guides.iter().any(|guide| path.as_os_str() == guide.as_str());
        for file in repository.listing(commit)?.iter().filter(|file| is_guide(&file.path)) {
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
