//! Makes known every secret that a job could read, before any text is kept that might hold one.

use std::ffi::OsString;
use std::path::PathBuf;

use gatecrew_agents::Backend;
use gatecrew_plan::Settings;
use gatecrew_process::policy::{readable_secrets, secrets_of_settings, secrets_of_store};
use gatecrew_process::{Secrets, redact};
use gatecrew_workspace::Repository;

type Env = [(OsString, OsString)];

/// More copied files than this are data. Those that are named for variables, or lie near the root, are read first.
const MOST_COPIED: usize = 50;

/// The files with secrets that the config gives to jobs.
pub(crate) struct Given<'a> {
    pub copy: &'a [String],
    pub readable: &'a [String],
}

/// For a command that adds text to a run with these `settings`.
pub fn learn_secrets(repository: &Repository, settings: &Settings) {
    let given = Given { copy: &settings.workspace.copy, readable: &settings.sandbox.readable };
    learn(repository, &given, &std::env::vars_os().collect::<Vec<_>>());
}

/// Those of this process's environment are known from its start.
pub(crate) fn learn(repository: &Repository, given: &Given<'_>, env: &Env) {
    // A pattern that is refused fails the first lease, with the cause.
    let mut copied = repository.untracked(given.copy).unwrap_or_default();
    copied.sort_by_key(|path| (!path.to_string_lossy().contains("env"), path.components().count()));
    let mut stores: Vec<_> =
        copied.iter().take(MOST_COPIED).map(|path| repository.root().join(path)).collect();
    let mut secrets = Vec::new();
    for state in Backend::known().filter_map(|backend| backend.state(env)) {
        secrets.extend(state.files_of_settings().iter().flat_map(|file| secrets_of_settings(file)));
        stores.extend(state.login);
    }
    secrets.extend(stores.iter().flat_map(|file| secrets_of_store(file)));
    secrets.extend(users_home(env).into_iter().flat_map(|home| readable_secrets(&home, env, given.readable)));
    Secrets::learn(secrets);
}

pub(crate) fn users_home(env: &Env) -> Option<PathBuf> {
    let named = env.iter().find(|(name, _)| name == "HOME").map(|(_, home)| PathBuf::from(home));
    named.filter(|home| home.is_absolute()).or_else(std::env::home_dir)
}

/// Takes the known secrets out of `texts`. Returns a note on those that were there.
pub(crate) fn take_out<'a>(texts: impl IntoIterator<Item = &'a mut String>) -> Option<String> {
    let mut origins = std::collections::BTreeSet::new();
    for text in texts {
        origins.extend(Secrets::known().origins_in(text.as_bytes()));
        *text = redact(text);
    }
    let origins = Vec::from_iter(origins).join(", ");
    (!origins.is_empty())
        .then(|| format!("The task held the value of {origins}, and has [redacted] in its place."))
}
