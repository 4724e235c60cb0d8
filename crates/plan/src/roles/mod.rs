//! The catalog: every role that a workflow may name, from wherever it is defined.

mod markdown;
mod tools;

use std::collections::BTreeMap;
use std::path::Path;

use include_dir::{Dir, include_dir};
use walkdir::WalkDir;

use crate::source::Source;
use crate::{Places, Problem, Role};

static BUILT_IN: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/roles");

#[derive(Clone, Debug, Default)]
pub struct Catalog {
    /// A file that can't be read keeps its name taken, so that no other role silently plays its part.
    entries: BTreeMap<String, Result<Entry, Problem>>,
    warnings: Vec<Problem>,
}

#[derive(Clone, Debug)]
struct Entry {
    role: Role,
    source: Option<Source>,
}

impl Catalog {
    /// The project's roles, then the built-ins. The first of a name wins.
    pub fn load(places: &Places) -> Self {
        let mut catalog = Self::default();
        catalog.add_folder(&places.project_config().join("agents"), places);
        for file in BUILT_IN.files().filter(|file| is_agent_file(file.path())) {
            let source = Source::new(format!("built-in {}", file.path().display()), file.contents());
            catalog.add(&stem(file.path()), None, source);
        }
        catalog
    }

    /// These roles and no others.
    pub fn of(roles: impl IntoIterator<Item = Role>) -> Self {
        let entries = roles.into_iter().map(|role| (role.name.clone(), Ok(Entry { role, source: None })));
        Self { entries: entries.collect(), warnings: Vec::new() }
    }

    /// The roles that could be read, by name.
    pub fn roles(&self) -> impl Iterator<Item = &Role> {
        self.entries.values().flatten().map(|entry| &entry.role)
    }

    /// Files that can't be read, names defined twice, and keys that look like slips.
    pub fn warnings(&self) -> &[Problem] {
        &self.warnings
    }

    /// The problem has a file only if the role exists and can't be read.
    pub fn role(&self, name: &str) -> Result<&Role, Problem> {
        match self.entries.get(name) {
            Some(Ok(entry)) => Ok(&entry.role),
            Some(Err(problem)) => Err(problem.clone()),
            None => Err(Problem::unknown("role", name, self.names())),
        }
    }

    pub(crate) fn names(&self) -> Vec<&str> {
        self.entries.keys().map(String::as_str).collect()
    }

    /// Places the problem at a key of the role's file.
    pub(crate) fn blame(&self, name: &str, key: &str, problem: Problem) -> Problem {
        match self.entries.get(name) {
            Some(Ok(Entry { source: Some(source), .. })) => markdown::blame_key(source, key, problem),
            _ => problem,
        }
    }

    fn add_folder(&mut self, folder: &Path, places: &Places) {
        if !folder.exists() {
            return;
        }
        for found in WalkDir::new(folder).follow_links(true).sort_by_file_name() {
            let path = match &found {
                Ok(entry) => entry.path(),
                Err(error) => error.path().unwrap_or(folder),
            };
            if is_agent_file(path) {
                if let Some(source) = places.read(path).transpose() {
                    self.add(&stem(path), Some(places.name(path)), source);
                }
            } else if let Err(error) = &found {
                self.warnings.push(Problem::unreadable(places.name(path), error));
            }
        }
    }

    fn add(&mut self, stem: &str, path: Option<String>, source: Result<Source, Problem>) {
        let stated = source.as_ref().ok().and_then(markdown::stated_name);
        let entry = source.and_then(|source| {
            let (role, slips) = markdown::parse(&source, stem)?;
            self.warnings.extend(slips);
            Ok(Entry { role: Role { path: path.clone(), ..role }, source: Some(source) })
        });
        let name = match &entry {
            Ok(entry) => entry.role.name.clone(),
            Err(problem) => {
                self.warnings.push(problem.clone());
                stated.unwrap_or_else(|| stem.to_owned())
            }
        };
        if let (Some(Ok(first)), Some(_)) = (self.entries.get(&name), &path) {
            let first = first.role.path.as_deref().unwrap_or_default();
            let problem = Problem::new(format!("not used, since {first} also defines the role {name:?}"));
            self.warnings.push(Problem { file: path, ..problem });
        }
        self.entries.entry(name).or_insert(entry);
    }
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// Editors keep their lock files under hidden names.
fn is_agent_file(path: &Path) -> bool {
    let stem = stem(path);
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
        && !stem.starts_with('.')
        && !stem.eq_ignore_ascii_case("readme")
}
