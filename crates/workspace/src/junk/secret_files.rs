//! Tells a file of secrets by its name and by what it holds, although none of them is known.
//!
//! Source files are never such files. Tests hold keys and tokens that were made up for them.

use std::path::Path;

use gatecrew_process::policy::{has_issued_token, secrets_in};

/// These are never for others to see,
const ALWAYS: &[&str] =
    &[".env", ".envrc.local", ".git-credentials", ".netrc", "_netrc", ".pgpass", "master.key"];
const ALWAYS_STARTS: &[&str] = &[".env.", ".env-", ".env_", ".env~"];
const ALWAYS_ENDINGS: &[&str] = &[".jks", ".p12", ".pfx", ".ppk"];

/// and these aren't if any of their settings is a secret.
#[rustfmt::skip]
const STORES: &[&str] = &[
    ".envrc", ".npmrc", ".pypirc", ".s3cfg", ".yarnrc.yml", "auth.json", "auth.toml", "kubeconfig", "pip.conf",
];
const STORE_STARTS: &[&str] = &[".dev.vars", ".secret", "client_secret", "credentials", "secrets"];
const STORE_ENDINGS: &[&str] = &[".env", ".tfstate", ".tfstate.backup", ".tfvars", ".tfvars.json"];

/// The extensions of files that hold settings, keys or notes.
#[rustfmt::skip]
const DATA: &[&str] = &[
    "", "asc", "bak", "cer", "cfg", "conf", "crt", "csv", "env", "ini", "json", "key", "local", "old", "ovpn", "p8", "pem",
    "properties", "toml", "txt", "vars", "xml", "yaml", "yml",
];
const SAMPLES: &[&str] = &["defaults", "dist", "example", "sample", "schema", "template", "tpl"];

fn is_sample(name: &str) -> bool {
    name.split(['.', '-', '_']).any(|part| SAMPLES.contains(&part))
}

fn fits(name: &str, whole: &[&str], starts: &[&str], endings: &[&str]) -> bool {
    whole.contains(&name)
        || starts.iter().any(|start| name.starts_with(start))
        || endings.iter().any(|ending| name.ends_with(ending))
}

/// `name` is in lower case.
pub(super) fn is_named_so(name: &str) -> bool {
    fits(name, ALWAYS, ALWAYS_STARTS, ALWAYS_ENDINGS) && !is_sample(name)
}

/// `head` is the start of the file.
pub(super) fn holds_secrets(name: &str, head: &str) -> bool {
    let extension = Path::new(name).extension().unwrap_or_default();
    let is_data = DATA.iter().any(|known| extension == *known) && !head.starts_with("#!");
    let is_store = fits(name, STORES, if is_data { STORE_STARTS } else { &[".dev.vars"] }, STORE_ENDINGS);
    let first = head.trim_start_matches('\u{feff}').trim_start().lines().next().unwrap_or_default();
    let is_pem = first.starts_with("-----BEGIN ");
    is_pem && first.contains("PRIVATE KEY")
        || (is_pem || is_data || is_store) && (has_private_key(head) || has_issued_token(head))
        || is_store && !is_sample(name) && !secrets_in(name, head).is_empty()
        // A bare key, as Rails keeps one for each environment.
        || extension == "key" && first.len() >= 32 && head.trim().chars().all(|c| c.is_ascii_hexdigit())
}

/// Whether a key's first line is followed by the key, and not by some dots.
fn has_private_key(text: &str) -> bool {
    text.split("-----BEGIN ").skip(1).filter_map(|block| block.split_once("-----")).any(|(kind, rest)| {
        let is_encoded = |word: &str| {
            word.len() >= 8 && word.chars().all(|c| c.is_ascii_alphanumeric() || "+/=".contains(c))
        };
        let body = rest.split("-----").next().unwrap_or_default();
        kind.contains("PRIVATE KEY") && body.split("\\n").flat_map(str::lines).map(str::trim).any(is_encoded)
    })
}
