//! Reads the values of a Markdown agent file: as YAML where they are YAML, and otherwise as they were meant.

use serde_json::Value;

use super::header::{Entry, Header};
use super::keys::{Fields, Key};
use super::values::{split, unquoted};
use crate::problem::nearest;
use crate::source::Source;
use crate::{Problem, yaml};

/// The keys whose misspelling is worth a warning.
const SLIPPERY: [&str; 7] = ["name", "description", "tools", "disallowedTools", "model", "access", "backend"];

/// The keys that are `wanted`. Only a limit can make this fail, since passing over it would widen the role.
pub(super) fn fields(header: &Header<'_>, wanted: impl Fn(Key) -> bool) -> Result<Fields, Problem> {
    let mut lines = header.text.trim_start().lines().skip(1);
    let first = lines.clone().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
    if first.is_some_and(|line| line.starts_with(['-', '{'])) || lines.any(|line| line.starts_with("<<:")) {
        return Ok(match yaml::parse(&whole(header))? {
            // Gemini CLI's list of remote agents.
            Value::Array(agents) => super::keys::fields_of(agents.first().unwrap_or(&Value::Null)),
            object => super::keys::fields_of(&object),
        });
    }
    let mut fields = Fields::new();
    for key in header.entries.iter().filter_map(|entry| entry.key).filter(|key| wanted(*key)) {
        if fields.contains_key(&key) {
            continue;
        }
        for entry in header.find(key) {
            let blame = |problem| header.source.blame_at(entry.start, problem);
            match read(header, entry, key) {
                Some(Value::Null) => {}
                Some(value) => {
                    if key.is_limit() && fields.get(&key).is_some_and(|earlier| *earlier != value) {
                        return Err(blame(Problem::new(format!("duplicate key {:?}", entry.written))));
                    }
                    fields.insert(key, value);
                }
                None if key.is_limit() => {
                    let problem = Problem::new(format!("the value of {:?} is not valid YAML", entry.written));
                    return Err(blame(problem.hint("check its indentation and quotes")));
                }
                None => {}
            }
        }
    }
    Ok(fields)
}

/// Every key as it is written. Where the whole is no YAML, each is read by itself.
pub(super) fn all(header: &Header<'_>) -> Value {
    yaml::parse::<Value>(&whole(header)).ok().filter(Value::is_object).unwrap_or_else(|| {
        let value = |entry: &Entry<'_>| {
            read(header, entry, entry.key.unwrap_or(Key::Owns))
                .unwrap_or_else(|| prose(header.value(entry)).into())
        };
        header.entries.iter().map(|entry| (entry.written.to_owned(), value(entry))).collect()
    })
}

/// Warnings about keys that look like slips. Others are let through, since files carry those of other programs.
pub(super) fn slips(header: &Header<'_>) -> Vec<Problem> {
    // `mode` is OpenCode's key, not a slip of `model`.
    let unknown = header.entries.iter().filter(|entry| entry.key.is_none() && entry.written != "mode");
    unknown
        .filter(|entry| nearest(entry.written, &SLIPPERY).is_some())
        .map(|entry| header.source.blame_at(entry.start, Problem::unknown("key", entry.written, SLIPPERY)))
        .collect()
}

/// Places the problem at a key, if the file is Markdown and has it.
pub(super) fn blame(source: &Source, key: Key, problem: Problem) -> Problem {
    match Header::of(source).ok().and_then(|header| header.find(key).last().map(|entry| entry.start)) {
        Some(start) => source.blame_at(start, problem),
        None => source.blame(problem),
    }
}

fn read(header: &Header<'_>, entry: &Entry<'_>, key: Key) -> Option<Value> {
    let raw = header.value(entry);
    // To YAML, prose that starts with `#ff0000` or `#1` is a comment.
    let after_hash = raw.trim_start_matches([' ', '\t']).strip_prefix('#');
    if key == Key::Description && after_hash.is_some_and(|rest| rest.starts_with(char::is_alphanumeric)) {
        return Some(prose(raw).into());
    }
    let mut lines = raw.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let Some(first) = lines.next() else { return Some(Value::Null) };
    let is_inline = raw.lines().next().is_some_and(|line| line.trim() == first);
    if is_inline
        && lines.next().is_none()
        && let Some(value) = simple(first, key)
    {
        return Some(value);
    }
    let parsed = parse(raw).or_else(|| {
        // An alias needs the rest of the header.
        let all: Value = yaml::parse(&whole(header)).ok()?;
        all.get(entry.written).cloned()
    });
    match key {
        Key::Description => parsed.filter(Value::is_string).or_else(|| Some(prose(raw).into())),
        Key::Name
        | Key::Backend
        | Key::Effort
        | Key::Access
        | Key::PermissionMode
        | Key::SandboxMode
        | Key::Model => parsed
            .filter(|value| {
                !is_inline || !value.is_string() || first.starts_with(['"', '\'', '|', '>', '*', '&'])
            })
            .or_else(|| Some(unquoted(uncommented(first)).into())),
        _ => parsed.or_else(|| parse(&repaired(raw))).or_else(|| loose_list(raw)),
    }
}

/// A value of one line that needs no parser. So `4.10` stays as written, and a colon or a `*` is only text.
fn simple(line: &str, key: Key) -> Option<Value> {
    let inner = unquoted(line);
    if inner.len() < line.len() {
        return (!inner.contains(['\\', char::from(line.as_bytes()[0])])).then(|| inner.into());
    }
    let is_alias = line.strip_prefix('*').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    if is_alias || line.starts_with(['"', '\'', '[', '{', '|', '>', '&', '!']) {
        return None;
    }
    Some(match uncommented(line) {
        "~" | "null" => Value::Null,
        _ if key == Key::Description => prose(line).into(),
        text => text.into(),
    })
}

fn whole(header: &Header<'_>) -> Source {
    Source { name: header.source.name.clone(), text: header.text.to_owned() }
}

fn parse(raw: &str) -> Option<Value> {
    let mut pair: Value = yaml::parse(&Source { name: String::new(), text: format!("key: {raw}") }).ok()?;
    pair.as_object_mut().filter(|pair| pair.len() == 1)?.remove("key")
}

fn prose(raw: &str) -> String {
    let lines = raw.lines().map(str::trim).skip_while(|line| matches!(*line, "" | "|" | "|-" | ">" | ">-"));
    unquoted(lines.collect::<Vec<_>>().join("\n").trim()).replace("\\\\n", "\n").replace("\\n", "\n")
}

fn uncommented(line: &str) -> &str {
    let comment = line.match_indices('#').find(|(at, _)| *at == 0 || line[..*at].ends_with([' ', '\t']));
    line[..comment.map_or(line.len(), |(at, _)| at)].trim()
}

/// With spaces for tabs, and quotes around the patterns that are keys, such as `*: deny`.
fn repaired(raw: &str) -> String {
    let raw = raw.replace('\t', "  ");
    let lines = raw.lines().map(|line| {
        let content = line.trim_start();
        match content.split_once(':').filter(|_| content.starts_with('*')) {
            Some((pattern, rest)) => format!("{}{pattern:?}:{rest}\n", &line[..line.len() - content.len()]),
            None => format!("{line}\n"),
        }
    });
    lines.collect()
}

/// The names in a list that YAML refuses, such as `[Read, *]`. A broken map is no list.
fn loose_list(raw: &str) -> Option<Value> {
    let lines: Vec<_> = raw.lines().map(uncommented).filter(|line| !line.is_empty()).collect();
    let is_pair = |name: &String| name.split('(').next().is_some_and(|name| name.contains(':'));
    let items: Vec<_> =
        lines.iter().map(|line| line.trim_start_matches("- ").trim_matches(['[', ']'])).collect();
    let names = split(&items.join(","));
    (!names.iter().any(is_pair)).then(|| names.into())
}
