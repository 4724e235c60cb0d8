//! The agent programs' own config files, and the roles that they declare.

use std::path::Path;

use serde_json::Value;

use super::definition::{Definition, Form};
use super::keys::fields_of;
use crate::source::Source;
use crate::{Places, Problem};

pub(super) fn toml(source: &Source) -> Result<Value, Problem> {
    toml::from_str(&source.text).map_err(|error: toml::de::Error| {
        source.blame_at(error.span().map_or(0, |span| span.start), Problem::new(error.message()))
    })
}

/// Comments and trailing commas are allowed. A missing file is null, and so is one with only comments.
pub(super) fn json(path: &Path, places: &Places) -> Result<Value, Problem> {
    places.read(path)?.map_or(Ok(Value::Null), |source| parse_json(&source))
}

pub(super) fn parse_json(source: &Source) -> Result<Value, Problem> {
    if serde_json_lenient::Deserializer::from_str(&source.text).end().is_ok() {
        return Ok(Value::Null);
    }
    serde_json_lenient::from_str(&source.text).map_err(|error| {
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        source.blame_at(source.offset(error.line(), error.column()), Problem::new(cause))
    })
}

/// The `agent` object of an `opencode.json`.
pub(super) fn opencode(config: &Path, places: &Places) -> Result<Vec<Definition>, Problem> {
    Ok(tables(&json(config, places)?["agent"]).map(|(name, table)| declared(config, name, table)).collect())
}

/// The `[agents.NAME]` tables of a Codex `config.toml`.
pub(super) fn codex(config: &Path, places: &Places) -> Result<Vec<Definition>, Problem> {
    let Some(source) = places.read(config)? else { return Ok(Vec::new()) };
    let definition = |(name, table): (&String, &Value)| {
        let definition = declared(config, name, table);
        match table["config_file"].as_str() {
            Some(file) => Definition { path: places.beside(config, file), form: Form::Toml, ..definition },
            None => definition,
        }
    };
    Ok(tables(&toml(&source)?["agents"]).map(definition).collect())
}

fn tables(agents: &Value) -> impl Iterator<Item = (&String, &Value)> {
    agents.as_object().into_iter().flatten().filter(|(_, table)| table.is_object())
}

fn declared(config: &Path, name: &str, table: &Value) -> Definition {
    Definition {
        path: config.into(),
        form: Form::Declared,
        default_name: name.into(),
        declared: fields_of(table),
        plugin: None,
    }
}

/// Puts each file in the place of its `{file:PATH}`, as OpenCode does.
pub(super) fn with_files(prompt: &str, config: &Path, places: &Places) -> Result<String, Problem> {
    let (mut filled, mut rest) = (String::new(), prompt);
    while let Some((before, after)) = rest.split_once("{file:")
        && let Some((file, after)) = after.split_once('}')
    {
        filled.push_str(before);
        filled.push_str(included(file, config, places)?.text.trim());
        rest = after;
    }
    Ok(filled + rest)
}

fn included(file: &str, config: &Path, places: &Places) -> Result<Source, Problem> {
    let blame =
        |cause: &str| Problem::unreadable(places.name(config), format!("the prompt {file:?} {cause}"));
    let path = places.beside(config, file).canonicalize().map_err(|_| blame("is missing"))?;
    // A cloned repository must not be able to put the user's secrets into a prompt.
    let is_inside = places.project.canonicalize().is_ok_and(|project| path.starts_with(project));
    let is_prose =
        path.extension().is_some_and(|end| end.eq_ignore_ascii_case("md") || end.eq_ignore_ascii_case("txt"));
    if config.starts_with(&places.project) && !(is_inside && is_prose) {
        return Err(blame("is not a .md or .txt file of the project"));
    }
    places.read(&path)?.ok_or_else(|| blame("is missing"))
}
