//! What a value looks like, whatever it is called.

use std::path::Path;

const SWITCHES: [&str; 8] = ["0", "1", "true", "false", "yes", "no", "on", "off"];
const KEY_FILES: [&str; 10] = ["crt", "jks", "json", "key", "p12", "p8", "pem", "txt", "yaml", "yml"];

/// Services start their tokens like this so that they can be found.
#[rustfmt::skip]
const TOKEN_STARTS: &[&str] = &[
    "AKIA", "gho_", "ghp_", "ghs_", "github_pat_", "glpat-", "hf_", "lin_api_", "npm_", "pypi-", "rk_", "sk-", "sk_", "xox",
];
/// So do these, but many of theirs are meant to be published.
const SHARED_TOKEN_STARTS: [&str; 2] = ["AIza", "eyJ"];
/// What people put into a token that they have made up.
const MADE_UP: [&str; 8] = ["0000", "1234", "abcd", "dummy", "example", "fake", "test", "xxxx"];

/// Words and version numbers are shorter than this.
pub(super) const SHORTEST_RANDOM: usize = 20;
/// What a value needs to be searched for: one with a letter and a digit, one or two plain words, and any other.
const SHORTEST_MIXED: usize = 7;
const SHORTEST_PLAIN: usize = 16;
const SHORTEST_OTHER: usize = 12;

fn is_mixed(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit()) && word.contains(|c: char| c.is_ascii_alphabetic())
}

/// Whether it has a run of `length` letters and digits, with some of both.
fn has_mixed_run(text: &str, length: usize) -> bool {
    text.split(|c: char| !c.is_ascii_alphanumeric()).any(|run| run.len() >= length && is_mixed(run))
}

/// The words of a value that has nothing else, such as `Content-Type` or `accounts.User`.
fn plain_words(value: &str) -> Option<Vec<&str>> {
    let is_word = |word: &&str| {
        let is_lower = |text: &str| text.bytes().all(|byte| byte.is_ascii_lowercase());
        word.bytes().all(|byte| byte.is_ascii_uppercase())
            || word.strip_prefix(|c: char| c.is_ascii_alphabetic()).is_some_and(is_lower)
    };
    let words: Vec<_> = value.split([' ', ',', '-', '.', '/', '_']).filter(|word| !word.is_empty()).collect();
    words.iter().all(is_word).then_some(words)
}

pub(super) fn is_switch(value: &str) -> bool {
    SWITCHES.iter().any(|switch| value.eq_ignore_ascii_case(switch))
}

pub(super) fn is_small_number(value: &str) -> bool {
    value.len() < SHORTEST_MIXED && value.parse::<f64>().is_ok()
}

pub(super) fn is_path(value: &str) -> bool {
    let is_file = || {
        let extension = Path::new(value).extension().unwrap_or_default();
        KEY_FILES.iter().any(|known| extension == *known) && !value.contains([' ', ':', '@', '='])
    };
    ["./", "../", "~/"].iter().any(|start| value.starts_with(start))
        || value.starts_with('/') && (plain_words(value).is_some() || Path::new(value).exists())
        || is_file()
}

/// Whether it only names a variable or a command that has the value.
pub(super) fn is_reference(value: &str) -> bool {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
    let is_expansion = |rest: &str| {
        rest.starts_with(['{', '('])
            || plain_words(rest).is_some()
            || rest.split('/').next().is_some_and(is_name)
    };
    value.strip_prefix('$').is_some_and(is_expansion)
        || value.contains('_') && is_name(value) && plain_words(value).is_some()
}

/// Whether it is what a setting holds: a number, a short code, some words, or an address.
pub(super) fn is_setting(value: &str) -> bool {
    let is_address = value.contains("://") && !value.contains([' ', '=']);
    let is_code = value.chars().all(|c| c.is_ascii_alphanumeric() || " ,-./_".contains(c));
    let is_short_or_dotted = value.len() < SHORTEST_RANDOM || value.contains('.') && !is_mixed(value);
    plain_words(value).is_some()
        || is_address && !is_jumbled(value)
        || is_code && is_short_or_dotted && !has_mixed_run(value, SHORTEST_MIXED)
}

/// Whether no person would have written it as a word.
pub(super) fn is_jumbled(word: &str) -> bool {
    has_mixed_run(word, SHORTEST_OTHER)
        || word.len() >= SHORTEST_RANDOM && is_mixed(word) && !word.contains(['/', '.', ' '])
}

/// Whether a secret is unlikely to be in other text by chance. The password `postgres` is in many texts.
pub(super) fn is_telling(value: &str) -> bool {
    let shortest = match plain_words(value) {
        Some(words) if words.len() < 3 => SHORTEST_PLAIN,
        _ if is_mixed(value) => SHORTEST_MIXED,
        _ => SHORTEST_OTHER,
    };
    value.len() >= shortest && !value.starts_with("-----")
}

/// Whether it has a long run of letters and digits, which is as often a hash or an id.
pub fn looks_random(value: &str) -> bool {
    value.split([':', ' ', '=', ';']).any(|part| {
        // Package stores put hashes in their paths.
        let is_path = part.trim_start_matches(|c: char| c == '-' || c.is_ascii_uppercase()).starts_with('/');
        (!is_path || part.starts_with("//")) && has_mixed_run(part, SHORTEST_RANDOM)
    })
}

pub(super) fn is_token(word: &str) -> bool {
    let mut starts = TOKEN_STARTS.iter().chain(&SHARED_TOKEN_STARTS);
    word.len() >= SHORTEST_RANDOM && is_mixed(word) && starts.any(|start| word.starts_with(start))
}

/// Whether `text` has a token that a well-known service seems to have really given out.
pub fn has_issued_token(text: &str) -> bool {
    text.split(|c: char| !(c.is_ascii_alphanumeric() || "+-/_".contains(c))).any(|word| {
        TOKEN_STARTS.iter().any(|start| word.starts_with(start))
            && has_mixed_run(word, SHORTEST_RANDOM)
            && !MADE_UP.iter().any(|sign| word.to_lowercase().contains(sign))
    })
}
