//! Tells secrets from other values, in variables and in files of settings.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use crate::Secrets;

type Env = [(OsString, OsString)];

/// A name is a secret's if one of its words ends in one of these,
#[rustfmt::skip]
const SECRET_ENDINGS: &[&str] =
    &["TOKEN", "SECRET", "SECRETS", "PASSWORD", "PASSWD", "PASSPHRASE", "KEY", "KEYS", "CREDENTIAL", "CREDENTIALS"];
/// or is one of these,
#[rustfmt::skip]
const SECRET_WORDS: &[&str] =
    &["AUTH", "AUTHORIZATION", "BEARER", "COOKIE", "CREDS", "DSN", "HEADERS", "JWT", "PASS", "PAT", "PW", "SALT"];
/// unless its last word shows it to be only about a secret.
#[rustfmt::skip]
const SETTING_WORDS: &[&str] = &[
    "DIR", "DOMAIN", "ENABLED", "ENDPOINT", "FILE", "HOST", "LENGTH", "METHOD", "MODE", "MS", "NAME", "PATH", "PORT",
    "PREFIX", "PROVIDER", "SECONDS", "SIZE", "TIMEOUT", "TTL", "TYPE", "URI", "URL",
];
const SWITCHES: [&str; 8] = ["0", "1", "true", "false", "yes", "no", "on", "off"];

/// Inside a value, a password follows a word with one of these endings and an equals sign.
const PASSWORD_LABELS: [&str; 8] =
    ["PASSWORD", "PASSWD", "PWD", "SECRET", "TOKEN", "APIKEY", "ACCESSKEY", "ACCOUNTKEY"];
/// Services start their tokens like this so that they can be found.
#[rustfmt::skip]
const TOKEN_STARTS: &[&str] = &[
    "AIza", "AKIA", "eyJ", "gho_", "ghp_", "ghs_", "github_pat_", "glpat-", "hf_", "lin_api_", "pypi-", "rk_", "sk-", "sk_",
    "xox",
];

/// Words and version numbers are shorter than this.
const SHORTEST_RANDOM: usize = 20;
/// A shorter secret is searched for only if it has a digit and a letter. The password `postgres` is in many texts.
const SHORTEST_WORDS: usize = 12;
const SHORTEST_MIXED: usize = 7;

fn has_secret_name(name: &str, value: &str) -> bool {
    let name = name.to_uppercase();
    let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphabetic()).filter(|it| !it.is_empty()).collect();
    let is_secret_word = |word: &&str| {
        SECRET_WORDS.contains(word) || SECRET_ENDINGS.iter().any(|ending| word.ends_with(ending))
    };
    let is_setting = words.last().is_some_and(|last| SETTING_WORDS.contains(last))
        || words.iter().any(|word| ["PUBLIC", "PUBLISHABLE"].contains(word));
    let is_named = (words.iter().any(is_secret_word) || name.ends_with("_PWD")) && !is_setting;
    // A variable such as `GOOGLE_APPLICATION_CREDENTIALS` only names the file that holds the secret.
    let is_harmless = || {
        value.is_empty()
            || SWITCHES.iter().any(|switch| value.eq_ignore_ascii_case(switch))
            || value.starts_with('/') && Path::new(value).exists()
    };
    (is_named || words.contains(&"WEBHOOK")) && !is_harmless()
}

fn is_mixed(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit()) && word.contains(|c: char| c.is_ascii_alphabetic())
}

/// The logins of the URLs in `value`, each as it stands before the `@`.
pub(super) fn logins_in(value: &str) -> impl Iterator<Item = &str> {
    let authorities = value.split("://").skip(1).filter_map(|rest| rest.split(['/', ' ', ',']).next());
    authorities.filter_map(|authority| Some(authority.rsplit_once('@')?.0))
}

fn passwords_in(value: &str) -> Vec<&str> {
    let in_urls = logins_in(value).filter_map(|login| match login.split_once(':') {
        Some((_, password)) => Some(password),
        None => (login.len() >= SHORTEST_RANDOM).then_some(login),
    });
    let ends = |c: char| c.is_whitespace() || ";&,\"'<".contains(c);
    let labelled = value.match_indices('=').filter_map(|(at, _)| {
        let label = value[..at].rsplit(ends).next()?.replace(['_', '-'], "").to_uppercase();
        let password = value[at + 1..].split(ends).next()?;
        let is_labelled = PASSWORD_LABELS.iter().any(|ending| label.ends_with(ending));
        (is_labelled && !password.starts_with('/')).then_some(password)
    });
    let after = |label| value.split(label).skip(1).filter_map(|rest: &str| rest.split(ends).next());
    let tokens = value.split(|c: char| ends(c) || "=:@".contains(c)).filter(|word| {
        word.len() >= SHORTEST_RANDOM && is_mixed(word) && TOKEN_STARTS.iter().any(|it| word.starts_with(it))
    });
    let key = value.contains("PRIVATE KEY-----").then_some(value);
    let all =
        in_urls.chain(labelled).chain(after("Bearer ")).chain(after("<password>")).chain(tokens).chain(key);
    // A dollar sign starts the name of a variable.
    all.filter(|password| !password.is_empty() && !password.starts_with('$')).collect()
}

/// Whether a variable holds a secret, by its name or by a password in its value.
fn is_secret(name: &OsStr, value: &OsStr) -> bool {
    let value = value.to_string_lossy();
    has_secret_name(&name.to_string_lossy(), value.trim()) || !passwords_in(&value).is_empty()
}

/// Whether it has a long run of letters and digits, which is as often a hash or an id.
pub(super) fn looks_random(value: &OsStr) -> bool {
    let is_random = |word: &str| word.len() >= SHORTEST_RANDOM && is_mixed(word);
    value.to_string_lossy().split([':', ' ', '=', ';']).any(|part| {
        // Package stores put hashes in their paths.
        let is_path = part.trim_start_matches(|c: char| c == '-' || c.is_ascii_uppercase()).starts_with('/');
        (!is_path || part.starts_with("//"))
            && part.split(|c: char| !c.is_ascii_alphanumeric()).any(is_random)
    })
}

/// The parts of a setting's value that are secret, and that no other text has by chance.
fn telling_parts(name: &str, value: &str) -> Vec<String> {
    let value = value.trim();
    let whole = (has_secret_name(name, value) && !value.starts_with('$')).then_some(value);
    let parts = passwords_in(value).into_iter().chain(whole);
    // A key's lines are found whatever is put between them.
    let lines = parts.flat_map(|part| part.split("\\n").flat_map(str::lines)).map(str::trim);
    let is_telling = |line: &&str| {
        !line.starts_with("-----")
            && (line.len() >= SHORTEST_WORDS || line.len() >= SHORTEST_MIXED && is_mixed(line))
    };
    lines.filter(is_telling).map(str::to_owned).collect()
}

/// The texts to redact for the secrets in `env`.
pub fn secret_values(env: &Env) -> Vec<String> {
    env.iter()
        .flat_map(|(name, value)| telling_parts(&name.to_string_lossy(), &value.to_string_lossy()))
        .collect()
}

/// The same for a file of settings, such as `.env`, `.npmrc` or a login in JSON.
pub fn secrets_in(settings: &str) -> Vec<String> {
    let bare = |text: &str| text.trim().trim_matches(['"', '\'', '{', '}', '[', ']', ' ']).to_owned();
    let is_json = settings.trim_start().starts_with('{');
    let entries = settings.split(|c| c == '\n' || is_json && ",{".contains(c));
    let parts = entries.flat_map(|entry| {
        let signs = if is_json { &[":"][..] } else { &["=", ": "] };
        let at = signs.iter().filter_map(|sign| entry.find(sign)).min();
        let (name, value) = at.map_or(("", entry), |at| (&entry[..at], &entry[at + 1..]));
        // In `.npmrc` a registry's address stands before the name.
        let name = name.rsplit(':').next().unwrap_or_default();
        telling_parts(name, &bare(value.split(" #").next().unwrap_or_default()))
    });
    parts.collect()
}

/// The variables that are secret, or that hold the value of one that is.
pub fn secret_names(env: &Env) -> BTreeSet<OsString> {
    let secrets = Secrets::new(secret_values(env));
    // No program runs without these, and a password can be the same as a user's name.
    let is_vital = |name: &OsString| ["HOME", "LOGNAME", "PATH", "PWD", "USER"].iter().any(|it| name == it);
    let secret = env.iter().filter(|(name, value)| {
        !is_vital(name) && (is_secret(name, value) || secrets.are_in(value.as_encoded_bytes()))
    });
    secret.map(|(name, _)| name.clone()).collect()
}
