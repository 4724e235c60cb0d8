//! Checks the config, the workflows and the agent files, and finds all that is wrong with them.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::{
    Catalog, Config, Context, Detected, Overrides, Places, Problem, Settings, WorkflowText, workflow,
    workflow_names,
};

#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// Each would stop a run that needs its file.
    pub errors: Vec<Problem>,
    pub warnings: Vec<Problem>,
}

impl Findings {
    pub(crate) fn error(&mut self, problem: Problem) {
        if !self.errors.contains(&problem) {
            self.errors.push(problem);
        }
    }

    pub(crate) fn warn(&mut self, problem: Problem) {
        if !self.errors.contains(&problem) && !self.warnings.contains(&problem) {
            self.warnings.push(problem);
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Config,
    Workflow,
    Agent,
}

/// Without `paths`, everything that a run in this project could read. `detected` needs no backend.
pub fn lint(places: &Places, paths: &[PathBuf], detected: Detected, known_backends: &[&str]) -> Findings {
    let (catalog, mut found) = (Catalog::load(places), Findings::default());
    let (roles, files) = (catalog.names(), files(paths, &mut found));
    let mut unreadable = Vec::new();
    let sources = Config::files(places).map(|read| read.map_err(|problem| unreadable.push(problem)).ok()?);
    let (config, problems) = Config::lint(sources, places, &roles, known_backends);
    if paths.is_empty() {
        unreadable.into_iter().chain(problems).for_each(|problem| found.error(problem));
    }
    let detected = Detected { backend: known_backends.first().map(|&name| name.into()), ..detected };
    let checks = config.checks().unwrap_or(&detected.checks).to_vec();
    let settings = config.settings(detected, &Overrides::default(), known_backends);
    let settings = &settings.unwrap_or(Settings { checks, ..Settings::default() });
    let context = Context {
        catalog: &catalog,
        config: &config,
        settings,
        places: Some(places),
        // Each role's backend is checked with its file.
        known_backends: None,
        stack: &|| "stack".into(),
        sketch: true,
    };

    let mut workflows = Vec::new();
    if paths.is_empty() {
        catalog.lint_all(settings, known_backends, &mut found);
        workflows.extend(workflow_names(places).map_err(|problem| found.error(problem)).unwrap_or_default());
        workflows.retain(|name| !WorkflowText::find(name, places).is_ok_and(|file| file.path.is_none()));
    }
    for (path, kind) in files {
        match kind {
            Kind::Workflow => workflows.push(path.to_string_lossy().into_owned()),
            Kind::Agent => catalog.lint_file(&path, settings, known_backends, &mut found),
            Kind::Config => match places.read(&path) {
                Ok(source) => {
                    let [user, _] = Config::files(places).map(|read| read.ok().flatten());
                    let user = user.filter(|user| source.as_ref().is_some_and(|own| own.name != user.name));
                    let (_, problems) = Config::lint([user, source], places, &roles, known_backends);
                    problems.into_iter().for_each(|problem| found.error(problem));
                }
                Err(problem) => found.error(problem),
            },
        }
    }
    workflows
        .iter()
        .flat_map(|name| workflow::problems(name, &context))
        .for_each(|problem| found.error(problem));
    found
}

/// The files that `paths` name. In a folder, those that are neither config, workflow nor agent are passed over.
fn files(paths: &[PathBuf], found: &mut Findings) -> Vec<(PathBuf, Kind)> {
    let mut files = Vec::new();
    for entry in paths.iter().flat_map(|path| WalkDir::new(path).follow_links(true).sort_by_file_name()) {
        match entry {
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) => match kind(entry.path(), entry.depth() == 0) {
                Some(kind) => files.push((entry.into_path(), kind)),
                None if entry.depth() > 0 => {}
                None => found.error(
                    Problem::new(format!("{} is not a file that gatecrew reads", entry.path().display()))
                        .hint("give a config (.toml), a workflow (.yaml) or an agent file (.md)"),
                ),
            },
            Err(error) => {
                let file = error.path().unwrap_or(Path::new("")).display().to_string();
                found.error(Problem::unreadable(
                    file,
                    error.io_error().map_or(error.to_string(), ToString::to_string),
                ));
            }
        }
    }
    files
}

/// A file that was `named` outright is taken by its extension. Any other must also be where a run would look.
fn kind(path: &Path, named: bool) -> Option<Kind> {
    let under = |folder: &str| path.ancestors().skip(1).any(|above| above.ends_with(folder));
    let with_agents = under("agents") || under("agent");
    let is_ours = named || under(".gatecrew") || under(".config/gatecrew");
    match path.extension()?.to_str()?.to_lowercase().as_str() {
        "yaml" | "yml" if is_ours => Some(Kind::Workflow),
        "md" if named || with_agents => Some(Kind::Agent),
        "toml" if with_agents => Some(Kind::Agent),
        "toml" if is_ours => Some(Kind::Config),
        _ => None,
    }
}
