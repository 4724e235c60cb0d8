//! What a setting's name says of its value.

/// A word is a secret's if it ends in one of these,
#[rustfmt::skip]
const SECRET_ENDINGS: &[&str] = &[
    "CREDENTIAL", "CREDENTIALS", "CREDS", "KEY", "KEYS", "MNEMONIC", "PASS", "PASSPHRASE", "PASSWD", "PASSWORD", "PWD",
    "SECRET", "SECRETS", "TOKEN",
];
/// or is one of these,
const SECRET_WORDS: &[&str] = &["PAT", "PW"];
/// and doesn't only sound so.
const OTHER_WORDS: &[&str] =
    &["ASKPASS", "BYPASS", "COMPASS", "HOTKEY", "HOTKEYS", "MONKEY", "OLDPWD", "TURKEY"];

/// These name a secret at the end of a name. Elsewhere they name a subject, which has many plain settings.
const SUBJECTS: &[&str] = &["AUTH", "AUTHORIZATION", "BEARER", "COOKIE", "JWT", "OAUTH", "SALT"];
/// These are only ever a subject.
const NEAR_WORDS: &[&str] = &["DSN", "HEADERS"];
/// So are these, and most settings of theirs have no secret.
const FAINT_WORDS: &[&str] = &["ACCESS", "KUBECONFIG", "REFRESH", "SESSION"];

/// After one of these, a key is mostly one of a table.
const KINDS_OF_KEY: &[&str] = &[
    "CACHE",
    "FOREIGN",
    "GROUP",
    "IDEMPOTENCY",
    "PARTITION",
    "PRIMARY",
    "PROJECT",
    "RANGE",
    "ROUTING",
    "SORT",
];

/// A last word that shows a name to be only about a secret.
#[rustfmt::skip]
const SETTING_WORDS: &[&str] = &[
    "DIR", "DOMAIN", "ENABLED", "ENDPOINT", "FILE", "HOST", "LENGTH", "METHOD", "MODE", "MS", "NAME", "PATH", "PORT",
    "PREFIX", "PROVIDER", "SECONDS", "SIZE", "TIMEOUT", "TTL", "TYPE", "URI", "URL",
];
/// One that mostly does.
#[rustfmt::skip]
const LIKELY_SETTING_WORDS: &[&str] = &[
    "ALGORITHM", "AUDIENCE", "BACKEND", "FIELD", "HEADER", "ISSUER", "LIMIT", "MODEL", "POLICY", "SCOPE", "SCOPES",
    "STRATEGY",
];

/// How strongly a name speaks of a secret.
#[derive(Clone, Copy)]
pub(super) enum Sign {
    None,
    /// As `BW_SESSION` does.
    Faint,
    /// As `JWT_EXPIRES_IN` and `SORT_KEY` do.
    Near,
    /// As `SECRET_KEY_BASE` does.
    Within,
    /// As `API_KEY` does.
    Last,
}

fn words(name: &str) -> Vec<String> {
    let words = name.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty());
    words.map(str::to_uppercase).collect()
}

pub(super) fn sign(name: &str) -> Sign {
    let words = words(name);
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let is_secret = |word: &&str| {
        (SECRET_WORDS.contains(word) || SECRET_ENDINGS.iter().any(|ending| word.ends_with(ending)))
            && !OTHER_WORDS.contains(word)
    };
    let has = |list: &[&str]| words.iter().any(|word| list.contains(word));
    // `GITHUB_TOKEN_PUBLIC_REPOS` is not public, and `NEXT_PUBLIC_MAP_KEY` is.
    let is_public =
        words.iter().take_while(|word| !is_secret(word)).any(|word| ["PUBLIC", "PUBLISHABLE"].contains(word));
    match words[..] {
        [] => Sign::None,
        [.., last] if is_public || SETTING_WORDS.contains(&last) => Sign::None,
        [.., "PUBLIC", "KEY"] => Sign::None,
        [.., kind, "KEY"] if KINDS_OF_KEY.contains(&kind) => Sign::Near,
        [.., last] if LIKELY_SETTING_WORDS.contains(&last) && words.iter().any(is_secret) => Sign::Near,
        [.., last] if is_secret(&last) || SUBJECTS.contains(&last) => Sign::Last,
        _ if words.iter().any(is_secret) => Sign::Within,
        _ if has(SUBJECTS) || has(NEAR_WORDS) => Sign::Near,
        _ if has(FAINT_WORDS) => Sign::Faint,
        _ => Sign::None,
    }
}

pub(super) fn is_webhook(name: &str) -> bool {
    words(name).iter().any(|word| word == "WEBHOOK")
}

/// Whether an address under this name may be all that it takes to use a service.
pub(super) fn is_private_address(name: &str) -> bool {
    words(name).iter().any(|word| word.ends_with("HOOK") || word == "RPC")
}

/// Whether it may say how to reach a database.
pub(super) fn is_connection(name: &str) -> bool {
    let is_sign = |word: &String| {
        ["DATABASE", "DB", "DSN", "ORACLE", "USERID"].contains(&word.as_str())
            || word.starts_with("CONN")
            || word.contains("SQL")
    };
    words(name).iter().any(is_sign)
}
