//! Turns the fields of an agent file, whatever its format, into a role.

use serde_json::Value;

use super::keys::{Fields, Key, folded};
use super::tools;
use super::values::{flag, list, text, unquoted};
use crate::{Handoff, Problem, Role, RoleScope};

/// Whether the file defines an agent that can be played here.
pub(super) fn is_offered(fields: &Fields) -> bool {
    fields.get(&Key::Disable).and_then(flag) != Some(true)
        && fields.get(&Key::Kind).and_then(text).is_none_or(|kind| kind != "remote")
}

/// The name, path, aliases and scope of `base` stand unless the fields give others. Only `access` can be wrong.
pub(super) fn role(fields: &Fields, base: Role) -> Result<Role, Problem> {
    let text_of = |key| fields.get(&key).and_then(text);
    let flag_of = |key| fields.get(&key).and_then(flag);
    let list_of = |key| fields.get(&key).map(list);
    let limits = tools::limits(fields)?;
    let (model, model_alternatives) = fields.get(&Key::Model).map(models).unwrap_or_default();
    let handoffs = fields.get(&Key::Handoffs).and_then(Value::as_array).into_iter().flatten();
    let mut instructions = text_of(Key::Instructions).unwrap_or_default();
    if let Some(plugin) = &base.plugin {
        instructions = plugin.filled(&instructions);
    }
    let effort =
        text_of(Key::Effort).and_then(|word| serde_json::from_value(word.to_lowercase().into()).ok());
    let unapplied = fields.keys().filter_map(|key| match key {
        Key::Effort if effort.is_none() => {
            Some("an effort other than minimal, low, medium, high, xhigh or max".into())
        }
        Key::Unapplied(what) => Some((*what).to_owned()),
        _ => None,
    });
    Ok(Role {
        name: base.name,
        path: base.path,
        description: text_of(Key::Description).unwrap_or_default(),
        instructions,
        access: limits.access,
        tools: limits.tools.map(|tools| match &base.plugin {
            Some(plugin) => tools.iter().map(|tool| plugin.filled(tool)).collect(),
            None => tools,
        }),
        denied_tools: limits.denied,
        model,
        model_alternatives,
        backend: text_of(Key::Backend),
        effort,
        ladder: Vec::new(),
        user_invocable: flag_of(Key::UserInvocable).unwrap_or(true),
        disable_model_invocation: flag_of(Key::DisableModelInvocation)
            .unwrap_or(flag_of(Key::Infer) == Some(false)),
        agents: list_of(Key::Agents).filter(|agents| !agents.iter().any(|agent| agent == "*")),
        handoffs: handoffs.filter_map(handoff).collect(),
        scope: fields.get(&Key::Scope).and_then(scope).unwrap_or(base.scope),
        owns: list_of(Key::Owns).unwrap_or_default(),
        aliases: list_of(Key::Aliases).unwrap_or(base.aliases),
        skills: list_of(Key::Skills).unwrap_or_default(),
        servers: fields.get(&Key::Servers).map(server_names).unwrap_or_default(),
        has_hooks: fields.get(&Key::Hooks).and_then(Value::as_object).is_some_and(|hooks| !hooks.is_empty()),
        unapplied: unapplied.collect(),
        plugin: base.plugin,
    })
}

/// A file defines servers in a table, names those that are defined elsewhere, or does both in a list.
fn server_names(value: &Value) -> Vec<String> {
    match value {
        Value::Object(servers) => servers.keys().cloned().collect(),
        Value::Array(items) => items.iter().flat_map(server_names).collect(),
        _ => list(value),
    }
}

fn models(value: &Value) -> (Option<String>, Vec<String>) {
    let written = text(value);
    let choices: Vec<String> = match &written {
        Some(joined) => joined.split('|').map(|model| unquoted(model.trim()).to_owned()).collect(),
        None => list(value),
    };
    let choices: Vec<String> = choices.into_iter().filter(|model| !model.is_empty()).collect();
    (written.or_else(|| choices.first().cloned()), if choices.len() > 1 { choices } else { Vec::new() })
}

/// A bare name hands off to that role.
fn handoff(value: &Value) -> Option<Handoff> {
    let agent = text(value).or_else(|| text(&value["agent"]))?;
    Some(Handoff {
        label: text(&value["label"]).unwrap_or_else(|| agent.clone()),
        agent,
        prompt: text(&value["prompt"]).unwrap_or_default(),
        send: flag(&value["send"]).unwrap_or_default(),
    })
}

/// Other programs use `scope` for a word, which means nothing here.
fn scope(value: &Value) -> Option<RoleScope> {
    let map = value.as_object()?;
    let list_of =
        |name| map.iter().filter(move |(key, _)| folded(key) == name).flat_map(|(_, items)| list(items));
    let dotted = |extension: String| format!(".{}", extension.trim_start_matches(['*', '.']).to_lowercase());
    Some(RoleScope {
        extensions: list_of("extensions").map(dotted).collect(),
        require_dependencies: list_of("requiredependencies").collect(),
    })
}
