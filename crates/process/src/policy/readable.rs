//! The user's files that may hold secrets and that jobs can read, since their tools need them.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::secrets::{random_secrets_in, secrets_in};
use super::{Places, credential_stores};
use crate::Secret;

type Env = [(OsString, OsString)];

/// A larger file is data, and not settings.
const LARGEST: u64 = 256 << 10;

/// Package managers' settings, from the home folder,
#[rustfmt::skip]
const INSTALLS_IN_HOME: &[&str] = &[
    ".npmrc", ".yarnrc", ".yarnrc.yml", ".bunfig.toml", ".pip/pip.conf", ".condarc", ".m2/settings.xml",
    ".gradle/gradle.properties", ".bundle/config", ".gemrc", ".nuget/NuGet/NuGet.Config", ".composer/auth.json",
    ".cargo/config.toml",
];
/// from the folder for settings,
const INSTALLS_IN_CONFIG: &[&str] =
    &["pip/pip.conf", "uv/uv.toml", "pypoetry/auth.toml", "pdm/config.toml", "composer/auth.json", "pnpm/rc"];
/// and where a variable has moved them.
const INSTALLS_NAMED: &[&str] =
    &["NPM_CONFIG_USERCONFIG", "npm_config_userconfig", "PIP_CONFIG_FILE", "UV_CONFIG_FILE"];

/// The settings of git and of shells.
const OTHERS_IN_HOME: &[&str] = &[
    ".gitconfig",
    ".config/git/config",
    ".profile",
    ".bashrc",
    ".bash_profile",
    ".zshrc",
    ".zshenv",
    ".zprofile",
];

fn install_files(places: &Places<'_>) -> Vec<PathBuf> {
    let mut files: Vec<_> = INSTALLS_IN_HOME.iter().map(|name| places.home.join(name)).collect();
    let usual = [".config", "Library/Application Support"].map(|folder| places.home.join(folder));
    for folder in usual.into_iter().chain(places.named("XDG_CONFIG_HOME")) {
        files.extend(INSTALLS_IN_CONFIG.iter().map(|name| folder.join(name)));
    }
    files.extend(INSTALLS_NAMED.iter().filter_map(|variable| places.named(variable)));
    files.extend(places.named("COMPOSER_HOME").map(|folder| folder.join("auth.json")));
    files
}

fn read(file: &Path) -> Option<String> {
    file.metadata().ok().filter(|meta| meta.is_file() && meta.len() < LARGEST)?;
    let bytes = fs::read(file).ok().filter(|bytes| !bytes.contains(&0))?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// The texts of the user's settings for package managers.
pub(super) fn install_settings(env: &Env) -> Vec<String> {
    let Some(home) = Places { home: "".as_ref(), env }.named("HOME") else { return Vec::new() };
    install_files(&Places { home: &home, env }).iter().filter_map(|file| read(file)).collect()
}

fn found_by(find: fn(&str, &str) -> Vec<Secret>, file: &Path) -> Vec<Secret> {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    read(file).map(|text| find(&name, &text)).unwrap_or_default()
}

/// The secrets in a file that is there to hold some.
pub fn secrets_of_store(file: &Path) -> Vec<Secret> {
    found_by(secrets_in, file)
}

/// The secrets in a file of settings that is about much else.
pub fn secrets_of_settings(file: &Path) -> Vec<Secret> {
    found_by(random_secrets_in, file)
}

/// The secrets in the user's files that jobs can read. `opened` is what the config makes readable.
pub fn readable_secrets(home: &Path, env: &Env, opened: &[String]) -> Vec<Secret> {
    let mut stores = install_files(&Places { home, env });
    let closed = credential_stores(home, env);
    for open in opened.iter().map(Path::new) {
        let within = closed.iter().map(PathBuf::as_path).filter(|store| store.starts_with(open));
        for store in within.chain(closed.iter().any(|store| open.starts_with(store)).then_some(open)) {
            stores.push(store.to_owned());
            stores.extend(fs::read_dir(store).into_iter().flatten().flatten().map(|entry| entry.path()));
        }
    }
    let others = OTHERS_IN_HOME.iter().flat_map(|name| secrets_of_settings(&home.join(name)));
    stores.iter().flat_map(|file| secrets_of_store(file)).chain(others).collect()
}
