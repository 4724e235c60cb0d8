//! The environment that a run started in, kept for whoever goes on with it. Secrets are never written down.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use super::environment::is_dropped;
use super::secrets::{looks_random, secret_names};

type Env = Vec<(OsString, OsString)>;

#[derive(Debug, PartialEq, Eq)]
pub struct Remembered {
    /// The run's variables, with the secrets of the present environment, and any new folders at the end of `PATH`.
    pub env: Env,
    /// The secrets that the run started with, and that the present environment lacks.
    pub missing: Vec<OsString>,
}

/// The environment in `file`, which is written from `present` if it doesn't exist yet.
pub fn remember(file: &Path, present: Env) -> io::Result<Remembered> {
    let secret = unstored_names(&present);
    let bytes = match fs::read(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            write(file, &present, &secret)?;
            return Ok(Remembered { env: present, missing: Vec::new() });
        }
        read => read?,
    };
    let (present, mut env, mut missing) = (BTreeMap::from_iter(present), BTreeMap::new(), Vec::new());
    for entry in bytes.split(|&byte| byte == 0).filter(|entry| !entry.is_empty()) {
        let mut parts = entry.splitn(2, |&byte| byte == b'=').map(|part| OsStr::from_bytes(part).to_owned());
        let name = parts.next().unwrap_or_default();
        match parts.next().or_else(|| present.get(&name).cloned()) {
            Some(value) => drop(env.insert(name, value)),
            None => missing.push(name),
        }
    }
    // A program that was missing may have been installed since. Those that were found stay the same.
    if let (Some(then), Some(now)) = (env.get_mut(OsStr::new("PATH")), present.get(OsStr::new("PATH"))) {
        let known: Vec<_> = std::env::split_paths(then).collect();
        for folder in std::env::split_paths(now).filter(|folder| !known.contains(folder)) {
            then.extend([":".as_ref(), folder.as_os_str()]);
        }
    }
    // A key that was set since may be the cure for a refused login.
    env.retain(|name, value| !is_address_for(&secret, name, value));
    env.extend(
        present
            .into_iter()
            .filter(|(name, value)| secret.contains(name) || is_address_for(&secret, name, value)),
    );
    Ok(Remembered { env: env.into_iter().collect(), missing })
}

/// Whether it says where one of `secrets` is sent, as `OPENAI_BASE_URL` does for `OPENAI_API_KEY`. A new key must
/// not go to the address of an old one.
fn is_address_for(secrets: &BTreeSet<OsString>, name: &OsStr, value: &OsStr) -> bool {
    let words =
        |name: &OsStr| name.as_bytes().split(|&byte| byte == b'_').map(<[u8]>::to_vec).collect::<Vec<_>>();
    let is_address =
        [b"http://".as_slice(), b"https://"].iter().any(|start| value.as_bytes().starts_with(start));
    is_address && secrets.iter().any(|secret| words(name).contains(&words(secret)[0]))
}

/// It errs towards yes, since a variable that isn't stored is only asked for again.
fn unstored_names(env: &Env) -> BTreeSet<OsString> {
    let random =
        env.iter().filter(|(_, value)| looks_random(&value.to_string_lossy())).map(|(name, _)| name.clone());
    secret_names(env).into_iter().chain(random).collect()
}

/// Entries end with NUL. A secret's has its name alone.
fn write(file: &Path, env: &Env, secret: &BTreeSet<OsString>) -> io::Result<()> {
    let mut bytes = Vec::new();
    for (name, value) in env.iter().filter(|(name, _)| !is_dropped(name)) {
        bytes.extend(name.as_bytes());
        if !secret.contains(name) {
            bytes.extend(b"=".iter().chain(value.as_bytes()));
        }
        bytes.push(0);
    }
    let draft = file.with_extension("new");
    fs::File::options()
        .write(true)
        .create(true)
        .truncate(true)
        .mode(0o600)
        .open(&draft)?
        .write_all(&bytes)?;
    fs::rename(draft, file)
}
