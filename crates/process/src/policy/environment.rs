//! The variables that jobs get: the user's, without secrets and without the ways out of a sandbox.

use std::ffi::{OsStr, OsString};

use super::readable::install_settings;
use super::secrets::{logins_in, secret_names};

type Env = Vec<(OsString, OsString)>;

#[rustfmt::skip]
const DROPPED: &[&str] = &[
    // Ways to ask a program outside for a secret or a favour
    "SSH_AUTH_SOCK", "SSH_AGENT_PID", "SSH_ASKPASS", "SSH_ASKPASS_REQUIRE", "GIT_ASKPASS", "SUDO_ASKPASS",
    "GPG_AGENT_INFO", "GPG_TTY", "GNOME_KEYRING_CONTROL", "DBUS_SESSION_BUS_ADDRESS", "TMUX", "TMUX_PANE", "STY",
    // What ties git to the repository that gatecrew was started in, as from a hook
    "GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_NAMESPACE", "GIT_PREFIX", "GIT_IMPLICIT_WORK_TREE",
    "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_REPLACE_REF_BASE", "GIT_NO_REPLACE_OBJECTS",
    "GIT_QUARANTINE_PATH", "GIT_CONFIG", "GIT_CONFIG_PARAMETERS", "GIT_CONFIG_COUNT",
    // Packed copies of other variables
    "DIRENV_DIFF", "__MISE_DIFF", "__MISE_SESSION",
];

/// Git settings in the environment often carry an encoded token, which no search by value would find.
const DROPPED_PREFIXES: &[&str] = &["GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_", "VSCODE_GIT_", "VSCODE_IPC_"];

/// How the variables start with which package managers log in to download. Those for publishing are not among them.
#[rustfmt::skip]
const FOR_INSTALLS: &[&str] = &[
    "ARTIFACTORY_", "BUNDLE_", "BUN_", "CARGO_REGISTRIES_", "CODEARTIFACT_", "COMPOSER_", "COREPACK_", "GOAUTH", "GOPROXY",
    "GRADLE_", "JAVA_TOOL_OPTIONS", "MAVEN_", "NODE_AUTH_TOKEN", "NPM_", "NUGET", "ORG_GRADLE_PROJECT_", "PDM_PYPI_", "PIP_",
    "POETRY_HTTP_BASIC_", "UV_DEFAULT_INDEX", "UV_EXTRA_INDEX", "UV_INDEX", "VSS_NUGET_", "YARN_",
];

/// The user's environment, parted for jobs.
#[derive(Debug, Default)]
pub struct Variables {
    /// What every job gets.
    pub open: Env,
    /// What a job gets only where it needs it.
    pub withheld: Env,
}

impl Variables {
    /// `passed` names the secrets that the user gives to every job. A name may end in `*`.
    pub fn part(users: &[(OsString, OsString)], passed: &[String]) -> Self {
        let (secret, mut parted) = (secret_names(users), Self::default());
        for (name, value) in users.iter().filter(|(name, _)| !is_dropped(name)).cloned() {
            let text = name.to_string_lossy();
            let is_passed =
                |it: &String| it.strip_suffix('*').map_or(*it == text, |start| text.starts_with(start));
            // The sandbox puts its own proxy in the place of the user's.
            if !secret.contains(&name)
                || passed.iter().any(is_passed)
                || text.to_lowercase().ends_with("_proxy")
            {
                parted.open.push((name, value));
                continue;
            }
            // Without its address a package manager would ask the public registry for private packages.
            let address = value.to_string_lossy();
            let bare = logins_in(&address)
                .fold(address.to_string(), |it, login| it.replace(&format!("{login}@"), ""));
            if is_for_installs(&name) && bare != address {
                parted.open.push((name.clone(), bare.into()));
            }
            parted.withheld.push((name, value));
        }
        parted
    }

    /// The secrets that package managers read, or that the user's own settings for them name.
    pub fn for_installs(&self) -> Env {
        let settings = install_settings(&self.open).concat();
        let is_named = |name: &OsStr| names(&settings, &name.to_string_lossy());
        self.withheld.iter().filter(|(name, _)| is_for_installs(name) || is_named(name)).cloned().collect()
    }

    /// The secrets that a job with `env` goes without.
    pub fn lacking(&self, env: &[(OsString, OsString)]) -> Vec<String> {
        let lacking = self.withheld.iter().filter(|variable| !env.contains(variable));
        lacking.map(|(name, _)| name.to_string_lossy().into_owned()).collect()
    }

    /// Those of them that `text` names.
    pub fn missed(&self, text: &str, env: &[(OsString, OsString)]) -> Vec<String> {
        self.lacking(env).into_iter().filter(|name| names(text, name)).collect()
    }
}

/// Whether `name` stands in `text` as a word of its own.
fn names(text: &str, name: &str) -> bool {
    let is_part = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let is_whole =
        |at: usize| !text[..at].ends_with(is_part) && !text[at + name.len()..].starts_with(is_part);
    text.match_indices(name).any(|(at, _)| is_whole(at))
}

fn is_for_installs(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_uppercase();
    FOR_INSTALLS.iter().any(|start| name.starts_with(start))
}

pub(super) fn is_dropped(name: &OsStr) -> bool {
    DROPPED.iter().any(|listed| name.eq_ignore_ascii_case(listed))
        || DROPPED_PREFIXES.iter().any(|prefix| name.as_encoded_bytes().starts_with(prefix.as_bytes()))
}
