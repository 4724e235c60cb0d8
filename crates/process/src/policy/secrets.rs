//! Tells secrets from other values. That is two decisions. Withholding a variable costs little, so its name is
//! enough. Searching all text for its value can spoil work, so that takes a value that looks like a secret.

mod files;
mod names;
mod passwords;
mod shapes;

use std::collections::BTreeSet;
use std::ffi::OsString;

pub use self::files::{random_secrets_in, secrets_in};
use self::names::Sign;
pub(super) use self::passwords::logins_in;
use self::passwords::passwords_in;
pub use self::shapes::has_issued_token;
pub(super) use self::shapes::looks_random;
use crate::{Secret, Secrets};

type Env = [(OsString, OsString)];

/// Whether the name says that all of this value is a secret.
fn is_named(name: &str, value: &str) -> bool {
    let is_secret = match names::sign(name) {
        Sign::None => false,
        Sign::Faint => looks_random(value),
        Sign::Near => !shapes::is_setting(value),
        Sign::Within => !shapes::is_small_number(value),
        Sign::Last => true,
    };
    // A variable such as `GOOGLE_APPLICATION_CREDENTIALS` only names the file that holds the secret.
    is_secret && !(value.is_empty() || shapes::is_switch(value) || shapes::is_path(value))
}

/// Whether a variable is withheld, by its name or by a password in its value.
fn is_secret(name: &str, value: &str) -> bool {
    is_named(name, value)
        || names::is_webhook(name) && value.contains("://")
        || !passwords_in(name, value).is_empty()
}

/// The parts of a setting's value that are secret, and that no other text has by chance.
fn telling_parts(name: &str, value: &str) -> Vec<String> {
    let value = value.trim();
    let mut parts = passwords_in(name, value);
    if is_named(name, value) && !shapes::is_reference(value) {
        match names::sign(name) {
            Sign::Within | Sign::Last => parts.push(value),
            _ => parts.extend(value.split([' ', ',', ';', ':', '=']).filter(|it| shapes::is_jumbled(it))),
        }
    }
    // A key's lines are found whatever is put between them.
    let lines = parts.into_iter().flat_map(|part| part.split("\\n").flat_map(str::lines)).map(str::trim);
    lines.filter(|line| shapes::is_telling(line)).map(str::to_owned).collect()
}

/// The texts to redact for the secrets in `env`.
pub fn secret_values(env: &Env) -> Vec<Secret> {
    let secrets = env.iter().flat_map(|(name, value)| {
        let name = name.to_string_lossy();
        let parts = telling_parts(&name, &value.to_string_lossy()).into_iter();
        parts.map(move |value| Secret { value, origin: name.to_string() })
    });
    secrets.collect()
}

/// The variables that are secret, or that hold the value of one that is.
pub fn secret_names(env: &Env) -> BTreeSet<OsString> {
    let secrets = Secrets::new(secret_values(env));
    // No program runs without these, and a password can be the same as a user's name.
    let is_vital = |name: &OsString| ["HOME", "LOGNAME", "PATH", "PWD", "USER"].iter().any(|it| name == it);
    let secret = env.iter().filter(|(name, value)| {
        !is_vital(name)
            && (is_secret(&name.to_string_lossy(), value.to_string_lossy().trim())
                || secrets.are_in(value.as_encoded_bytes()))
    });
    secret.map(|(name, _)| name.clone()).collect()
}
