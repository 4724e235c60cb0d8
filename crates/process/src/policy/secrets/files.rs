//! The secrets in a file of settings, such as `.env`, `.npmrc` or a login in JSON.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{shapes, telling_parts};
use crate::Secret;

/// A longer name is more likely a piece of a value.
const LONGEST_NAME: usize = 60;

/// The texts to redact for the secrets in `text`. `file` is what to call it.
pub fn secrets_in(file: &str, text: &str) -> Vec<Secret> {
    let mut settings = Vec::new();
    match serde_json::from_str(text) {
        Ok(json @ (Value::Object(_) | Value::Array(_))) => in_json("", &json, &mut settings),
        _ => settings.extend(in_lines(text).chain(keys(text))),
    }
    let mut found = BTreeMap::new();
    for (name, value) in settings {
        let is_name = (1..LONGEST_NAME).contains(&name.len())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
            && !shapes::looks_random(&name);
        let origin = if is_name { format!("{name} in {file}") } else { file.to_owned() };
        for part in telling_parts(&name, &value) {
            found.entry(part).or_insert_with(|| origin.clone());
        }
    }
    found.into_iter().map(|(value, origin)| Secret { value, origin }).collect()
}

/// The same for a file that is about much else, where a `key` may be one of a keyboard.
pub fn random_secrets_in(file: &str, text: &str) -> Vec<Secret> {
    let mut found = secrets_in(file, text);
    // Git names a public key so.
    found.retain(|it| shapes::is_jumbled(&it.value) && !it.origin.to_lowercase().starts_with("signingkey "));
    found
}

fn in_json(name: &str, json: &Value, to: &mut Vec<(String, String)>) {
    match json {
        Value::String(text) => to.push((name.to_owned(), text.clone())),
        Value::Array(items) => items.iter().for_each(|item| in_json(name, item, to)),
        Value::Object(entries) => entries.iter().for_each(|(key, inner)| {
            // Tokens are often listed by their hosts.
            let is_host = key.contains('.') && matches!(super::names::sign(key), super::Sign::None);
            in_json(if is_host { name } else { key }, inner, to);
        }),
        _ => {}
    }
}

/// Each line's name and value. A value in quotes may go on over more lines.
fn in_lines(text: &str) -> impl Iterator<Item = (String, String)> {
    let starts = text.match_indices('\n').map(|(at, _)| at + 1);
    [0].into_iter().chain(starts).map(|start| {
        let rest = &text[start..];
        let line = rest.lines().next().unwrap_or_default();
        let words: Vec<_> = line.split_whitespace().collect();
        if let ["machine", .., "password", password] | ["password", password] = words[..]
            && !password.starts_with('=')
        {
            return ("password".to_owned(), password.to_owned());
        }
        let sign = ["=", ": "].iter().filter_map(|sign| line.find(sign)).min();
        // An address may have both a password and an equals sign.
        let Some(at) = sign.filter(|&at| !line[..at].contains('@') || !line[..at].contains("://")) else {
            return (String::new(), line.trim().to_owned());
        };
        // In `.npmrc` a registry's address stands before the name, and in a script `export`.
        let name = line[..at].trim_end().rsplit([':', ' ', '\t']).next().unwrap_or_default();
        let value = line[at + 1..].trim_start();
        let quoted = value.chars().next().filter(|c| "\"'".contains(*c)).and_then(|quote| {
            let inside = &rest[line.len() - value.len() + 1..];
            let end = inside.match_indices(quote).find(|(at, _)| !inside[..*at].ends_with('\\'))?;
            Some(&inside[..end.0])
        });
        let bare = || value.split(" #").next().unwrap_or_default().trim().trim_matches(['"', '\'', '[', ']']);
        (name.trim_matches(['"', '\'', '#']).to_owned(), quoted.unwrap_or_else(bare).to_owned())
    })
}

/// The private keys, wherever they stand.
fn keys(text: &str) -> impl Iterator<Item = (String, String)> {
    text.split("-----BEGIN ").skip(1).filter_map(|block| {
        let (kind, rest) = block.split_once("-----")?;
        let body = rest.split_once("-----END ")?.0;
        kind.contains("PRIVATE KEY").then(|| ("PRIVATE_KEY".to_owned(), body.to_owned()))
    })
}
