//! Which agent programs there are, and which of them a plan needs.

pub(crate) mod equipment;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use gatecrew_agents::Backend;
use gatecrew_error::Result;
use gatecrew_plan::{Config, Detected, Overrides, Plan, Problem, Role, Settings};
use gatecrew_workspace::Repository;

/// The agent programs that need no `[backends.NAME]` table, in order of preference.
pub fn known_backends() -> &'static [&'static str] {
    static BACKENDS: LazyLock<Vec<Backend>> = LazyLock::new(|| Backend::known().collect());
    static NAMES: LazyLock<Vec<&str>> = LazyLock::new(|| BACKENDS.iter().map(Backend::name).collect());
    &NAMES
}

/// The backends that the plan can call.
pub fn backends_of(plan: &Plan) -> BTreeSet<&String> {
    let played = plan.all_roles().flat_map(Role::backends).map(|own| own.unwrap_or(&plan.settings.backend));
    played.chain(plan.settings.fallback.iter().filter(|_| !plan.roles.is_empty())).collect()
}

/// The config's settings for a command that calls no agent, and so needs none installed.
pub fn settings_without_run(config: &Config) -> Result<Settings> {
    let known = known_backends();
    let detected = Detected { backend: known.first().map(|&name| name.into()), ..Detected::default() };
    Ok(config.settings(detected, &Overrides::default(), known)?)
}

/// Refuses a backend that is unknown, or whose program is missing. On a cluster only the workers need it.
pub fn require_backend(settings: &Settings, name: &str, repository: &Repository) -> Result<()> {
    settings.check_backend(name, known_backends())?;
    let env: Vec<_> = std::env::vars_os().collect();
    if settings.cluster.is_some() || backend(settings, name).is_installed(&env, repository.root()) {
        return Ok(());
    }
    let program =
        settings.backends.get(name).and_then(|backend| backend.command.first()).map_or(name, String::as_str);
    let problem =
        Problem::new(format!("backend {name:?} needs the program {program:?}, which was not found"));
    Err(problem.hint("install it and put it on PATH, or choose another with --backend").into())
}

pub fn backend(settings: &Settings, name: &str) -> Backend {
    match settings.backends.get(name) {
        Some(table) if table.protocol.is_some() => Backend::over_acp(name, &table.command),
        table => Backend::named(name, table.map_or(&[], |table| &table.command)),
    }
}

pub(crate) fn backend_of(settings: &Settings, role: &Role) -> Backend {
    backend(settings, role.backends().next().flatten().unwrap_or(&settings.backend))
}

/// The known agent programs that are on `PATH`, in order of preference.
pub fn installed_programs() -> Vec<String> {
    let env: Vec<_> = std::env::vars_os().collect();
    let installed = Backend::known().filter(|known| known.is_installed(&env, Path::new("/")));
    installed.map(|known| known.name().to_owned()).collect()
}
