//! A project as the commands that start no run see it. They need no agent program, no trust and no commit.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use gatecrew_error::{At, Result};
use gatecrew_journal::Home;
use gatecrew_plan::{
    Catalog, CodeProfile, Config, Context, Detected, Findings, Overrides, Places, Plan, Problem, Request,
    Role,
};
use gatecrew_workspace::{Error, Repository};

use crate::backends::{backend_of, installed_programs, known_backends};
use crate::perform::{detect_commands, detect_stack, profile, with_tree};
use crate::trust;

pub struct Project {
    pub places: Places,
    /// `None` outside a repository, where the current folder stands for the project.
    pub repository: Option<Repository>,
}

/// What a run would start from, or HEAD in the middle of a merge.
pub(crate) fn starting_commit(repository: &Repository) -> Result<Option<String>> {
    Ok(match repository.start(None) {
        Err(Error::NoCommits | Error::Unresolved(_)) => repository.find("HEAD")?,
        start => Some(start?.commit),
    })
}

impl Project {
    pub fn here() -> Result<Self> {
        let folder = std::env::current_dir().at(Path::new("."))?;
        let repository = match Repository::discover(&folder) {
            Err(Error::NoRepository { .. }) => None,
            found => Some(found?),
        };
        let places = Places::from_env(repository.as_ref().map_or(folder.as_path(), Repository::root));
        Ok(Self { places, repository })
    }

    fn commit(&self) -> Result<Option<(&Repository, String)>> {
        let Some(repository) = &self.repository else { return Ok(None) };
        Ok(starting_commit(repository)?.map(|commit| (repository, commit)))
    }

    /// The checks and setup, and the first agent program on `PATH`.
    pub fn detect(&self) -> Result<Detected> {
        let commands = self.commit()?.map(|(repository, commit)| detect_commands(repository, &commit));
        let (checks, setup) = commands.transpose()?.unwrap_or_default();
        Ok(Detected { backend: installed_programs().into_iter().next(), checks, setup })
    }

    /// A plan to look at: it has no task, and a required input stands for itself.
    pub fn sketch(&self, workflow: &str, set: BTreeMap<String, String>) -> Result<Plan> {
        let (config, known) = (&Config::load(&self.places)?, known_backends());
        let mut detected = self.detect()?;
        detected.backend = detected.backend.or(known.first().map(|&name| name.into()));
        let stack = || {
            let commit = self.commit().ok().flatten();
            commit.and_then(|(repository, commit)| detect_stack(repository, &commit).ok()).unwrap_or_default()
        };
        let context = Context {
            catalog: &Catalog::load(&self.places),
            config,
            settings: &config.settings(detected, &Overrides::default(), known)?,
            places: Some(&self.places),
            known_backends: Some(known),
            stack: &stack,
            sketch: true,
        };
        Ok(gatecrew_plan::compile(Request { workflow: workflow.into(), task: String::new(), set }, &context)?)
    }

    pub fn lint(&self, paths: &[PathBuf]) -> Result<Findings> {
        let detected = self.detect()?;
        let mut found = gatecrew_plan::lint(&self.places, paths, detected.clone(), known_backends());
        found.warnings.extend(self.withheld(paths, detected)?);
        Ok(found)
    }

    /// What the roles at or below `paths` ask for and can't get. Without paths, all that any agent goes without.
    fn withheld(&self, paths: &[PathBuf], mut detected: Detected) -> Result<Vec<Problem>> {
        detected.backend = detected.backend.or(known_backends().first().map(|&name| name.into()));
        // What is wrong with the config is among the errors.
        let Ok(config) = Config::load(&self.places) else { return Ok(Vec::new()) };
        let settings = config.settings(detected, &Overrides::default(), known_backends());
        let (Ok(settings), Some((repository, commit))) = (settings, self.commit()?) else {
            return Ok(Vec::new());
        };
        let belongings = trust::belongings(&Home::from_env()?, repository, &commit)?;
        let asked = Vec::from_iter(paths.iter().flat_map(|path| path.canonicalize()));
        let is_asked = |role: &&Role| {
            let file = role.path.as_ref().and_then(|file| self.places.project.join(file).canonicalize().ok());
            paths.is_empty() || file.is_some_and(|file| asked.iter().any(|path| file.starts_with(path)))
        };
        let (mut problems, mut general) = (Vec::new(), BTreeSet::new());
        for role in
            Catalog::load(&self.places).roles().filter(is_asked).map(|role| config.adjust(role.clone()))
        {
            let withheld =
                belongings.given(&role, &backend_of(&settings, &role), &settings.sandbox.env, None).withheld;
            let lacks = withheld
                .lacks(&role)
                .map(|lacks| Problem::new(format!("it asks for what it can't get: {lacks}")));
            problems.extend(lacks.map(|problem| Problem { file: role.path.clone(), ..problem }));
            general.extend(withheld.of_backend().into_iter().filter(|_| paths.is_empty()));
        }
        Ok(problems.into_iter().chain(general.into_iter().map(Problem::new)).collect())
    }

    /// What roles' scopes are matched against for work within these paths. None means the whole project.
    pub fn profile(&self, within: &[String]) -> Result<CodeProfile> {
        if let Some((repository, commit)) = self.commit()? {
            return with_tree(repository, &commit, |tree| profile(tree, within));
        }
        let mut profile = CodeProfile::default();
        within.iter().for_each(|path| profile.add(path));
        Ok(profile)
    }
}
