//! The user's config overlaid by the project's. Detection and flags join in `settings`.

mod file;
mod guarded;
mod lint;
mod services;
mod settings;
mod tracker;

use std::collections::BTreeMap;
use std::sync::Arc;

use gatecrew_report::is_control;
use toml::Spanned;

use crate::source::Source;
use crate::{
    Backend, Check, Cluster, Effort, Limits, Places, Problem, Role, Rung, Sandbox, Service, Tracker,
    Workspace,
};
use file::{CheckEntry, ClusterTable, ConfigFile, LimitsTable, RungTable};
pub use settings::{Detected, Overrides};

#[derive(Clone, Debug, Default)]
pub struct Config {
    backend: Option<Name>,
    fallback: Vec<Name>,
    notify: Option<String>,
    backends: BTreeMap<String, (Name, Backend)>,
    roles: BTreeMap<String, RoleChoice>,
    /// The roles that the project's file adjusts. The user's file may name those of other projects.
    project_roles: Vec<Name>,
    checks: Option<Vec<Check>>,
    services: Vec<Service>,
    workspace: Workspace,
    sandbox: Sandbox,
    limits: Limits,
    tracker: Option<Tracker>,
    cluster: Option<Cluster>,
    guarded: String,
    more_guarded: String,
}

#[derive(Clone, Debug, Default)]
struct RoleChoice {
    backend: Option<Name>,
    model: Option<String>,
    effort: Option<Effort>,
    ladder: Option<Vec<Rung>>,
    /// Those that the rungs name.
    rung_backends: Vec<Name>,
}

impl RoleChoice {
    fn backends(&self) -> impl Iterator<Item = &Name> {
        self.backend.iter().chain(&self.rung_backends)
    }
}

/// A name that can be checked only later, with the place where it was written.
#[derive(Clone, Debug)]
struct Name {
    text: String,
    source: Arc<Source>,
    offset: usize,
}

impl Name {
    fn new(source: &Arc<Source>, name: Spanned<String>) -> Self {
        Self { offset: name.span().start, text: name.into_inner(), source: Arc::clone(source) }
    }

    fn blame(&self, problem: Problem) -> Problem {
        self.source.blame_at(self.offset, problem)
    }

    fn among(&self, what: &str, valid: &[&str]) -> Result<String, Problem> {
        if !valid.contains(&self.text.as_str()) {
            return Err(self.blame(Problem::unknown(what, &self.text, valid)));
        }
        Ok(self.text.clone())
    }
}

/// The JSON Schema of a config file.
pub fn config_schema() -> String {
    crate::schema::print::<ConfigFile>("gatecrew config")
}

impl Config {
    /// Applies the project's guarded values too: the caller must see that [`Self::guarded`] is accepted.
    pub fn load(places: &Places) -> Result<Self, Problem> {
        let [user, project] = Self::files(places);
        let mut config = Self::of([user?, project?], places)?;
        if let Some(path) = &places.more_config {
            let missing = || Problem::new(format!("there is no file {:?}", places.name(path)));
            let source = Arc::new(places.read(path)?.ok_or_else(missing)?);
            let roles = config.overlay(&source, places)?;
            config.project_roles.extend(roles);
            config.more_guarded = guarded::text(&source)?;
        }
        Ok(config)
    }

    /// The same as [`Self::guarded`], for [`Places::more_config`].
    pub fn more_guarded(&self) -> &str {
        &self.more_guarded
    }

    /// The user's file, and the project's.
    pub(crate) fn files(places: &Places) -> [Result<Option<Source>, Problem>; 2] {
        let folders = [places.user_config.clone(), Some(places.project_config())];
        folders.map(|folder| folder.map_or(Ok(None), |folder| places.read(&folder.join("config.toml"))))
    }

    fn of([user, project]: [Option<Source>; 2], places: &Places) -> Result<Self, Problem> {
        let mut config = Self::default();
        if let Some(source) = user {
            config.overlay(&Arc::new(source), places)?;
        }
        if let Some(source) = project {
            let source = Arc::new(source);
            config.project_roles = config.overlay(&source, places)?;
            config.guarded = guarded::text(&source)?;
        }
        Ok(config)
    }

    /// The project's values that need the user's trust, as canonical TOML. Empty when there are none.
    pub fn guarded(&self) -> &str {
        &self.guarded
    }

    /// `None` when no file names one, so that it must be detected.
    pub fn backend(&self) -> Option<&str> {
        self.backend.as_ref().map(|name| name.text.as_str())
    }

    /// `None` when no file has a `[checks]` table, so that they must be detected.
    pub fn checks(&self) -> Option<&[Check]> {
        self.checks.as_deref()
    }

    /// `None` when it must be detected, and empty when the config says that there is none.
    pub fn setup(&self) -> Option<&str> {
        self.workspace.setup.as_deref()
    }

    pub fn copied(&self) -> &[String] {
        &self.workspace.copy
    }

    pub fn readable(&self) -> &[String] {
        &self.sandbox.readable
    }

    pub fn tracker(&self) -> Option<&Tracker> {
        self.tracker.as_ref()
    }

    /// The role with its `[roles.NAME]` table applied.
    pub fn adjust(&self, mut role: Role) -> Role {
        self.apply(&role.name.clone(), &mut role);
        role
    }

    /// Applies the table of its family, and then its own.
    pub(crate) fn adjust_as(&self, role: &mut Role, family: &str) {
        self.apply(family, role);
        self.apply(&role.name.clone(), role);
    }

    fn apply(&self, table: &str, role: &mut Role) {
        if let Some(choice) = self.roles.get(table) {
            role.backend = choice.backend.as_ref().map(|name| name.text.clone()).or(role.backend.take());
            if choice.model.is_some() {
                role.model_alternatives.clear();
            }
            role.model = choice.model.clone().or(role.model.take()).filter(|model| !model.is_empty());
            role.effort = choice.effort.or(role.effort);
            choice.ladder.iter().for_each(|ladder| role.ladder.clone_from(ladder));
        }
    }

    /// Every backend that the files name, for anything.
    pub fn named_backends(&self) -> impl Iterator<Item = &str> {
        let roles = self.roles.values().flat_map(RoleChoice::backends);
        self.backend.iter().chain(&self.fallback).chain(roles).map(|name| name.text.as_str())
    }

    pub(crate) fn check_role_names(&self, valid: &[&str]) -> Result<(), Problem> {
        self.project_roles.iter().try_for_each(|name| name.among("role", valid).map(drop))
    }

    /// Lays a file over what is there, key by key. Returns the roles that it adjusts.
    fn overlay(&mut self, source: &Arc<Source>, places: &Places) -> Result<Vec<Name>, Problem> {
        let file = ConfigFile::parse(source)?;
        let name = |name| Name::new(source, name);
        let each = |list: Option<Vec<_>>, read: fn(Name, &Places) -> Result<String, Problem>| {
            list.map(|list| list.into_iter().map(|item| read(name(item), places)).collect()).transpose()
        };

        set(&mut self.backend, file.backend.map(name));
        set(&mut self.fallback, file.fallback.map(|list| list.into_iter().map(name).collect::<Vec<_>>()));
        set(&mut self.notify, file.notify);
        for (key, table) in file.backends {
            let key = name(key);
            let (_, backend) = self.backends.entry(key.text.clone()).or_insert((key, Backend::default()));
            set::<Vec<_>, _>(&mut backend.command, each(table.command, expand_home)?);
            set(&mut backend.protocol, table.protocol);
            add(&mut backend.writable, each(table.writable, absolute_path)?);
        }
        let mut roles = Vec::new();
        for (key, table) in file.roles {
            let choice = self.roles.entry(key.get_ref().clone()).or_default();
            set(&mut choice.backend, table.backend.map(name));
            // A model that is named on its own takes the place of a ladder from elsewhere.
            if let Some(rungs) = table.ladder.or(table.model.as_ref().map(|_| Vec::new())) {
                choice.rung_backends =
                    rungs.iter().filter_map(|rung| rung.backend.clone().map(name)).collect();
                let rung = |RungTable { backend, model, effort }| Rung {
                    backend: backend.map(Spanned::into_inner),
                    model,
                    effort,
                };
                choice.ladder = Some(rungs.into_iter().map(rung).collect());
            }
            set(&mut choice.model, table.model);
            set(&mut choice.effort, table.effort);
            roles.push(name(key));
        }
        if let Some(checks) = file.checks {
            let checks = checks.into_iter().map(|(key, entry)| check(name(key), entry));
            self.checks = Some(checks.collect::<Result<_, _>>()?);
        }
        if let Some(tables) = file.services {
            self.services = services::read(tables.into_iter().map(|(key, table)| (name(key), table)))?;
        }
        set(&mut self.workspace.setup, file.workspace.setup);
        set(&mut self.workspace.teardown, file.workspace.teardown);
        if let Some(paths) = file.workspace.copy {
            self.workspace.copy = paths.into_iter().map(|path| path.0).collect();
        }
        add(&mut self.sandbox.writable, each(file.sandbox.writable, absolute_path)?);
        add(&mut self.sandbox.readable, each(file.sandbox.readable, absolute_path)?);
        add(&mut self.sandbox.network, file.sandbox.network);
        add(&mut self.sandbox.env, file.sandbox.env);
        overlay_limits(&mut self.limits, file.limits);
        if let Some(table) = file.tracker {
            tracker::overlay(self.tracker.get_or_insert_default(), table)
                .map_err(|problem| source.blame(problem))?;
        }
        if let Some(ClusterTable { temporal, namespace, git, lost_after }) = file.cluster {
            let cluster = self.cluster.get_or_insert_default();
            set(&mut cluster.temporal, temporal);
            set(&mut cluster.namespace, namespace);
            set(&mut cluster.git, git);
            set(&mut cluster.lost_after, lost_after.map(|timeout| timeout.0));
        }
        Ok(roles)
    }
}

fn set<T, U: From<T>>(slot: &mut U, value: Option<T>) {
    if let Some(value) = value {
        *slot = value.into();
    }
}

/// A project's paths join the user's, whose programs need them in every project.
fn add(list: &mut Vec<String>, more: Option<Vec<String>>) {
    for entry in more.into_iter().flatten() {
        if !list.contains(&entry) {
            list.push(entry);
        }
    }
}

fn overlay_limits(limits: &mut Limits, table: LimitsTable) {
    set(&mut limits.parallel, table.parallel.map(|count| count.0));
    set(&mut limits.calls, table.calls.map(|count| count.0));
    set(&mut limits.usd, table.usd.map(|dollars| dollars.0));
    set(&mut limits.call_timeout, table.call_timeout.map(|timeout| timeout.0));
    set(&mut limits.idle_timeout, table.idle_timeout.map(|timeout| timeout.0));
    set(&mut limits.max_wait, table.max_wait.map(|wait| wait.0));
    set(&mut limits.disk_gb, table.disk_gb.map(|gigabytes| gigabytes.0));
    set(&mut limits.mutation, table.mutation.map(|timeout| timeout.0));
}

fn check(name: Name, CheckEntry(table): CheckEntry) -> Result<Check, Problem> {
    let problem = if name.text == "all" {
        Problem::new(r#"a check can't be named "all""#).hint("`check: all` in a workflow means every check")
    } else if name.text.trim().is_empty() || name.text.contains(is_control) {
        Problem::new("a check needs a printable name")
    } else if table.run.trim().is_empty() {
        Problem::new(format!("check {:?} has no command", name.text)).hint("give it one, or remove it")
    } else if let Some(junit) = table.junit.as_deref().filter(|junit| !is_pattern_within(junit)) {
        Problem::new(format!(
            "the junit of check {:?}, {junit:?}, is no pattern for files in the repository",
            name.text
        ))
        .hint(r#"write it from the repository's root, such as "reports/*.xml""#)
    } else {
        return Ok(Check { name: name.text, run: table.run, is_final: table.is_final, junit: table.junit });
    };
    Err(name.blame(problem))
}

fn is_pattern_within(pattern: &str) -> bool {
    let leaves = pattern.starts_with(['/', '~']) || pattern.split('/').any(|part| part == "..");
    !leaves && !pattern.trim().is_empty() && !pattern.ends_with('/') && globset::Glob::new(pattern).is_ok()
}

fn expand_home(word: Name, places: &Places) -> Result<String, Problem> {
    match (word.text.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')), &places.home)
    {
        (None, _) => Ok(word.text),
        (Some(rest), Some(home)) => Ok(format!("{}{rest}", home.display())),
        (Some(_), None) => Err(word
            .blame(Problem::new("`~` has no meaning, since HOME is not set").hint("write the whole path"))),
    }
}

/// A relative path is refused: it could mean the checkout, which no agent may write, or a workspace.
fn absolute_path(path: Name, places: &Places) -> Result<String, Problem> {
    let expanded = expand_home(path.clone(), places)?;
    if !expanded.starts_with('/') {
        let problem = Problem::new(format!("{expanded:?} is not an absolute path"));
        return Err(path.blame(problem.hint("start it with / or ~/")));
    }
    Ok(expanded)
}
